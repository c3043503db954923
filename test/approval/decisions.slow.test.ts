import { createHash } from 'node:crypto';
import { approveTask, decideTask } from '../../lambdas/approval/decisions';
import { approvalKeys, runKeys } from '../../lambdas/contract/keys';
import { ref, resource } from '../support/apps';
import { thing } from '../support/simulation';
import { refusal } from '../support/simulation/cloud';
import { ANY_CHANGE, family, HOUR, Office } from './support';

const exporting = { Outputs: { Out: { Value: 'x', Export: { Name: 'shared' } } } };
const ONE = { resources: { A: thing({ Value: '1' }), B: thing() } };
const TWO = { resources: { A: thing({ Value: '2' }) }, template: exporting };

let sim: Office;
let before: ReturnType<Office['snapshot']>;
beforeEach(async () => {
  sim = new Office();
  await sim.deploy(ONE);
  before = sim.snapshot();
});

test('A question holds the run for hours with nothing begun, and the record says who approved which plan', async () => {
  const { runId, asked, ended } = await sim.asking(TWO);
  await sim.pass(20 * HOUR);
  expect([sim.cloud.changes, sim.state.json('cdkd/_index/us-east-1/exports.json')]).toEqual([
    before.changes,
    undefined,
  ]);
  expect([sim.questions().length, sim.notices.length]).toEqual([1, 1]);
  const at = new Date(sim.clock.now()).toISOString().slice(0, 16);
  expect(await sim.answer(asked, 'approve', 'self', { reason: 'as agreed' })).toBe('RECORDED');
  const { exitCode, events } = await ended();
  expect([exitCode, sim.live('A')!.properties.Value]).toEqual([0, '2']);
  expect(events.filter(({ eventType }) => eventType === 'WARNING')).toEqual([]);

  const history = sim.state.objects.get(`cdkd/App/us-east-1/deployments/${runId}.jsonl`)!.body;
  const kept = history
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const planHash = createHash('sha256')
    .update(sim.runs.objects.get(runKeys.plan(runId, 0))!.body)
    .digest('hex');
  const decision = {
    verdict: 'approved',
    by: 'arn:someone',
    identity: 'claimed',
    channel: 'cli',
    reason: 'as agreed',
    planHash,
  };
  expect(kept.filter(({ eventType }) => eventType.startsWith('APPROVAL'))).toMatchObject([
    { eventType: 'APPROVAL_REQUESTED', planHash },
    { eventType: 'APPROVAL_DECIDED', decision: { ...decision, at: expect.stringContaining(at) } },
  ]);
  expect(sim.runs.written.filter(({ key, body }) => body.includes('task-token') && !key.startsWith('tokens/'))).toEqual(
    [],
  );
});

test.each(['APPROVAL_REJECTED', 'APPROVAL_EXPIRED', 'RUN_CANCELLED'])(
  '%s changes nothing, frees the lock, and exits 1',
  async (code) => {
    const { runId, asked, ended } = await sim.asking(TWO);
    if (code === 'APPROVAL_REJECTED') await sim.answer(asked, 'reject');
    if (code === 'RUN_CANCELLED') {
      sim.cancel(runId);
      await sim.clock.until(sim.call('decide', (desk) => decideTask(desk, { cancelled: runId })));
    }
    const { exitCode, result } = await ended();
    expect([exitCode, result.failures.map((each) => each.code), result.rollback]).toEqual([1, [code], undefined]);
    expect(Math.floor(result.durationMs / 600_000)).toBe(code === 'APPROVAL_EXPIRED' ? 144 : 0);
    expect(sim.snapshot()).toEqual(before);
    expect(await sim.answer(asked, 'approve')).toBe(
      code === 'APPROVAL_REJECTED' ? 'ALREADY_DECIDED' : 'QUESTION_CLOSED',
    );
  },
);

