import type { Turn } from '../commands';
import type { World } from '../world';

/** Promise 1: all that a stack made is in its state, its journal or a report, and nothing was made twice. */
export function* nothingLost(world: World, { command, stack, before, deeds }: Turn) {
  const { books, misled } = world.stacks[stack];
  for (const { thing, reported, row, parties = [] } of world.living(stack)) {
    const isWithParty = parties.some((party) => world.stacks[party].books.name(thing));
    const isExcused = reported || isWithParty || row === 'rewound' || row === 'deleted with its record';
    if (!isExcused && !books.name(row === 'garbled' ? { ...thing, id: 'garbage' } : thing) && !books.willReport(thing))
      yield `lost: ${thing.id} is not in the state, the journal or any report of ${stack}`;
  }

  const unrecorded = world.living(stack).filter(({ row, reported }) => row === 'deleted with its record' && !reported);
  const isFirstDeploy = command.do === 'deploy' && before.records.length === 0 && before.journal === 'none';
  for (const { thing } of deeds.filter(({ action }) => action === 'make')) {
    if (world.cloud.makes.filter((token) => token === thing.madeBy).length > 1)
      yield `made twice: one create made ${thing.id} and another thing`;
    const twin = unrecorded.find((life) => books.addressOf(life.thing) === books.addressOf(thing));
    if (twin && !misled) yield `made again: ${thing.id} stands beside ${twin.thing.id}, whose record is missing`;
    if (isFirstDeploy && world.cloud.cloudFormationStacks.has(stack))
      yield `made beside CloudFormation: ${thing.id} was made, though CloudFormation has a stack ${stack}`;
  }
}
