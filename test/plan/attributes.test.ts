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
      new RegExp(`${attribute} of Thing.*under "Return values" in CloudFormation's reference`),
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

test('a read that fails leads to a guess for an ordinary attribute', async () => {
  const { get, guesses } = resolver({ live: new Error('Access denied') });
  expect([await get('Alias'), guesses.length]).toEqual(['id', 1]);
});

test("a pending instance's missing address is refused, and a later read supplies it", async () => {
  const address = (live: object) => resolver({ live }).get('PublicIp', 'i-1', 'AWS::EC2::Instance');
  await expect(address({ PrivateIp: '10.0.0.1' })).rejects.toThrow(/PublicIp of Thing .*has not assigned/);
  expect(await address({ PublicIp: '192.0.2.1' })).toBe('192.0.2.1');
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

  test('--strict-getatt fails a guess inside Fn::Sub, and still only warns of a variable that does not exist', async () => {
    const sub = (text: string) =>
      sim.deploy({ resources: { A: thing(), B: thing({ Value: { 'Fn::Sub': text } }) } }, { strictGetatt: true });
    expect((await sub('${A.Alias}')).result.failures).toMatchObject([{ code: 'ATTRIBUTE_UNRESOLVED' }]);
    const ending = await sub('${Nothing}');
    expect([ending.exitCode, warnings(ending).length, sim.live('B')?.properties.Value]).toEqual([0, 1, '${Nothing}']);
  });

  test('a guess in an output is counted, and under --strict-getatt fails even a deploy that changes nothing', async () => {
    const stack = {
      resources: { A: thing({ Name: 'a' }) },
      template: { Outputs: { O: { Value: getAtt('A', 'Alias') } } },
    };
    expect((await sim.deploy(stack)).result).toMatchObject({ guesses: { App: 1 }, outputs: { O: 'a' } });
    expect((await sim.deploy(stack, { strictGetatt: true })).result.failures).toMatchObject([
      { code: 'OUTPUT_UNRESOLVED' },
    ]);
  });

  test('--strict-getatt fails a guess that an earlier deploy shipped, though the template is unchanged', async () => {
    await sim.deploy({ resources: guessing });
    expect((await sim.deploy({ resources: guessing }, { strictGetatt: true })).exitCode).toBe(1);
  });

  test("a nested stack's unresolved output warns, and fails the deploy under --strict-getatt", async () => {
    const Child = { Resources: { A: thing() }, Outputs: { Bad: { Value: getAtt('A', 'RoleArn') } } };
    const stack = { resources: { Child: child() }, nested: { Child } };
    const strict = await sim.deploy(stack, { strictGetatt: true });
    expect([strict.exitCode, strict.result.failures[0].code]).toEqual([1, 'OUTPUT_UNRESOLVED']);
    const lax = await sim.deploy(stack);
    expect([lax.exitCode, warnings(lax)]).toEqual([0, [expect.stringContaining('Output Bad of App~Child')]]);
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

  test('an export that no longer resolves loses its earlier value, and cannot be imported', async () => {
    await sim.deploy({ ...broken, template: { Outputs: { Bad: { Value: 'old', Export: { Name: 'bad' } } } } });
    expect([(await sim.deploy(broken)).exitCode, sim.record().outputs]).toEqual([0, { Good: 'new' }]);
    const reader = { name: 'Reader', resources: { A: thing({ Value: { 'Fn::ImportValue': 'bad' } }) } };
    expect(JSON.stringify((await sim.deploy(reader)).result.failures)).toContain('export not found');
  });

  test('the deploy after a strict output failure finds every resource recorded', async () => {
    await sim.deploy(broken, { strictGetatt: true });
    const { exitCode, result } = await sim.deploy({ resources: broken.resources }, { strictGetatt: true });
    expect([exitCode, result.counts]).toMatchObject([0, { created: 0, updated: 0, unchanged: 2 }]);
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
