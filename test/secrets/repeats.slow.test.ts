import { stateMachine } from '../../lambdas/providers/stepfunctions/state-machine';
import { getAtt, ref, resource } from '../support/apps';
import { child, custom, Simulation, thing } from '../support/simulation';
import { refusal } from '../support/simulation/refusal';
import { addProviders, arnOf, gadget, Gadgets, writtenWith } from './gadgets';

const SECRET = '{{resolve:secretsmanager:db}}';
const field = (name: string) => `{{resolve:secretsmanager:db:SecretString:${name}}}`;

let sim: Simulation;
let gadgets: Gadgets;
beforeEach(() => {
  [sim, gadgets] = [new Simulation(), new Gadgets()];
  addProviders(gadgets.provider, stateMachine);
  sim.cloud.secrets.set('db', 'first-canary');
});
afterEach(() => {
  jest.restoreAllMocks();
  if (sim.crashes.length > 0) throw sim.crashes[0];
  if (writtenWith(sim, 'canary').length > 0) throw new Error(`A secret is in ${writtenWith(sim, 'canary').join()}`);
});

const rotate = (value = 'second-canary') => sim.cloud.secrets.set('db', value);
const drift = async (driftAction: any = 'report') =>
  (await sim.run('drift', {}, { driftAction })).result.drift!.flatMap(({ differences }) => differences);

describe('a secret that AWS repeats', () => {
  test.each(['us-east-1', '111111111111', 'east', 'gadget'])('leaves ARNs readable when it is %s', async (value) => {
    rotate(JSON.stringify({ it: value }));
    const resources = { A: gadget({ Value: field('it') }), B: gadget({ Value: getAtt('A', 'Arn') }) };
    await sim.deploy({ resources });
    const { A, B } = sim.record().resources;
    expect([A.attributes.Arn, A.observedProperties.Home, B.properties.Value]).toEqual(['A', 'home', 'A'].map(arnOf));

    rotate(JSON.stringify({ it: 'eu-west-1' }));
    await sim.deploy({ resources: { ...resources, C: gadget({ Value: getAtt('A', 'Arn') }) } });
    expect(gadgets.live.get('C')?.Value).toBe(arnOf('A'));
  });

  test('is sealed in an attribute, which keeps its meaning through a rotation and an update', async () => {
    const resources = (Other: string) => ({ A: gadget({ Value: SECRET, Other }) });
    await sim.deploy({ resources: resources('one') });
    rotate();
    await sim.deploy({ resources: { ...resources('two'), B: gadget({ Value: getAtt('A', 'Summary') }) } });
    expect([sim.record().resources.A.attributes.Summary, gadgets.live.get('B')?.Value]).toEqual([
      '***',
      'value=first-canary',
    ]);
  });

  test('is sealed in a baseline, where it is no drift, and the rest stays readable after a rotation', async () => {
    await sim.deploy({ resources: { A: gadget({ Value: SECRET, Other: 'as declared' }) } });
    expect([sim.record().resources.A.observedProperties.Motto, await drift()]).toEqual(['***', []]);
    rotate();
    gadgets.live.get('A')!.Other = 'by hand';
    expect(await drift()).toEqual([
      { name: 'Value', before: SECRET, after: '***' },
      { name: 'Other', before: 'as declared', after: 'by hand' },
    ]);
  });

  test('is hidden with its old value when there is no baseline to go by', async () => {
    await sim.deploy({ resources: { A: gadget({ Value: SECRET }) } }, { captureObservedState: false });
    rotate();
    await drift('refresh');
    expect(sim.record().resources.A.observedProperties).toMatchObject({ Motto: '***', Tier: 'standard' });
  });

  test('does not hide the drift of a resource that never gives its password back', async () => {
    await sim.deploy({ resources: { A: gadget({ Password: SECRET, Other: 'small' }) } });
    gadgets.live.get('A')!.Other = 'large';
    expect(await drift()).toEqual([{ name: 'Other', before: 'small', after: 'large' }]);
  });

  test('is not suspected in a declared number that comes back as text', async () => {
    const resources = { A: gadget({ Password: SECRET, Size: 86400 }) };
    await sim.deploy({ resources }, { captureObservedState: false });
    Object.assign(gadgets.live.get('A')!, { Size: '86400' });
    expect(await drift()).toEqual([]);
  });

  test('is sealed in an attribute that a plan reads, though the plan reads no secret', async () => {
    const A = gadget({ Value: SECRET });
    await sim.deploy({ resources: { A } });
    rotate();
    const app = {
      resources: { A, B: gadget({ Value: getAtt('A', 'Late'), Other: getAtt('A', 'Port') }) },
      template: { Outputs: { O: { Value: getAtt('A', 'Late') } } },
    };
    expect((await sim.run('diff', app)).result.changes?.resources[0]?.properties).toEqual([
      { name: 'Value', after: '***' },
      { name: 'Other', after: '5432' },
    ]);
    await sim.deploy(app);
    expect(gadgets.live.get('B')?.Value).toBe('late first-canary');
    expect((await sim.run('diff', app)).result.changes).toMatchObject({ resources: [], outputs: [] });
    expect(sim.calls.filter(({ name, task }) => task === 'plan' && name === 'aws GetSecretValue')).toEqual([]);
  });

  test('is sealed by an import, when the resource has an earlier version of it', async () => {
    sim.cloud.addForeign('a');
    sim.cloud.change('a', { Extra: 'first-canary' });
    rotate();
    await sim.run('import', { resources: { A: thing({ Extra: SECRET }) } }, { importIds: { A: 'a' }, yes: true });
    expect(sim.record().resources.A.attributes).toMatchObject({ Notes: '***', Endpoint: 'a.example.com' });
  });

  test("is masked in a key of a handler's Data, and in a tag's key after a rotation", async () => {
    sim.cloud.handler.script = ({ ResourceProperties }) => ({ Data: { [ResourceProperties.Value]: 'yes' } });
    await sim.deploy({
      resources: { A: custom({ Value: SECRET }), B: thing({ Tags: [{ Key: SECRET, Value: 'v' }] }) },
    });
    rotate();
    await drift('refresh');
    const { A, B } = sim.record().resources;
    expect([A.attributes, B.observedProperties.Tags]).toEqual([{ '***': 'yes' }, { '***': 'v' }]);
  });
});

