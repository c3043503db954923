import { getAtt, queue, ref, resource } from '../../support/apps';
import { child, custom, Simulation, thing } from '../../support/simulation';
import { type App, diffOf, problemsOf, REFACTOR } from './support';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const between = async (before: App, after: App, options: object = REFACTOR) => {
  expect(problemsOf(await sim.deploy(before))).toEqual([]);
  return diffOf(sim, after, options);
};

describe('equal properties', () => {
  const family = (Parent: string, Kid: string, Value = 'one') => ({
    resources: {
      [Parent]: thing({ Value }),
      [Kid]: thing({ Value: { 'Fn::Sub': `\${${Parent}.Arn}/*` }, Needs: [ref(Parent)] }),
      Reader: thing({ Value: { 'Fn::Select': [0, { 'Fn::Split': ['-', ref(Kid)] }] } }),
    },
  });

  test('a resource moves with what refers to it, and a reader that stays is left alone', async () => {
    const diff = await between(family('A', 'B'), family('C', 'D'), { refactor: true, failOn: 'destructive' });
    expect(diff).toMatchObject({ moves: ['App.A > App.C', 'App.B > App.D'], others: [], warnings: [] });
    expect(diff.ending.exitCode).toBe(0);
    expect((await sim.run('diff', family('C', 'D'), { refactor: true, failOn: 'any-change' })).exitCode).toBe(1);
  });

  test('one that changes does not move, and neither does what refers to it', async () => {
    expect((await between(family('A', 'B'), family('C', 'D', 'two'))).moves).toEqual([]);
  });

  test('one of another type does not move', async () => {
    expect((await between({ resources: { A: thing() } }, { resources: { B: queue() } })).moves).toEqual([]);
  });

  test('a value that merely equals its logical id is a value', async () => {
    const stack = (id: string) => ({ resources: { [id]: thing({ Value: id, Name: id }) } });
    expect((await between(stack('A'), stack('B'))).moves).toEqual([]);
  });

  test('secrets are compared as references, and sealed values by what they hold', async () => {
    sim.cloud.secrets.set('one', 'same-secret-value').set('two', 'same-secret-value');
    const stack = async (n: number, secret: string, hidden: string) => ({
      resources: {
        [`Secret${n}`]: thing({ Value: `{{resolve:secretsmanager:${secret}}}` }),
        [`Sealed${n}`]: thing({ Extra: ref('Hidden') }),
      },
      template: { Parameters: { Hidden: { Type: 'String', NoEcho: true } } },
      parameters: { Hidden: await sim.seal(hidden) },
    });
    const same = await between(await stack(1, 'one', 'hidden-value'), await stack(2, 'one', 'hidden-value'));
    expect(same.moves).toEqual(['App.Sealed1 > App.Sealed2', 'App.Secret1 > App.Secret2']);
    const other = await diffOf(sim, await stack(2, 'two', 'another-value'));
    expect(other.moves).toEqual([]);
    expect(JSON.stringify([same, other])).not.toMatch(/hidden-value|another-value|same-secret-value/);
  });

  test('records from cdkd, which have no path and no template, move too', async () => {
    await sim.deploy(family('A', 'B'));
    sim.editRecord((record) => {
      for (const each of [record, ...Object.values<any>(record.resources)]) delete each.cdkwave;
    });
    expect((await diffOf(sim, family('C', 'D'))).moves).toEqual(['App.A > App.C', 'App.B > App.D']);
  });

  test('two that would replace each other swap, and one gives its name to a new one', async () => {
    const shapes = (A: string, B: string) => ({ resources: { A: thing({ Shape: A }), B: thing({ Shape: B }) } });
    expect(await between(shapes('x', 'y'), shapes('y', 'x'))).toMatchObject({
      moves: ['App.A > App.B', 'App.B > App.A'],
      others: [],
    });
    expect(await diffOf(sim, { resources: { ...shapes('z', 'y').resources, C: thing({ Shape: 'x' }) } })).toMatchObject(
      {
        moves: ['App.A > App.C'],
        others: ['create App.A'],
      },
    );
  });

  test('nothing moves onto a resource that stays', async () => {
    const before = { resources: { A: thing({ Shape: 'x' }), B: thing({ Shape: 'y' }) } };
    expect((await between(before, { resources: { B: thing({ Shape: 'x' }) } })).moves).toEqual([]);
  });

  test('a logical id with a new salt is meant to make a new resource', async () => {
    const stack = (id: string) => ({ resources: { [id]: thing({ Value: 'same' }) } });
    const [old, salted] = ['Box1A2B3C4D0123456789abcdef', 'Box1A2B3C4Dfedcba9876543210'];
    expect(await between(stack(old), stack(salted))).toMatchObject({ moves: [], warnings: [] });
    expect((await diffOf(sim, stack('Host5E6F7A8Bfedcba9876543210'))).moves).toHaveLength(1);
  });

  test('a custom resource does not move to an unrelated handler', async () => {
    const other = custom({ ServiceToken: 'arn:aws:lambda:us-east-1:111111111111:function:other' });
    expect((await between({ resources: { A: custom() } }, { resources: { B: other } })).moves).toEqual([]);
    expect((await diffOf(sim, { resources: { B: custom() } })).moves).toEqual(['App.A > App.B']);
  });
});

