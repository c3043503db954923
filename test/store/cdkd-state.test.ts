import { getAtt, queue, ref } from '../support/apps';
import { child, Simulation, thing } from '../support/simulation';
import { NAMED } from '../support/simulation/cloud';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

/** A resource as cdkd records it, which also exists. */
function row(physicalId: string, properties: object, rest: object = {}) {
  Object.assign(sim.cloud.things.get(sim.cloud.addForeign(physicalId).id)!, { properties: { ...properties } });
  return { physicalId, resourceType: NAMED, properties, attributes: { Arn: `arn:${physicalId}` }, ...rest };
}
const write = (stackName: string, version: number, record: object, key = `cdkd/${stackName}/us-east-1/state.json`) =>
  sim.state.write(
    key,
    JSON.stringify({ version, stackName, region: 'us-east-1', outputs: {}, lastModified: 1, ...record }),
  );

test.each([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12])(
  'a version %d record is compared, deployed with no call, checked for drift and destroyed',
  async (version) => {
    const key = version === 1 ? 'cdkd/App/state.json' : undefined;
    const StackId = 'arn:aws:cloudformation:us-east-1:111111111111:stack/App/cdkd';
    const observedProperties = { Shape: StackId, Colour: '', Tags: [] };
    write(
      'App',
      version,
      {
        resources: {
          A: row('App-A', { Shape: StackId }, { observedProperties }),
          B: row('App-B', { Shape: 'arn:App-A' }, { dependencies: ['A'] }),
        },
        outputs: { Id: 'App-A' },
      },
      key,
    );
    const app = {
      resources: { A: thing({ Shape: ref('AWS::StackId') }), B: thing({ Shape: getAtt('A', 'Arn') }) },
      template: { Outputs: { Id: { Value: ref('A') } } },
    };

    expect((await sim.run('diff', app)).result.changes).toMatchObject({ resources: [], outputs: [] });
    expect([
      (await sim.deploy(app)).result.counts.unchanged,
      sim.cloud.changes,
      sim.record().version,
      sim.state.json('cdkd/App/state.json'),
    ]).toEqual([2, [], version, undefined]);
    expect([(await sim.run('diff', app)).result.changes?.resources, (await sim.run('drift')).exitCode]).toEqual([
      [],
      0,
    ]);
    expect([(await sim.run('destroy')).exitCode, sim.cloud.called('Drop')]).toEqual([0, ['Drop App-B', 'Drop App-A']]);
  },
);

test('a version 1 record of another region is not this stack', async () => {
  write('App', 1, { region: 'eu-west-1', resources: { A: row('theirs', {}) } }, 'cdkd/App/state.json');
  await sim.run('destroy');
  expect([sim.cloud.changes, sim.state.json('cdkd/App/state.json').region]).toEqual([[], 'eu-west-1']);
});

test("cdkd's nested records are deployed with no call", async () => {
  const properties = { TemplateURL: 'https://example.com/child', Parameters: { In: 'a' } };
  const nestedRow = {
    physicalId: 'arn:cdkd-local:us-east-1:111111111111:nested-stack/App/Child',
    resourceType: 'AWS::CloudFormation::Stack',
    properties,
    attributes: { 'Outputs.Out': 'b' },
    dependencies: ['A'],
  };
  write('App', 8, { resources: { A: row('a', {}), Child: nestedRow } });
  write('App~Child', 8, {
    resources: { B: row('b', { Shape: 'a' }) },
    outputs: { Out: 'b' },
    parentStack: 'App',
    parentLogicalId: 'Child',
  });
  const app = {
    resources: { A: thing(), Child: child({ In: ref('A') }) },
    nested: {
      Child: {
        Parameters: { In: { Type: 'String' } },
        Resources: { B: thing({ Shape: ref('In') }) },
        Outputs: { Out: { Value: ref('B') } },
      },
    },
  };
  expect([
    (await sim.run('diff', app)).result.changes?.resources,
    (await sim.deploy(app)).exitCode,
    sim.cloud.changes,
  ]).toEqual([[], 0, []]);
});

