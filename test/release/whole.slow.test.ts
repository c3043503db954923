import { page } from '../../cli/report/page';
import { jobSummary, SUMMARY_LIMIT_BYTES } from '../../cli/run/job-summary';
import { HOSTILE, recordOf, wordsIn } from '../cli/report/support';
import { getAtt, queue, ref } from '../support/apps';
import { thing } from '../support/simulation';
import { alarm, Alarms } from '../support/simulation/alarms';
import { exported, importOf } from '../turn/support';
import { ONCE, pair, single, statusesOf, Team } from './support';

// Releases with bakes, moves and changed exports, and how the report and the job summary tell of them.

let sim: Team;
beforeEach(() => void (sim = new Team()));

async function told({ runId }: { runId: string }) {
  const run = await recordOf(sim, runId);
  return { words: wordsIn(page(run)), markdown: jobSummary(run, SUMMARY_LIMIT_BYTES) };
}

test('an alarm in the bake of one stage cancels the next, which is never asked about', async () => {
  const alarms = new Alarms(sim);
  const app = (Value) => [
    { name: 'Dev', stage: 0, resources: { A: thing({ Value }), Errors: alarm({ AlarmName: 'errors' }) } },
    single('Prod', { Value }, { stage: 1 }),
  ];
  await sim.deployed(app('old'));
  const started = await sim.asking(app('new'), { ...ONCE, bakeMs: 600_000 });
  expect((await told(started)).words).toMatch(
    /deploy … waiting for approval .* Stage 1 … waiting for approval Dev Stage 2 … not started .* Value: "old" -> "new"/,
  );
  await sim.answer(started.asked, 'approve', 'self', { reason: HOSTILE });
  await sim.pass(300_000);
  expect((await told(started)).words).toMatch(/Bakes Dev … baking/);
  alarms.set('errors', 'ALARM');
  expect(statusesOf(await started.ended())).toEqual({ Dev: 'failed ALARM_FIRED', Prod: 'cancelled' });
  expect([sim.questions().length, sim.live('A', 'Prod')!.properties.Value]).toEqual([1, 'old']);

  const { words, markdown } = await told(started);
  expect(words).toMatch(/Stage 1 ✕ failed Dev Stage 2 ! cancelled Prod .* ✓ approved By arn:someone/);
  expect(words).toMatch(
    /Bakes Dev ✕ an alarm fired .* Alarm errors fired .* Cancelled Prod .*Dev, of stage 1, did not succeed/,
  );
  expect(markdown).toMatch(
    /\| Stage 2 \| ! cancelled \| Prod \|.*stage 1, plan \w{12}: ✓ approved.*arn:someone.*### Bakes.*### Cancelled/s,
  );
  expect(markdown.replace(/^(`{3,})text\n.*?^\1`*$/gms, '')).not.toMatch(/<img|@team/);
});

test('a rejected release shows who rejected it, and what it would have changed', async () => {
  const { words } = await told(await sim.attended(pair(), ONCE, { reject: 'the release' }));
  expect(words).toMatch(
    /One question About the release Decision ✕ rejected By arn:someone .* Cancelled Data, Api .*not approved.* 1 to create/,
  );
});

describe('an export', () => {
  const data = (Shape?: string) =>
    Shape
      ? single('Data', { Shape }, { template: { Outputs: { Id: exported(ref('A'), 'id') } } })
      : { name: 'Data', resources: { B: thing() } };
  const api = (Value: unknown = importOf('id'), rest = {}) => single('Api', { Value, ...rest }, { dependencies: [0] });
  beforeEach(() => sim.deployed([data('round'), api()]));

  test.each([
    ['changes', [data('square'), api()]],
    ['goes', [data(), api('nothing')]],
  ])('%s under one question', async (_, app) => {
    const old = sim.live('A', 'Data')!.id;
    const ending = await sim.attended(app, ONCE);
    expect([ending.askers, ending.exitCode, sim.cloud.things.has(old)]).toEqual([['the release'], 0, false]);
    expect((await told(ending)).words).toMatch(/Postponed clean-up Data ✓ done It kept the old export id.* until Api/);
  });

  test('is kept for a reader that fails', async () => {
    const reader = { ...api('nothing'), resources: { ...api('nothing').resources, Bad: thing({ Refuse: 'Make' }) } };
    const { markdown } = await told(await sim.attended([data(), reader], ONCE));
    expect(markdown).toMatch(/### Postponed clean-up.*Data: ! still to do\. It keeps the old export id.* for Api/s);
  });

  test.each([
    ['outside the release', [data()]],
    ['that goes on importing it', [data(), api()]],
  ])('cannot go with a reader %s, and the previews find that', async (_, app) => {
    const before = sim.cloud.changes.length;
    const { askers, exitCode } = await sim.attended([...app, single('Other', {})], ONCE);
    expect([askers, exitCode, sim.cloud.changes.length]).toEqual([[], 1, before]);
  });
});

describe('a move between stacks', () => {
  const anchor = { Anchor: thing({ Value: 'anchor' }) };
  const store = queue({ Value: 'store' });
  const user = (Value: unknown) => ({ User: thing({ Value }) });
  const before = [
    { name: 'Old', resources: { ...anchor, Store: store, ...user(getAtt('Store', 'Arn')) } },
    { name: 'New', resources: anchor },
  ];
  const receiverFirst = [
    { name: 'Old', resources: { ...anchor, ...user(importOf('arn')) } },
    {
      name: 'New',
      resources: { ...anchor, Kept: store },
      template: { Outputs: { Arn: exported(getAtt('Kept', 'Arn'), 'arn') } },
    },
  ];
  const sourceFirst = [
    { name: 'Old', resources: anchor },
    { name: 'New', resources: { ...anchor, Kept: store } },
  ];
  beforeEach(() => sim.deployed(before));

  test.each([
    ['receiver', receiverFirst],
    ['source', sourceFirst],
  ])('is covered by the one question, with the %s first', async (_, app) => {
    const { id } = sim.live('Store', 'Old')!;
    const ending = await sim.attended(app, { ...ONCE, refactor: true });
    expect([ending.askers, ending.exitCode, sim.live('Kept', 'New')?.id]).toEqual([['the release'], 0, id]);
    expect(sim.notices[0]!.message).toMatch(/Moves:\n.*Old: Store Store -> New: Kept Kept\n\n/);
    expect((await told(ending)).words).toMatch(/Moves \S+ ✓ moved AWS::SQS::Queue: Old.Store → New.Kept/);
  });

  test.each([
    [{}, 'New'],
    [{ askOnce: true }, 'the release'],
  ])('out of a protected stack needs an approver, with %j', async (options, stack) => {
    sim.settings.protect = [{ pattern: 'Old', level: 'broadening' }];
    const { questions, exitCode } = await sim.attended(receiverFirst, { refactor: true, yes: true, ...options });
    expect([questions, exitCode]).toMatchObject([[{ stack, protected: true }], 0]);
  });
});
