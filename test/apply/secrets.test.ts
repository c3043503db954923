import { getAtt, ref } from '../support/apps';
import { child, policy, Simulation, thing } from '../support/simulation';

const SECRET = 'pa"ss$&\nwörd';
const reference = (id: string) => `{{resolve:secretsmanager:${id}}}`;

let sim: Simulation;
beforeEach(() => {
  sim = new Simulation();
  sim.cloud.secrets.set('one', SECRET).set('twin', SECRET);
});
afterEach(() => {
  const everything = [...sim.state.written, ...sim.runs.written].map(({ body }) => body).join();
  if (/wörd|w\\u00f6rd/.test(everything) || everything.includes(Buffer.from(SECRET).toString('base64')))
    throw new Error('The secret was written down.');
});

const secretReads = () => sim.calls.filter(({ name }) => name === 'aws GetSecretValue').length;

test('each position keeps its own reference, also through an attribute that echoes it and in outputs', async () => {
  await sim.deploy({
    resources: {
      A: thing({ Value: reference('one'), Extra: `x${reference('twin')}` }),
      B: thing({ Value: getAtt('A', 'Value'), Extra: getAtt('A', 'Notes') }),
    },
    template: { Outputs: { O: { Value: getAtt('B', 'Value') } } },
  });
  expect(sim.live('B')?.properties).toMatchObject({ Value: SECRET, Extra: `extra=x${SECRET}` });
  expect(sim.record()).toMatchObject({
    outputs: { O: reference('one') },
    resources: { A: { properties: { Value: reference('one'), Extra: `x${reference('twin')}` } } },
  });
});

test('rotation alone changes nothing, and a diff fetches no secret', async () => {
  const stack = { resources: { A: thing({ Value: reference('one'), Extra: { 'Fn::Base64': reference('one') } }) } };
  await sim.deploy(stack);
  expect([sim.live('A')?.properties.Extra, sim.record().resources.A.properties.Extra]).toEqual([
    Buffer.from(SECRET).toString('base64'),
    '***',
  ]);
  sim.cloud.secrets.set('one', 'rotated');
  const reads = secretReads();
  expect((await sim.run('diff', stack)).result.changes?.resources).toEqual([]);
  expect([(await sim.deploy(stack)).result.counts.unchanged, secretReads()]).toEqual([1, reads]);
});

test('a parameter is stored by its type: a SecureString as its reference, which no diff decrypts, and others resolved', async () => {
  const values: Record<string, string> = { SecureString: SECRET, String: 'one', StringList: 'a,b' };
  let decryptions = 0;
  sim.cloud.sdk.GetParameterCommand = ({ Name, WithDecryption }) => {
    if (WithDecryption) decryptions++;
    return { Parameter: { Type: Name, Value: values[Name] } };
  };
  const secure = '{{resolve:ssm:SecureString}}';
  const stack = {
    resources: { A: thing({ Value: secure, Extra: '{{resolve:ssm:String}} {{resolve:ssm:StringList}}' }) },
  };
  await sim.deploy(stack);
  expect([sim.live('A')?.properties.Value, sim.record().resources.A.properties]).toEqual([
    SECRET,
    { Value: secure, Extra: 'one a,b' },
  ]);

  const changed = async () => (await sim.run('diff', stack)).result.changes?.resources;
  [values.SecureString, decryptions] = ['rotated', 0];
  expect(await changed()).toEqual([]);
  values.String = 'two';
  expect([await changed(), decryptions]).toMatchObject([[{ properties: [{ name: 'Extra', after: 'two a,b' }] }], 0]);
});

test('a reference that is passed to a nested stack stays one there, and a recursive diff compares it unfetched', async () => {
  const stack = (id: string) => ({
    resources: { Child: child({ In: reference(id) }) },
    nested: { Child: { Parameters: { In: { Type: 'String' } }, Resources: { B: thing({ Value: ref('In') }) } } },
  });
  await sim.deploy(stack('one'));
  const held = { Value: reference('one') };
  expect([sim.live('B', 'App~Child')?.properties.Value, sim.record('App~Child').resources.B]).toMatchObject([
    SECRET,
    { properties: held, attributes: held, observedProperties: held },
  ]);

  const reads = secretReads();
  const changed = async (id: string) =>
    (await sim.run('diff', stack(id), { recursive: true })).result.changes?.resources;
  expect(await changed('one')).toEqual([]);
  expect((await changed('twin'))?.find(({ logicalId }) => logicalId === 'B')?.properties).toMatchObject([
    { before: reference('one'), after: reference('twin') },
  ]);
  expect(secretReads()).toBe(reads);
});

test.each([[{ 'Fn::ImportValue': 'shared' }], [{ 'Fn::GetStackOutput': { StackName: 'Producer', OutputName: 'O' } }]])(
  'a reference that is read with %j stays one in the index and in its reader',
  async (Value) => {
    const Outputs = { O: { Value: reference('one'), Export: { Name: 'shared' } } };
    await sim.deploy({ name: 'Producer', resources: { A: thing() }, template: { Outputs } });
    await sim.deploy({ resources: { B: thing({ Value }) } });
    expect([
      sim.live('B')?.properties.Value,
      sim.record().resources.B.properties.Value,
      sim.state.json('cdkd/_index/us-east-1/exports.json').exports.shared.value,
    ]).toEqual([SECRET, reference('one'), reference('one')]);
  },
);

