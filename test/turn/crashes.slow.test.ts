import { ref } from '../support/apps';
import { type Fault, thing } from '../support/simulation';
import { takingTurns } from '../support/simulation/crash-points';
import { expectNothingLost, recordsIn } from '../support/simulation/promises';
import { Account, equals, exported, siblings } from './support';

/** At its turn, B loses one resource, gains another, and renames its export. */
const app = (word: string) =>
  siblings(word, {
    Conditions: { On: equals(ref('Word'), 'on'), Off: equals(ref('Word'), 'off') },
    Resources: { Old: thing({}, { Condition: 'Off' }), New: thing({}, { Condition: 'On' }) },
    Outputs: { Word: exported('x', ref('Word')) },
  });

async function runWith(at: number, fault?: Fault) {
  const sim = new Account();
  await sim.deploy(app('off'));
  const before = sim.calls.length;
  sim.faultAt = () => sim.calls.length - before === at + 1 && fault;
  const ending = await sim.deploy(app('on'));
  sim.faultAt = () => undefined;
  await sim.quiesce();
  return { sim, ending, calls: sim.calls.slice(before) };
}

/** From the wave that stops for the turn, to the last call of the wave that goes on after it. */
async function atEveryCall(fault: Fault, check: (run: Awaited<ReturnType<typeof runWith>>) => Promise<void> | void) {
  const tasks = (await runWith(0)).calls.map(({ task }) => task);
  expect(tasks.lastIndexOf('plan')).toBeGreaterThan(tasks.indexOf('wave'));
  for (const at of takingTurns([...tasks.keys()].slice(tasks.indexOf('wave'), tasks.lastIndexOf('wave') + 1), 4)) {
    const run = await runWith(at, fault);
    try {
      await check(run);
    } catch (error: any) {
      error.message = `At call ${at}, "${run.calls[at]?.name}" in ${tasks[at]}: ${error.message}`;
      throw error;
    }
  }
}

test.each<[string, Fault]>([
  ['a Lambda dies before', { die: 'before' }],
  ['a Lambda dies after', { die: 'after' }],
  ['the task is run twice from', { duplicate: true, stallMs: 1200 }],
])('a deploy with a turn ends as it would have when %s any call', (_, fault) =>
  atEveryCall(fault, ({ sim, ending }) => {
    expect([ending.exitCode, sim.rows(), sim.record('App~B').exportNames]).toEqual([0, ['New'], ['on']]);
    expect([sim.cloud.ours().length, sim.journal()]).toEqual([2, undefined]);
    expect(Object.keys(sim.state.json('cdkd/_index/us-east-1/exports.json').exports)).toEqual(['on']);
    expectNothingLost(sim, [ending]);
  }),
);

test('one that is stopped after any call is settled by the next run', () =>
  atEveryCall({ die: 'after', abort: true }, async ({ sim }) => {
    expect((await sim.run('destroy')).exitCode).toBe(0);
    expect([sim.cloud.ours(), recordsIn(sim), sim.journal()]).toEqual([[], [], undefined]);
  }));
