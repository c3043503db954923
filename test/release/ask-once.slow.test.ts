import { createHash } from 'node:crypto';
import { answerSlack } from '../../lambdas/approval/slack-endpoint';
import { approveTask, decideTask } from '../../lambdas/approval/decisions';
import { family, HOUR } from '../approval/support';
import { ref } from '../support/apps';
import { thing } from '../support/simulation';
import { takingTurns } from '../support/simulation/crash-points';
import { expectNothingLost } from '../support/simulation/promises';
import { APPROVER, CHANNEL, signed } from '../support/slack';
import { equals, OPTIONAL, siblings, ssmTyped } from '../turn/support';
import { ONCE, pair, single, statusesOf, Team } from './support';

let sim: Team;
beforeEach(() => void (sim = new Team()));

test('one question lists every stack before any changes, and an unknown import does not ask again', async () => {
  const { asked, ended, runId } = await sim.asking(pair(), ONCE);
  expect([sim.cloud.changes, [...sim.state.objects.keys()].filter((key) => key.endsWith('lock.json'))]).toEqual([
    [],
    [],
  ]);
  expect(asked.release!.stacks.map(({ stack, changes }) => [stack, changes.resources.length])).toEqual([
    ['Data', 1],
    ['Api', 1],
  ]);
  const sha = (text: string) => createHash('sha256').update(text).digest('hex');
  const previews = [0, 1].map((place) => sim.runs.objects.get(`runs/${runId}/plans/${place}-preview.json`)!.body);
  expect(asked.planHash).toBe(sha(previews.map((body) => `${sha(body)}\n`).join('')));

  expect(await sim.answer(asked, 'approve', 'self', { planHash: 'another' })).toBe('WRONG_PLAN');
  await sim.answer(asked, 'approve');
  const { exitCode, events } = await ended();
  expect([exitCode, sim.questions().length, sim.crashes]).toEqual([0, 1, []]);
  expect(sim.live('A', 'Api')!.properties.Needs).toEqual([sim.live('A', 'Data')!.id]);
  // Each stack's own record says who approved it.
  const deciders = events.filter(({ decision }) => decision?.by === 'arn:someone').map(({ stackName }) => stackName);
  expect(deciders).toEqual(['the release', 'Data', 'Api']);
});

test('a refusal in the last stack stops the release before the first changes', async () => {
  await sim.deployed(pair('1', { Name: 'chosen' }));
  const before = sim.snapshot();
  const ending = await sim.deploy(pair('2', { Name: 'chosen', Shape: 'needs a new one' }), { ...ONCE, yes: true });
  expect([ending.exitCode, statusesOf(ending)]).toEqual([1, { Api: 'failed PLAN_REFUSED', Data: 'cancelled' }]);
  expect([sim.snapshot(), sim.questions()]).toEqual([before, []]);
});

test.each<[string, object, boolean]>([
  ['any-change', {}, true],
  ['destructive', { requireApproval: 'destructive' }, false],
  ['never', { requireApproval: 'never' }, false],
  ['--yes', { yes: true }, false],
  ['--dry-run', { dryRun: true }, false],
])('a harmless release with %s', async (_, options, asks) => {
  const { askers, exitCode } = await sim.attended(pair(), { ...ONCE, ...options });
  expect([askers, exitCode]).toEqual([asks ? ['the release'] : [], 0]);
});

test('one stack that meets the level puts them all into the question, and nothing to change asks nothing', async () => {
  await sim.deployed(pair());
  expect(await sim.attended(pair(), ONCE)).toMatchObject({ askers: [], exitCode: 0 });
  const { questions } = await sim.attended(pair('2', { Shape: 'new' }), { ...ONCE, requireApproval: 'destructive' });
  expect(questions.map(({ changes }) => changes.resources.map(({ stack, impact }) => [stack, impact]))).toEqual([
    [
      ['Data', undefined],
      ['Api', 'will be replaced'],
    ],
  ]);
});

