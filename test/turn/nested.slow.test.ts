import { getAtt, parameter, queue, ref } from '../support/apps';
import { child, custom, thing } from '../support/simulation';
import { passwordOf } from '../support/simulation/handler';
import { Account, after, equals, OPTIONAL, problemsOf, siblings, ssmTyped } from './support';

let sim: Account;
beforeEach(() => void (sim = new Account()));

test.each([
  ['a parameter', (word: string) => parameter('/word', word)],
  ['a custom resource', (word: string) => custom({ Writes: '/word', Value: word })],
])('a nested stack reads the SSM parameter that %s in its sibling has just written', async (_, writer) => {
  const app = (word: string) => ({
    resources: { A: child(), B: child({}, after('A')) },
    nested: {
      A: { Resources: { Writer: writer(word) } },
      B: { Parameters: { Word: ssmTyped('/word') }, Resources: { It: thing({ Value: ref('Word') }) } },
    },
  });
  for (const word of ['one', 'two']) {
    await sim.deployed(app(word));
    expect(sim.liveValue('It')).toBe(word);
  }
  await sim.expectIdle(app('two'));
});

test("a sibling's output decides whether a resource exists", async () => {
  for (const [word, rows] of [
    ['on', ['Always', 'Optional']],
    ['off', ['Always']],
    ['on', ['Always', 'Optional']],
  ] as const) {
    await sim.deployed(siblings(word, OPTIONAL));
    expect([sim.rows(), sim.cloud.things.has('optional')]).toEqual([rows, word === 'on']);
    await sim.expectIdle(siblings(word, OPTIONAL));
  }
  expect((await sim.run('destroy')).exitCode).toBe(0);
  expect(sim.cloud.ours()).toEqual([]);
});

const Transform = 'AWS::LanguageExtensions';
const loop = ['Item', { 'Fn::Split': [',', ref('Word')] }, { 'Each${Item}': thing({ Value: ref('Item') }) }];

test.each<[string, string, object, () => unknown, unknown]>([
  [
    'a policy',
    'Retain',
    { Resources: { It: thing({}, { DeletionPolicy: ref('Word') }) } },
    () => sim.record('App~B').resources.It.deletionPolicy,
    'Retain',
  ],
  [
    'a loop',
    'a,b',
    { Transform, Resources: { 'Fn::ForEach::Items': loop, Last: thing({ Value: ref('Eachb') }) } },
    () => sim.rows(),
    ['Eacha', 'Eachb', 'Last'],
  ],
  [
    "an output's condition",
    'on',
    { Outputs: { Yes: { Value: 'y', Condition: 'On' } } },
    () => sim.record('App~B').outputs,
    { Yes: 'y' },
  ],
  [
    "an SSM parameter's name",
    '/there',
    { Parameters: { Word: ssmTyped() }, Resources: { It: thing({ Value: ref('Word') }) } },
    () => sim.liveValue('It'),
    'found',
  ],
  [
    'a region to look up',
    'eu-west-1',
    { Resources: { It: thing({ Value: { 'Fn::Select': [0, { 'Fn::GetAZs': ref('Word') }] } }) } },
    () => sim.liveValue('It'),
    'eu-west-1a',
  ],
  [
    'all the properties',
    'on',
    { Resources: { It: { ...thing(), Properties: { 'Fn::If': ['On', { Value: 'y' }, {}] } } } },
    () => sim.liveValue('It'),
    'y',
  ],
  [
    'which branch is looked up',
    'off',
    { Resources: { It: thing({ Value: { 'Fn::If': ['On', { 'Fn::ImportValue': 'none' }, 'n'] } }) } },
    () => sim.liveValue('It'),
    'n',
  ],
  [
    'whether an unsupported type is needed',
    'off',
    { Resources: { It: { Type: 'No::Such::Type', Condition: 'On' } } },
    () => sim.rows(),
    [],
  ],
])('a late value decides %s', async (_, word, B, observe, expected) => {
  sim.parameters.set('/there', 'found');
  sim.cloud.sdk.DescribeAvailabilityZonesCommand = (_input, region) => ({
    AvailabilityZones: [{ ZoneName: `${region}a` }],
  });
  sim.cloud.sdk.DescribeSubnetsCommand = () => ({ Subnets: [] });
  await sim.deployed(siblings(word, B));
  expect(observe()).toEqual(expected);
  await sim.expectIdle(siblings(word, B));
});

test("a late value gives a nested stack's tags", async () => {
  const Tags = [{ Key: 'word', Value: getAtt('A', 'Outputs.Word') }];
  const B = child({ Word: 'x' });
  const app = siblings('red', {}, { resources: { B: { ...B, Properties: { ...B.Properties, Tags } } } });
  await sim.deployed(app);
  expect(sim.live('Always', 'App~B')!.tags).toMatchObject({ word: 'red' });
  await sim.expectIdle(app);
});

test('a late value that is NoEcho decides a condition, and is written nowhere', async () => {
  const B = {
    ...OPTIONAL,
    Parameters: { Word: { Type: 'String', NoEcho: true, MinLength: 3 } },
    Conditions: { On: { 'Fn::Not': [equals(ref('Word'), '')] } },
  };
  const app = siblings('', B, {
    resources: { A: custom({ NoEcho: true }), B: child({ Word: getAtt('A', 'Password') }) },
  });
  delete app.nested!.A;
  await sim.deployed(app);
  expect(sim.rows()).toEqual(['Always', 'Optional']);
  const password = passwordOf(sim.record().resources.A.physicalId);
  expect([...sim.state.objects, ...sim.runs.objects].filter(([, { body }]) => body.includes(password))).toEqual([]);
  await sim.expectIdle(app);
});

