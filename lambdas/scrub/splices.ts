import { type Json, type JsonObject, type JsonPath, mapStrings, own, stringsIn, valueAt } from '../contract/json';
import { isMasked } from '../contract/sealing';
import { isFromCdkd, type ResourceRecord } from '../contract/state';
import { splicedAttributes } from '../secrets/heal';
import { filled, fillsBetween, fillsByPlace, secretReferencesIn } from '../secrets/splices';
import { reveal } from '../store/masking';
import { opened } from '../template/secret-text';
import { HOLE, referencesInText } from './known';
import type { RecordFile } from './records';
import type { Walk, WalkContext } from './walk';

const REMEDY =
  "Deploy the stack, which asks AWS for the real text. A custom resource's Data changes only when it is updated.";

/**
 * Heals the references that release 0.1 spliced into records (see secrets/splices.ts), where the secret's versions
 * prove what they stood for. The rest is reported, and left whole for a deploy, which can ask the resource.
 */
export class Splices {
  private readonly rows: ResourceRecord[];
  /** Attributes that were healed, so that their copies are known where the template does not show them. */
  private readonly healed = new Map<string, string>();

  constructor(
    private readonly context: WalkContext,
    files: RecordFile[],
  ) {
    this.rows = files.flatMap(({ record }) => Object.values(record.resources).map((row) => reveal(row)));
  }

  /** cdkd puts a reference wherever AWS repeats a secret, and so does scrub in an orphan. Only public text is amiss there. */
  healReturned(walk: Walk, row: JsonObject, isLive: boolean): void {
    const record = reveal(row as ResourceRecord);
    const isAmiss = (reference: string, text: string): boolean =>
      (isLive && !isFromCdkd(record)) || this.standsForPublicText(reference, text);
    const heal = (text: string, references: string[], at: JsonPath): string => {
      const amiss = references.filter((reference) => isAmiss(reference, text));
      const fills = amiss.map((reference) => [reference, this.provenFill(reference, text)] as const);
      const isProven = fills.every(([, value]) => value !== undefined);
      const isSafe = at[0] !== 'attributes' || amiss.every((reference) => this.copiesCanFollow(reference, record));
      if (amiss.length === 0 || !this.report(walk, at, isProven && isSafe)) return text;
      const actual = filled(text, new Map(fills.map(([reference, value = '']) => [reference, value])));
      if (at[0] === 'attributes' && !references.includes(text)) this.healed.set(text, actual);
      return walk.conceal(actual, at);
    };

    const spliced = new Set(splicedAttributes(record).map(([path]) => JSON.stringify(path)));
    if (row.attributes) {
      row.attributes = mapStrings(row.attributes, (text, path) =>
        spliced.has(JSON.stringify(path)) ? heal(text, secretReferencesIn(text), ['attributes', ...path]) : text,
      );
    }
    const declared = stringsIn([record.properties, record.cdkwave?.stackTags ?? null]);
    if (row.observedProperties) {
      row.observedProperties = mapStrings(row.observedProperties, (text, path) => {
        const beside = stringsIn(own(record.properties, String(path[0]))).flatMap(referencesInText);
        const byPlace = fillsByPlace(text, this.context.known.env);
        const astray = secretReferencesIn(text).filter((each) => !beside.includes(each) || byPlace.has(each));
        return declared.includes(text) ? text : heal(text, astray, ['observedProperties', ...path]);
      });
    }
  }

  /**
   * Heals what was read from a spliced attribute. A property is healed only if AWS cannot have been sent anything
   * else: otherwise the next deploy has to see a change.
   */
  healCopies<T extends Json>(walk: Walk, stored: T, expected: Json | undefined, at: JsonPath): T {
    return mapStrings(stored, (text, path) => {
      const wanted = valueAt(expected, path);
      const references = secretReferencesIn(text);
      if (references.length === 0 || wanted === text) return text;
      const actual = this.actualOf(text, typeof wanted === 'string' ? wanted : undefined);
      if (actual === text) return text;
      const replaced = references.filter((each) => text.split(each).length > actual.split(each).length);
      const isRight = at[0] !== 'properties' || replaced.every((reference) => this.neverChanged(reference));
      return this.report(walk, [...at, ...path], isRight) ? walk.conceal(actual, [...at, ...path]) : text;
    });
  }

  /** What a stored text reads without its splices. */
  private actualOf(text: string, wanted: string | undefined): string {
    const { known, sources } = this.context;
    // A literal in place of the reference is an edit, and may spell the secret out.
    if (wanted !== undefined && !wanted.includes(HOLE) && !sources.includes(wanted)) {
      const fills = [...(fillsBetween(text, opened(wanted, known.sealer)) ?? [])];
      const fits = ([reference, value]: [string, string]): boolean =>
        value === reference ||
        (known.valuesOf(reference).includes(value) && (isMasked(wanted) || this.isPublic(value)));
      if (fills.some(([reference, value]) => value !== reference) && fills.every(fits)) return wanted;
    }
    const copied = [...this.healed].reduce((each, [spliced, actual]) => each.replaceAll(spliced, () => actual), text);
    const byPlace = [...fillsByPlace(copied, this.context.known.env)].filter(
      ([reference, value]) => !wanted?.includes(reference) && known.valuesOf(reference).includes(value),
    );
    return filled(copied, new Map(byPlace));
  }

  /** What a reference stood for, as it may be stored. Of several versions, only its place in an ARN can tell which. */
  private provenFill(reference: string, text: string): string | undefined {
    const { known } = this.context;
    const values = known.valuesOf(reference);
    const [value = ''] = values;
    if (this.neverChanged(reference)) return this.isPublic(value) ? value : known.sealer.seal(value);
    return values.find((each) => each === fillsByPlace(text, known.env).get(reference));
  }

  private standsForPublicText(reference: string, text: string): boolean {
    const { known } = this.context;
    return (
      fillsByPlace(text, known.env).has(reference) || known.valuesOf(reference).some((each) => this.isPublic(each))
    );
  }

  private isPublic(value: string): boolean {
    return this.context.known.isPublic(value) || this.rows.some(({ physicalId }) => String(physicalId).includes(value));
  }

  private neverChanged(reference: string): boolean {
    const { current, earlier = [], fault } = this.context.known.readings.get(reference) ?? {};
    return current !== undefined && earlier.length === 0 && fault === undefined;
  }

  /** Whether every copy of a spliced attribute can be healed too. If not it stays, because a deploy finds copies by it. */
  private copiesCanFollow(reference: string, source: ResourceRecord): boolean {
    const texts = this.rows
      .filter(
        ({ physicalId, resourceType }) => physicalId !== source.physicalId || resourceType !== source.resourceType,
      )
      .flatMap(({ properties }) => stringsIn(properties))
      .filter((text) => referencesInText(text).includes(reference));
    return this.neverChanged(reference) ? !texts.some(isMasked) : texts.length === 0;
  }

  private report(walk: Walk, at: JsonPath, repairable: boolean): boolean {
    walk.note({ at, kind: 'unidentified', variant: 'splice', repairable, ...(!repairable && { detail: REMEDY }) });
    return repairable;
  }
}
