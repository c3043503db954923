import { KNOWN_AFTER_DEPLOY as LATER } from '../../lambdas/contract/changes';
import { runKeys } from '../../lambdas/contract/keys';
import { beyond } from '../../lambdas/plan/bound';
import { ref } from '../support/apps';
import { child, thing } from '../support/simulation';
import { equals, importOf, ssmTyped } from '../turn/support';
import { ONCE, pair, single, statusesOf, Team } from './support';

const change = (action, rest = {}) => ({
  stack: 'S',
  logicalId: 'A',
  path: 'A',
  resourceType: 'T',
  action,
  properties: [],
  ...rest,
});
const sets = (after, rest = {}, before = 'old') =>
  change('update', { properties: [{ name: 'P', before, after }], ...rest });
const of = (...resources) => ({ resources, outputs: [], orphans: [] });
const [replaced, destroyed] = [{ impact: 'will be replaced' }, { impact: 'will be destroyed' }];
const move = {
  resourceType: 'T',
  from: { stack: 'S', logicalId: 'A', path: 'A' },
  to: { stack: 'S', logicalId: 'B', path: 'B' },
};
const grants = (broadens) => ({ ...of(), security: [{ stack: 'S', broadens, tables: [] }] });

test.each<[string, any, any, number]>([
  ['the same change', of(sets('new')), of(sets('new')), 0],
  ['less', { ...of(sets('new'), change('delete', destroyed)), moves: [move] }, of(), 0],
  ['another value', of(sets('new')), of(sets('other')), 1],
  ['another value overwritten', of(sets('new')), of(sets('new', {}, 'theirs')), 1],
  ['a property that was not shown', of(change('update')), of(sets('new')), 1],
  ['an unknown value that becomes known', of(sets({ a: [LATER], b: 1 })), of(sets({ a: [{ x: 1 }], b: 1 })), 0],
  ['a difference beside an unknown value', of(sets({ a: LATER, b: 1 })), of(sets({ a: 'x', b: 2 })), 1],
  ['a key beside it', of(sets({ a: LATER })), of(sets({ a: 'x', b: 2 })), 1],
  ['an item beside it', of(sets([LATER])), of(sets(['x', 'y'])), 1],
  ['a known value that becomes unknown', of(sets('new')), of(sets(LATER)), 1],
  ['a replacement that was possible', of(sets(LATER, { impact: 'may be replaced' })), of(sets('x', replaced)), 0],
  ['one that was not', of(sets('x')), of(sets('x', replaced)), 1],
  ['a create in place of an update', of(change('update')), of(change('create')), 1],
  [
    'a delete of what was to be kept',
    of(change('delete', { impact: 'will be orphaned' })),
    of(change('delete', destroyed)),
    1,
  ],
  [
    'a delete that was possible',
    of(change('update', { possibleImpact: 'may be destroyed' })),
    of(change('delete', destroyed)),
    0,
  ],
  [
    'a second delete at one address',
    of(change('delete', destroyed)),
    of(change('delete', destroyed), change('delete', destroyed)),
    1,
  ],
  [
    'a delete that is no longer routine',
    of(change('delete', { ...destroyed, superseded: true })),
    of(change('delete', destroyed)),
    1,
  ],
  ['an adoption', of(change('create')), of(change('create', { notes: ['adopts x'] })), 1],
  ['a move', of(), { ...of(), moves: [move] }, 1],
  ['an output', of(), { ...of(), outputs: [{ name: 'O', after: 'x' }] }, 1],
  ['an effect', of(), { ...of(), effects: ['Termination protection is turned off.'] }, 1],
  ['a grant that was shown', grants(true), grants(true), 0],
  ['a grant that only the real values show', grants(false), grants(true), 1],
])('%s', (_, shown, changes, count) => {
  expect(beyond({ shown, trustsUnknown: true }, changes)).toHaveLength(count);
});

