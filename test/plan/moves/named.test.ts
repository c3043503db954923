import { queue, ref } from '../../support/apps';
import { child, Simulation, thing } from '../../support/simulation';
import { diffOf, flags } from './support';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const at = (path: string) => ({ Metadata: { 'aws:cdk:path': path } });
const service = (path: string, Value: string) => {
  const id = path.replaceAll('/', '');
  return {
    [id]: thing({ Value }, at(`App/${path}/Resource`)),
    [`${id}Log`]: thing({ Value: ref(id), Extra: Value }, at(`App/${path}/Log/Resource`)),
  };
};

describe('a resource that changes as it moves', () => {
  const after = { resources: { ...service('New', 'two'), Other2: queue() } };
  beforeEach(() => sim.deploy({ resources: { ...service('Old', 'one'), Other: queue() } }));

  test.each(['App/Old=App/New', '/App/Old/Resource=App/New/', 'App.Old=App.New', 'App.Old=App/New'])(
    '--move %s takes its children along, and nothing else',
    async (flag) => {
      expect(await diffOf(sim, after, flags(flag))).toMatchObject({
        moves: ['App.Old > App.New', 'App.OldLog > App.NewLog'],
        others: ['create App.Other2', 'delete App.Other', 'update App.New', 'update App.NewLog'],
        possible: ['App.Other > App.Other2'],
      });
    },
  );

  test.each([
    ['App.Nope=App.New', /App.Nope is not deployed/],
    ['App.Old=App.Nope', /The app has no App.Nope/],
    ['App/Old=App/Nope', /The app has no App\/Nope/],
    ['Other/Old=New', /Other is not a stack of this run.*whole construct path/],
    ['App.Old=Other.New', /Other is not a stack of this run/],
    ['Other.Old=App.New', /Other is not a stack of this run/],
    ['App.Old=App.Other2', /cannot change its type/],
    ['App.Old=App.New App.Old=App.NewLog', /contradicts --move App.Old=App.New/],
    ['App.Old=App.New App.OldLog=App.New', /contradicts --move App.Old=App.New/],
  ])('--move %s is refused', async (text, why) => {
    const changes = sim.cloud.changes.length;
    const { result } = await sim.deploy(after, flags(...text.split(' ')));
    expect(result.failures).toMatchObject([
      { code: 'PLAN_REFUSED', problems: [{ message: expect.stringMatching(why) }] },
    ]);
    expect(sim.cloud.changes).toHaveLength(changes);
  });
});

test('a flag for a child holds against the one for its parent, and a repeated one is harmless', async () => {
  await sim.deploy({ resources: service('Old', 'one') });
  const after = { resources: { ...service('New', 'two'), Apart: thing({}, at('App/Apart')) } };
  const { moves } = await diffOf(sim, after, flags('App/Old=App/New', 'App/Old/Log=App/Apart', 'App.Old=App.New'));
  expect(moves).toEqual(['App.Old > App.New', 'App.OldLog > App.Apart']);
});

test('a stack can be wrapped in a new parent, and what stays outside it stays', async () => {
  const outside = { Stays: thing({}, at('App/Stays')) };
  await sim.deploy({ resources: { ...service('A', 'one'), ...outside } });
  const after = { resources: { ...service('Parent/A', 'two'), ...outside, Twin: thing({}, at('App/Parent/Stays')) } };
  expect((await diffOf(sim, after, flags('App=App/Parent'))).moves).toEqual([
    'App.A > App.ParentA',
    'App.ALog > App.ParentALog',
  ]);
});

test("a path finds cdkd's record by the hash in its logical id", async () => {
  await sim.deploy({ resources: { TableCD117FA1: thing({ Value: 'one' }) } });
  sim.editRecord((record) => delete record.resources.TableCD117FA1.cdkwave);
  const { moves } = await diffOf(sim, { resources: service('New', 'two') }, flags('App/Table=App/New'));
  expect(moves).toEqual(['App.TableCD117FA1 > App.New']);
});

test.each(['App.Inner~A=App.B', 'App~Inner.A=App.B'])('--move %s reaches into a nested stack', async (flag) => {
  await sim.deploy({ resources: { Inner: child() }, nested: { Inner: { Resources: { A: thing({ Value: '1' }) } } } });
  expect((await diffOf(sim, { resources: { B: thing() } }, flags(flag))).moves).toEqual(['App~Inner.A > App.B']);
});

test('a destination that is deployed already is refused, and so is a move to itself', async () => {
  await sim.deploy({ resources: { A: thing(), B: thing() } });
  const after = { resources: { B: thing() } };
  expect((await diffOf(sim, after, flags('App.A=App.B'))).problems).toEqual([
    expect.stringMatching(/deployed already/),
  ]);
  expect((await diffOf(sim, after, flags('App.B=App.B'))).problems).toEqual([expect.stringMatching(/the same thing/)]);
});