describe.each([
  ['DefinitionString', '{"Comment":"key=${v}"}'],
  ['Definition', { Comment: 'key=${v}', States: { '${v}': { Type: 'Succeed' } } }],
])('a state machine whose %s has a secret substituted', (property, definition) => {
  let machine: any;
  const app = (RoleArn = 'arn:aws:iam::111111111111:role/one') => ({
    resources: {
      M: resource(stateMachine.type)({ RoleArn, [property]: definition, DefinitionSubstitutions: { v: SECRET } }),
    },
  });
  beforeEach(() => {
    machine = undefined;
    const stateMachineArn = 'arn:aws:states:us-east-1:111111111111:stateMachine:m';
    Object.assign(sim.cloud.sdk, {
      CreateStateMachineCommand: (input: any) => ((machine = { ...input, type: 'STANDARD' }), { stateMachineArn }),
      UpdateStateMachineCommand: (input: any) => (Object.assign(machine, input), {}),
      ListTagsForResourceCommand: () => ({ tags: machine.tags }),
      DescribeStateMachineCommand: () => {
        if (!machine) throw refusal('StateMachineDoesNotExist', 'No such machine');
        return machine;
      },
    });
  });

  test.each([true, false])('shows and stores no old value after a rotation (baseline: %s)', async (baseline) => {
    await sim.deploy(app(), { captureObservedState: baseline });
    expect(await drift()).toEqual([]);
    rotate();
    expect((await drift()).map(({ after }) => after)).toContain('***');
    await drift('refresh');
    expect([await drift(), machine.definition]).toEqual([[], expect.stringContaining('first-canary')]);
  });

  test.each([
    ['accept', 'first-canary'],
    ['revert', 'second-canary'],
  ])('has its drift resolved by --%s, and the next deploy applies the template', async (action, held) => {
    await sim.deploy(app());
    rotate();
    await drift(action);
    expect(machine.definition).toContain(held);
    await sim.deploy(app());
    expect([machine.definition, sim.record().resources.M.properties]).toEqual([
      expect.stringContaining('second-canary'),
      app().resources.M.Properties,
    ]);
  });
});