test('A question expires after the time that the control plane sets', async () => {
  sim.settings.approvalTimeoutSeconds = 300;
  const { result } = await (await sim.asking(TWO)).ended();
  expect([result.failures[0]!.code, Math.floor(result.durationMs / 60_000)]).toEqual(['APPROVAL_EXPIRED', 5]);
});

test('A first deploy that is rejected leaves no record, and the stack beside it goes ahead', async () => {
  const stacks = ['New', 'Other'].map((name) => ({ ...ONE, name }));
  const { exitCode } = await sim.attended(stacks, ANY_CHANGE, { reject: 'New' });
  expect([exitCode, sim.record('New'), sim.journal('New'), sim.live('A', 'Other')?.properties.Value]).toEqual([
    1,
    undefined,
    undefined,
    '1',
  ]);
});

test.each([
  ['WRONG_PLAN', { planHash: 'f'.repeat(64) }],
  ['ANSWER_INVALID', { decision: 'maybe' }],
  ['ANSWER_INVALID', { question: '0-1' }],
  ['ANSWER_INVALID', { identity: 'verified' }],
  ['ANSWER_INVALID', { channel: 'slack' }],
  ['ANSWER_INVALID', { reason: 'x'.repeat(501) }],
])('An answer is refused as %s, and the question stays open (%#)', async (outcome, edit) => {
  const { asked } = await sim.asking(TWO);
  expect(await sim.answer(asked, 'approve', 'self', edit)).toBe(outcome);
  await sim.pass(HOUR);
  expect([sim.open(), sim.cloud.changes]).toEqual([[asked], before.changes]);
});

test('A question that was never asked cannot be answered ahead, and one whose run was stopped is closed', async () => {
  const { runId, asked } = await sim.asking(TWO);
  expect(await sim.answer({ ...asked, question: '0-1' }, 'approve')).toBe('NO_SUCH_QUESTION');
  expect(await sim.clock.until(sim.call('decide', (desk) => decideTask(desk, { cancelled: runId })))).toEqual({
    outcome: 'ANSWER_INVALID',
  });
  sim.stop(runId);
  expect(await sim.answer(asked, 'approve')).toBe('QUESTION_CLOSED');
  expect((await sim.deploy(ONE)).exitCode).toBe(0);
  expect(sim.cloud.changes).toEqual(before.changes);
});

test('Of two answers at once, one stands', async () => {
  const { asked, ended } = await sim.asking(TWO);
  const outcomes = await sim.clock.until(Promise.all([sim.vote(asked, 'reject'), sim.vote(asked, 'approve')]));
  expect([outcomes, (await ended()).exitCode]).toEqual([['RECORDED', 'ALREADY_DECIDED'], 1]);
});

test('A token with no decision warns, and neither approves nor puts the expiry off', async () => {
  const { asked, ended } = await sim.asking(TWO);
  await sim.pass(23.9 * HOUR);
  for (const send of sim.tokens.values()) send('sent');
  await sim.pass(0.1 * HOUR);
  expect(await sim.answer(asked, 'approve')).toBe('QUESTION_CLOSED');
  const { events, result } = await ended();
  expect(events.filter(({ eventType }) => eventType === 'WARNING')).toMatchObject([
    { message: expect.stringContaining('no decision') },
  ]);
  expect([result.failures[0]!.code, sim.snapshot()]).toEqual(['APPROVAL_EXPIRED', before]);
});

test('A stored decision for another plan stops the run', async () => {
  const { asked, ended } = await sim.asking(TWO);
  sim.runs.write(
    approvalKeys.decision(asked),
    JSON.stringify({ ...asked, planHash: 'other', verdict: 'approved', at: '' }),
  );
  expect([(await ended()).result.failures[0]!.code, sim.snapshot()]).toEqual(['WRONG_PLAN', before]);
});

test('A decision whose Lambda died before it sent the token is found at the next look', async () => {
  const { asked, ended } = await sim.asking(TWO);
  sim.faultAt = ({ name, task }) => task === 'decide' && name === 'send token' && { die: 'before' };
  expect(await sim.answer(asked, 'approve')).toBeUndefined();
  const { exitCode, result } = await ended();
  expect([exitCode, Math.floor(result.durationMs / 60_000)]).toEqual([0, 15]);
});

