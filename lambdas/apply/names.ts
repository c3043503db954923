import { randomInt } from 'node:crypto';
import { CdkwaveError, isNamed } from '../contract/errors';
import type { OperationOf } from '../contract/journal';
import { own } from '../contract/json';
import { masked } from '../contract/sealing';
import type { ResourceRecord } from '../contract/state';
import { type Found, type Naming, OPERATION_TAG } from '../providers/provider';
import type { Call } from './call';

const SUFFIX_LENGTH = 12;
const SUFFIX_LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';

/** `Stack-LogicalId-SUFFIX`, cut to fit. The suffix is random, so only the operation that drew it can have made it. */
export function generateName<P>(naming: Naming<P>, stack: string, logicalId: string, properties: P): string {
  const suffix = Array.from({ length: SUFFIX_LENGTH }, () => SUFFIX_LETTERS[randomInt(SUFFIX_LETTERS.length)]).join('');
  const room = naming.maxLength - SUFFIX_LENGTH - 2;
  const head = stack.replaceAll('~', '-').slice(0, Math.max(Math.ceil(room / 2), room - logicalId.length));
  const name = `${head.replace(/-+$/, '')}-${logicalId.slice(0, room - head.length)}-${suffix}`;
  const cased = naming.lowerCase ? name.toLowerCase() : name;
  return naming.decorate?.(cased, properties) ?? cased;
}

/** Whether a resource that was found by name has the record's operation tag. Undefined when there is no way to tell. */
export async function carriesTagOf(found: Found, record: ResourceRecord): Promise<boolean | undefined> {
  const token = record.cdkwave?.token;
  return token === undefined || !found.tags ? undefined : (await found.tags())[OPERATION_TAG] === token;
}

export async function findByName(
  call: Call,
  record: ResourceRecord,
  generatedName?: string,
): Promise<Found | undefined> {
  return call.provider.find?.(call.context, await call.creation(record, generatedName, 'recorded'));
}

/** The error of a create that AWS refused, in our words if it says that the name is taken. `stack` is as the app has it. */
export function explainRefusal(
  { provider }: Call,
  { address, after, name, replaces }: OperationOf<'create'>,
  stack: string,
  error: unknown,
): unknown {
  if (provider.takenError === undefined || !isNamed(error, provider.takenError)) return error;
  const chosen = name ?? masked(own(after.properties, provider.naming?.property ?? '') ?? null);
  if (typeof chosen !== 'string') return nameTaken('Its name');
  return nameTaken(chosen, { stack, address, physicalId: chosen, isReplacement: replaces !== undefined });
}

/** A resource that wants a name which is taken. */
interface Wanting {
  /** As the app has it. */
  stack: string;
  address: string;
  /** Of what has the name. */
  physicalId: string;
  /** State has a resource at that address already, so an import would be refused. */
  isReplacement: boolean;
}

/** With `wanting`, it spells the import out, since the id that that takes is often not the name. */
export function nameTaken(what: string, wanting?: Wanting): CdkwaveError {
  const remedy = wanting?.isReplacement
    ? 'Choose another name, or delete the existing resource.'
    : `Choose another name, delete the existing resource, or adopt it with "cdkwave import${importArguments(wanting)}".`;
  return new CdkwaveError(
    'NAME_TAKEN',
    `${what} already exists, and this stack did not make it, so it was left alone. ${remedy}`,
  );
}

function importArguments(wanting: Wanting | undefined): string {
  if (!wanting) return '';
  const { stack, address, physicalId } = wanting;
  return ` ${stack} --resource ${address}=${/^[\w:/.@+=,-]+$/.test(physicalId) ? physicalId : 'ID'}`;
}