test.each<[string, (team: Team, started: any) => unknown, string]>([
  ['a rejection', (team, { asked }) => team.answer(asked, 'reject'), 'APPROVAL_REJECTED'],
  ['an expiry', (team) => team.pass(25 * HOUR), 'APPROVAL_EXPIRED'],
  [
    'a cancel',
    (team, { runId }) => (
      team.cancel(runId),
      team.clock.until(team.call('decide', (all) => decideTask(all, { cancelled: runId })))
    ),
    'RUN_CANCELLED',
  ],
])('%s changes nothing', async (_, act, code) => {
  const started = await sim.asking(pair(), ONCE);
  await act(sim, started);
  const ending = await started.ended();
  expect([ending.exitCode, sim.cloud.changes, sim.open()]).toEqual([1, [], []]);
  expect(statusesOf(ending)).toEqual({ Data: `cancelled ${code}`, Api: `cancelled ${code}` });
});

test('with nobody to ask, nothing changes', async () => {
  const ending = await sim.deploy(pair(), { ...ONCE, approvalVia: 'nowhere' });
  expect([ending.exitCode, statusesOf(ending).Data, sim.cloud.changes]).toEqual([1, 'cancelled APPROVAL_REQUIRED', []]);
});

describe('with a protected stack', () => {
  beforeEach(() => void (sim.settings.protect = [{ pattern: 'Api', level: 'any-change' }]));

  test('only an approver can answer, and that one answer is enough', async () => {
    const { asked, ended } = await sim.asking(pair(), { ...ONCE, yes: true });
    expect(await sim.answer(asked, 'approve', 'self')).toBe('NOT_AN_APPROVER');
    expect(sim.cloud.changes).toEqual([]);
    await sim.answer(asked, 'approve', 'approver');
    expect([(await ended()).exitCode, sim.questions().length]).toEqual([0, 1]);
  });

  test('--yes alone is refused before the other stack changes', async () => {
    const ending = await sim.deploy(pair(), { ...ONCE, yes: true, approvalVia: 'terminal' });
    expect([ending.stacks[0]!.failures[0]!.message, sim.cloud.changes]).toEqual([
      expect.stringMatching(/^Api is protected/),
      [],
    ]);
  });

  test("a deployer's answer does not satisfy a rule that was set while the question was open", async () => {
    sim.settings.protect = [];
    const { asked } = await sim.asking(pair(), ONCE);
    sim.settings.protect = [{ pattern: 'Api', level: 'any-change' }];
    await sim.answer(asked, 'approve', 'self');
    await sim.pass(60_000);
    expect([sim.open(), sim.record('Api')]).toMatchObject([[{ stack: 'Api', protected: true }], undefined]);
  });
});

test('nested stacks are covered, even one that is planned only at its turn', async () => {
  const app = (word: string) => [{ ...family(word), name: 'Family' }, siblings(word, OPTIONAL)];
  for (const word of ['on', 'off'])
    expect(await sim.attended(app(word), ONCE)).toMatchObject({ askers: ['the release'], exitCode: 0 });
  expect(sim.rows()).toEqual(['Always']);
});

test('a consumer is previewed against the SSM parameter that its producer is about to write', async () => {
  const P = { Type: 'AWS::SSM::Parameter', Properties: { Name: '/mode', Type: 'String', Value: 'fast' } };
  const template = { Parameters: { Mode: ssmTyped('/mode') } };
  const app = [
    { name: 'Data', resources: { P } },
    single('Api', { Value: ref('Mode'), Extra: '{{resolve:ssm:/mode}}' }, { template, dependencies: [0] }),
  ];
  const { askers, questions } = await sim.attended(app, ONCE);
  expect([askers, sim.live('A', 'Api')!.properties]).toMatchObject([['the release'], { Value: 'fast', Extra: 'fast' }]);
  expect(questions[0]!.changes.resources[1]!.properties).toContainEqual({ name: 'Value', after: 'fast' });
});