describe('a job that keeps its flags', () => {
  const ignored = (why: RegExp) => ({ moves: [], problems: [], warnings: [expect.stringMatching(why)] });

  test('can deploy to an empty account, and again', async () => {
    const app = { resources: service('New', 'one') };
    expect(await diffOf(sim, app, flags('App/Old=App/New'))).toMatchObject(ignored(/nothing is deployed yet/));
    await sim.deploy(app);
    expect(await diffOf(sim, app, flags('App/Old=App/New'))).toMatchObject(ignored(/applied already/));
    expect(await diffOf(sim, app, flags('App.Old=App.New'))).toMatchObject(ignored(/applied already/));
  });

  test('swaps once, and swaps back only when the properties say so', async () => {
    const pair = (A: string, B: string) => ({ resources: { A: thing({ Value: A }), B: thing({ Value: B }) } });
    const swap = flags('App.A=App.B', 'App.B=App.A');
    await sim.deploy(pair('1', '2'));
    const [a, b] = [sim.live('A')!.id, sim.live('B')!.id];
    const idsAfter = async (app: object) => (await sim.deploy(app, swap), [sim.live('A')!.id, sim.live('B')!.id]);
    expect(await idsAfter(pair('2', '1'))).toEqual([b, a]);
    expect(await idsAfter(pair('2', '1'))).toEqual([b, a]);
    expect(await idsAfter(pair('3', '4'))).toEqual([b, a]);
    expect(await idsAfter(pair('4', '3'))).toEqual([a, b]);
  });

  describe.each(['App.Old=App.New', 'App/Old=App/New', 'Old=New'])(
    'with --move %s, and the old name in use again,',
    (flag) => {
      const both = (Value: string, more = {}) => ({
        resources: { ...service('Old', Value), ...service('New', 'moved'), ...more },
      });
      const replaced = (Shape: string) => both('other', { Old: thing({ Shape }, at('App/Old/Resource')) });

      test.each<[string, object[]]>([
        ['into an empty account', []],
        ['with the move', [{ resources: service('Old', 'moved') }]],
        ['after the move', [{ resources: service('Old', 'moved') }, { resources: service('New', 'moved') }]],
      ])('goes on changing what it deployed there %s', async (_, [first, ...later]) => {
        if (first) await sim.deploy(first);
        for (const app of [...later, both('other')]) await sim.deploy(app, flags(flag));
        const moved = sim.live('New')!.id;
        expect(await diffOf(sim, both('other'), flags(flag))).toMatchObject(ignored(/has been applied already\./));
        for (const app of [both('edited'), replaced('flat'), replaced('square')])
          expect((await sim.deploy(app, flags(flag))).result.failures).toEqual([]);
        expect([sim.live('New')!.id, sim.live('Old')!.properties.Shape]).toEqual([moved, 'square']);
      });
    },
  );
});

describe('a flag whose new address was filled by a deploy without it', () => {
  const flag = flags('App.Old=App.New');
  const app = (Old: object) => ({ resources: { Old, New: thing({ Value: 'data' }) } });
  beforeEach(async () => {
    await sim.deploy({ resources: { Old: thing({ Value: 'data' }) } });
    await sim.deploy(app(thing({ Value: 'data' })));
  });

  test('moves nothing, and says so', async () => {
    const { exitCode, result } = await sim.deploy(app(thing({ Value: 'data' })), flag);
    expect([exitCode, result.warnings]).toEqual([0, [expect.stringMatching(/does not move App.Old, since App.New/)]]);
  });

  test.each([
    ['updated', thing({ Value: 'other' })],
    ['replaced', thing({ Value: 'data', Shape: 'flat' })],
    ['given another type', queue()],
  ])('is refused if the resource would be %s, and works once the advice is followed', async (_, Old) => {
    const [{ id }, changes] = [sim.live('Old')!, sim.cloud.changes.length];
    const { result } = await sim.deploy(app(Old), flag);
    const advice = `"cdkwave state orphan 'App' --stack-region us-east-1 --resource New"`;
    expect(result.failures).toMatchObject([
      { code: 'PLAN_REFUSED', problems: [{ message: expect.stringContaining(advice) }] },
    ]);
    expect(sim.cloud.changes).toHaveLength(changes);

    await sim.run('orphan', undefined, { orphan: ['New'] });
    expect((await diffOf(sim, app(Old), flag)).moves).toEqual(['App.Old > App.New']);
    expect(sim.live('Old')!.id).toBe(id);
  });
});
