import type { Command } from 'commander';
import type { RecordTree } from '../actions/state';
import type { Session } from '../configuration';
import { collect } from '../options';
import { table } from '../render/format';
import { physicalIdText, recordLines } from '../render/state';
import type { RunFlags } from '../run/flags';
import type { Text } from '../text';
import {
  withConfirmation,
  withDeploying,
  withLock,
  withMoves,
  withOperations,
  withStackConcurrency,
  withStackRegion,
  withTeardown,
} from './flags';
import type { Handle, Printout } from './handler';
import { runPrintout, runWith } from './run-printout';

interface Flags {
  stackRegion?: string;
  showNested?: boolean;
}

export function register(program: Command, handle: Handle): void {
  withDeploying(withMoves(withConfirmation(withStackRegion(program.command('revert <stack>')))))
    .description('deploy an earlier version of a stack again; needs no app')
    .option('--to <run>', 'the run whose version to deploy (default: the version before the last change)')
    .action(handle(runWith(async () => (await import('../actions/from-state')).revert)));

  const state = program.command('state').description('read and change what is recorded; needs no app');
  const command = (usage: string, description: string): Command =>
    withStackRegion(state.command(usage).description(description));

  command('info', 'show where state is kept').action(handle(info));

  command('list', 'list the stacks that have state').alias('ls').action(handle(list));

  command('show <stack>', "show a stack's record")
    .option('--show-nested', 'with the records of its nested stacks')
    .action(handle(show));

  command('resources <stack>', "list a stack's resources").action(handle(resources));

  withLock(withConfirmation(command('orphan <stacks...>', 'forget resources, and leave them in AWS')))
    .option('--resource <id>', 'only this resource, with no question (repeatable)', collect)
    .action(handle(runWith(async () => (await import('../actions/from-state')).stateOrphan)));

  withLock(
    withConfirmation(command('refresh-observed [stacks...]', 'take what AWS has now as the baseline for "drift"')),
  )
    .option('--all', 'every stack in the state bucket')
    .action(handle(runWith(async () => (await import('../actions/from-state')).refreshObserved)));

  withTeardown(
    withStackConcurrency(
      withOperations(withConfirmation(command('destroy [stacks...]', 'destroy stacks by their records'))),
    ),
  )
    .option('--all', 'every stack in the state bucket')
    .option('--dry-run', 'show what would be destroyed')
    .action(handle(destroy));
}

async function info(session: Session, flags: Flags): Promise<Printout> {
  const found = await (await import('../actions/state')).info(session, flags.stackRegion);
  return {
    json: found,
    lines: [
      `State:          s3://${found.bucket}/${found.prefix}/`,
      `Runs:           s3://${found.runsBucket}/`,
      `Control plane:  release ${found.version}, in ${found.account}/${found.region}`,
      `Stacks:         ${found.stacks}`,
    ],
  };
}

async function list(session: Session, flags: Flags): Promise<Printout> {
  const rows = await (await import('../actions/state')).list(session, flags.stackRegion);
  for (const { error } of rows) if (error) session.host.warn(error.message);
  if (rows.length === 0) return { json: rows, notes: ['There are no stacks yet.'] };
  const cells = rows.map(({ stackName, region, resources, locked, journal, error }) => [
    stackName,
    region,
    `${resources ?? '-'}`,
    [error?.code ?? (resources === null && 'no record yet'), locked && 'locked', journal && 'has a journal']
      .filter(Boolean)
      .join(', '),
  ]);
  return { json: rows, lines: table(['STACK', 'REGION', 'RESOURCES', 'NOTES'], cells) };
}

async function show(session: Session, flags: Flags, name: string): Promise<Printout> {
  const { region, tree } = await (await import('../actions/state')).show(session, name, flags);
  const linesOf = ({ state, lock, children = [] }: RecordTree): Text[] => [
    ...recordLines(state, region),
    ...(lock ? [`  Locked by ${lock.owner ?? 'an unknown owner'}${lock.operation ? ` (${lock.operation})` : ''}`] : []),
    ...children.flatMap((child) => ['', ...linesOf(child)]),
  ];
  return { json: tree, lines: linesOf(tree) };
}

async function resources(session: Session, flags: Flags, name: string): Promise<Printout> {
  const all = Object.entries(await (await import('../actions/state')).resources(session, name, flags.stackRegion));
  const cells = all.map(([logicalId, resource]) => [logicalId, resource.resourceType, physicalIdText(resource)]);
  const json = all.map(([logicalId, resource]) => {
    const { resourceType, physicalId = null, provisionedBy, dependencies = [], attributes = {}, cdkwave } = resource;
    return { logicalId, resourceType, physicalId, path: cdkwave?.path, provisionedBy, dependencies, attributes };
  });
  return { json, lines: table(['LOGICAL ID', 'TYPE', 'PHYSICAL ID'], cells) };
}

async function destroy(session: Session, flags: RunFlags, names: string[]): Promise<Printout> {
  const ending = await (await import('../actions/from-state')).stateDestroy(session, names, flags);
  if (ending) return runPrintout(session, ending);
  session.host.say('There are no stacks to destroy.');
  return { json: { command: 'destroy', exitCode: 0, stacks: [] } };
}