describe('twins', () => {
  const twins = (first: string, second: string, more: object = {}, template?: object) => ({
    resources: { [first]: queue(), [second]: queue(), ...more },
    template,
  });

  test('are refused before anything changes, with the flags to choose from', async () => {
    await sim.deploy(twins('A', 'B'));
    const [changes, record] = [sim.cloud.changes.length, sim.record()];
    const ending = await sim.deploy(twins('C', 'D'), REFACTOR);
    expect(ending.result.failures[0]?.code).toBe('PLAN_REFUSED');
    expect(problemsOf(ending)).toEqual(
      ['A=App.C', 'A=App.D', 'B=App.C', 'B=App.D'].map((pair) => `AWS::SQS::Queue: --move App.${pair}`),
    );
    expect([sim.cloud.changes.length, sim.record()]).toEqual([changes, record]);
    const chosen = await diffOf(sim, twins('C', 'D'), { refactor: true, moves: [{ from: 'App.A', to: 'App.D' }] });
    expect(chosen.moves).toEqual(['App.A > App.D', 'App.B > App.C']);
  });

  test('are refused when only one side has two', async () => {
    expect((await between(twins('A', 'B'), { resources: { C: queue() } })).problems).toHaveLength(2);
    expect((await diffOf(sim, twins('C', 'D', { B: queue() }))).problems).toHaveLength(2);
  });

  test.each<[string, (id: string, n: number) => [object, object?]]>([
    ['a reader that stays', (id) => [{ Reader: thing({ Value: getAtt(id, 'Arn') }) }]],
    ['a reader that changes too', (id, n) => [{ Reader: thing({ Value: ref(id), Extra: `${n}` }) }]],
    ['a reader that is renamed too', (id, n) => [{ [`Reader${n}`]: thing({ Value: ref(id) }) }]],
    ['an output', (id) => [{}, { Outputs: { Url: { Value: ref(id) } } }]],
    ['DependsOn', (id) => [{ Later: thing({}, { DependsOn: id }) }]],
  ])('are told apart by %s', async (_, more) => {
    const { moves } = await between(twins('A', 'B', ...more('A', 1)), twins('C', 'D', ...more('D', 2)));
    expect(moves.slice(0, 2)).toEqual(['App.A > App.D', 'App.B > App.C']);
  });

  test('are told apart all along a chain of DependsOn', async () => {
    const chain = (...ids: string[]) => ({
      resources: {
        Start: thing(),
        ...Object.fromEntries(ids.map((id, n) => [id, queue({}, { DependsOn: ids[n - 1] ?? 'Start' })])),
      },
    });
    const { moves } = await between(chain('A', 'B', 'C'), chain('F', 'E', 'D'));
    expect(moves).toEqual(['App.A > App.F', 'App.B > App.E', 'App.C > App.D']);
  });

  test('are not told apart by their order in a list, nor by readers that disagree', async () => {
    const list = (...ids: string[]) => ({ Reader: thing({ Needs: ids.map(ref) }) });
    const readers = (a: string, b: string) => ({ One: thing({ Value: ref(a) }), Two: thing({ Extra: ref(b) }) });
    await sim.deploy(twins('A', 'B', { ...list('A', 'B'), ...readers('A', 'A') }));
    expect((await diffOf(sim, twins('C', 'D', list('C', 'D')))).problems).toHaveLength(4);
    expect((await diffOf(sim, twins('C', 'D', readers('C', 'D')))).problems).toHaveLength(4);
  });
});

