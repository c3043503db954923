import type { Command } from '../../lambdas/contract/request';
import { getAtt, ref } from '../support/apps';
import {
  application,
  blind,
  child,
  custom,
  type Fault,
  policy,
  type SimulatedStack,
  Simulation,
  strict,
  tagged,
  thing,
  tokened,
} from '../support/simulation';
import { takingTurns } from '../support/simulation/crash-points';
import { expectNothingLost, recordsIn } from '../support/simulation/promises';

const inner = (Value: string) => ({
  Child: {
    Parameters: { Base: { Type: 'String' } },
    Resources: { Inner: thing({ Value, Needs: [ref('Base')] }) },
    Outputs: { Arn: { Value: getAtt('Inner', 'Arn') } },
  },
});

const first: SimulatedStack = {
  resources: {
    Replaced: thing({ Shape: 'round' }),
    Updated: thing({ Name: 'updated', Value: 'one', Extra: 'one', Needs: [ref('Replaced')] }),
    Removed: tagged({ Needs: [ref('Replaced')] }),
    OldPolicy: policy([ref('Updated')], 'old'),
    Child: child({ Base: ref('Replaced') }),
  },
  template: { Outputs: { Shared: { Value: ref('Replaced'), Export: { Name: 'shared' } } } },
  nested: inner('one'),
};

/** A create of each kind of recovery, an update, a replacement, a delete, and a policy that changes its logical id. */
const second: SimulatedStack = {
  resources: {
    Replaced: thing({ Shape: 'square' }),
    Updated: thing({ Name: 'updated', Value: 'two', Extra: 'two', Needs: [ref('Replaced')] }),
    Chosen: thing({ Name: 'chosen', Extra: 'x', Needs: [ref('Updated')] }),
    Tagged: tagged({ Needs: [ref('Chosen')], ReadyAfterSeconds: 1 }),
    Tokened: tokened({ Value: getAtt('Child', 'Outputs.Arn') }),
    NewPolicy: policy([ref('Updated')], 'new'),
    Child: child({ Base: ref('Replaced') }),
  },
  template: first.template,
  nested: inner('two'),
};

const last = { DependsOn: ['Tagged', 'Tokened', 'NewPolicy'] };
const plus = (resources: object) => ({ ...second, resources: { ...second.resources, ...resources } });

/** From one word to another, each family has a create and a delete. */
const delegated = (word: string): SimulatedStack => ({
  resources: {
    [`Custom${word}`]: custom(),
    [`Application${word}`]: application(),
  },
});

interface Scenario {
  command: Command;
  /** What is deployed beforehand, if not `first`. */
  from?: SimulatedStack;
  stack?: SimulatedStack;
  exitCode: number;
  /** What the stack is afterwards. */
  policy?: string;
  count: number;
}

const scenarios: Record<string, Scenario> = {
  'a deploy that succeeds': { command: 'deploy', stack: second, exitCode: 0, policy: 'new', count: 6 },
  'a deploy that meets a foreign name and rolls back': {
    command: 'deploy',
    stack: plus({ Clash: thing({ Name: 'foreign' }, last), Refused: strict({ Name: 'foreign' }, last) }),
    exitCode: 1,
    policy: 'old',
    count: 4,
  },
  'a deploy whose create fails half way and rolls back': {
    command: 'deploy',
    stack: plus({ Half: strict({ Name: 'half', Refuse: 'Configure' }, last) }),
    exitCode: 1,
    policy: 'old',
    count: 4,
  },
  'a deploy of custom and Cloud Control resources': {
    command: 'deploy',
    from: delegated('one'),
    stack: delegated('two'),
    exitCode: 0,
    count: 2,
  },
  'a destroy': { command: 'destroy', exitCode: 0, count: 0 },
};

async function runWith(
  { command, stack, from = first }: Pick<Scenario, 'command' | 'from' | 'stack'>,
  at: number,
  fault: Fault | undefined,
) {
  const sim = new Simulation();
  const foreign = sim.cloud.addForeign('foreign');
  await sim.deploy(from);
  const before = sim.calls.length;
  sim.faultAt = () => sim.calls.length - before === at + 1 && fault;
  const ending = await sim.run(command, stack);
  sim.faultAt = () => undefined;
  return { sim, foreign, ending, calls: sim.calls.slice(before) };
}

/** Runs a scenario once for each of its outside calls, with the fault at that call. */
async function atEveryCall(
  scenario: Pick<Scenario, 'command' | 'from' | 'stack'>,
  fault: Fault,
  check: (run: Awaited<ReturnType<typeof runWith>>) => Promise<void> | void,
) {
  const { calls } = await runWith(scenario, 0, undefined);
  expect(calls.length).toBeGreaterThan(30);
  const chosen = takingTurns([...calls.entries()], 6);
  for (const [at, { task, name }] of chosen) {
    try {
      const run = await runWith(scenario, at, fault);
      await check(run);
      expect(run.sim.cloud.things.get('foreign')).toEqual(run.foreign);
    } catch (error: any) {
      error.message = `At call ${at} of ${calls.length}, "${name}" in ${task}: ${error.message}`;
      throw error;
    }
  }
  points += chosen.length;
}

let points = 0;
afterAll(() => process.env.EVERY_CRASH_POINT && console.log(`${points} crash points`));

describe.each(Object.entries(scenarios))('%s', (_, scenario) => {
  test.each<[string, Fault]>([
    ['a Lambda dies before it', { die: 'before' }],
    ['a Lambda dies after it', { die: 'after' }],
    ['its answer is lost', { answer: 'lost' }],
    ['the task is run twice from there', { duplicate: true, stallMs: 1200 }],
  ])('ends as it would have, whichever call it is, when %s', (_, fault) =>
    atEveryCall(scenario, fault, async ({ sim, ending }) => {
      await sim.quiesce();
      expect({ exitCode: ending.exitCode, leftovers: ending.result.leftovers }).toEqual({
        exitCode: scenario.exitCode,
        leftovers: [],
      });
      expectNothingLost(sim, [ending]);
      expect(sim.cloud.ours()).toHaveLength(scenario.count);
      expect(sim.cloud.policies.get('updated')).toBe(scenario.policy && JSON.stringify({ Sid: scenario.policy }));
      expect(sim.journal()).toBeUndefined();
    }),
  );

  test.each(['before', 'after'] as const)(
    'is settled by the next run when the execution is stopped %s any call',
    (die) =>
      atEveryCall(scenario, { die, abort: true }, async ({ sim, ending }) => {
        const rolledBack = await sim.run('rollback', {}, { revertFailed: true });
        expectNothingLost(sim, [ending, rolledBack]);
        expect((await sim.run('destroy')).exitCode).toBe(0);
        expect(sim.cloud.ours()).toEqual([]);
        expect([recordsIn(sim), sim.journal()]).toEqual([[], undefined]);
      }),
  );
});

test.each(['before', 'after'] as const)(
  'a create that cannot be looked up is never sent twice when a Lambda dies %s any call',
  (die) =>
    atEveryCall({ command: 'deploy', stack: plus({ Blind: blind({}, last) }) }, { die }, ({ sim, ending }) => {
      expectNothingLost(sim, [ending]);
      expect(sim.cloud.called('Make Blind').length).toBeLessThanOrEqual(1);
      expect(ending.result.failures.map(({ code }) => code)).toEqual(ending.exitCode === 0 ? [] : ['OUTCOME_UNKNOWN']);
    }),
);
