import { CdkwaveError } from '../../lambdas/contract/errors';
import type { StackRef } from '../../lambdas/contract/keys';
import { type Command, requestedStack, type RunOptions } from '../../lambdas/contract/request';
import { MAX_STACKS_PER_RUN } from '../../lambdas/contract/tasks';
import { ControlPlane } from '../control-plane';
import type { Host } from '../host';
import { exists, findStack, HISTORY, inventory, JOURNAL } from '../inventory';
import { checkTopLevel, listed } from '../names';
import { usage } from '../options';
import { inParallel } from '../../lambdas/contract/parallel';
import { confirming } from '../run/confirm';
import { optionsOf, type RunFlags } from '../run/flags';
import { launch, submit } from '../run/start';

// The runs that need no app, because the state bucket names their stacks.

export async function stateDestroy(names: string[], flags: RunFlags, host: Host): Promise<void> {
  const options = optionsOf(flags, host.interactive);
  if (names.length > 0 === (flags.all === true))
    throw usage('Name the stacks to destroy, or pass --all, but not both.');
  names.forEach(checkTopLevel);
  const plane = await ControlPlane.find(flags, host, { starting: true });
  const stacks = flags.all ? await everyStack(plane, flags) : await findStacks(plane, names, flags);
  if (stacks.length === 0) {
    if (host.jsonMode) host.json({ command: 'destroy', exitCode: 0, stacks: [] });
    return host.say('There are no stacks to destroy.');
  }
  await run(plane, { command: 'destroy', options, stacks }, flags, host);
}

/** `drift`, and `state refresh-observed`. With no name, it takes the bucket's only stack. */
export async function drift(
  names: string[],
  flags: RunFlags & { accept?: boolean; revert?: boolean },
  host: Host,
): Promise<void> {
  const driftAction = flags.driftAction ?? (flags.accept ? 'accept' : flags.revert ? 'revert' : 'report');
  const options = optionsOf(
    { ...flags, driftAction: flags.dryRun ? 'report' : driftAction, dryRun: false },
    host.interactive,
  );
  if (names.length > 0 && flags.all) throw usage('Name the stacks, or pass --all, but not both.');
  names.forEach(checkTopLevel);
  const plane = await ControlPlane.find(flags, host, { starting: true });
  const stacks = names.length > 0 ? await findStacks(plane, names, flags) : await everyStack(plane, flags);
  if (stacks.length === 0) throw new CdkwaveError('NOT_FOUND', 'No stack has state, so there is nothing to compare.');
  if (names.length === 0 && !flags.all && stacks.length > 1) {
    throw usage(`Several stacks have state: ${listed(stacks.map(({ name }) => name))}. Name some, or pass --all.`);
  }
  await run(plane, { command: 'drift', options, stacks, asks: options.driftAction !== 'report' }, flags, host);
}

export async function rollback(name: string | undefined, flags: RunFlags, host: Host): Promise<void> {
  const options = optionsOf(flags, host.interactive);
  if (name !== undefined) checkTopLevel(name);
  const plane = await ControlPlane.find(flags, host, { starting: true });
  const stacks = name === undefined ? await onlyJournal(plane, flags) : await findStacks(plane, [name], flags);
  await run(plane, { command: 'rollback', options, stacks }, flags, host);
}

export async function stateOrphan(
  names: string[],
  flags: RunFlags & { resource?: string[] },
  host: Host,
): Promise<void> {
  const options = optionsOf({ ...flags, orphan: flags.resource }, host.interactive);
  if (flags.resource && names.length > 1)
    throw usage('--resource names resources of one stack, so name only that stack.');
  const plane = await ControlPlane.find(flags, host, { starting: true });
  // A stack whose record is lost may have only its history left, and this command is the way to give it up.
  const stacks = await findStacks(plane, names, flags).catch((error: unknown) => {
    if (!(error instanceof CdkwaveError) || error.code !== 'NOT_FOUND') throw error;
    return findStacks(plane, names, flags, (stack) => exists(stack) || stack.files.includes(HISTORY));
  });
  // Warnings print the form with --resource for pasting, in a pipeline too.
  await run(plane, { command: 'orphan', options, stacks, asks: !flags.resource }, flags, host);
}

async function everyStack({ state }: ControlPlane, { stackRegion }: RunFlags): Promise<StackRef[]> {
  return (await inventory(state, stackRegion)).filter((stack) => exists(stack) && !stack.name.includes('~'));
}

function findStacks(
  { state }: ControlPlane,
  names: string[],
  { stackRegion }: RunFlags,
  test = exists,
): Promise<StackRef[]> {
  return inParallel([...new Set(names)], (name) => findStack(state, name, stackRegion, test));
}

async function onlyJournal({ state }: ControlPlane, { stackRegion }: RunFlags): Promise<StackRef[]> {
  const stacks = (await inventory(state, stackRegion)).filter(
    ({ name, files }) => files.includes(JOURNAL) && !name.includes('~'),
  );
  if (stacks.length === 0)
    throw new CdkwaveError('NOT_FOUND', 'No stack has a journal, so there is nothing to roll back.');
  if (stacks.length === 1) return stacks;
  throw usage(
    `Several stacks have a journal: ${listed(stacks.map(({ name, region }) => `${name} (${region})`))}. Name one.`,
  );
}

async function run(
  plane: ControlPlane,
  { asks = true, ...order }: { command: Command; options: RunOptions; stacks: StackRef[]; asks?: boolean },
  flags: RunFlags,
  host: Host,
): Promise<void> {
  if (order.stacks.length > MAX_STACKS_PER_RUN)
    throw usage(`One run takes at most ${MAX_STACKS_PER_RUN} stacks. Name fewer.`);
  const stacks = order.stacks.map((stack) => requestedStack.parse(stack));
  const options = asks ? await confirming(plane, order, host) : order.options;
  const runId = await submit(plane, { ...order, options, stacks });
  await launch(plane, runId, { ...flags, confirmations: options.confirm ? stacks.length : 0 }, host);
}