test('each nested stack of a chain, and one inside another, is planned at its own turn', async () => {
  const link = {
    Resources: {
      Echo: custom({ Value: ref('Word') }, { Condition: 'On' }),
      Inner: child({ Word: getAtt('Echo', 'Value') }, { Condition: 'On' }),
    },
    Outputs: { Word: { Value: getAtt('Echo', 'Value'), Condition: 'On' } },
  };
  const leaf = siblings('', { Resources: { Leaf: thing({}, { Condition: 'On' }) } }).nested!.B!;
  const app = siblings('on', link, {
    resources: { C: child({ Word: getAtt('B', 'Outputs.Word') }) },
    nested: { 'B~Inner': leaf, C: leaf },
  });
  await sim.deployed(app);
  expect([sim.rows('App~B~Inner'), sim.rows('App~C')]).toEqual([['Leaf'], ['Leaf']]);
  await sim.expectIdle(app);
});

test('a nested stack does not wait for a slow resource that it does not depend on', async () => {
  await sim.deployed(
    siblings('on', OPTIONAL, { resources: { Slow: thing({ Name: 'slow', ReadyAfterSeconds: 600 }) } }),
  );
  expect(sim.cloud.changes.find(({ call }) => call === 'Make Optional')!.at).toBeLessThan(
    sim.cloud.things.get('slow')!.readyAt,
  );
});

describe('a diff', () => {
  const changesIn = async (word: string, B: object, options = {}) => {
    const { result, exitCode } = await sim.run('diff', siblings(word, B), options);
    return {
      exitCode,
      ...Object.fromEntries(result.changes!.resources.map((change) => [change.logicalId, change])),
    } as any;
  };

  test('shows what is known, and marks the rest', async () => {
    const { B, Always, Optional } = await changesIn('on', OPTIONAL);
    expect(B).toMatchObject({
      action: 'create',
      decidedLater: true,
      notes: [expect.stringContaining('the condition "On"')],
    });
    expect([Always.action, Always.decidedLater]).toEqual(['create', undefined]);
    expect(Optional).toMatchObject({ action: 'create', decidedLater: true });
  });

  test.each([
    [OPTIONAL, 'on', 'Optional'],
    [{ Transform, Resources: { 'Fn::ForEach::Items': loop } }, 'a', 'Eacha'],
  ])('counts a resource that may go as destructive, and not as deleted', async (B, word, logicalId) => {
    await sim.deployed(siblings(word, B));
    const changes = await changesIn('other', B, { failOn: 'destructive' });
    expect(changes[logicalId]).toMatchObject({ action: 'update', possibleImpact: 'may be destroyed' });
    expect(changes.exitCode).toBe(1);
  });

  test('decides at once what the plan can know', async () => {
    const app = (Value: string) => ({
      resources: { A: thing({ Value }), B: child({ Word: getAtt('A', 'Value') }) },
      nested: { B: siblings('', OPTIONAL).nested!.B! },
    });
    await sim.deployed(app('on'));
    const { resources } = (await sim.run('diff', app('off'))).result.changes!;
    expect(resources.at(-1)).toMatchObject({ logicalId: 'Optional', impact: 'will be destroyed' });
    expect(resources.filter(({ decidedLater }) => decidedLater)).toEqual([]);
  });
});

describe('a failure at the turn rolls the whole tree back', () => {
  const rule = { Assertions: [{ Assert: equals(ref('Word'), 'on') }] };
  const reader = { resources: { Reader: thing({ Value: getAtt('B', 'Outputs.Maybe') }) } };

  test.each<[string, object, string, object?]>([
    ['a constraint', { Parameters: { Word: { Type: 'String', AllowedValues: ['on'] } } }, 'must be one of "on"'],
    ['a rule', { Rules: { Only: rule } }, 'the rule does not hold'],
    [
      'an import',
      { Resources: { It: thing({ Value: { 'Fn::If': ['On', 'x', { 'Fn::ImportValue': 'none' }] } }) } },
      'export not found',
    ],
    [
      'an output that the parent reads',
      { Outputs: { Maybe: { Value: 'x', Condition: 'On' } } },
      'does not exist',
      reader,
    ],
    [
      'a replacement that loses data',
      { Resources: { It: queue({ Name: { 'Fn::If': ['On', 'a', 'b'] } }) } },
      '--force-stateful-recreation',
    ],
  ])('%s', async (_, B, message, more = {}) => {
    await sim.deployed(siblings('on', B, more));
    const before = sim.everything();
    const ending = await sim.deploy(siblings('off', B, more));
    expect(problemsOf(ending)).toEqual([expect.stringContaining(message)]);
    expect([ending.exitCode, ending.result.rollback, sim.journal()]).toEqual([1, 'completed', undefined]);
    expect(sim.everything()).toEqual(before);
  });

  test('and so does one after it, which deletes nothing that the turn had decided to', async () => {
    await sim.deployed(siblings('on', OPTIONAL));
    const before = sim.everything();
    const ending = await sim.deploy(
      siblings('off', OPTIONAL, { resources: { Last: thing({ Refuse: 'Make' }, after('B')) } }),
    );
    expect([ending.result.rollback, sim.everything()]).toEqual(['completed', before]);
  });

  test('or, under --no-rollback, leaves it for the next deploy', async () => {
    const B = { Rules: { Only: rule } };
    expect((await sim.deploy(siblings('off', B), { rollback: false })).result.rollback).toBe('kept');
    await sim.deployed(siblings('on', B));
    expect(sim.rows()).toEqual(['Always']);
  });
});
