import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Simulation } from '../support/simulation';
import { addProviders, arnOf, gadget, Gadgets } from './gadgets';
import { consumer, LATE, producer, REGION, secretWith, UNRELATED } from './spliced-apps';

// Each test starts from records that the released commit wrote: see write-spliced.ts.

const FIXTURES = JSON.parse(gunzipSync(readFileSync(join(__dirname, 'spliced.json.gz'))).toString());
const ARN = arnOf('Source');
const BOTH = [{ name: 'App' }, { name: 'Consumer' }];

let sim: Simulation;
let gadgets: Gadgets;
afterEach(() => {
  jest.restoreAllMocks();
  if (sim.crashes.length > 0) throw sim.crashes[0];
});

async function start(fixture: string, region = 'eu-west-1') {
  [sim, gadgets] = [new Simulation(), new Gadgets()];
  addProviders(gadgets.provider);
  const { now, state, things, gadgets: live } = structuredClone(FIXTURES[fixture]);
  for (const [key, body] of state) sim.state.write(key, body);
  for (const [id, thing] of things) sim.cloud.things.set(id, thing);
  for (const [id, properties] of live) gadgets.live.set(id, properties);
  sim.cloud.secrets.set('db', secretWith(region));
  Object.assign(sim, { runCount: 100 });
  await sim.clock.until(sim.clock.sleep(now - sim.clock.now() + 1000));
}

const outcome = ({ exitCode, stacks }: any) => [exitCode, ...stacks.flatMap(({ failures }: any) => failures)];

/** Every place in the records and the index that holds the reference. */
function references() {
  const placesIn = (value: any, at: string): string[] =>
    typeof value === 'object' && value !== null
      ? Object.entries(value).flatMap(([key, item]) => placesIn(item, `${at}.${key}`))
      : String(value).includes(REGION)
        ? [at.replace(/.*\.resources\./, '')]
        : [];
  const keys = [...sim.state.objects.keys()].filter((key) => /(state|exports)\.json$/.test(key));
  return keys.flatMap((key) => placesIn(sim.state.json(key), key)).sort();
}

const declaredAt = (...places: string[]) =>
  places.flatMap((place) => ['observedProperties', 'properties'].map((part) => place.replace('.', `.${part}.`)));

describe.each([
  ['a deploy', 'deployed', {}, declaredAt('Own.Parent', 'Reader.Other', 'Source.Value')],
  ['scrub', 'scrubbed', UNRELATED, ['Own.attributes.Value', ...declaredAt('Own.Value')]],
])('records that %s spliced', (_, fixture, more, declared) => {
  test.each(['us-east-1', 'eu-west-1'])('are healed by an unchanged deploy when the secret says %s', async (region) => {
    await start(fixture, region);
    expect(references().length).toBeGreaterThan(20);
    const before = structuredClone(gadgets.live);
    const apps = [producer(more), consumer()];
    expect(outcome(await sim.deploy(apps))).toEqual([0]);
    expect([references(), gadgets.live, sim.record().outputs.arn]).toEqual([declared, before, ARN]);
    expect(sim.live('Asked')?.properties.Value).toBe(ARN);
    expect(sim.cloud.handler.requests).toHaveLength(region === 'us-east-1' ? 0 : 1);

    const writes = sim.state.written.length;
    await sim.deploy(apps);
    expect(sim.state.written.slice(writes).filter(({ key }) => key.endsWith('state.json'))).toEqual([]);
  });

  test('are said to be a guess where a custom resource cannot be read again', async () => {
    await start(fixture);
    const { events } = await sim.run('diff', producer(more));
    const warnings = events.filter(({ eventType }) => eventType === 'WARNING').map(({ message }) => message);
    expect(warnings).toContainEqual(expect.stringMatching(/the record of Asked\. It was taken to stand for/));
  });

  test('show no replacement in a diff', async () => {
    await start(fixture);
    const { stacks } = await sim.run('diff', [producer(more), consumer()], { recursive: true });
    const changes = stacks.flatMap(({ changes }) => changes!.resources);
    expect(changes.filter(({ impact }) => impact)).toEqual([]);
    expect(changes.find(({ logicalId }) => logicalId === 'Fixed')?.properties).toEqual([
      { name: 'Parent', before: ARN.replace('us-east-1', REGION), after: ARN },
    ]);
  });

  test('are destroyed by their true names', async () => {
    await start(fixture);
    expect(outcome(await sim.run('destroy', BOTH))).toEqual([0]);
    const parents = ['Fixed', 'Importer', 'Zoned', 'Encoded'].map((id) => gadgets.deleted.get(id)?.Parent);
    expect(parents).toEqual([ARN, ARN, 'us-east-1a', Buffer.from(ARN).toString('base64')]);
  });

  test('show no drift while the secret is as it was', async () => {
    await start(fixture, 'us-east-1');
    const { stacks } = await sim.run('drift', BOTH);
    expect(stacks.flatMap(({ drift }) => drift!.flatMap(({ differences }) => differences))).toEqual([]);
  });
});

