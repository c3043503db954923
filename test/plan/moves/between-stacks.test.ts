import { getAtt, queue, ref } from '../../support/apps';
import { child, custom, Simulation, thing } from '../../support/simulation';
import { diffOf, flags, problemsOf, REFACTOR } from './support';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const store = queue({ Value: 'store' });
const exporting = (id: string) => ({ Outputs: { Arn: { Value: getAtt(id, 'Arn'), Export: { Name: `arn-${id}` } } } });
const importOf = (id: string) => ({ 'Fn::ImportValue': `arn-${id}` });
const anchor = { Anchor: thing({ Value: 'anchor' }) };
const together = [
  { name: 'A', resources: { ...anchor, Store: store, User: thing({ Value: getAtt('Store', 'Arn') }) } },
  { name: 'B', resources: anchor },
];
const storeMoved = [
  { name: 'A', resources: { ...anchor, User2: thing({ Value: importOf('Store2') }) }, dependencies: [1] },
  { name: 'B', resources: { ...anchor, Store2: store }, template: exporting('Store2') },
];

describe('from one stack', () => {
  beforeEach(() => sim.deploy(together));

  test('a resource moves to the stack before it, and its reader is judged through the import', async () => {
    const { moves, others, ending } = await diffOf(sim, storeMoved);
    expect([moves, others]).toEqual([['A.Store > B.Store2', 'A.User > A.User2'], []]);
    expect(ending.stacks.map(({ stack, changes }) => `${stack} ${changes?.moves?.length}`)).toEqual(['B 1', 'A 2']);
  });

  test('a reader moves to the stack after it, through an export that is not deployed yet', async () => {
    const after = [
      { name: 'A', resources: { ...anchor, Store: store }, template: exporting('Store') },
      { name: 'B', resources: { ...anchor, User: thing({ Value: importOf('Store') }) } },
    ];
    expect(await diffOf(sim, after)).toMatchObject({ moves: ['A.User > B.User'], others: [], problems: [] });
  });

  test('a resource moves into a nested stack of a new stack, read with Fn::GetStackOutput', async () => {
    const Value = { 'Fn::GetStackOutput': { StackName: 'New', OutputName: 'Arn' } };
    const after = [
      { name: 'A', resources: { ...anchor, User2: thing({ Value }) }, dependencies: [1] },
      {
        name: 'New',
        resources: { Inner: child() },
        template: { Outputs: { Arn: { Value: getAtt('Inner', 'Outputs.Arn') } } },
        nested: { Inner: { Resources: { Store: store }, Outputs: { Arn: { Value: getAtt('Store', 'Arn') } } } },
      },
    ];
    expect(await diffOf(sim, after)).toMatchObject({
      moves: ['A.Store > New~Inner.Store', 'A.User > A.User2'],
      others: ['create New.Inner'],
    });
  });

  test('without the flag both stacks say what it looks like', async () => {
    const { moves, possible, ending } = await diffOf(sim, storeMoved, {});
    expect([moves, possible]).toEqual([[], ['A.Store > B.Store2', 'A.User > A.User2']]);
    for (const { changes } of ending.stacks)
      expect(changes?.warnings).toContainEqual(
        expect.stringMatching(/^A.Store looks moved to B.Store2.*data.*--refactor/),
      );
  });

  test('nothing moves to another region', async () => {
    const after = [
      { name: 'A', resources: anchor },
      { name: 'B', region: 'eu-west-1', resources: { Store: store } },
    ];
    expect((await diffOf(sim, after)).moves).toEqual([]);
    expect((await diffOf(sim, after, flags('A.Store=B.Store'))).problems).toEqual([
      expect.stringMatching(/cannot move from us-east-1 to eu-west-1/),
    ]);
  });

  test('a run that leaves out the other stack is told so', async () => {
    const alone = { name: 'A', resources: anchor };
    expect((await diffOf(sim, alone)).warnings).toEqual([
      expect.stringMatching(/^A.Store is not moved.*both together/),
    ]);
  });

  test.each([
    ['twins', { One: store, Two: store }, /--move A.Store=B.One/],
    ['a template with a problem', { Store: queue({ Value: ref('Nope') }) }, /Nope/],
  ])('%s in the second stack stop the first from starting', async (_, resources, why) => {
    const changes = sim.cloud.changes.length;
    const after = [
      { name: 'A', resources: anchor },
      { name: 'B', resources, dependencies: [0] },
    ];
    const ending = await sim.deploy(after, REFACTOR);
    expect([ending.exitCode, problemsOf(ending)[0]]).toEqual([1, expect.stringMatching(why)]);
    expect(sim.cloud.changes).toHaveLength(changes);
  });
});

