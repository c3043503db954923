import { thing } from '../support/simulation';
import { app, INDEX, keyOf, REF, row, SECRET, World } from './support';

let world: World;
beforeEach(() => void (world = new World()));
afterEach(() => world.checkDiscretion());

const FIELD = '{{resolve:secretsmanager:conf:SecretString:field}}';
const ARN = 'arn:aws:lambda:us-east-1:111111111111:function:orders';
const SPLICED = ARN.replace('us-east-1', FIELD);
const fieldWas = (...values: string[]) =>
  world.secrets.set(
    'conf',
    values.map((field) => JSON.stringify({ field })),
  );
const stored = (id = 'A') => world.record().resources[id];

describe('a match by value', () => {
  test.each(['us-east-1', '111111111111', 'lambda', 'orders', 'function', ARN, 'eu-west-1', 'amazonaws.com'])(
    'is no finding when a secret holds the public text %s, so nothing is rewritten and no version is lost',
    async (value) => {
      fieldWas(value);
      const attributes = { Arn: ARN, Peer: 'https://sqs.eu-west-1.amazonaws.com' };
      const resources = {
        A: row({ Value: FIELD }, { attributes, observedProperties: { Value: FIELD, Role: ARN } }),
        B: row({}, { physicalId: 'orders', attributes }),
      };
      for (const lastModified of [1, 2]) world.plant('App', { resources, outputs: { Out: ARN }, lastModified });
      const Outputs = { Out: { Value: { 'Fn::GetAtt': ['B', 'Arn'] } } };
      const stack = { resources: { A: thing({ Value: FIELD }), B: thing({}) }, template: { Outputs } };
      expect([(await world.scrub(stack)).statuses, world.versions.all(keyOf()).length]).toEqual([{ App: 'clean' }, 2]);
    },
  );

  test('of public text still becomes the reference where the template has it, and only there', async () => {
    fieldWas('us-east-1');
    const attributes = { Arn: ARN, Value: 'us-east-1' };
    world.plant('App', { resources: { A: row({ Value: 'us-east-1' }, { attributes }) } });
    await world.scrub(app({ Value: FIELD }));
    expect(stored()).toEqual(row({ Value: FIELD }, { attributes }));
  });

  test('is sealed, so that a reader gets the same text after a rotation', async () => {
    const reader = thing({ Value: { 'Fn::GetAtt': ['A', 'Url'] } });
    await world.deploy(app());
    world.editRecord((record) => (record.resources.A.attributes.Url = `pg://u:${SECRET}@db`));
    await world.sweep();
    expect([stored().attributes.Url, world.holders()]).toEqual(['***', []]);
    world.secrets.get('db')!.push('the-next-one');
    await world.deploy({ resources: { ...app().resources, B: reader } });
    expect(world.live('B')?.properties.Value).toBe(`pg://u:${SECRET}@db`);
  });

  test('finds the password inside a secret that is JSON', async () => {
    world.secrets.set('db', [JSON.stringify({ username: 'admin', password: SECRET })]);
    world.plant('App', { resources: { A: row({ Value: REF }, { attributes: { Echo: SECRET, User: 'admin' } }) } });
    await world.scrub(app());
    expect(stored().attributes).toEqual({ Echo: '***', User: 'admin' });
  });

  test('in the attributes of an orphan that is named after the secret is left, and reported', async () => {
    const state = row({ Name: REF }, { physicalId: SECRET, attributes: { Arn: `arn:${SECRET}` } });
    const record = world.plant('App', { orphans: [{ logicalId: 'X', state }] });
    const { found, exitCode } = await world.scrub(app(), { fail: true });
    expect([found, exitCode, world.record()]).toEqual([['key orphans.0.state.attributes.Arn'], 1, record]);
  });
});