test('A decision that comes before the token is stored ends the wait at once', async () => {
  sim.faultAt = ({ name, task }) => task === 'ask' && name.startsWith('get questions/') && { stallMs: 5000 };
  const { exitCode, result } = await sim.attended(TWO, ANY_CHANGE);
  expect([exitCode, result.durationMs < 10_000, sim.notices]).toEqual([0, true, []]);
});

test('The input in the notice decides through the approve machine, whose retry is no second decision', async () => {
  const { ended } = await sim.asking(TWO);
  const { message } = sim.notices[0]!;
  expect(message).toContain('#/statemachines/view/arn:aws:states:us-east-1:111111111111:stateMachine:cdkwave-approve');
  const input = JSON.parse(/\{.*"approve"\}/.exec(message)![0]);
  const start = (id: string, given: unknown) =>
    sim.clock.until(sim.call('approve', (desk) => approveTask(desk, given), id));
  const outcomes = [await start('a', {}), await start('b', input), await start('b', input), await start('c', input)];
  expect(outcomes.map((each) => each!.outcome)).toEqual(['ANSWER_INVALID', 'RECORDED', 'RECORDED', 'ALREADY_DECIDED']);
  expect((await ended()).events.find(({ decision }) => decision)!.decision).toMatchObject({
    channel: 'console',
    identity: 'claimed',
  });
});

test('An upload or a request that is swapped while the question is open changes nothing', async () => {
  const { runId, asked, ended } = await sim.asking(TWO);
  for (const key of [runKeys.upload(runId, 0), runKeys.request(runId)])
    sim.runs.write(key, sim.runs.objects.get(key)!.body.replace('"2"', '"swapped"').replace('deploy', 'destroy'));
  await sim.answer(asked, 'approve');
  expect([(await ended()).exitCode, sim.live('A')!.properties.Value]).toEqual([0, '2']);
});

describe("A function's code", () => {
  const Code = { S3Bucket: 'cdk-hnb659fds-assets-111111111111-us-east-1', S3Key: 'a.zip' };
  const stack = { resources: { F: resource('AWS::Lambda::Function')({ Code }) } };

  test('is the version that was planned, and state does not show it as a change', async () => {
    sim.cloud.sdk.HeadObjectCommand = () => ({ VersionId: 'planned' });
    const { asked, ended } = await sim.asking(stack);
    sim.cloud.sdk.HeadObjectCommand = () => ({ VersionId: 'swapped' });
    await sim.answer(asked, 'approve');
    await ended();
    expect(sim.live('F')!.properties).toMatchObject({ Code: { ...Code, S3ObjectVersion: 'planned' } });
    expect(sim.record().resources.F.properties).toEqual({ Code });
    expect((await sim.attended(stack, ANY_CHANGE)).askers).toEqual([]);
  });

  test('must be there before it is asked about', async () => {
    sim.cloud.sdk.HeadObjectCommand = () => {
      throw refusal('NotFound', 'Not found', 404);
    };
    expect((await sim.deploy(stack, ANY_CHANGE)).result.failures).toMatchObject([
      { code: 'PLAN_REFUSED', problems: [{ where: 'F' }] },
    ]);
  });

  test('is warned about when its bucket has no versions', async () => {
    sim.cloud.sdk.HeadObjectCommand = () => ({});
    expect((await sim.attended(stack, ANY_CHANGE)).events.map(({ message }) => message).join()).toContain(
      'not versioned',
    );
  });
});

