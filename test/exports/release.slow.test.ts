import { ref } from '../support/apps';
import { type SimulatedStack, thing } from '../support/simulation';
import { Alarms } from '../support/simulation/alarms';
import {
  detached,
  emptied,
  expectNoHarm,
  exporting,
  failing,
  imported,
  producer,
  reader,
  resultOf,
  said,
  slow,
  Watched,
} from './support';

// A postponed clean-up beside approvals, stages, bakes and reverts.

const ASKING = { requireApproval: 'any-change' } as const;

let sim: Watched;
let old: string;
beforeEach(async () => {
  sim = new Watched();
  await sim.deploy([producer(), reader()]);
  old = sim.idOf();
});
afterEach(() => expectNoHarm(sim));

describe.each<[string, SimulatedStack, SimulatedStack]>([
  ['a dropped export', emptied(), detached()],
  ['a changed export', producer('square'), reader()],
])('with %s', (_, next, movedOn) => {
  test('each stack is asked about once, and the clean-up asks nothing', async () => {
    sim.settings.protect = [{ pattern: '*', level: 'any-change' }];
    const ending = await sim.attended([next, slow(movedOn)], {});
    expect([said(ending), ending.askers.sort(), sim.has(old)]).toEqual(['succeeded', ['Producer', 'Reader'], false]);
  });

  test('--ask-once puts one question, which shows the delete', async () => {
    const ending = await sim.attended([next, slow(movedOn)], { ...ASKING, askOnce: true });
    expect([said(ending), ending.questions.length, sim.has(old)]).toEqual(['succeeded', 1, false]);
    expect(JSON.stringify(ending.questions)).toContain("until this stack's readers have moved on");
  });

  test('--ask-once asks once for each stage, though the reader is in the later one', async () => {
    const ending = await sim.attended([next, { ...movedOn, stage: 1 }], { ...ASKING, askOnce: true });
    expect([said(ending), ending.questions.length, sim.has(old)]).toEqual(['succeeded', 2, false]);
  });

  test('--ask-once changes nothing if a reader is outside the run', async () => {
    await sim.deploy(reader(undefined, 'Outsider'));
    const changes = sim.cloud.changes.length;
    const ending = await sim.attended([next, movedOn], { ...ASKING, askOnce: true });
    expect([said(ending), ending.questions, sim.cloud.changes.length]).toEqual([
      expect.stringContaining('imported by Outsider'),
      [],
      changes,
    ]);
  });

  test('a reader that is rejected keeps what it has', async () => {
    const ending = await sim.attended([next, movedOn], ASKING, { reject: 'Reader' });
    expect([resultOf(ending).postponed?.resources, sim.has(old)]).toEqual([['Table'], true]);
  });

  test('so does one whose stage is never reached', async () => {
    const ending = await sim.deploy([next, failing(detached('Other')), { ...movedOn, stage: 1 }]);
    expect([resultOf(ending, 'Reader').status, resultOf(ending).postponed?.resources, sim.has(old)]).toEqual([
      'cancelled',
      ['Table'],
      true,
    ]);
  });

  test('a bake that rolls the reader back finds the old resource still there', async () => {
    const alarms = new Alarms(sim);
    alarms.add('errors');
    void sim.clock.sleep(100_000).then(() => alarms.set('errors', 'ALARM'));
    const ending = await sim.deploy([next, { ...movedOn, dependencies: [0] }], { bakeMs: 60_000, alarms: ['errors'] });
    expect([resultOf(ending, 'Reader').rollback, resultOf(ending).committed, sim.valueOf(), sim.has(old)]).toEqual([
      'completed',
      true,
      old,
      true,
    ]);
  });

  test('the producer can be reverted over a reader that failed', async () => {
    await sim.deploy([next, failing(movedOn)]);
    expect([said(await sim.run('revert', { name: 'Producer' }, { yes: true })), sim.has(old)]).toEqual([
      'succeeded',
      true,
    ]);
    await sim.deploy(reader());
    expect([sim.valueOf(), sim.keeping()]).toEqual([sim.idOf(), []]);
  });

  test('the history has one entry for the run, with the delete among its events', async () => {
    const { runId } = await sim.deploy([next, slow(movedOn)]);
    const folder = 'cdkd/Producer/us-east-1/deployments';
    expect(sim.state.json(`${folder}/index.json`).runs).toMatchObject([
      { runId, command: 'deploy', result: 'SUCCEEDED', committed: true },
      {},
    ]);
    expect(sim.state.objects.get(`${folder}/${runId}.jsonl`)!.body).toContain('"DELETE"');
  });
});

