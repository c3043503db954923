import { getAtt } from '../support/apps';
import { custom, Simulation, thing, workGroup } from '../support/simulation';
import { versionId } from '../support/simulation/secrets';
import { addProviders, gadget, Gadgets } from './gadgets';

const CURRENT = '{{resolve:secretsmanager:db}}';
const PINNED = `{{resolve:secretsmanager:db:SecretString:::${versionId(1)}}}`;

let sim: Simulation;
let gadgets: Gadgets;
beforeEach(() => {
  [sim, gadgets] = [new Simulation(), new Gadgets()];
  addProviders(gadgets.provider);
  sim.cloud.secrets.set('db', '1001');
});
afterEach(() => jest.restoreAllMocks());

async function rotateBetween(before: object, after: object) {
  await sim.deploy({ resources: before });
  sim.cloud.secrets.set('db', '2002');
  return sim.deploy({ resources: after });
}

describe('a secret that is rotated, and then pinned to its new version,', () => {
  test.each<[string, (reference: string) => object, object]>([
    ['as text', (Value) => ({ Value }), { Value: '2002' }],
    ['inside text', (Value) => ({ Value: `a ${Value}` }), { Value: 'a 2002' }],
    ['in base64', (Value) => ({ Value: { 'Fn::Base64': Value } }), { Value: 'MjAwMg==' }],
    ['as a number', (Size) => ({ Size }), { Size: 2002 }],
    ['in a list', (item) => ({ Items: ['a', item] }), { Items: ['a', '2002'] }],
  ])('is applied %s', async (_, properties, live) => {
    await rotateBetween({ A: gadget(properties(CURRENT)) }, { A: gadget(properties(PINNED)) });
    expect(gadgets.live.get('A')).toEqual(live);
  });

  test('is applied through Cloud Control', async () => {
    const group = (Description: string) => ({ A: workGroup({ Name: 'a', Description }) });
    await rotateBetween(group(CURRENT), group(PINNED));
    expect(sim.live('A')?.properties.Value).toBe('2002');
  });

  test("is a change to a handler, which is not told that today's value was the old one", async () => {
    await rotateBetween({ A: custom({ Value: CURRENT }) }, { A: custom({ Value: PINNED }) });
    expect(sim.cloud.handler.requests.at(-1)).toMatchObject({
      OldResourceProperties: { Value: CURRENT },
      ResourceProperties: { Value: '2002' },
    });
  });

  test('is sent again by a rollback', async () => {
    const Bad = gadget({ Broken: 'yes' }, { DependsOn: 'A' });
    const { result } = await rotateBetween({ A: gadget({ Value: CURRENT }) }, { A: gadget({ Value: PINNED }), Bad });
    expect([result.rollback, gadgets.calls]).toEqual(['completed', ['create A', 'set A.Value', 'set A.Value']]);
  });
});

test("a reference that is replaced by its secret's new value is applied", async () => {
  await rotateBetween({ A: gadget({ Value: CURRENT }) }, { A: gadget({ Value: '2002' }) });
  expect(gadgets.live.get('A')?.Value).toBe('2002');
});

test('an update of another property leaves a rotated secret alone, even if an old secret is gone', async () => {
  sim.cloud.secrets.set('old', 'gone');
  await sim.deploy({ resources: { A: gadget({ Value: CURRENT, Other: '{{resolve:secretsmanager:old}}' }) } });
  sim.cloud.secrets.set('db', '2002').delete('old');
  await sim.deploy({ resources: { A: gadget({ Value: CURRENT, Other: 'plain' }) } });
  expect(gadgets.live.get('A')).toEqual({ Value: '1001', Other: 'plain' });
});

test('a secret that the run has changed is read again by a later reader', async () => {
  sim.cloud.handler.script = () => void sim.clock.sleep(50).then(() => sim.cloud.secrets.set('db', '2002'));
  await sim.deploy({
    resources: {
      Early: gadget({ Value: CURRENT }),
      Changer: custom({}, { DependsOn: 'Early' }),
      Late: gadget({ Value: CURRENT }, { DependsOn: 'Changer' }),
    },
  });
  expect(['Early', 'Late'].map((id) => gadgets.live.get(id)?.Value)).toEqual(['1001', '2002']);
});

test.each([
  ['no Data', 'no-data' as const, 'Arn, Value'],
  ['a new id and no Data', { PhysicalResourceId: 'new', Data: undefined }, 'Arn, Value'],
  ['only some of its Data', { Data: { Value: 'two' } }, 'Arn'],
])("a handler's Update that returns %s keeps the earlier values, with a warning", async (_, answer, missing) => {
  const app = (Value: string) => ({ resources: { A: custom({ Value }), B: thing({ Value: getAtt('A', 'Arn') }) } });
  await sim.deploy(app('one'));
  const arn = `arn:${sim.live('A')!.id}`;
  sim.cloud.handler.script = ({ RequestType }) => RequestType === 'Update' && answer;
  const { exitCode, events, result } = await sim.deploy(app('two'));
  expect([exitCode, result.guesses, sim.live('B')?.properties.Value]).toEqual([0, {}, arn]);
  expect(events.filter(({ eventType }) => eventType === 'WARNING')).toMatchObject([
    { message: expect.stringContaining(`without ${missing} in its Data`) },
  ]);
});
