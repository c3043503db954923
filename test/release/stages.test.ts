import { ONCE, pair, single, statusesOf, Team } from './support';

let sim: Team;
beforeEach(() => void (sim = new Team()));

const staged = (stacks: object[], ...stages: number[]) => stacks.map((stack, at) => ({ ...stack, stage: stages[at] }));

test('a later stage starts only when the slowest stack of the earlier one has succeeded', async () => {
  const app = [single('Prod', {}), single('Dev', {}), single('Slow', { ReadyAfterSeconds: 300 })];
  const { events, exitCode } = await sim.deploy(staged(app, 1, 0, 0));
  const order = events
    .filter(({ eventType }) => eventType.startsWith('RUN_'))
    .map((each) => `${each.stackName} ${each.eventType}`);
  expect([exitCode, order.slice(-3)]).toEqual([0, ['Slow RUN_FINISHED', 'Prod RUN_STARTED', 'Prod RUN_FINISHED']]);
});

test('a failure cancels the later stages, and says why', async () => {
  const ending = await sim.deploy(
    staged([single('Dev', { Refuse: 'Make' }), single('Tools', {}), single('Prod', {})], 0, 0, 1),
  );
  expect(statusesOf(ending)).toEqual({ Dev: 'failed RESOURCE_FAILED', Tools: 'succeeded', Prod: 'cancelled' });
  expect(ending.stacks.find(({ stack }) => stack === 'Prod')!.cancelledBecause).toBe(
    'Dev, of stage 1, did not succeed',
  );
});

test('an import from a later stage is refused before anything changes', async () => {
  const { failure } = await sim.deploy(staged(pair(), 1, 0));
  expect([failure!.problems, sim.cloud.changes]).toEqual([
    [{ where: 'Api', message: 'is in stage 1, and needs Data, which is in stage 2' }],
    [],
  ]);
});

test('--ask-once asks for each stage when it is reached, with the values that the earlier one has made', async () => {
  const { asked, ended } = await sim.asking(staged(pair(), 0, 1), ONCE);
  expect(sim.questions()).toMatchObject([{ stack: 'stage 1', release: { stacks: [{ stack: 'Data' }] } }]);
  await sim.answer(asked, 'approve');
  await sim.pass(60_000);
  const [second] = sim.open();
  expect(second!.changes.resources[0]!.properties).toContainEqual({
    name: 'Needs',
    after: [sim.live('A', 'Data')!.id],
  });
  await sim.answer(second!, 'reject');
  expect(statusesOf(await ended())).toEqual({ Data: 'succeeded', Api: 'cancelled APPROVAL_REJECTED' });
});