test('a parameter that only the deploy can know asks again just for a resource whose condition it decides', async () => {
  const P = { Type: 'AWS::SSM::Parameter', Properties: { Name: '/id', Type: 'String', Value: ref('A') } };
  const Parameters = { Id: ssmTyped('/id') };
  const conditional = {
    name: 'Optional',
    resources: { A: thing({}, { Condition: 'Set' }), B: thing() },
    template: { Parameters, Conditions: { Set: { 'Fn::Not': [equals(ref('Id'), '')] } } },
    dependencies: [0],
  };
  const reader = single('Api', { Value: ref('Id') }, { template: { Parameters }, dependencies: [0] });
  const { askers, questions } = await sim.attended(
    [{ name: 'Data', resources: { A: thing(), P } }, reader, conditional],
    ONCE,
  );
  expect([askers, sim.live('A', 'Api')!.properties.Value]).toEqual([
    ['the release', 'Optional'],
    sim.live('A', 'Data')!.id,
  ]);
  expect(questions[0]!.changes.warnings).toEqual([expect.stringMatching(/^Optional: .*"\/id" is not known/)]);
});

test('a NoEcho value is covered by the question, and readable in nothing that the release stores or sends', async () => {
  const secret = 'correct-horse-battery';
  const template = { Parameters: { Key: { Type: 'String', NoEcho: true } } };
  const app = [single('Api', { Value: ref('Key') }, { template, parameters: { Key: await sim.seal(secret) } })];
  const { askers } = await sim.attended(app, ONCE);
  expect([askers, sim.live('A', 'Api')!.properties.Value]).toEqual([['the release'], secret]);
  expect(JSON.stringify([sim.runs.written, sim.state.written, sim.notices])).not.toContain(secret);
});

test("the notice's input approves in the console, and the topic lists every stack", async () => {
  const { ended, asked } = await sim.asking(pair(), ONCE);
  const { message } = sim.notices[0]!;
  expect(message).toMatch(/Stack Data \(us-east-1\): 1 to create.*Data: \+ Test.*Api: \+ Test/s);
  expect(message).toContain(`cdkwave approve ${asked.runId} --plan ${asked.planHash}`);
  const input = JSON.parse(/\{.*"approve"\}/.exec(message)![0]);
  await sim.clock.until(sim.call('approve', (services) => approveTask(services, input)));
  expect([(await ended()).exitCode, sim.notices.length]).toEqual([0, 1]);
});

test('a large release fits in Slack, is approved there, and the message then says how it ended', async () => {
  sim.settings.slack = { secret: 'slack', channel: CHANNEL, approvers: [APPROVER] };
  const resources = Object.fromEntries(Array.from({ length: 12 }, (_, at) => [`${'Long'.repeat(10)}${at}`, thing()]));
  const app = [
    { name: 'One', resources },
    { name: 'Two', resources },
    { name: 'Three', resources },
    single('Bad', { Refuse: 'Make' }),
  ];
  const { ended } = await sim.asking(app, { ...ONCE, approvalVia: 'slack' });
  expect(JSON.stringify(sim.slack.latest)).toMatch(/the release \(4 stacks\).*Stack Bad .*1 to create.*and \d+ more/);
  const click = signed(sim.slack.click('approve'), sim.clock.now());
  await sim.clock.until(
    sim.call('slack', (all) => answerSlack({ ...all, slack: all.channels.slack!, approvers: [APPROVER] }, click)),
  );
  await ended();
  expect([sim.slack.messages.size, JSON.stringify(sim.slack.latest)]).toEqual([
    1,
    expect.stringMatching(/Approved by <@U0APPROVER>.*3 succeeded, 1 failed/),
  ]);
});

test.each(['', 'the release'])('a Lambda may die at any call of a release (rejecting [%s])', async (reject) => {
  const attempt = async (at: number, die?: 'before' | 'after') => {
    const team = new Team();
    team.faultAt = () => team.calls.length === at && { die };
    const ending = await team.attended(pair(), ONCE, { reject });
    const { askers, exitCode } = ending;
    expect({ at, askers, exitCode, things: team.cloud.things.size, crashes: team.crashes }).toEqual({
      at,
      askers: ['the release'],
      exitCode: reject ? 1 : 0,
      things: reject ? 0 : 2,
      crashes: [],
    });
    expectNothingLost(team, [ending]);
    return team.calls;
  };
  // The other calls are those of any run, which have crash tests of their own.
  const calls = (await attempt(0)).flatMap(({ name }, at) => (/preview|1000|answers|sns/.test(name) ? [at + 1] : []));
  for (const die of ['before', 'after'] as const) for (const at of takingTurns(calls, 8)) await attempt(at, die);
});
