import { ref } from '../support/apps';
import { child, thing } from '../support/simulation';
import { Account, after, exported, importOf, problemsOf, siblings } from './support';

let sim: Account;
beforeEach(() => void (sim = new Account()));

const producer = (Shape: string) => ({
  Resources: { Key: thing({ Shape }) },
  Outputs: { Id: exported(ref('Key'), 'key') },
});
const consumer = { Resources: { User: thing({ Needs: [importOf('key')] }) } };

const family = (Shape: string, rest = {}) => ({
  resources: { B: child({}, rest), A: child() },
  nested: { A: producer(Shape), B: consumer },
});

test.each([
  ['its sibling', (Shape: string) => family(Shape, after('A')), 'App~A', 'App~B'],
  ['a sibling that it does not depend on', family, 'App~A', 'App~B'],
  [
    'its parent',
    (Shape: string) => ({
      resources: { B: child(), ...producer(Shape).Resources },
      template: { Outputs: producer(Shape).Outputs },
      nested: { B: consumer },
    }),
    'App',
    'App~B',
  ],
  [
    'its child',
    (Shape: string) => ({ resources: { ...consumer.Resources, A: child() }, nested: { A: producer(Shape) } }),
    'App~A',
    'App',
  ],
  [
    'its cousin',
    (Shape: string) => ({
      resources: { B: child(), A: child() },
      nested: {
        A: { Resources: { In: child() } },
        B: { Resources: { In: child() } },
        'A~In': producer(Shape),
        'B~In': consumer,
      },
    }),
    'App~A~In',
    'App~B~In',
  ],
])('a stack imports from %s, follows a new value, and is destroyed first', async (_, app, from, to) => {
  for (const Shape of ['round', 'square']) {
    await sim.deployed(app(Shape));
    expect(sim.live('User', to)!.properties.Needs).toEqual([sim.live('Key', from)!.id]);
    expect(sim.cloud.ours()).toHaveLength(2);
  }
  await sim.expectIdle(app('square'));
  const ids = [sim.live('User', to)!.id, sim.live('Key', from)!.id];
  expect((await sim.run('destroy')).exitCode).toBe(0);
  expect(sim.cloud.called('Drop').slice(-2)).toEqual(ids.map((id) => `Drop ${id}`));
});

test('an export that a sibling still imports cannot be removed', async () => {
  await sim.deployed(family('round'));
  const ending = await sim.deploy({ resources: { B: child() }, nested: { B: consumer } });
  expect(problemsOf(ending)).toEqual([expect.stringContaining('no longer exports')]);
  expect(ending.result.unchanged).toBe(true);
});

test('imports that form a cycle are refused', async () => {
  const ending = await sim.deploy({ ...family('round'), resources: { A: child({}, after('B')), B: child() } });
  expect(problemsOf(ending)).toEqual([expect.stringContaining('Dependency cycle through Fn::ImportValue')]);
});

describe('an export whose name is decided at its turn', () => {
  const B = { Outputs: { Id: exported(ref('Always'), ref('Word')) } };
  const reader = (name: string) => ({ name: 'Reader', resources: { It: thing({ Value: importOf(name) }) } });

  test.each([[after('B')], [{}]])('is imported by a sibling (%j)', async (rest) => {
    const app = siblings('key', B, {
      resources: { C: child({}, { DependsOn: 'A', ...rest }) },
      nested: { C: consumer },
    });
    await sim.deployed(app);
    expect(sim.live('User', 'App~C')!.properties.Needs).toEqual([sim.live('Always', 'App~B')!.id]);
    expect(sim.record().resources.C.dependencies).toContain('B');
    await sim.expectIdle(app);
  });

  test('is refused if another stack has it', async () => {
    await sim.deployed({ name: 'Other', template: producer('round') });
    const { result } = await sim.deploy(siblings('key', B));
    expect([result.failures[0]!.code, result.rollback, sim.record()]).toEqual([
      'EXPORT_CONFLICT',
      'completed',
      undefined,
    ]);
  });

  test('is reserved from then on', async () => {
    const slow = { resources: { Slow: thing({ ReadyAfterSeconds: 600 }, after('B')) } };
    const { ending } = sim.start('deploy', siblings('key', B, slow));
    await sim.pass(60_000);
    expect(problemsOf(await sim.deploy({ name: 'Other', template: producer('round') }))).toEqual([
      expect.stringContaining('An unfinished run of App is about to export this name'),
    ]);
    expect((await sim.clock.until(ending)).exitCode).toBe(0);
  });

  test('may stay while another stack imports it, and may not go', async () => {
    const app = (word: string, Shape: string) => {
      const whole: any = siblings(word, B);
      whole.nested.A.Resources.Source.Properties.Extra = Shape;
      return whole;
    };
    await sim.deployed(app('key', '1'));
    await sim.deployed(reader('key'));
    await sim.deployed(app('key', '2'));
    const ending = await sim.deploy(app('renamed', '2'));
    expect(problemsOf(ending)).toEqual([expect.stringContaining('imported by Reader')]);
    expect([ending.result.rollback, sim.record('App~B').exportNames]).toEqual(['completed', ['key']]);
  });
});

test('an import whose name is decided at its turn guards the export', async () => {
  await sim.deployed({ name: 'Other', template: producer('round') });
  await sim.deployed(siblings('key', { Resources: { User: thing({ Needs: [importOf(ref('Word'))] }) } }));
  expect(problemsOf(await sim.run('destroy', { name: 'Other' }))).toEqual([expect.stringContaining('imported by App')]);
});