test.each([
  ['its current value', SECRET, reference('one')],
  ['a value that has been rotated away', 'rotated', '***'],
])(
  'a later deploy and refresh-observed store no secret of an unchanged resource that holds %s',
  async (_, now, stored) => {
    const resources = { A: thing({ Value: reference('one') }) };
    await sim.deploy({ resources }, { captureObservedState: false });
    sim.cloud.secrets.set('one', now);
    expect((await sim.deploy({ resources: { ...resources, B: thing() } })).exitCode).toBe(0);
    expect((await sim.run('drift', {}, { driftAction: 'refresh' })).exitCode).toBe(0);
    expect(sim.record().resources.A.observedProperties.Value).toBe(stored);
  },
);

test('an import stores the reference where the live resource repeats a secret', async () => {
  sim.cloud.addForeign('a');
  sim.cloud.change('a', { Value: SECRET, Extra: SECRET });
  const held = { Value: reference('one'), Extra: reference('one') };
  expect(
    (await sim.run('import', { resources: { A: thing(held) } }, { importIds: { A: 'a' }, yes: true })).exitCode,
  ).toBe(0);
  expect(sim.record().resources.A).toMatchObject({
    properties: held,
    attributes: { Value: reference('one'), Notes: '***' },
    observedProperties: held,
  });
});

test('a secret that AWS quotes in an error, JSON-escaped, is masked', async () => {
  const { result } = await sim.deploy({ resources: { A: thing({ Value: reference('one'), Refuse: 'Make' }) } });
  expect(result.failures[0].message).toBe('Cannot make "***"');
});

test('a resource can be destroyed after its secret has been', async () => {
  await sim.deploy({ resources: { A: thing({ Value: reference('one') }) } });
  sim.cloud.secrets.clear();
  expect([(await sim.run('destroy')).exitCode, sim.cloud.ours()]).toEqual([0, []]);
});

test('a NoEcho value is *** in state, a no-op when unchanged, and there for a later deploy and a rollback', async () => {
  const stack = async (value?: string, more = {}) => ({
    parameters: value ? { Key: await sim.seal(value) } : ({} as Record<string, string>),
    template: { Parameters: { Key: { Type: 'String', NoEcho: true } }, Outputs: { O: { Value: ref('Key') } } },
    resources: { A: thing({ Value: ref('Key') }), Child: child({ In: ref('Key') }), ...more },
    nested: { Child: { Parameters: { In: { Type: 'String' } }, Resources: { B: thing({ Value: ref('In') }) } } },
  });
  expect((await sim.deploy(await stack(SECRET))).result.outputs).toEqual({ O: '***' });
  expect(sim.record().resources.A).toMatchObject({ properties: { Value: '***' }, attributes: { Value: '***' } });
  expect((await sim.deploy(await stack(SECRET))).result.counts.unchanged).toBe(2);

  await sim.deploy(await stack('next wörd', { Bad: thing({ Refuse: 'Make' }, { DependsOn: ['A', 'Child'] }) }));
  expect([
    sim.cloud.called('Set').length,
    sim.live('A')?.properties.Value,
    sim.live('B', 'App~Child')?.properties.Value,
  ]).toEqual([4, SECRET, SECRET]);
  await sim.deploy(await stack(undefined, { Later: thing({ Value: ref('Key') }) }));
  expect(sim.live('Later')?.properties.Value).toBe(SECRET);
});

test('a changed NoEcho value is applied, and is *** again', async () => {
  const stack = async (value: string) => ({
    parameters: { Key: await sim.seal(value) },
    template: { Parameters: { Key: { Type: 'String', NoEcho: true } } },
    resources: { A: thing({ Name: 'a', Value: ref('Key') }) },
  });
  await sim.deploy(await stack('first wörd'));
  expect((await sim.deploy(await stack(SECRET))).result.counts.updated).toBe(1);
  expect([sim.live('A')?.properties.Value, sim.record().resources.A.properties.Value]).toEqual([SECRET, '***']);
});

test('a destroy that is given no parameters hands the provider the NoEcho value', async () => {
  const Parameters = { Key: { Type: 'String', NoEcho: true } };
  await sim.deploy({ resources: { A: thing({ Name: 'a' }) } });
  await sim.deploy({
    parameters: { Key: await sim.seal('a') },
    template: { Parameters },
    resources: { A: thing({ Name: 'a' }, { DeletionPolicy: 'Retain' }), P: policy([ref('Key')], 'one') },
  });
  expect([sim.record().resources.P.properties.On, [...sim.cloud.policies.keys()]]).toEqual([['***'], ['a']]);
  expect([(await sim.run('destroy')).exitCode, [...sim.cloud.things.keys()], sim.cloud.policies.size]).toEqual([
    0,
    ['a'],
    0,
  ]);
});

test('a sealed export reaches its reader', async () => {
  await sim.deploy([
    {
      name: 'Producer',
      parameters: { Key: await sim.seal(SECRET) },
      resources: { A: thing() },
      template: {
        Parameters: { Key: { Type: 'String', NoEcho: true } },
        Outputs: { O: { Value: ref('Key'), Export: { Name: 'key' } } },
      },
    },
    { resources: { B: thing({ Value: { 'Fn::ImportValue': 'key' } }) } },
  ]);
  expect([
    sim.live('B')?.properties.Value,
    sim.state.json('cdkd/_index/us-east-1/exports.json').exports.key.value,
  ]).toEqual([SECRET, '***']);
});

test('a *** that has no sealed value refuses a deploy', async () => {
  const stack = { resources: { A: thing({ Value: 'x' }) } };
  await sim.deploy(stack);
  sim.editRecord((record) => Object.assign(record.resources.A, { properties: { Value: '***' }, cdkwave: undefined }));
  expect((await sim.deploy(stack)).result.failures[0].problems).toMatchObject([
    { where: 'A', message: expect.stringContaining('no sealed value') },
  ]);
});
