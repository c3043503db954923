import { alike, covers } from '../../lambdas/contract/likeness';
import { maskByPosition } from '../../lambdas/secrets/live-values';
import { withoutAttachments } from '../../lambdas/apply/read-back/attachments';
import { child, Simulation, thing } from '../support/simulation';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const app = {
  tags: { team: 'a' },
  resources: { A: thing({ Name: 'a', Value: 'one' }), Child: child() },
  nested: { Child: { Resources: { B: thing({ Name: 'b' }) } } },
};
const meddle = (id: string, properties: object) => Object.assign(sim.cloud.things.get(id)!.properties, properties);
const drift = async (driftAction: any = 'report') => {
  const { exitCode, result } = await sim.run('drift', {}, { driftAction });
  return { exitCode, found: result.drift?.filter(({ status }) => status !== 'clean') };
};
const CLEAN = { exitCode: 0, found: [] };

describe.each([true, false])('with captureObservedState %s', (captureObservedState) => {
  beforeEach(() => sim.deploy(app, { captureObservedState }));

  test('a fresh deploy shows no drift, and the report changes nothing', async () => {
    const [writes, changes] = [sim.state.written.length, sim.cloud.changes.length];
    expect([await drift(), sim.state.written.length, sim.cloud.changes.length]).toEqual([CLEAN, writes, changes]);
    expect(sim.record().resources.A.observedProperties !== undefined).toBe(captureObservedState);
  });

  test('a changed property or tag is drift, and --revert applies the recorded one', async () => {
    meddle('a', { Value: 'meddled' });
    sim.cloud.things.get('b')!.tags.team = 'theirs';
    const found = [
      { logicalId: 'A', status: 'drifted', differences: [{ name: 'Value', before: 'one', after: 'meddled' }] },
      { stack: 'App~Child', differences: [{ name: 'Tags.team', before: 'a', after: 'theirs' }] },
    ];
    expect(await drift()).toMatchObject({ exitCode: 1, found });
    const reverted = await drift('revert');
    expect([reverted.exitCode, reverted.found?.map(({ resolution }) => resolution)]).toEqual([
      0,
      ['reverted', 'reverted'],
    ]);
    expect([
      sim.live('A')?.properties.Value,
      sim.cloud.things.get('b')?.tags.team,
      await drift(),
      sim.journal(),
    ]).toEqual(['one', 'a', CLEAN, undefined]);
  });

  test("--accept records AWS's value, and the next deploy applies the template again", async () => {
    meddle('a', { Value: 'meddled' });
    expect(await drift('accept')).toMatchObject({ exitCode: 0, found: [{ resolution: 'accepted' }] });
    expect([await drift(), sim.cloud.called('Set')]).toEqual([CLEAN, []]);
    await sim.deploy(app);
    expect(sim.live('A')?.properties.Value).toBe('one');
  });

  test.each([
    ['accept', 0],
    ['revert', 2],
  ])('a deleted resource is drift, and after --%s the next deploy creates it again', async (action, exitCode) => {
    sim.cloud.things.delete('a');
    expect(await drift()).toMatchObject({ exitCode: 1, found: [{ status: 'deleted' }] });
    expect([(await drift(action)).exitCode, (await sim.deploy(app)).exitCode, await drift()]).toEqual([
      exitCode,
      0,
      CLEAN,
    ]);
  });

  test('a resource that cannot be read is reported, and is never clean', async () => {
    sim.cloud.unreadable.add('b');
    expect(await drift()).toMatchObject({
      exitCode: 2,
      found: [{ status: 'unreadable', reason: 'Not allowed to read it' }],
    });
  });

  test('"refresh-observed" takes a baseline, against which a property that the template leaves out can drift', async () => {
    meddle('a', { Extra: 'first' });
    expect([(await drift('refresh')).exitCode, await drift()]).toEqual([0, CLEAN]);
    meddle('a', { Extra: 'second' });
    expect((await drift()).found).toMatchObject([
      { differences: [{ name: 'Extra', before: 'first', after: 'second' }] },
    ]);
  });
});

test('a deploy of one property does not adopt drift in another', async () => {
  await sim.deploy({ resources: { A: thing({ Name: 'a', Value: 'one', Extra: 'mine' }) } });
  meddle('a', { Extra: 'meddled' });
  await sim.deploy({ resources: { A: thing({ Name: 'a', Value: 'two', Extra: 'mine' }) } });
  expect((await drift()).found).toMatchObject([{ differences: [{ name: 'Extra' }] }]);
});

test("a managed policy that another of the stack's resources attaches is not drift of its role", () => {
  const policy = { physicalId: 'arn:ours', resourceType: 'AWS::IAM::ManagedPolicy', properties: { Roles: ['role'] } };
  const live = { ManagedPolicyArns: ['arn:declared', 'arn:ours', 'arn:theirs'] };
  const role = {
    physicalId: 'role',
    resourceType: 'AWS::IAM::Role',
    properties: { ManagedPolicyArns: ['arn:declared'] },
  };
  expect(withoutAttachments(live, role, [policy])).toEqual({ ManagedPolicyArns: ['arn:declared', 'arn:theirs'] });
});