test("an import that only cdkd's records show still protects its export", async () => {
  write('Producer', 8, { resources: { A: row('a', {}) }, outputs: { Out: 'a', shared: 'a' } });
  write('Consumer', 8, {
    resources: {},
    imports: [{ exportName: 'shared', sourceStack: 'Producer', sourceRegion: 'us-east-1' }],
  });
  sim.state.write(
    'cdkd/_index/us-east-1/exports.json',
    JSON.stringify({
      indexVersion: 1,
      exports: { shared: { value: 'a', producerStack: 'Producer', producerRegion: 'us-east-1' } },
    }),
  );
  expect((await sim.run('destroy', { name: 'Producer' })).result.failures[0].problems).toMatchObject([
    { message: expect.stringContaining('Consumer') },
  ]);
});

test('a record too old to show its DeletionPolicy keeps what holds data', async () => {
  write('App', 4, {
    resources: { Q: row('q', {}, { resourceType: queue().Type }), A: row('a', {}) },
    supersededResources: [{ state: row('old', {}) }],
  });
  const { result, events } = await sim.run('destroy');
  expect([sim.cloud.called('Drop'), result.leftovers]).toMatchObject([
    ['Drop a'],
    [{ kind: 'retained', physicalId: 'q' }],
  ]);
  expect(events.find(({ eventType }) => eventType === 'WARNING')?.message).toContain('no longer tracked: old');
});

test('a secret that cdkd stored resolved is not shown by a diff, and causes no replacement', async () => {
  write('App', 3, { resources: { A: row('a', { Shape: 'canary' }) } });
  const app = { resources: { A: thing({ Shape: '{{resolve:secretsmanager:key}}' }) } };
  expect((await sim.run('diff', app)).result.changes?.resources[0].properties).toMatchObject([{ before: '***' }]);
  expect((await sim.deploy(app)).result.failures[0].problems).toMatchObject([
    { message: expect.stringContaining('cdkwave scrub') },
  ]);
});

test.each([
  ['App:Id', 8],
  ['Id', 8],
  ['App:Id', 9],
  ['Id', 9],
])('an export named %s in a version %d record shows no change', async (Name, version) => {
  const exportNames = version >= 9 ? [Name] : undefined;
  write('App', version, { resources: { A: row('a', {}) }, outputs: { Id: 'a', [Name]: 'a' }, exportNames });
  const app = { resources: { A: thing() }, template: { Outputs: { Id: { Value: ref('A'), Export: { Name } } } } };
  expect((await sim.run('diff', app)).result.changes).toMatchObject({ resources: [], outputs: [] });
});

describe('assets that cdkd published', () => {
  const [OLD, NEW, IMAGE] = ['a', 'b', 'c'].map((digit) => digit.repeat(64));
  const cdkd = (kind: string) => `cdkd-${kind}-111111111111-us-east-1`;
  const cdk = (kind: string) => `cdk-hnb659fds-${kind}-111111111111-us-east-1`;
  const sub = (text: string) => ({
    'Fn::Sub': text.replace('111111111111-us-east-1', '${AWS::AccountId}-${AWS::Region}'),
  });
  const app = (hash: string, Extra?: string) => ({
    resources: {
      Layer: thing({ Shape: sub(`s3://${cdk('assets')}/${hash}.zip`) }),
      Task: thing({ Shape: sub(`ecr/${cdk('container-assets')}:${IMAGE}`) }),
      Grant: thing({ Value: sub(`repository/${cdk('container-assets')}`), Extra }),
    },
    template: { Outputs: { Url: { Value: sub(`s3://${cdk('assets')}/${hash}.zip`) } } },
  });
  const granted = () => sim.live('Grant')?.properties.Value;

  beforeEach(() => {
    const resources = {
      Layer: row('layer', { Shape: `s3://${cdkd('assets')}/${OLD}.zip` }),
      Task: row('task', { Shape: `ecr/${cdkd('container-assets')}:${IMAGE}` }),
      Grant: row('grant', { Value: `repository/${cdkd('container-assets')}` }),
    };
    write('App', 8, { resources, outputs: { Url: `s3://${cdkd('assets')}/${OLD}.zip` } });
  });

  test('stay where they are while none changes, so nothing is replaced', async () => {
    expect((await sim.run('diff', app(OLD))).result.changes).toMatchObject({ resources: [], outputs: [] });
    expect([(await sim.deploy(app(OLD))).exitCode, sim.cloud.changes]).toEqual([0, []]);
    expect((await sim.deploy(app(OLD, 'more'))).result.counts).toMatchObject({ updated: 1, unchanged: 2 });
    expect(granted()).toContain(cdkd('container-assets'));
  });

  test("all move to the CDK's stores when one changes, with the grants on them, and do not move back", async () => {
    expect((await sim.deploy(app(NEW))).exitCode).toBe(0);
    expect(granted()).toContain(cdk('container-assets'));
    expect(JSON.stringify(sim.record())).not.toContain('cdkd-');
    expect((await sim.deploy(app(OLD))).exitCode).toBe(0);
    expect(JSON.stringify(sim.record())).not.toContain('cdkd-');
  });
});

