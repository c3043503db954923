import * as z from 'zod';
import { CdkwaveError, toFailure } from '../../lambdas/contract/errors';
import type { StateRecord } from '../../lambdas/contract/state';
import type { StateBucket } from '../../lambdas/store/readers';
import { ControlPlane } from '../control-plane';
import type { Host } from '../host';
import { exists, findStack, inventory, JOURNAL, LOCK, RECORD, type Stored } from '../inventory';
import type { GlobalOptions } from '../options';
import { inParallel } from '../../lambdas/contract/parallel';
import { table } from '../render/format';
import { physicalIdText, recordLines, withoutSealed } from '../render/state';
import type { Text } from '../text';

type Options = GlobalOptions & { stackRegion?: string; showNested?: boolean };

const lockFile = z.looseObject({ owner: z.string().optional(), operation: z.string().optional() });

interface Shown {
  state: StateRecord;
  lock: z.infer<typeof lockFile> | null;
  children?: Shown[];
}

export async function info(options: Options, host: Host): Promise<void> {
  const { state, info: plane } = await ControlPlane.find(options, host);
  const stacks = (await inventory(state, options.stackRegion)).filter(exists).length;
  const { stateBucket: bucket, statePrefix: prefix, runsBucket, account, region, version } = plane;
  if (host.jsonMode) return host.json({ bucket, prefix, runsBucket, account, region, version, stacks });
  host.out(
    `State:          s3://${bucket}/${prefix}/`,
    `Runs:           s3://${runsBucket}/`,
    `Control plane:  release ${version}, in ${account}/${region}`,
    `Stacks:         ${stacks}`,
  );
}

export async function list(options: Options, host: Host): Promise<void> {
  const { state } = await ControlPlane.find(options, host);
  const rows = await inParallel((await inventory(state, options.stackRegion)).filter(exists), async (stack) => {
    const { name: stackName, region, files } = stack;
    const row = { stackName, region, locked: files.includes(LOCK), journal: files.includes(JOURNAL) };
    try {
      const record = files.includes(RECORD) ? (await state.record(stack))?.record : undefined;
      return { ...row, resources: record ? Object.keys(record.resources).length : null, error: undefined };
    } catch (error) {
      if (!(error instanceof CdkwaveError)) throw error;
      return { ...row, resources: null, error: toFailure(error) };
    }
  });
  for (const { error } of rows) if (error) host.warn(error.message);
  if (host.jsonMode) return host.json(rows);
  if (rows.length === 0) return host.say('There are no stacks yet.');
  const cells = rows.map(({ stackName, region, resources, locked, journal, error }) => [
    stackName,
    region,
    `${resources ?? '-'}`,
    [error?.code ?? (resources === null && 'no record yet'), locked && 'locked', journal && 'has a journal']
      .filter(Boolean)
      .join(', '),
  ]);
  host.out(...table(['STACK', 'REGION', 'RESOURCES', 'NOTES'], cells));
}

export async function show(name: string, options: Options, host: Host): Promise<void> {
  const { state } = await ControlPlane.find(options, host);
  const stack = await findStack(state, name, options.stackRegion);
  const nested = options.showNested
    ? (await inventory(state, stack.region, `${name}~`)).filter(({ files }) => files.includes(RECORD))
    : undefined;
  const tree = await read(state, stack, nested);
  if (host.jsonMode) return host.json(tree);
  const lines = ({ state: record, lock, children = [] }: Shown): Text[] => [
    ...recordLines(record, stack.region),
    ...(lock ? [`  Locked by ${lock.owner ?? 'an unknown owner'}${lock.operation ? ` (${lock.operation})` : ''}`] : []),
    ...children.flatMap((child) => ['', ...lines(child)]),
  ];
  host.out(...lines(tree));
}

export async function resources(name: string, options: Options, host: Host): Promise<void> {
  const { state } = await ControlPlane.find(options, host);
  const all = Object.entries((await recordOf(state, await findStack(state, name, options.stackRegion))).resources);
  if (!host.jsonMode) {
    const cells = all.map(([logicalId, resource]) => [logicalId, resource.resourceType, physicalIdText(resource)]);
    return host.out(...table(['LOGICAL ID', 'TYPE', 'PHYSICAL ID'], cells));
  }
  host.json(
    all.map(
      ([
        logicalId,
        { resourceType, physicalId = null, provisionedBy, dependencies = [], attributes = {}, cdkwave },
      ]) => ({
        logicalId,
        resourceType,
        physicalId,
        path: cdkwave?.path,
        provisionedBy,
        dependencies,
        attributes,
      }),
    ),
  );
}

/** `nested` holds the records below this one, at any depth, when they are wanted. */
async function read(state: StateBucket, stack: Stored, nested?: Stored[]): Promise<Shown> {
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
