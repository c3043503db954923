import { addressIn, logicalIdOf, NESTED_STACK, scopeOf } from '../contract/address';
import {
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  mapStrings,
  mapValues,
  own,
  sameValue,
  stringsIn,
  valueAt,
} from '../contract/json';
import { MASK } from '../contract/sealing';
import { unshelved } from '../contract/stack-versions';
import { FORMAT, physicalIdOf, type ResourceRecord } from '../contract/state';
import { outputAttributes } from '../plan/evaluate';
import { SHORTEST_MATCH } from '../secrets/spellings';
import { reveal } from '../store/masking';
import { sealLiterals } from '../template/secret-text';
import { expectationOf, outputExpressions } from './expectation';
import type { Needle } from './known';
import { markOutdated } from './outdated';
import type { RecordFile } from './records';
import { Splices } from './splices';
import { byValue, findIn, sealedIn } from './text';
import type { View } from './view';
import { type Rules, Walk, type WalkContext } from './walk';

const READ_NAMES = ['exportName', 'outputName', 'sourceStack'];

/** Scrubs the edited copies of a stack's records. It makes no call. */
export class Rewriter {
  readonly liveNeedles: Needle[];
  private readonly rows = new Map<string, ResourceRecord | undefined>();
  private readonly splices: Splices;

  constructor(
    private readonly context: WalkContext,
    private readonly files: Map<string, RecordFile>,
    private readonly view: View,
    private readonly keptChanges: Map<string, JsonObject>,
  ) {
    const rows = [...files.values()].flatMap(({ record }) => Object.values(record.resources));
    const names = rows.map((row) => `${physicalIdOf(row)}\n${row.cdkwave?.ref}`).join('\n');
    this.liveNeedles = context.known.needlesBut(names);
    this.splices = new Splices(context, [...files.values()]);
  }

  rewrite(file: RecordFile): void {
    for (const logicalId of Object.keys(file.record.resources)) this.row(addressIn(file.scope, logicalId));
    for (const section of ['orphans', 'supersededResources']) this.leftBehind(file, file.edited[section], [section]);
    const walk = new Walk(this.context, file.name, file.edited, [], { format: FORMAT });
    this.outputs(file, walk);
    this.parameters(file, walk);
    this.versions(file, walk);
    this.readNames(file);
  }

  /** A live resource, scrubbed. What it reads is scrubbed first, so that an echoed secret arrives as its reference. */
  private row(address: string): ResourceRecord | undefined {
    if (this.rows.has(address)) return this.rows.get(address);
    const file = this.files.get(scopeOf(address));
    const at = ['resources', logicalIdOf(address)];
    const row = valueAt(file?.edited, at);
    this.rows.set(address, undefined);
    if (!file || !isObject(row)) return undefined;
    const outputs = mapValues(own(this.view.compiled.scopes, address)?.outputs ?? {}, ({ value }) => value);
    // A failed run's template may have a literal where this one has a reference.
    const isKept = sameValue(reveal(row as ResourceRecord).properties, this.keptChanges.get(address));
    this.scrubRow(file, row, at, {
      expected: this.propertiesOf(address),
      unknown: isKept ? 'leave' : this.view.exact ? 'replace' : 'seal',
      needles: this.liveNeedles,
      outputs: row.resourceType === NESTED_STACK ? this.expected(outputAttributes(outputs)) : undefined,
    });
    this.rows.set(address, reveal(row as ResourceRecord));
    return this.rows.get(address);
  }

  private leftBehind(file: RecordFile, node: Json | undefined, at: JsonPath, logicalId?: Json): void {
    if (typeof node !== 'object' || node === null) return;
    if (!isObject(node) || typeof node.resourceType !== 'string') {
      for (const [key, item] of Object.entries(node))
        this.leftBehind(file, item, [...at, key], isObject(node) ? (node.logicalId ?? key) : logicalId);
      return;
    }
    const expected = typeof logicalId === 'string' ? this.propertiesOf(addressIn(file.scope, logicalId)) : undefined;
    const needles = this.context.known.needles.filter(({ descriptive }) => !descriptive);
    this.scrubRow(file, node, at, { expected, unknown: 'seal', needles, thorough: true });
  }

  private scrubRow(
    file: RecordFile,
    row: JsonObject,
    at: JsonPath,
    { expected, outputs, ...rules }: Rules & { expected?: Json; outputs?: Json },
  ): void {
    const walk = new Walk(this.context, file.name, row, at);
    const isLive = at[0] === 'resources';
    if (row.properties) {
      const healed = isLive ? this.splices.healCopies(walk, row.properties, expected, ['properties']) : row.properties;
      row.properties = walk.scrub(healed, expected, ['properties'], rules);
    }
    const mayBeEdited = isLive && !outputs && this.view.source.origin !== 'deployed';
    if (mayBeEdited) markOutdated(walk, row, this.context.known.sealer);
    const attempted = valueAt(row, ['cdkwave', 'attempted']);
    if (isObject(attempted) && attempted.properties) {
      const path = ['cdkwave', 'attempted', 'properties'];
      attempted.properties = walk.scrub(attempted.properties, expected, path, { ...rules, unknown: 'leave' });
    }
    this.scrubReturned(walk, row, at, rules, outputs);
  }

