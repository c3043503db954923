import * as z from 'zod';
import { NESTED_STACK } from '../contract/address';
import type { Environment } from '../contract/environment';
import {
  isObject,
  type Json,
  type JsonObject,
  jsonObject,
  type JsonPath,
  mapStrings,
  own,
  sameValue,
  stringsIn,
  valueAt,
} from '../contract/json';
import { hasReference } from '../contract/references';
import { encodeAs, type Sealer, unwrap, wrap } from '../contract/sealing';
import { annotated, physicalIdOf, type ResourceRecord } from '../contract/state';
import { mapReferences, piecesOf } from '../template/reference-syntax';
import { opened, readsAws } from '../template/secret-text';
import { replaceAll } from './spellings';
import { filled, type Fills, fillsBetween, fillsByPlace, readsAs, secretReferencesIn } from './splices';

// Puts right the records in which a reference was spliced (see splices.ts). It makes no call.

/** What a healed record keeps under `cdkwave.spliced`, until a deploy has brought AWS into line with it. */
const spliceNote = z.object({
  /** The properties that were healed, as they were. AWS has whatever these gave when they were sent. */
  properties: jsonObject,
  /** What each reference stood for where it was spliced. A copy of a lone reference can be told only by the template. */
  fills: z.record(z.string(), z.string()),
});

export function spliceNoteOf(record: ResourceRecord): z.infer<typeof spliceNote> | undefined {
  const note = record.cdkwave?.spliced;
  return note === undefined ? undefined : spliceNote.safeParse(note).data;
}

/** A record's properties as they were sent to AWS, splices and all. */
export function sentProperties(record: ResourceRecord): JsonObject {
  const note = spliceNoteOf(record);
  return note ? { ...record.properties, ...note.properties } : record.properties;
}

/** The properties that were sent, with `desired`'s text wherever a splice is all that sets the two apart. */
export function apartFromSplices(record: ResourceRecord, desired: JsonObject, sealer: Sealer): JsonObject {
  const note = spliceNoteOf(record);
  if (!note) return record.properties;
  const fills = new Map(Object.entries(note.fills).map(([reference, value]) => [reference, opened(value, sealer)]));
  return mapStrings(sentProperties(record), (text, path) => {
    const [wanted, healed] = [valueAt(desired, path), valueAt(record.properties, path)];
    if (typeof wanted !== 'string') return text;
    const value = opened(wanted, sealer);
    const isHealed = typeof healed === 'string' && opened(healed, sealer) === value;
    return isHealed || readsAs(opened(text, sealer), value, fills) ? wanted : text;
  });
}

/** The texts in a record's attributes that hold a reference, other than by repeating a property. */
export function splicedAttributes(record: ResourceRecord, echoes: Record<string, string> = {}): [JsonPath, string][] {
  const found: [JsonPath, string][] = [];
  const { resourceType, attributes = {}, properties } = record;
  // A nested stack's attributes are its outputs, which a template may well make of references.
  mapStrings(resourceType === NESTED_STACK ? {} : attributes, (text, path) => {
    if (secretReferencesIn(text).length === 0) return text;
    const isEcho = Object.hasOwn(echoes, path[0] ?? '') || valueAt(properties, path) === text;
    if (!isEcho && (isLone(text) || !stringsIn(properties).includes(text))) found.push([path, text]);
    return text;
  });
  return found;
}

const isLone = (text: string): boolean => piecesOf(text).length === 1;
const keyOf = (record: ResourceRecord, text: string): string =>
  JSON.stringify([record.resourceType, physicalIdOf(record), text]);

/** What the spliced texts of one stack should read. */
export class Corrections {
  readonly fills: Fills = new Map();
  /** Texts that are recognised wherever they were copied to. A lone reference is not: a template may have put it. */
  private readonly texts = new Map<string, string>();
  private readonly attributes = new Map<string, string>();

  constructor(private readonly env: Environment) {}

  get isEmpty(): boolean {
    return this.fills.size === 0;
  }

