import * as z from 'zod';
import { CdkwaveError, type Failure, toFailure } from '../../lambdas/contract/errors';
import { inParallel } from '../../lambdas/contract/parallel';
import type { StateRecord } from '../../lambdas/contract/state';
import type { StateBucket } from '../../lambdas/store/readers';
import type { Session } from '../configuration';
import { ControlPlane } from '../control-plane';
import { exists, findStack, inventory, JOURNAL, LOCK, RECORD, type Stored } from '../inventory';
import { withoutSealed } from '../render/state';

const lockFile = z.looseObject({ owner: z.string().optional(), operation: z.string().optional() });

export interface RecordTree {
  state: StateRecord;
  lock: z.infer<typeof lockFile> | null;
  children?: RecordTree[];
}

export interface StateInfo {
  bucket: string;
  prefix: string;
  runsBucket: string;
  account: string;
  region: string;
  version: string;
  stacks: number;
}

export interface ListedStack {
  stackName: string;
  region: string;
  locked: boolean;
  journal: boolean;
  /** Null when it has no record yet, or `error` says why that cannot be read. */
  resources: number | null;
  error?: Failure;
}

export async function info(session: Session, stackRegion?: string): Promise<StateInfo> {
  const plane = await ControlPlane.find(session);
  const stacks = (await inventory(plane, stackRegion)).filter(exists).length;
  const { stateBucket: bucket, statePrefix: prefix, runsBucket, account, region, version } = plane.info;
  return { bucket, prefix, runsBucket, account, region, version, stacks };
}

export async function list(session: Session, stackRegion?: string): Promise<ListedStack[]> {
  const plane = await ControlPlane.find(session);
  return inParallel((await inventory(plane, stackRegion)).filter(exists), async (stack) => {
    const { name: stackName, region, files } = stack;
    const row = { stackName, region, locked: files.includes(LOCK), journal: files.includes(JOURNAL) };
    try {
      const record = files.includes(RECORD) ? (await plane.state.record(stack))?.record : undefined;
      return { ...row, resources: record ? Object.keys(record.resources).length : null };
    } catch (error) {
      if (!(error instanceof CdkwaveError)) throw error;
      return { ...row, resources: null, error: toFailure(error) };
    }
  });
}

export async function show(
  session: Session,
  name: string,
  { stackRegion, showNested }: { stackRegion?: string; showNested?: boolean },
): Promise<{ region: string; tree: RecordTree }> {
  const plane = await ControlPlane.find(session);
  const stack = await findStack(plane, name, stackRegion);
  const nested = showNested
    ? (await inventory(plane, stack.region, `${name}~`)).filter(({ files }) => files.includes(RECORD))
    : undefined;
  return { region: stack.region, tree: await read(plane.state, stack, nested) };
}

export async function resources(
  session: Session,
  name: string,
  stackRegion?: string,
): Promise<StateRecord['resources']> {
  const plane = await ControlPlane.find(session);
  return (await recordOf(plane.state, await findStack(plane, name, stackRegion))).resources;
}

/** `nested` holds the records below this one, at any depth, when they are wanted. */
async function read(state: StateBucket, stack: Stored, nested?: Stored[]): Promise<RecordTree> {
  const key = state.keys.lock(stack);
  const below = nested?.filter(({ name }) => name.startsWith(`${stack.name}~`));
  const nearest = below?.filter(({ name }) => !below.some((other) => name.startsWith(`${other.name}~`)));
  const [record, lock, children] = await Promise.all([
    recordOf(state, stack),
    stack.files.includes(LOCK) ? state.objects.get(key) : undefined,
    nearest && inParallel(nearest, (child) => read(state, child, below)),
  ]);
  return { state: record, lock: lock ? state.parse(key, lock.body, lockFile) : null, children };
}

async function recordOf(state: StateBucket, stack: Stored): Promise<StateRecord> {
  const stored = await state.record(stack);
  if (stored) return withoutSealed(stored.record);
  throw new CdkwaveError(
    'NOT_FOUND',
    `${stack.name} has no record yet: its first deploy is going on, or was stopped. See "cdkwave events ${stack.name}". If it was stopped, deploy again or run "cdkwave state destroy ${stack.name}".`,
  );
}