test.each<[string, SimulatedStack[]]>([
  ['a name moves', [emptied(), producer('square', 'Heir'), reader()]],
  [
    'the dependency is reversed',
    [reader(imported('user'), 'Producer'), { ...detached(), template: exporting({ user: ref('User') }) }],
  ],
])('the preview of --ask-once holds when %s', async (_, stacks) => {
  const ending = await sim.attended(stacks, { ...ASKING, askOnce: true });
  expect([said(ending), ending.questions.length, sim.has(old)]).toEqual(['succeeded', 1, false]);
});

test('and in a chain, whose later values it cannot know', async () => {
  const Value = imported('table');
  const middle = {
    name: 'Reader',
    resources: { Link: thing({ Shape: Value, Value }) },
    template: exporting({ link: ref('Link') }),
  };
  const rest = [middle, reader(imported('link'), 'End')];
  await sim.deploy(rest);
  const ending = await sim.attended([producer('square'), ...rest], { ...ASKING, askOnce: true });
  expect([said(ending), ending.questions.length, sim.has(old)]).toEqual(['succeeded', 1, false]);
});

test('a reader that finishes the job under --ask-once shows that in its question', async () => {
  await sim.deploy([emptied(), failing(detached())]);
  const ending = await sim.attended(detached(), { ...ASKING, askOnce: true });
  expect([said(ending), JSON.stringify(ending.questions), sim.has(old)]).toEqual([
    'succeeded',
    expect.stringContaining('Producer has kept the old export table and the old resource Table'),
    false,
  ]);
});

test('a clean-up deletes only what its deploy showed', async () => {
  await sim.deploy([emptied(), failing(detached())]);
  const extra = { ...emptied(), resources: { Other: thing(), Extra: thing({ Name: 'extra', Refuse: 'Configure' }) } };
  sim.cloud.undeletable.add('extra');
  await sim.deploy(extra);
  sim.cloud.undeletable.clear();
  await sim.deploy(detached());
  expect([sim.has(old), sim.has('extra')]).toEqual([false, true]);
});

test("a clean-up takes the snapshot that its deploy was to take, whatever the later run's flags", async () => {
  await sim.deploy({ ...producer(), resources: { Table: thing({ Shape: 'round' }, { DeletionPolicy: 'Snapshot' }) } });
  await sim.deploy([emptied(), failing(detached())]);
  await sim.run('destroy', { name: 'Reader' }, { skipFinalSnapshot: true });
  expect([sim.has(old), sim.cloud.snapshots.length]).toEqual([false, 1]);
});

test('a reader of two producers, one of which reads the other, frees both in their order', async () => {
  const exports = exporting({ link: ref('User') });
  const both = {
    ...reader(),
    resources: { ...reader().resources, Second: thing({ Value: imported('link') }) },
  };
  await sim.deploy([{ ...reader(undefined, 'Middle'), template: exports }, both]);
  await sim.deploy([emptied(), emptied('Middle'), failing(detached())]);
  expect(sim.keeping()).toEqual(['Middle', 'Producer']);
  await sim.deploy(detached());
  expect([sim.has(old), sim.keeping()]).toEqual([false, []]);
});