  add(spliced: string, actual: string, fills: Fills, source?: ResourceRecord): void {
    for (const [reference, value] of fills) if (!this.fills.has(reference)) this.fills.set(reference, value);
    if (source) this.attributes.set(keyOf(source, spliced), actual);
    if (isLone(spliced)) return;
    this.texts.set(spliced, actual);
    // `Fn::ToJsonString` wraps each reference on its own.
    const inJson = (text: string): string => mapReferences(text, (reference) => wrap('json', reference));
    this.texts.set(inJson(spliced), inJson(actual));
  }

  healed<T extends Json>(value: T): T {
    return mapStrings(value, (text) =>
      mapReferences(replaceAll(text, this.texts), (reference) => {
        const wrapped = unwrap(reference);
        const inner = wrapped && this.healed(wrapped.text);
        if (!wrapped || inner === undefined || inner === wrapped.text) return reference;
        return hasReference(inner) ? wrap(wrapped.wrapper, inner) : encodeAs(wrapped.wrapper, inner);
      }),
    );
  }

  /** The record put right, with a note for the next deploy. The very same record if nothing in it was spliced. */
  healedRecord(record: ResourceRecord): ResourceRecord {
    const properties = this.healed(record.properties);
    const attributes =
      record.attributes &&
      mapStrings(record.attributes, (text, path) => {
        const isEcho = valueAt(record.properties, path) === text;
        return (isEcho ? undefined : this.attributes.get(keyOf(record, text))) ?? this.healed(text);
      });
    const attempted = record.cdkwave?.attempted;
    const healed = annotated(
      this.withHealedBaseline({ ...record, properties, attributes }),
      attempted && { attempted: { ...attempted, properties: this.healed(attempted.properties) } },
    );
    const parts = ({ properties, attributes, observedProperties }: ResourceRecord): Json =>
      [properties, attributes, observedProperties] as Json;
    if (sameValue(parts(record), parts(healed))) return record;
    const were = Object.entries(record.properties).filter(([name, was]) => !sameValue(was, own(properties, name)));
    return this.noted(healed, Object.fromEntries(were));
  }

  /** A record with the note that makes the next deploy write it. */
  noted(record: ResourceRecord, were: JsonObject = {}): ResourceRecord {
    const earlier = spliceNoteOf(record);
    const text = JSON.stringify([record.properties, were]);
    const fills = [...this.fills].filter(([reference]) => text.includes(JSON.stringify(reference).slice(1, -1)));
    return annotated(record, {
      spliced: {
        properties: { ...were, ...earlier?.properties },
        fills: { ...Object.fromEntries(fills), ...earlier?.fills },
      },
    });
  }

  /** A baseline has a reference only where the properties do. One that cannot be put right is dropped. */
  private withHealedBaseline(record: ResourceRecord): ResourceRecord {
    if (!record.cdkwave?.observed || !isObject(record.observedProperties)) return record;
    let isSound = true;
    const observedProperties = mapStrings(record.observedProperties, (stored, path) => {
      if (secretReferencesIn(stored).length === 0) return stored;
      const declared = [...declaredAround(record.properties, path), ...stringsIn(record.cdkwave?.stackTags)];
      if (declared.includes(stored)) return stored;
      const text = this.healed(stored);
      if (declared.includes(text) || !readsAws(text)) return text;
      const fitting = declared.filter((each) => !hasReference(each) && fillsBetween(text, each));
      const guess = filled(text, new Map([...this.fills, ...fillsByPlace(text, this.env)]));
      const actual = fitting.length === 1 ? fitting[0] : secretReferencesIn(guess).length === 0 ? guess : undefined;
      isSound &&= actual !== undefined;
      return actual ?? text;
    });
    return isSound
      ? { ...record, observedProperties }
      : annotated({ ...record, observedProperties: undefined }, { observed: undefined });
  }
}

/** The declared texts that may stand at a path of a baseline. AWS keeps no order in lists, and gives tags as a map. */
function declaredAround(declared: Json | undefined, [key, ...rest]: JsonPath): string[] {
  return isObject(declared) && key !== undefined
    ? declaredAround(own(declared, String(key)), rest)
    : stringsIn(declared);
}