  /** Attributes and observed properties came from AWS. They are also searched for what the row's own properties held. */
  private scrubReturned(walk: Walk, row: JsonObject, at: JsonPath, rules: Rules, outputs: Json | undefined): void {
    const { properties } = reveal(row as ResourceRecord);
    const name = physicalIdOf(row as ResourceRecord) ?? '';
    const echoes = [
      ...walk.hits.map((hit): Needle => ({ ...hit, plaintext: hit.text })),
      ...stringsIn(properties).flatMap((text) => sealedIn(text, this.context.known)),
    ];
    const isPrivate = ({ text }: Needle): boolean =>
      text.length >= SHORTEST_MATCH && !this.context.known.isPublic(text);
    const needles = [...rules.needles, ...echoes.filter(isPrivate)]
      .filter(({ plaintext }) => !name.includes(plaintext))
      .sort((a, b) => b.text.length - a.text.length);
    if (!outputs) this.splices.healReturned(walk, row, at[0] === 'resources');
    else if (row.attributes) row.attributes = this.splices.healCopies(walk, row.attributes, outputs, ['attributes']);
    if (at[0] === 'orphans') this.reportName(walk, row, name);
    if (row.attributes) {
      const returned: Rules = outputs
        ? { ...rules, unknown: this.view.outputs }
        : { ...rules, needles, unknown: 'leave', name, keepsPublic: true };
      row.attributes = walk.scrub(row.attributes, outputs ?? properties, ['attributes'], returned);
    }
    if (row.observedProperties) {
      const observed: Rules = { ...rules, needles, unknown: 'replace', unordered: true };
      row.observedProperties = walk.scrub(row.observedProperties, properties, ['observedProperties'], observed);
    }
  }

  /** The id has to stay, and a reference in the attributes that repeat it would name another resource after a rotation. */
  private reportName(walk: Walk, { attributes }: JsonObject, name: string): void {
    const inName = this.context.known.needles.filter((each) => each.isTelling && name.includes(each.plaintext));
    mapStrings(attributes ?? null, (text, path) => {
      const references = findIn(text, inName).map(({ needle }) => needle.reference);
      const at = ['attributes', ...path];
      if (references.length > 0) walk.note({ at, kind: 'key', variant: 'orphan-name', repairable: false, references });
      return text;
    });
  }

  private outputs({ scope, edited }: RecordFile, walk: Walk): void {
    if (!isObject(edited.outputs)) return;
    const compiled = own(this.view.compiled.scopes, scope);
    const declared = outputExpressions(compiled);
    edited.outputs = mapValues(edited.outputs, (stored, key) => {
      const expression = compiled ? own(declared, key) : null;
      const expected = expression === undefined ? undefined : this.expected(expression);
      const value = this.splices.healCopies(walk, stored, expected, ['outputs', key]);
      return expression === undefined
        ? walk.scrub(value, undefined, ['outputs', key], {
            needles: this.context.known.needles,
            unknown: 'leave',
            thorough: true,
          })
        : walk.scrub(value, expected, ['outputs', key], {
            needles: this.liveNeedles,
            unknown: this.view.outputs,
          });
    });
  }

  /** A parameter that was deployed in the clear, and that the app has since made `NoEcho`. */
  private parameters({ name: stack, edited }: RecordFile, walk: Walk, holder: JsonPath = ['cdkwave']): void {
    const parameters = valueAt(edited, [...holder, 'parameters']);
    if (!isObject(parameters)) return;
    for (const name of this.view.noEcho) {
      const value = own(parameters, name);
      if (typeof value !== 'string' || value === MASK) continue;
      const text = sealLiterals(unshelved(value), this.context.known.sealer) as string;
      if (text === unshelved(value)) continue;
      const at = [...holder, 'parameters', name];
      parameters[name] = walk.conceal(text, at);
      this.context.log.add({ stack, at, kind: 'no-echo', repairable: true });
    }
  }

  /** What the record keeps for `revert`. A match is sealed, so that a revert still sends the same value. */
  private versions(file: RecordFile, walk: Walk): void {
    const versions = valueAt(file.edited, ['cdkwave', 'versions']);
    const rules: Rules = { needles: this.liveNeedles, unknown: 'leave' };
    for (const [place, version] of (Array.isArray(versions) ? versions : []).entries()) {
      this.parameters(file, walk, ['cdkwave', 'versions', place]);
      for (const field of ['parameters', 'stackTags']) {
        if (!isObject(version) || !version[field]) continue;
        // A value that is sealed already could match a short secret only by chance.
        version[field] = mapStrings(version[field], (text, at) =>
          unshelved(text) === text
            ? walk.scrub(text, undefined, ['cdkwave', 'versions', place, field, ...at], rules)
            : text,
        );
      }
    }
  }

  /** Only a current value can be replaced: the reference would make any other the name of a different export. */
  private readNames({ name: stack, edited }: RecordFile): void {
    const { known, log, sources } = this.context;
    for (const section of ['imports', 'outputReads']) {
      for (const [index, read] of (Array.isArray(edited[section]) ? edited[section] : []).entries()) {
        for (const field of READ_NAMES) {
          const text = isObject(read) ? read[field] : undefined;
          if (!isObject(read) || typeof text !== 'string' || sources.includes(text) || this.view.readNames.has(text))
            continue;
          const found = findIn(text, known.needles).map(({ needle }) => needle);
          if (found.length === 0) continue;
          const repairable = found.every(({ kind }) => kind === 'secret');
          if (repairable) read[field] = byValue(text, known.needles, known, true).text;
          const references = found.map(({ reference }) => reference);
          log.add({ stack, at: [section, index, field], kind: 'read-name', repairable, references });
        }
      }
    }
  }

  private propertiesOf(address: string): Json | undefined {
    const resource = own(this.view.compiled.resources, address);
    return resource && mapValues(resource.properties, (expression) => this.expected(expression));
  }

  private expected(expression: Json): Json {
    const { known } = this.context;
    const value = expectationOf(expression, (address) => this.row(address), known.sealer);
    return mapStrings(value, (text) => known.asStored(text));
  }
}
