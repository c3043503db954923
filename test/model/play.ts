import { runScrub } from '../support/simulation/scrub';
import { perform, type Turn } from './commands';
import { carryOn, learnFrom, learnFromFreed } from './learn';
import { learnOwners, moveInApp } from './moves';
import { asApproved } from './promises/as-approved';
import { asDeclared } from './promises/as-declared';
import { leftWithLeave, listedOnce, movedWhole } from './promises/moved';
import { noFalseAlarm } from './promises/no-false-alarm';
import { Secrecy } from './promises/no-secret';
import { foreignElsewhere, nothingForeign, oneImporter, oneOwner } from './promises/nothing-foreign';
import { nothingLost } from './promises/nothing-lost';
import { asOneRelease } from './promises/released';
import { scrubbed } from './promises/scrubbed';
import { truthful } from './promises/truthful';
import { type Command, describe, type Edit, type Step } from './steps';
import { ACTS, TAMPERINGS } from './stranger';
import { World } from './world';

export interface Breach {
  promise: number;
  /** Its kind, a colon, and the particulars. */
  message: string;
}

export interface Played {
  /** The steps up to the first breach, each with how it ended. */
  log: string[];
  breach?: Breach;
}

export const kindOf = ({ promise, message }: Breach) => `promise ${promise}, ${message.split(':')[0]}`;

const NOTHING = { said: '', found: [] as Breach[] };
const EDITS = ['edit', 'remove', 'export', 'unexport'];
const OF_STRANGERS: Record<string, (world: World, step: never) => void> = { ...ACTS, ...TAMPERINGS };

const breaches = (promise: number, messages: Iterable<string>) =>
  [...messages].map((message) => ({ promise, message }));

/** Plays the steps in a new world, and checks the promises after each. */
export async function play(steps: Step[]): Promise<Played> {
  const world = new World();
  const secrecy = new Secrecy(world);
  const log: string[] = [];
  for (const step of steps) {
    const { said, found } = await take(world, step).catch((error: Error) => ({
      said: '',
      found: breaches(5, [`no end: ${error.stack}`]),
    }));
    log.push(said ? `${describe(step)}  ->  ${said}` : describe(step));
    const [breach] = [...found, ...breaches(3, secrecy.check())];
    if (breach) return { log, breach };
  }
  return { log };
}

async function take(world: World, step: Step): Promise<typeof NOTHING> {
  if (step.do === 'scrub') {
    const result = await runScrub(world, [], { fail: true, purgeHistory: step.purge ?? false });
    return { said: `exit ${result?.exitCode}`, found: breaches(5, scrubbed(world, step, result)) };
  }
  if (step.do === 'move') moveInApp(world, step);
  else if (EDITS.includes(step.do)) world.stacks[(step as Edit).stack].design.apply(step as never);
  else if (step.do in OF_STRANGERS) OF_STRANGERS[step.do]!(world, step as never);
  else {
    const { meanwhile } = step as Command;
    let inner = NOTHING;
    const turns = await perform(world, step as Command, async () => {
      if (meanwhile) inner = await take(world, meanwhile);
    });
    const said = [...(inner.said ? [`meanwhile ${inner.said}`] : []), ...turns.map(summaryOf)].join('; ');
    return { said, found: [...inner.found, ...judge(world, turns)] };
  }
  return NOTHING;
}

function judge(world: World, turns: Turn[]): Breach[] {
  const all = (promise: number, check: (world: World, turn: Turn) => Iterable<string>) =>
    turns.flatMap((turn) => breaches(promise, check(world, turn)));
  const owners = [...all(2, oneOwner), ...breaches(2, oneImporter(world, turns))];
  const moved = [
    ...breaches(1, movedWhole(world, turns)),
    ...breaches(2, listedOnce(world)),
    ...breaches(4, leftWithLeave(world, turns)),
  ];
  learnOwners(world);
  for (const turn of turns) learnFrom(world, turn);
  learnFromFreed(world, turns);
  const found = [
    ...owners,
    ...moved,
    ...breaches(2, foreignElsewhere(world, turns)),
    ...breaches(5, asOneRelease(world, turns)),
    ...all(2, nothingForeign),
    ...all(1, nothingLost),
    ...all(4, asApproved),
    ...all(5, truthful),
    ...all(5, noFalseAlarm),
  ];
  for (const turn of turns) carryOn(world, turn);
  return [...found, ...all(5, asDeclared)];
}

function summaryOf({ stack, result, deeds }: Turn) {
  const said = result && [
    result.status,
    ...result.failures.map(({ code, message }) => `${code} (${message.slice(0, 100)})`),
    ...(result.rollback ? [`rollback ${result.rollback}`] : []),
    ...result.leftovers.map(({ kind, logicalId, reason }) => `${kind} ${logicalId} (${reason.slice(0, 80)})`),
  ];
  const did = deeds.map(({ action, thing }) => `${action} ${thing.id}`);
  return `${stack} ${said?.join(', ') ?? 'no result'} [${did.join(', ')}]`;
}