test('a wrong ARN that AWS was given after a rotation is drift', async () => {
  await start('misled');
  const late = (await sim.run('drift')).result.drift!.find(({ logicalId }) => logicalId === 'Late');
  expect(late?.differences).toContainEqual({ name: 'Value', before: ARN, after: ARN.replace('us-east', 'eu-west') });
});

test.each([
  ['at once', 'eu-west-1', false],
  ['when the secret has been rotated back', 'us-east-1', false],
  ['after another command has written the records', 'eu-west-1', true],
])('a wrong ARN in AWS is corrected by a deploy %s', async (_, region, refreshes) => {
  await start('misled', region);
  if (refreshes) await sim.run('drift', {}, { driftAction: 'refresh' });
  const { exitCode, result } = await sim.deploy(producer(LATE));
  expect([exitCode, gadgets.live.get('Late'), gadgets.deleted.size]).toEqual([0, { Value: ARN, Items: [ARN] }, 0]);
  expect(result.warnings).toContainEqual(expect.stringContaining('in Parent of Fixed'));
});

test.each([
  ['before', [consumer(), producer()]],
  ['after', [producer(), consumer()]],
])('a reader is healed %s its producer', async (_, apps) => {
  await start('deployed');
  for (const app of apps) expect(outcome(await sim.deploy(app))).toEqual([0]);
  expect([sim.record('Consumer').resources.Importer.properties, gadgets.deleted.size]).toEqual([
    { Parent: ARN, Value: ARN },
    0,
  ]);
});

test('a real change of a spliced create-only property is still a replacement', async () => {
  await start('deployed');
  await sim.deploy(producer({ Fixed: gadget({ Parent: arnOf('other') }) }));
  expect([...gadgets.deleted.keys()]).toEqual(['Fixed']);
});

test('a rollback of a run that the release left restores the true ARN', async () => {
  await start('failed');
  expect(outcome(await sim.run('rollback'))).toEqual([0]);
  expect(gadgets.live.get('Reader')).toMatchObject({ Value: ARN, Items: [ARN] });
});

test('an orphan is healed too', async () => {
  await start('orphaned');
  await sim.deploy(producer());
  expect(sim.record().orphans[0].state).toMatchObject({
    properties: { Value: REGION, Other: ARN },
    attributes: { Arn: arnOf('Kept') },
  });
});

test('a deploy that heals survives a crash at any of its writes', async () => {
  for (let nth = 1, crashed = true; crashed; nth++) {
    await start('misled');
    let writes = 0;
    crashed = false;
    sim.faultAt = ({ name }) => name.startsWith('put cdkd') && ++writes === nth && (crashed = true) && { die: 'after' };
    expect(outcome(await sim.deploy(producer(LATE)))).toEqual([0]);
    expect([gadgets.live.get('Late')?.Value, gadgets.deleted.size, sim.record().outputs.arn]).toEqual([ARN, 0, ARN]);
    jest.restoreAllMocks();
  }
});
