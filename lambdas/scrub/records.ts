import { addressIn, NESTED_STACK, recordName } from '../contract/address';
import { type JsonObject, parseJson } from '../contract/json';
import { type StateRecord, stateRecord } from '../contract/state';
import type { StateBucket } from '../store/state-bucket';
import type { Target } from './plan';

/** One state file. */
export interface RecordFile {
  scope: string;
  /** `Parent~Child` */
  name: string;
  key: string;
  etag: string;
  body: string;
  /** Validated, and never changed. */
  record: StateRecord;
  /** What scrub edits: the file's own JSON, with its key order and every field that we do not know. */
  edited: JsonObject;
}

export function keyOf({ keys }: StateBucket, { name, region, legacy }: Target, scope: string): string {
  return legacy && scope === '' ? keys.legacyState(name) : keys.state({ name: recordName(name, scope), region });
}

export async function readRecord(state: StateBucket, target: Target, scope: string): Promise<RecordFile | undefined> {
  const key = keyOf(state, target, scope);
  const stored = await state.objects.get(key);
  if (!stored) return undefined;
  const record = state.parse(key, stored.body, stateRecord);
  const edited = parseJson(stored.body) as JsonObject;
  return { scope, name: recordName(target.name, scope), key, ...stored, record, edited };
}

/** A stack's records by scope, parents first: those that were listed, and those that its rows lead to. */
export async function readRecords(state: StateBucket, target: Target): Promise<Map<string, RecordFile>> {
  const files: RecordFile[] = [];
  const visited = new Set<string>();
  const visit = async (scope: string): Promise<void> => {
    if (visited.has(scope)) return;
    visited.add(scope);
    const file = await readRecord(state, target, scope);
    if (!file) return;
    files.push(file);
    const rows = Object.entries(file.record.resources).filter(([, row]) => row.resourceType === NESTED_STACK);
    if (!target.legacy) await Promise.all(rows.map(([logicalId]) => visit(addressIn(scope, logicalId))));
  };
  await Promise.all(['', ...target.scopes].map(visit));
  return new Map(files.sort((a, b) => (a.scope < b.scope ? -1 : 1)).map((file) => [file.scope, file]));
}

export function isChanged({ body, edited }: RecordFile): boolean {
  return JSON.stringify(edited) !== JSON.stringify(parseJson(body));
}

/** `value` as text, indented and ended as `original` is. */
export function formattedLike(original: string, value: unknown): string {
  const indent = /\n([ \t]+)"/.exec(original)?.[1];
  return JSON.stringify(value, null, indent) + (original.endsWith('\n') ? '\n' : '');
}