describe('while the question is open', () => {
  let sim: Team;
  beforeEach(() => {
    sim = new Team();
    sim.parameters.set('/mode', 'safe');
  });
  const Parameters = { Mode: ssmTyped('/mode') };
  const reading = (Extra: unknown) => {
    const [data, api] = pair('1', { Extra });
    return [data!, { ...api!, template: { Parameters } }];
  };
  const changeMode = () => sim.parameters.set('/mode', 'wild');

  test.each([
    ['beside an unknown import', ref('Mode')],
    ['in one text with it', { 'Fn::Join': ['', [importOf('id'), ref('Mode')]] }],
  ])('a parameter changes that is read %s, and only that stack asks again', async (_, Extra) => {
    const { again, ended } = await sim.approving(reading(Extra), changeMode);
    expect(again).toMatchObject([{ stack: 'Api', beyond: [expect.stringMatching(/^Api: .* changes .*Extra/)] }]);
    await sim.answer(again[0]!, 'reject');
    expect(statusesOf(await ended())).toEqual({ Data: 'succeeded', Api: 'failed APPROVAL_REJECTED' });
  });

  test('a second question is put below the requested level too, and its approval lets the stack go on', async () => {
    await sim.deployed([single('Old', {})]);
    const app = [...reading(ref('Mode')), single('Old', { Shape: 'new' })];
    const { again, ended } = await sim.approving(app, changeMode, { requireApproval: 'destructive' });
    await sim.answer(again[0]!, 'approve');
    expect([(await ended()).exitCode, sim.live('A', 'Api')!.properties.Extra]).toEqual([0, 'wild']);
  });

  test('a delete that was not shown needs the approver of its protected stack', async () => {
    const template = { Parameters, Conditions: { Safe: equals(ref('Mode'), 'safe') } };
    const app = (Value) => [{ resources: { A: thing({ Value }), B: thing({}, { Condition: 'Safe' }) }, template }];
    await sim.deployed(app('1'));
    sim.settings.protect = [{ pattern: '*', level: 'destructive' }];
    const { again } = await sim.approving(app('2'), changeMode);
    expect(again).toMatchObject([{ protected: true, beyond: [expect.stringMatching(/B will be destroyed/)] }]);
    expect(sim.live('B')).toBeDefined();
  });

  test('a nested stack asks about its own excess', async () => {
    const nested = { Child: { Resources: { Inner: thing({ Value: '{{resolve:ssm:/mode}}' }) } } };
    const { again } = await sim.approving([{ resources: { Child: child() }, nested }], changeMode);
    expect([again, sim.cloud.things.size]).toMatchObject([[{ stack: 'App~Child', beyond: [expect.anything()] }], 0]);
  });

  test('the upload is swapped, and what was previewed runs', async () => {
    const swap = (runId: string) => {
      const upload = sim.runs.json(runKeys.upload(runId, 1));
      upload.templates[''].Resources.A.Properties.Needs = [];
      sim.runs.write(runKeys.upload(runId, 1), JSON.stringify(upload));
    };
    const { again } = await sim.approving(pair(), swap);
    expect([again, sim.live('A', 'Api')!.properties.Needs]).toEqual([[], [sim.live('A', 'Data')!.id]]);
  });

  test('a resource is deleted by hand, and is not made again in place of the update that was shown', async () => {
    const app = (Value) => [single('App', { Name: 'chosen', Value })];
    await sim.deployed(app('1'));
    const { ended } = await sim.approving(app('2'), () => sim.cloud.things.clear());
    expect([statusesOf(await ended()), sim.cloud.things.size]).toEqual([{ App: 'failed RESOURCE_FAILED' }, 0]);
  });

  test('a later run deploys the stack, and the release does not undo that', async () => {
    const { ended } = await sim.approving(
      [single('App', { Value: '1' })],
      () => sim.deployed([single('App', { Value: '2' })]),
      ONCE,
    );
    expect([statusesOf(await ended()), sim.live('A')!.properties.Value]).toEqual([
      { App: 'failed RUN_SUPERSEDED' },
      '2',
    ]);
  });
});
