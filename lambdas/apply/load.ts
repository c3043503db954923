import { scopeOf } from '../contract/address';
import { environmentOf } from '../contract/environment';
import { CdkwaveError } from '../contract/errors';
import type { Entry, NewEntry } from '../contract/journal';
import type { JsonObject } from '../contract/json';
import type { StackRef } from '../contract/keys';
import type { SecretSource } from '../contract/lookups';
import type { ResourceRecord, StackState } from '../contract/state';
import { Attributes } from '../plan/attributes';
import type { Catalog } from '../providers/catalog';
import { urlOf } from '../store/objects';
import { StackTree } from '../store/stack-tree';
import { type Access, Call } from './call';
import { heal, rowsOf } from './healing';
import { accountOf } from './in-account';
import type { Journal } from './journal';
import { scopesIn } from './journal-scopes';
import { withVerdicts } from './moves/pending';
import type { ResourceServices } from './services';
import { cdkdStackId, newStackId } from './stack-id';
import { sealStoredCredentials } from './stored-credentials';
import { WorkingState } from './working-state';

// What `plan` and `wave` both need before they can start.

/** Reads a stack's records, plays its journal over them, and heals what an earlier release spliced. */
export async function loadStack(
  services: ResourceServices,
  stack: StackRef,
  entries: Entry[],
): Promise<{ tree: StackTree; working: WorkingState }> {
  const tree = await StackTree.load(services.state, stack, scopesIn(stack, entries));
  const state = tree.state();
  const env = environmentOf(accountOf(services), stack.region);
  refuseCopyFromOtherAccount(services, stack, state);
  await sealStoredCredentials(state, services.vault, cdkdStackId(env, stack.name));
  const stored = rowsOf(state);
  const working = new WorkingState(stack, state, await withVerdicts(services.state, entries));
  const access = accessTo(services, stack);
  const read = async (address: string, record: ResourceRecord): Promise<JsonObject | undefined> => {
    await services.vault.load(record);
    return Call.read(access, stackIdOf(access, working, ''), address, record);
  };
  const resources = { catalog: catalogOf(access), read, vault: services.vault };
  await heal(working, stored, { state: services.state, env, resources });
  return { tree, working };
}

/** A record has its stack's name and region, which the bucket checks. Only the stack's id has its account. */
function refuseCopyFromOtherAccount(services: ResourceServices, stack: StackRef, { facts }: StackState): void {
  const account = facts.get('')?.cdkwave?.stackId?.split(':')[4];
  if (account === undefined || account === accountOf(services)) return;
  const { objects, keys } = services.state;
  throw new CdkwaveError(
    'STATE_DAMAGED',
    `${urlOf(objects, keys.state(stack))} does not belong there: it is the record of a stack in account ${account}, and so are its resources. Delete the file, or restore the version of it that belongs there.`,
  );
}

/** Fetches the keys of the sealed values that a stack holds. */
export async function loadKeys(
  { vault }: ResourceServices,
  { state }: WorkingState,
  journal: Pick<Journal, 'entries'>,
  more?: unknown,
): Promise<void> {
  await vault.load([[...state.resources.values()], state.orphans, [...state.facts.values()], journal.entries, more]);
}

export function accessTo(services: ResourceServices, { region }: StackRef, secrets?: SecretSource): Access {
  const { providers, vault, clients, clock } = services;
  return {
    env: environmentOf(accountOf(services), region),
    providers,
    vault,
    secrets,
    now: () => clock.now(),
    aws: (guard) => clients.in(region, guard),
  };
}

export function catalogOf(access: Access): Catalog {
  return access.providers.catalog({ env: access.env, now: access.now, aws: access.aws() });
}

export function attributesOf(
  access: Access,
  stackId: string,
  strict: boolean,
  append: (entry: NewEntry) => void,
): Attributes {
  return new Attributes({
    env: access.env,
    catalog: catalogOf(access),
    strict,
    read: (address, record) => Call.read(access, stackId, address, record),
    guessed: ({ place, reader, text }) => append({ type: 'guess', key: place, scope: scopeOf(reader), text }),
  });
}

export function stackIdOf({ env }: Access, { stack, state }: WorkingState, runId: string): string {
  const facts = state.facts.get('');
  if (facts && !facts.cdkwave) return cdkdStackId(env, stack.name);
  return facts?.cdkwave?.stackId ?? newStackId(env, stack.name, runId);
}