describe('nested stacks', () => {
  const flat = { resources: { Store: thing({ Value: 'store' }), User: thing({ Value: getAtt('Store', 'Arn') }) } };
  const storeIn = (scope: string) => ({
    resources: { [scope]: child(), User2: thing({ Value: getAtt(scope, 'Outputs.Arn') }) },
    nested: {
      [scope]: { Resources: { Store: thing({ Value: 'store' }) }, Outputs: { Arn: { Value: getAtt('Store', 'Arn') } } },
    },
  });
  const userIn = {
    resources: { Store2: thing({ Value: 'store' }), Inner: child({ Arn: getAtt('Store2', 'Arn') }) },
    nested: { Inner: { Parameters: { Arn: { Type: 'String' } }, Resources: { User: thing({ Value: ref('Arn') }) } } },
  };

  test('a resource moves into one, judged through its outputs and parameters', async () => {
    expect(await between(flat, storeIn('Inner'))).toMatchObject({
      moves: ['App.Store > App~Inner.Store', 'App.User > App.User2'],
      others: ['create App.Inner'],
    });
    expect((await diffOf(sim, userIn)).moves).toEqual(['App.Store > App.Store2', 'App.User > App~Inner.User']);
  });

  test('a resource moves out of one, and a renamed one moves whole', async () => {
    expect(await between(storeIn('Inner'), flat)).toMatchObject({
      moves: ['App.User2 > App.User', 'App~Inner.Store > App.Store'],
      others: ['delete App.Inner'],
    });
    expect(await diffOf(sim, storeIn('Renamed'))).toMatchObject({
      moves: ['App.Inner > App.Renamed', 'App~Inner.Store > App~Renamed.Store'],
      others: [],
    });
  });
});

test('a resource moves into a nested stack that is planned only at its turn', async () => {
  await sim.deploy({ resources: { Store: queue({ Value: 'store' }) } });
  const { id } = sim.live('Store')!;
  const Inner = {
    Parameters: { Mode: { Type: 'String' } },
    Conditions: { IsOff: { 'Fn::Equals': [ref('Mode'), 'off'] } },
    Resources: { Store: queue({ Value: 'store' }), Extra: thing({}, { Condition: 'IsOff' }) },
  };
  const app = { resources: { New: thing(), Inner: child({ Mode: getAtt('New', 'Arn') }) }, nested: { Inner } };
  const { events } = await sim.deploy(app, REFACTOR);
  expect(JSON.stringify(events)).toContain('Planned at its turn');
  expect(sim.live('Store', 'App~Inner')?.id).toBe(id);
  expect(await diffOf(sim, app)).toMatchObject({ moves: [], others: [] });
});

describe('without the flag', () => {
  const kept = resource('AWS::SQS::Queue');

  test('nothing moves, and the plan says what looks renamed and what would be lost', async () => {
    const before = { resources: { A: queue({ Value: 'a' }), B: kept({ Value: 'b' }, { DeletionPolicy: 'Retain' }) } };
    const after = { resources: { C: queue({ Value: 'a' }), D: queue({ Value: 'b' }) } };
    const diff = await between(before, after, {});
    expect(diff).toMatchObject({ moves: [], possible: ['App.A > App.C', 'App.B > App.D'] });
    expect(diff.warnings).toEqual([
      expect.stringMatching(/^App.A looks renamed to App.C.* data in App.A \(AWS::SQS::Queue\) is deleted.*--refactor/),
      expect.stringMatching(/^App.B looks renamed to App.D.* is left outside the stack.*--refactor/),
    ]);
    const { result } = await sim.deploy(after);
    expect(result.counts).toMatchObject({ created: 2 });
    expect(result.warnings).toEqual(expect.arrayContaining(diff.warnings));
  });

  test('the hint makes no call', async () => {
    const stack = (id: string, Value: string) => ({
      resources: { [id]: thing({ Value }), [`${id}Reader`]: thing({ Value: getAtt(id, 'Endpoint') }) },
    });
    await sim.deploy(stack('A', 'same'));
    const callsOf = async (app: App) => {
      const from = sim.calls.length;
      const { possible } = await diffOf(sim, app, {});
      return [possible.length, sim.calls.slice(from).filter(({ name }) => !name.includes('/feed/')).length];
    };
    const [, unhinted] = await callsOf(stack('B', 'other'));
    expect(await callsOf(stack('B', 'same'))).toEqual([2, unhinted]);
  });

  test('twins, and a resource that changes as it is renamed, are pointed out', async () => {
    const before = { resources: { A: queue(), B: queue(), Old: queue({ Value: '1' }) } };
    const after = { resources: { C: queue(), D: queue(), New: queue({ Value: '2' }) } };
    expect((await between(before, after, {})).warnings).toEqual([
      expect.stringMatching(/^App.A and App.B may have become App.C and App.D.*is deleted.*--refactor/),
      expect.stringMatching(/^App.Old .*--move App.Old=App.New\.$/),
    ]);
  });

  test('the refusals for a taken name and for lost data name the flag', async () => {
    await sim.deploy({ resources: { A: thing({ Name: 'fixed' }), B: queue({ Shape: 'x' }) } });
    const after = { resources: { C: thing({ Name: 'fixed' }), B: queue({ Shape: 'y' }), D: queue({ Shape: 'x' }) } };
    expect(problemsOf(await sim.deploy(after))).toEqual([
      expect.stringMatching(/^B: Replacing .*--refactor/),
      expect.stringMatching(/^C: Its name belongs to A.*--refactor, or --move App.A=App.C/),
    ]);
  });
});