test('what --revert could not put back exits 2, and stays drift', async () => {
  await sim.deploy(app);
  meddle('a', { Colour: 'red' });
  const { exitCode, found } = await drift('revert');
  expect([exitCode, found?.map(({ status, resolution }) => [status, resolution])]).toEqual([
    2,
    [['drifted', undefined]],
  ]);
});

test('a stack with no state is not clean', async () => {
  expect(await sim.run('drift')).toMatchObject({ exitCode: 1, result: { failures: [{ code: 'NOT_FOUND' }] } });
});

test('a secret stays masked when it is observed, rotated, moved, accepted and reverted', async () => {
  const reference = '{{resolve:secretsmanager:key}}';
  sim.cloud.secrets.set('key', 'first-canary');
  await sim.deploy({ resources: { A: thing({ Name: 'a', Value: reference }) } });
  expect([sim.record().resources.A.observedProperties.Value, await drift()]).toEqual([reference, CLEAN]);

  sim.cloud.secrets.set('key', 'second-canary');
  meddle('a', { Extra: 'moved second-canary' });
  const differences = [
    { name: 'Value', before: reference, after: '***' },
    { name: 'Extra', after: '***' },
  ];
  expect((await drift()).found).toMatchObject([{ differences }]);
  expect([(await drift('accept')).exitCode, sim.record().resources.A.properties.Value]).toEqual([2, reference]);
  expect([(await drift('revert')).exitCode, sim.live('A')?.properties.Value]).toEqual([0, 'second-canary']);
  expect([...sim.state.written, ...sim.runs.written].filter(({ body }) => body.includes('canary'))).toEqual([]);
});

test.each([
  [7, '7', true],
  [{ Action: ['s3:Get'] }, '{"Action": "s3:Get"}', true],
  [['a', 'b'], ['b', 'a'], true],
  [{ Rules: [], Note: '' }, undefined, true],
  [false, undefined, false],
  [['a', 'b'], ['a'], false],
])('%j and %j are alike: %s', (a, b, expected) => expect(alike(a, b)).toBe(expected));

test('AWS may fill in defaults, but not list items', () => {
  expect([
    covers([{ Id: 'a', Status: 'On' }], [{ Id: 'a' }]),
    covers([{ Id: 'a' }, { Id: 'b' }], [{ Id: 'a' }]),
  ]).toEqual([true, false]);
});

test.each([
  [
    'reordered',
    [
      { Name: 'B', Value: 'open' },
      { Name: 'A', Value: 'now' },
    ],
    [
      { Name: 'B', Value: 'open' },
      { Name: 'A', Value: '{{resolve:ssm-secure:k}}' },
    ],
  ],
  ['rotated', [{ Name: 'A', Value: 'before' }], [{ Name: 'A', Value: '***' }]],
  ['renamed and rotated', [{ Name: 'C', Value: 'before' }], [{ Name: '***', Value: '***' }]],
])('a secret in a list that was %s is masked by position', (_, live, expected) => {
  const list = (Value: string) => [
    { Name: 'A', Value },
    { Name: 'B', Value: 'open' },
  ];
  expect(maskByPosition(live, list('{{resolve:ssm-secure:k}}'), list('now'))).toEqual(expected);
});

test.each<[string, Record<string, string>]>([
  ["a resource's tag that was changed", { own: 'theirs', stack: 'ours' }],
  ["a resource's tag that was removed", { stack: 'ours' }],
  ["a stack's tag that was changed", { own: 'ours', stack: 'theirs' }],
  ['tags that were all removed', {}],
])('after --accept of %s, the next deploy applies the template again', async (_, tags) => {
  const sim = new Simulation();
  const app = { resources: { A: thing({ Tags: [{ Key: 'own', Value: 'ours' }] }) }, tags: { stack: 'ours' } };
  await sim.deploy(app);
  sim.live('A')!.tags = tags;
  const accepted = await sim.run('drift', {}, { driftAction: 'accept' });
  expect([accepted.exitCode, (await sim.run('drift')).exitCode, sim.live('A')!.tags]).toEqual([0, 0, tags]);
  await sim.deploy(app);
  expect([sim.live('A')!.tags, (await sim.run('drift')).exitCode]).toEqual([{ own: 'ours', stack: 'ours' }, 0]);
});

test('after --accept of a tag that was added, a deploy has nothing to do', async () => {
  const sim = new Simulation();
  const app = { resources: { A: thing({ Tags: [{ Key: 'own', Value: 'ours' }] }) } };
  await sim.deploy(app);
  sim.live('A')!.tags.added = 'theirs';
  await sim.run('drift', {}, { driftAction: 'accept' });
  expect([(await sim.deploy(app)).result.counts.updated, (await sim.run('drift')).exitCode]).toEqual([0, 0]);
});
