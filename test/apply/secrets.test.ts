import { getAtt, ref } from '../support/apps';
import { child, Simulation, thing } from '../support/simulation';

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