test('what sits on a moved resource moves with it, though it now names another handler', async () => {
  const riders = (more?: object) => ({
    Store: store,
    Emptier: custom({ Of: ref('Store'), ...more }),
  });
  await sim.deploy([
    { name: 'A', resources: { ...anchor, ...riders() } },
    { name: 'B', resources: anchor },
  ]);
  const ServiceToken = 'arn:aws:lambda:us-east-1:111111111111:function:other';
  const after = [
    { name: 'A', resources: anchor },
    { name: 'B', resources: { ...anchor, ...riders({ ServiceToken }) } },
  ];
  expect((await diffOf(sim, after, flags('A.Store=B.Store'))).moves).toEqual([
    'A.Emptier > B.Emptier',
    'A.Store > B.Store',
  ]);
});

test("a secret that cdkd stored resolved is not copied into the other stack's plan", async () => {
  sim.cloud.secrets.set('db', 'resolved-by-cdkd');
  const Holder = thing({ Value: '{{resolve:secretsmanager:db}}' });
  const app = (inA: object, inB: object) => [
    { name: 'A', resources: { ...anchor, ...inA } },
    { name: 'B', resources: { ...anchor, ...inB } },
  ];
  await sim.deploy(app({ Holder }, {}));
  sim.editRecord(({ resources }) => {
    delete resources.Holder.cdkwave;
    delete resources.Holder.observedProperties;
    resources.Holder.properties.Value = 'resolved-by-cdkd';
  }, 'A');
  const ending = await sim.deploy(app({}, { Holder }), flags('A.Holder=B.Holder'));
  expect(problemsOf(ending)).toEqual([]);
  expect(JSON.stringify([ending, sim.runs.written, sim.record('B')])).not.toContain('resolved-by-cdkd');
});

test('a move is not made if another run has changed the resource since it was found', async () => {
  await sim.deploy(together);
  let isEdited = false;
  sim.faultAt = ({ name }) => {
    if (isEdited || !/^put .*\/B\/.*lock\.json/.test(name)) return;
    isEdited = true;
    sim.editRecord((record) => void (record.resources.Store.physicalId = 'another'), 'A');
  };
  const { stacks } = await sim.deploy(storeMoved, REFACTOR);
  expect(stacks.map(({ status, failures }) => [status, failures[0]?.code])).toEqual([
    ['failed', 'RUN_SUPERSEDED'],
    ['cancelled', undefined],
  ]);
});

describe('equal resources that are renamed in two stacks at once', () => {
  const stacks = (Dev: object, Prod: object) => [
    { name: 'Dev', resources: { ...anchor, ...Dev } },
    { name: 'Prod', resources: { ...anchor, ...Prod } },
  ];
  beforeEach(() => sim.deploy(stacks({ Store: store }, { Store: store })));

  test('stay each in its own stack', async () => {
    const { moves, others } = await diffOf(sim, stacks({ Orders: store }, { Orders: store }));
    expect([moves, others]).toEqual([['Dev.Store > Dev.Orders', 'Prod.Store > Prod.Orders'], []]);
  });

  test('are refused if one stack gains more than it loses', async () => {
    const { moves, problems } = await diffOf(sim, stacks({ Orders: store, More: store }, { Orders: store }));
    expect([moves, problems]).toEqual([[], expect.arrayContaining([expect.stringContaining('Prod.Store=Dev.More')])]);
  });
});

test('equal resources that change stacks in two Stages at once stay each in its own Stage', async () => {
  const app = (home: string) =>
    ['Dev', 'Prod'].flatMap((stage) =>
      ['Data', 'Api'].map((stack) => {
        const Store = { ...store, Metadata: { 'aws:cdk:path': `${stage}/${stack}/Store/Resource` } };
        return { name: `${stage}-${stack}`, resources: { ...anchor, ...(stack === home && { Store }) } };
      }),
    );
  await sim.deploy(app('Data'));
  expect((await diffOf(sim, app('Api'))).moves).toEqual([
    'Dev-Data.Store > Dev-Api.Store',
    'Prod-Data.Store > Prod-Api.Store',
  ]);
});