test.each([
  ['a field', '{"user":"me","password":"json-canary"}', 'json-canary'],
  ['a short field', '{"pin":"x7"}', 'x7'],
  ['a number', '{"pin":987654}', '987654'],
  ['a field of a field', JSON.stringify({ a: [JSON.stringify({ b: 'deep-canary' })] }), 'deep-canary'],
  ["a URL's password", 'postgres://me:url-canary@host/db', 'url-canary'],
  ['one line', 'BEGIN\nsecond-line-canary\nEND', 'second-line-canary'],
])('a handler that quotes %s of a secret has it masked', async (_, secret, quoted) => {
  rotate(secret);
  sim.cloud.handler.script = () => ({ Status: 'FAILED', Reason: `Cannot use ${quoted} in us-east-1` });
  const { result } = await sim.deploy({ resources: { A: custom({ Value: SECRET }) } }, { rollback: false });
  expect(result.failures[0].message).toBe('Its handler answered FAILED: Cannot use *** in us-east-1');
});

describe('a function of an attribute that repeats a secret', () => {
  const split = (attribute: string) => ({ 'Fn::Split': [',', getAtt('A', attribute)] });
  const app = (Value: unknown) => ({
    resources: { A: thing({ Value: `open,${SECRET}`, Extra: SECRET }), B: gadget({ Value }) },
  });
  beforeEach(() => void rotate('one-canary,two-canary'));

  test.each([
    [{ 'Fn::Select': [0, split('Value')] }, 'open'],
    [{ 'Fn::Select': [1, split('Value')] }, 'one-canary'],
    [{ 'Fn::Select': ['2', split('Value')] }, 'two-canary'],
    [{ 'Fn::Select': [1, split('Notes')] }, 'two-canary'],
    [{ 'Fn::Select': [0, { 'Fn::Split': ['-', { 'Fn::Select': [2, split('Value')] }] }] }, 'two'],
    [{ 'Fn::Base64': { 'Fn::Select': [1, split('Value')] } }, Buffer.from('one-canary').toString('base64')],
    [{ 'Fn::Join': ['+', split('Notes')] }, 'extra=one-canary+two-canary'],
  ])('%j gives %s, and is unchanged afterwards', async (Value, expected) => {
    await sim.deploy(app(Value));
    expect([gadgets.live.get('B')?.Value, (await sim.run('diff', app(Value))).result.changes?.resources]).toEqual([
      expected,
      [],
    ]);
  });

  test('is seen to change when another item is selected', async () => {
    await sim.deploy(app({ 'Fn::Select': [1, split('Value')] }));
    await sim.deploy(app({ 'Fn::Select': [2, split('Value')] }));
    expect(gadgets.live.get('B')?.Value).toBe('two-canary');
  });

  test.each([
    [
      { 'Fn::Join': ['+', split('Value')] },
      'Fn::Split needs the value of an attribute or an import that repeats a secret',
    ],
    [{ 'Fn::Select': [3, split('Value')] }, 'the index is outside the list'],
  ])('%j is refused', async (Value, message) => {
    const { exitCode, result } = await sim.deploy(app(Value));
    expect([exitCode, JSON.stringify(result.failures), gadgets.calls]).toEqual([
      1,
      expect.stringContaining(message),
      [],
    ]);
  });

  test('gives the right item when another stack imports the attribute', async () => {
    const Outputs = { O: { Value: getAtt('A', 'Value'), Export: { Name: 'list' } } };
    const Value = { 'Fn::Select': [1, { 'Fn::Split': [',', { 'Fn::ImportValue': 'list' }] }] };
    await sim.deploy({ name: 'Producer', resources: { A: thing({ Value: SECRET }) }, template: { Outputs } });
    await sim.deploy({ resources: { B: gadget({ Value }) } });
    expect(gadgets.live.get('B')?.Value).toBe('two-canary');
  });

  test("is refused as a nested stack's list parameter", async () => {
    const { result } = await sim.deploy({
      resources: { A: thing({ Value: SECRET }), Child: child({ In: getAtt('A', 'Value') }) },
      nested: {
        Child: { Parameters: { In: { Type: 'CommaDelimitedList' } }, Resources: { B: gadget({ Items: ref('In') }) } },
      },
    });
    expect(JSON.stringify(result.failures)).toContain('A list parameter needs the value');
  });
});