describe('A nested stack', () => {
  const DESTRUCTIVE = { ...ANY_CHANGE, requireApproval: 'destructive' } as const;
  beforeEach(() => sim.deploy(family('1')));

  test.each(['reject', 'cancel'])(
    'asks when its parent reaches it, and on %s the parent rolls back',
    async (action) => {
      const { runId, asked, ended } = await sim.asking(family('2'), DESTRUCTIVE);
      expect([asked.stack, sim.live('A')!.properties.Value]).toEqual(['App~Child', '2']);
      await (action === 'reject' ? sim.answer(asked, 'reject') : sim.cancel(runId));
      const { exitCode, result } = await ended();
      expect([exitCode, result.rollback, result.failures.length]).toEqual([1, 'completed', 1]);
      expect([sim.live('A')!.properties.Value, sim.live('Inner', 'App~Child')!.properties.Shape]).toEqual(['1', '1']);
    },
  );

  test('asks only once the slow work beside it is done, so no timeout runs while it waits', async () => {
    const stack = family('2', { Slow: thing({ ReadyAfterSeconds: 100 }), Last: thing({ Value: ref('Child') }) });
    const { ended } = await sim.asking(stack, { ...DESTRUCTIVE, resourceTimeoutsMs: { '*': 200_000 } });
    expect(sim.open()).toEqual([]);
    await sim.pass(5 * HOUR);
    await sim.answer(sim.open()[0]!, 'approve');
    expect((await ended()).result).toMatchObject({ status: 'succeeded', counts: { created: 2 } });
  });
});

describe('A protected stack', () => {
  beforeEach(() => void (sim.settings.protect = [{ pattern: 'A*', level: 'destructive' }]));

  test.each([
    ['--yes', { yes: true, approvalVia: 'terminal' }, {}, 'APPROVAL_REQUIRED'],
    ['--require-approval never', { requireApproval: 'never' }, {}, 'APPROVAL_REQUIRED'],
    ['an edited execution input', { approvalVia: 'console' }, { next: 'wave', protect: [] }, 'REQUEST_INVALID'],
  ] as const)('refuses %s', async (_, options, extraInput, code) => {
    sim.extraInput = extraInput;
    const { exitCode, failure, result } = await sim.deploy(TWO, options);
    expect([exitCode, (failure ?? result.failures[0])!.code, sim.snapshot()]).toEqual([1, code, before]);
  });

  test("takes only an approver's decision, even with --yes", async () => {
    const { asked, ended } = await sim.asking(TWO, { ...ANY_CHANGE, yes: true });
    expect([await sim.answer(asked, 'approve'), await sim.answer(asked, 'approve', 'approver')]).toEqual([
      'NOT_AN_APPROVER',
      'RECORDED',
    ]);
    expect((await ended()).exitCode).toBe(0);
  });

  test("asks when either level would, and the requester may answer their own level's question", async () => {
    const milder = { resources: { ...ONE.resources, C: thing() } };
    expect((await sim.attended(milder, ANY_CHANGE)).questions).toMatchObject([
      { level: 'any-change', protected: false },
    ]);
    expect((await sim.attended(TWO, { requireApproval: 'broadening' })).questions).toMatchObject([
      { level: 'destructive', protected: true },
    ]);
  });

  test.each([
    ['destroy', 'will be destroyed'],
    ['rollback', 'will be destroyed'],
    ['orphan', 'will be orphaned'],
  ] as const)('asks before a %s', async (command, impact) => {
    const failing = { C: thing(), D: thing({ Refuse: 'Make' }, { DependsOn: 'C' }) };
    await sim.deploy({ resources: { ...ONE.resources, ...failing } }, { rollback: false });
    before = sim.snapshot();
    const rejected = await sim.attended({}, { yes: true }, { command, reject: 'App' });
    expect(rejected.questions[0]!.changes.resources).toContainEqual(
      expect.objectContaining({ logicalId: 'C', impact }),
    );
    expect([rejected.exitCode, rejected.result.status, sim.snapshot()]).toEqual([1, 'failed', before]);
    expect([(await sim.attended({}, { yes: true }, { command })).exitCode, sim.record()?.resources.C]).toEqual([
      0,
      undefined,
    ]);
  });
});