describe('a credential that cdkd stored', () => {
  const KEY = 'canary/$&+generated-credential';
  const StackId = 'arn:aws:cloudformation:us-east-1:111111111111:stack/App/cdkd';
  const secret = getAtt('Key', 'SecretAccessKey');
  const app = (more = {}, Value: unknown = secret) => ({
    resources: {
      Key: thing({ Shape: ref('AWS::StackId') }),
      Reader: thing({ Shape: { 'Fn::Join': ['', ['key=', secret]] } }),
      ...more,
    },
    template: { Outputs: { Out: { Value } } },
  });
  const holding = (files: { key: string; body: string }[]) =>
    files.filter(({ body }) => body.includes('canary')).map(({ key }) => key);
  // The exports index repeats cdkd's outputs until the run's end, so only its last version counts.
  const leaks = () => {
    const written = [...sim.state.written.slice(1), ...sim.runs.written];
    const isIndex = ({ key }: { key: string }) => key.includes('/_index/');
    return holding([...written.filter((file) => !isIndex(file)), ...written.filter(isIndex).slice(-1)]);
  };

  beforeEach(() => {
    const resources = {
      Key: row('key', { Shape: StackId }, { attributes: { SecretAccessKey: KEY } }),
      Reader: row('reader', { Shape: `key=${KEY}` }, { observedProperties: { Shape: `key=${KEY}` } }),
    };
    write('App', 8, { resources, outputs: { Out: KEY } });
  });

  test('is not shown by a diff', async () => {
    const { result } = await sim.run('diff', app({ New: thing({ Value: secret }) }, 'other'));
    expect(result.changes).toMatchObject({
      resources: [{ logicalId: 'New', properties: [{ name: 'Value', after: '***' }] }],
      outputs: [{ before: '***', after: 'other' }],
    });
    expect(leaks()).toEqual([]);
  });

  test('is sealed by a deploy that changes nothing, and later runs still have it', async () => {
    expect([(await sim.deploy(app())).exitCode, sim.cloud.changes]).toEqual([0, []]);
    expect(sim.record().resources.Key.attributes.SecretAccessKey).toBe('***');
    await sim.deploy(app({ New: thing({ Value: secret }) }));
    expect(sim.live('New')?.properties.Value).toBe(KEY);
    expect(leaks()).toEqual([]);
  });

  test('is sealed by a deploy that fails, after which nothing needs replacing', async () => {
    expect((await sim.deploy(app({ Bad: thing({ Refuse: 'Make' }) }))).exitCode).toBe(1);
    expect(sim.record().outputs.Out).toBe('***');
    expect((await sim.run('diff', app())).result.changes).toMatchObject({ resources: [], outputs: [] });
    expect(leaks()).toEqual([]);
  });
});