describe('a reference that an earlier release spliced', () => {
  const arnOfA = { 'Fn::GetAtt': ['A', 'Arn'] };
  const Outputs = { Out: { Value: arnOfA, Export: { Name: 'shared' } } };
  const alone = { resources: { A: thing({ Value: FIELD }) }, template: { Outputs } };
  const withReader = { ...alone, resources: { ...alone.resources, B: thing({ Value: arnOfA }) } };
  const consumer = { name: 'Consumer', resources: { A: thing({ Value: { 'Fn::ImportValue': 'shared' } }) } };

  /** Deploys, and then stores A's ARN as that release did, in every file that has it. */
  async function spliced(...stacks: object[]) {
    fieldWas('us-east-1');
    for (const stack of stacks) await world.deploy(stack);
    const arn = JSON.stringify(stored().attributes.Arn);
    for (const [key, { body }] of [...world.state.objects].filter(([key]) => /(state|exports)\.json$/.test(key)))
      world.state.write(key, body.replaceAll(arn, JSON.stringify(SPLICED)));
  }
  const splices = () => [...world.state.objects].filter(([, { body }]) => body.includes(SPLICED)).map(([key]) => key);

  test('is healed with all its copies when the secret never changed, and no version of a record is deleted', async () => {
    await spliced(withReader, consumer);
    const versions = world.versions.all(keyOf()).length;
    expect((await world.sweep(true)).statuses).toEqual({ App: 'would-scrub', Consumer: 'would-scrub' });
    const { exitCode, scrub } = await world.sweep();
    expect([exitCode, scrub.rotate, splices(), world.versions.all(keyOf()).length]).toEqual([0, [], [], versions + 1]);
    expect([stored('B').properties.Value, world.state.json(INDEX).exports.shared.value]).toEqual([ARN, ARN]);
    expect([stored().properties.Value, (await world.sweep()).noteworthy]).toEqual([FIELD, false]);
  });

  test('is healed after a rotation too, when no resource holds a copy', async () => {
    await spliced(alone);
    fieldWas('us-east-1', 'eu-west-1');
    expect([(await world.sweep()).statuses, stored().attributes.Arn, splices()]).toEqual([
      { App: 'scrubbed' },
      ARN,
      [],
    ]);
  });

  test('is left for a deploy, and reported, when a reader may have been sent the rotated value', async () => {
    await spliced(withReader, consumer);
    fieldWas('us-east-1', 'eu-west-1');
    const before = world.record();
    const { statuses, text } = await world.sweep();
    expect([statuses, world.record()]).toEqual([{ App: 'findings', Consumer: 'not-fully-examined' }, before]);
    expect(text).toMatch(/\[remains\] resources\.A\.attributes\.Arn: .*Deploy the stack/);
    for (const stack of [withReader, consumer]) await world.deploy(stack);
    expect((await world.sweep()).statuses).toEqual({ App: 'clean', Consumer: 'clean' });
  });

  test("is reported in another stack's properties after a rotation, and stays, so that its deploy sees a change", async () => {
    await spliced(alone, consumer);
    fieldWas('us-east-1', 'eu-west-1');
    expect((await world.sweep()).statuses).toEqual({ App: 'scrubbed', Consumer: 'findings' });
    expect(splices()).toEqual([keyOf('Consumer')]);
  });

  test("is healed in cdkd's record, where the released scrub put it into an unrelated resource", async () => {
    fieldWas('us-east-1');
    const other = (Arn: string) => row({}, { attributes: { Arn }, observedProperties: { Role: Arn } });
    world.plant('App', { resources: { A: row({ Value: FIELD }), B: other(SPLICED) } });
    await world.scrub({ resources: { A: thing({ Value: FIELD }), B: thing({}) } });
    expect(stored('B')).toEqual(other(ARN));
  });

  test('is sealed when it stands for a real secret', async () => {
    await world.deploy(app());
    world.editRecord((record) => (record.resources.A.attributes.Url = `pg://u:${REF}@db`));
    await world.sweep();
    expect([stored().attributes.Url, world.holders()]).toEqual(['***', []]);
  });

  test('is not seen where the template itself builds an ARN from the reference', async () => {
    fieldWas('us-east-1');
    await world.deploy(app({ Value: SPLICED }, { Outputs: { Out: { Value: SPLICED } } }));
    expect((await world.sweep()).statuses).toEqual({ App: 'clean' });
  });
});

describe("an earlier value in cdkd's record, where the app has the reference", () => {
  test.each([REF, '{{resolve:secretsmanager:db:SecretString::AWSCURRENT}}'])(
    'becomes %s, and the next deploy sends the current value, once',
    async (Value) => {
      world.secrets.set('db', ['the-previous-one', SECRET]);
      world.cloud.addForeign('id-1');
      world.plant('App', { resources: { A: row({ Value: 'the-previous-one' }) } });
      await world.scrub(app({ Value }));
      expect([stored().properties.Value, world.holders('the-previous-one')]).toEqual([Value, []]);
      expect((await world.sweep()).statuses).toEqual({ App: 'clean' });
      await world.deploy(app({ Value }));
      await world.deploy(app({ Value }));
      expect([world.live('A')?.properties.Value, world.cloud.called('Set')]).toEqual([SECRET, ['Set id-1']]);
    },
  );

  test('is said to stay in AWS when the property cannot change in place', async () => {
    world.secrets.set('db', ['the-previous-one', SECRET]);
    const Type = 'AWS::RDS::DBInstance';
    world.plant('App', { resources: { A: row({ MasterUsername: 'the-previous-one' }, { resourceType: Type }) } });
    const { text } = await world.scrub({ resources: { A: { Type, Properties: { MasterUsername: REF } } } });
    expect([text, stored().cdkwave]).toEqual([expect.stringContaining('AWS keeps that earlier value'), undefined]);
  });
});
