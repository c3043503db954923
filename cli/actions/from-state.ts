import { CdkwaveError } from '../../lambdas/contract/errors';
import type { StackRef } from '../../lambdas/contract/keys';
import { type Command, requestedStack, type RunOptions } from '../../lambdas/contract/request';
import { MAX_STACKS_PER_RUN } from '../../lambdas/contract/tasks';
import { ControlPlane } from '../control-plane';
import type { Host } from '../host';
import { exists, findStack, inventory, JOURNAL } from '../inventory';
import { checkTopLevel, listed } from '../names';
import { usage } from '../options';
import { inParallel } from '../parallel';
import { confirm } from '../run/confirm';
import { optionsOf, type RunFlags } from '../run/flags';
import { launch, submit } from '../run/start';

// The runs that need no app, because the state bucket names their stacks.

export async function stateDestroy(names: string[], flags: RunFlags, host: Host): Promise<void> {
  const options = optionsOf(flags, host.interactive);
  if (names.length > 0 === (flags.all === true))
    throw usage('Name the stacks to destroy, or pass --all, but not both.');
  names.forEach(checkTopLevel);
  const plane = await ControlPlane.find(flags, host, { starting: true });
  const stacks = flags.all
    ? (await inventory(plane.state, flags.stackRegion)).filter((stack) => exists(stack) && !stack.name.includes('~'))
    : await findStacks(plane, names, flags);
  if (stacks.length === 0) {
    if (host.jsonMode) host.json({ command: 'destroy', exitCode: 0, stacks: [] });
    return host.say('There are no stacks to destroy.');
  }
  await confirm('Destroy', stacks, flags, host);
  await run(plane, { command: 'destroy', options, stacks }, flags, host);
}

export async function rollback(name: string | undefined, flags: RunFlags, host: Host): Promise<void> {
  const options = optionsOf(flags, host.interactive);
  if (name !== undefined) checkTopLevel(name);
  const plane = await ControlPlane.find(flags, host, { starting: true });
  const stacks = name === undefined ? await onlyJournal(plane, flags) : await findStacks(plane, [name], flags);
  await confirm('Roll back', stacks, flags, host);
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
  const stacks = await findStacks(plane, names, flags);
  // Warnings print the form with --resource for pasting, in a pipeline too.
  if (!flags.resource) await confirm('Forget, and leave in AWS, every resource of', stacks, flags, host);
  await run(plane, { command: 'orphan', options, stacks }, flags, host);
}

function findStacks({ state }: ControlPlane, names: string[], { stackRegion }: RunFlags): Promise<StackRef[]> {
  return inParallel([...new Set(names)], (name) => findStack(state, name, stackRegion));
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
  order: { command: Command; options: RunOptions; stacks: StackRef[] },
  flags: RunFlags,
  host: Host,
): Promise<void> {
  if (order.stacks.length > MAX_STACKS_PER_RUN)
    throw usage(`One run takes at most ${MAX_STACKS_PER_RUN} stacks. Name fewer.`);
  const stacks = order.stacks.map((stack) => requestedStack.parse(stack));
  await launch(plane, await submit(plane, { ...order, stacks }), flags, host);
}
