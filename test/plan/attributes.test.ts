import { environmentOf } from '../../lambdas/contract/environment';
import { Attributes } from '../../lambdas/plan/attributes';
import { getAtt } from '../support/apps';
import { child, Simulation, thing } from '../support/simulation';

function resolver({ strict = false, live = {} as any } = {}) {
  const [guesses, reads]: string[][] = [[], []];
  const attributes = new Attributes({
    env: environmentOf('111111111111', 'us-east-1'),
    catalog: { traits: () => ({ attributesOf: (id) => ({ Built: `built-${id}`, Both: 'built' }) }) },
    strict,
    read: async (address) => (reads.push(address), live instanceof Error ? Promise.reject(live) : live),
    guessed: ({ text }) => void guesses.push(text),
  });
  const get = (attribute: string, physicalId = 'id', resourceType = 'AWS::Some::Type', provisionedBy?: any) =>
    attributes.valueOf(
      { address: 'Thing', attribute },
      { physicalId, resourceType, provisionedBy, properties: {}, attributes: { Both: 'recorded' } },
      'Reader',
    );
  return { get, guesses, reads };
}

test('an attribute comes from the record, then from the id, then from one read, and only then is guessed', async () => {
  const { get, guesses, reads } = resolver({ live: { Both: 'live', Built: 'live', Endpoint: { Port: 5432 } } });
  expect([await get('Both'), await get('Built'), reads]).toEqual(['recorded', 'built-id', []]);
  expect([await get('Endpoint.Port'), await get('Alias'), reads]).toEqual([5432, 'id', ['Thing']]);
  expect(guesses).toEqual(['Unknown attribute Alias for resource type AWS::Some::Type, returning physical ID']);
});

test.each([
  ['RoleArn', 'name', false],
  ['QueueUrl', 'name', false],
  ['RoleArn', 'arn:aws:iam::1:role/r', true],
  ['Alias', 'name', true],
])(
  '%s of the id %s fails, with strict %s, naming the resource and the attribute, with an issue link',
  async (attribute, id, strict) => {
    await expect(resolver({ strict }).get(attribute, id)).rejects.toThrow(
      new RegExp(`${attribute} of Thing.*https://.*/issues`),
    );
  },
);

test.each([
  ['RoleArn', 'arn:aws:iam::1:role/r'],
  ['QueueUrl', 'https://example.com/q'],
])('%s may be guessed from the id %s', async (attribute, id) => {
  expect(await resolver().get(attribute, id)).toBe(id);
});

describe.each([
  ...['PrivateIp', 'PublicIp', 'PrivateDnsName', 'PublicDnsName', 'AvailabilityZone'].map((name) => [
    'AWS::EC2::Instance',
    name,
  ]),
  ['AWS::EC2::VPC', 'DefaultSecurityGroup'],
  ['AWS::CloudFront::Distribution', 'DomainName'],
  ['AWS::EC2::SecurityGroup', 'VpcId'],
  ['AWS::RDS::DBProxy', 'VpcId'],
  ['AWS::RDS::DBProxyEndpoint', 'VpcId'],
])('%s %s', (type, attribute) => {
  test.each(['sdk', 'cc-api'])('is read from AWS and never guessed, by the route %s', async (route) => {
    const get = (live: object) => resolver({ live }).get(attribute, 'id', type, route);
    expect(await get({ [attribute]: 'real' })).toBe('real');
    await expect(get({ [attribute]: '' })).rejects.toThrow(
      new RegExp(`${attribute} of Thing .*has not assigned.*Deploy again`),
    );
    await expect(get(new Error('Access denied'))).rejects.toThrow(/reading it failed: Access denied/);
  });
});

describe('in a deploy', () => {
  let sim: Simulation;
  beforeEach(() => void (sim = new Simulation()));
  const warnings = ({ events }: any) =>
    events.filter(({ eventType }: any) => eventType === 'WARNING').map(({ message }: any) => message);
  const guessing = {
    A: thing({ Name: 'a' }),
    B: thing({ Value: getAtt('A', 'Alias'), Extra: { 'Fn::Sub': '${A.Alias}' } }),
    C: thing({ Value: getAtt('A', 'Alias') }),
  };
  const tree = {
    resources: { ...guessing, Child: child() },
    nested: { Child: { Resources: { A: thing(), B: thing({ Value: getAtt('A', 'Alias') }) } } },
  };

  test('guesses warn, and are counted once per place and per stack, on an unchanged deploy too', async () => {
    for (const ending of [await sim.deploy(tree), await sim.deploy(tree)]) {
      expect([ending.exitCode, ending.result.guesses, warnings(ending).length]).toEqual([
        0,
        { App: 2, 'App~Child': 1 },
        3,
      ]);
    }
    expect(sim.live('B')?.properties).toMatchObject({ Value: 'a', Extra: 'a' });
  });

  test('--strict-getatt fails a guess, and a nested stack inherits it', async () => {
    const { exitCode, result } = await sim.deploy({ ...tree, resources: { Child: child() } }, { strictGetatt: true });
    expect([exitCode, result.failures[0].code, result.rollback]).toEqual([1, 'ATTRIBUTE_UNRESOLVED', 'completed']);
  });

  test('an attribute that one read supplies is no guess', async () => {
    await sim.deploy(
      { resources: { A: thing({ Name: 'a' }), B: thing({ Value: getAtt('A', 'Endpoint') }) } },
      { strictGetatt: true },
    );
    expect(sim.live('B')?.properties.Value).toBe('a.example.com');
  });

  test('Fn::Sub follows the same rules, and a variable that does not exist warns and stays', async () => {
    const sub = (text: string) => ({ resources: { A: thing(), B: thing({ Value: { 'Fn::Sub': text } }) } });
    expect((await sim.deploy(sub('${A.RoleArn}'))).result.failures).toMatchObject([{ code: 'ATTRIBUTE_UNRESOLVED' }]);
    expect(warnings(await sim.deploy(sub('x${Nothing}')))).toEqual([expect.stringContaining('keeping placeholder')]);
    expect(sim.live('B')?.properties.Value).toBe('x${Nothing}');
  });

  const broken = {
    resources: { A: thing({ Value: 'new' }), New: thing() },
    template: {
      Outputs: { Good: { Value: 'new' }, Bad: { Value: getAtt('New', 'RoleArn'), Export: { Name: 'bad' } } },
    },
  };

  test('an output that cannot be resolved is warned about, stored nowhere, and exits 0', async () => {
    for (const ending of [await sim.deploy(broken), await sim.deploy(broken)]) {
      expect([ending.exitCode, warnings(ending)]).toEqual([
        0,
        [expect.stringContaining('Output Bad of App cannot be resolved')],
      ]);
    }
    expect([sim.record().outputs, sim.state.json('cdkd/_index/us-east-1/exports.json').exports]).toEqual([
      { Good: 'new' },
      {},
    ]);
  });

  test('with --strict-getatt it fails the deploy after saving state: earlier outputs stay, and nothing rolls back', async () => {
    await sim.deploy({ resources: { A: thing({ Value: 'old' }) }, template: { Outputs: { Good: { Value: 'old' } } } });
    const { exitCode, result } = await sim.deploy(broken, { strictGetatt: true });
    expect([exitCode, result.failures[0].code, result.rollback]).toEqual([1, 'OUTPUT_UNRESOLVED', undefined]);
    expect([sim.record().outputs, sim.live('A')?.properties.Value, sim.live('New') !== undefined]).toEqual([
      { Good: 'old' },
      'new',
      true,
    ]);
    expect([(await sim.run('destroy')).exitCode, sim.cloud.ours()]).toEqual([0, []]);
  });
});
