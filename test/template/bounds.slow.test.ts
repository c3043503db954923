import { readAssembly } from '../../cli/app/assembly';
import { readTemplates } from '../../cli/app/templates';
import { linksInTemplates } from '../../lambdas/plan/stack-order';
import { Patterns } from '../../lambdas/template/java-pattern';
import { assemblyOf, folderWith, nestedStack, refusal } from '../cli/fixtures';
import { ref } from '../support/apps';
import { child, type SimulatedStack, Simulation, thing } from '../support/simulation';
import { Account, fromS3 } from '../turn/support';

const Transform = 'AWS::LanguageExtensions';
const times = <T>(count: number, make: (place: number) => T) =>
  Array.from({ length: count }, (_, place) => make(place));
const named = (count: number, make: (place: number) => unknown) =>
  Object.fromEntries(times(count, (place) => [`R${place}`, make(place)]));
const wrapped = (count: number, wrap: (inner: unknown) => unknown, core: unknown) =>
  times(count, String).reduce(wrap, core);
/** A text of 10 ** power times the core. */
const tenfold = (power: number, core: unknown = 'xxx') =>
  wrapped(power, (a) => ({ 'Fn::Sub': ['${a}'.repeat(10), { a }] }), core);
const deep = (levels: number) => `${'['.repeat(levels)}${']'.repeat(levels)}`;
const loop = (items: unknown, body: object) => ({ 'Fn::ForEach::Each': ['I', items, body] });
const each = (count: number, Value: unknown) => ({ resources: named(count, () => thing({ Value })) });

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

test.each<[string, SimulatedStack, string?]>([
  [
    'a loop over nested Fn::Sub',
    { template: { Transform }, resources: loop(times(10, String), { 'R${I}': thing({ Value: tenfold(6) }) }) },
  ],
  ['many resources, each within the limit of a text', each(400, tenfold(4, 'xx'))],
  ['outputs', { resources: {}, template: { Outputs: named(10, () => ({ Value: tenfold(6) })) } }],
  ['results that are thrown away', each(400, { 'Fn::Select': [0, ['x', tenfold(6)]] })],
  ['conditions', { resources: {}, template: { Conditions: named(200, () => ({ 'Fn::Equals': [tenfold(6), 'x'] })) } }],
  ["Fn::Join's delimiter", each(20, { 'Fn::Join': ['x'.repeat(1000), times(1000, () => '')] })],
  [
    'Fn::Base64',
    each(
      20,
      wrapped(45, (inner) => ({ 'Fn::Base64': inner }), 'x'),
    ),
  ],
  [
    'Fn::ToJsonString',
    {
      template: { Transform },
      ...each(
        20,
        wrapped(19, (inner) => ({ 'Fn::ToJsonString': [inner] }), '"'),
      ),
    },
  ],
  [
    'Fn::Cidr',
    each(
      100,
      times(30, () => ({ 'Fn::Cidr': ['10.0.0.0/8', 256, 8] })),
    ),
  ],
  ['Fn::Split', each(1, { 'Fn::Split': ['x', tenfold(6)] }), 'more than 10000 items'],
  [
    'a parameter',
    {
      template: { Parameters: { P: { Type: 'String', Default: 'x'.repeat(4000) } } },
      ...each(
        1,
        times(5000, () => ref('P')),
      ),
    },
  ],
  [
    'a mapping',
    {
      template: { Mappings: { M: { a: { b: 'x'.repeat(100_000) } } } },
      ...each(100, { 'Fn::FindInMap': ['M', 'a', 'b'] }),
    },
  ],
  ['functions that wait on a resource', { resources: { A: thing(), ...each(100, tenfold(4, ref('A'))).resources } }],
  [
    "a loop's item",
    {
      template: { Transform },
      resources: loop([tenfold(6)], { R: thing({ Value: { 'Fn::Sub': '${I}'.repeat(1000) } }) }),
    },
    'larger than the limit',
  ],
  [
    'nested stacks, each of which is small',
    {
      resources: named(30, () => child()),
      nested: named(30, () => ({ Resources: each(1, tenfold(5)).resources })) as never,
    },
  ],
  [
    "a nested stack's tags",
    {
      resources: { Child: { ...child(), Properties: { Tags: [{ Key: 'k', Value: tenfold(5) }] } } },
      nested: { Child: { Resources: each(100, 'x').resources } },
    },
  ],
  ['stacks inside stacks', { resources: {}, nested: { [`C${'~C'.repeat(20)}`]: {} } }, 'more than 20 deep'],
  ['warnings', each(1, { 'Fn::Sub': '${x}'.repeat(100_000) })],
  [
    'lookups',
    each(
      1,
      times(5001, (place) => ({ 'Fn::ImportValue': `${place}` })),
    ),
    'more than 5000 values',
  ],
  [
    'dynamic references',
    each(
      1,
      times(5001, (place) => `{{resolve:ssm:p${place}}}`),
    ),
    'more than 5000 dynamic references',
  ],
  [
    'large templates',
    { resources: named(11, () => child()), nested: named(11, () => ({ Metadata: 'x'.repeat(1_000_000) })) as never },
    'the limit is 10 MB',
  ],
])(
  'A stack that is too large through %s is refused before anything is stored',
  async (_, stack, why = 'may add 4 MB') => {
    const { result } = await sim.deploy(stack, { cfnFallback: false });
    expect(result.failures).toMatchObject([
      { code: 'TEMPLATE_INVALID', problems: [{ message: expect.stringContaining(why) }] },
    ]);
    expect(sim.state.written.filter(({ key }) => !/lock.json|deployments/.test(key))).toEqual([]);
  },
);

test('A stack that is large as it is written is planned', async () => {
  const Resources = { A: thing({ Value: { 'Fn::Base64': 'x'.repeat(900_000) } }) };
  const stack = { resources: named(6, () => child()), nested: named(6, () => ({ Resources })) as never };
  expect((await sim.run('diff', stack)).result.failures).toEqual([]);
});

test('Ordering stacks works out no text that is too long for a name', () => {
  const Resources = each(1, [{ 'Fn::ImportValue': tenfold(40) }, { 'Fn::ImportValue': tenfold(1, 'a') }]).resources;
  const upload = { templates: { '': { Resources } }, parameters: {} } as never;
  const { reads } = linksInTemplates({ name: 'App', region: 'r' }, '1', upload);
  expect([reads.includes('export 1/r aaaaaaaaaa'), reads.join().length < 300]).toEqual([true, true]);
});

describe('A value nested too deep', () => {
  const templateOf = (levels: number) =>
    `{"Resources":{"A":{"Type":"A::B::C","Properties":{"Value":${deep(levels)}}}}}`;

  test.each([
    ['a template', templateOf(5000), {}],
    ['a nested template', { Resources: { Child: nestedStack('child.json') } }, { 'child.json': templateOf(201) }],
  ])('in %s is refused by the CLI', (_, template, files) => {
    const app = readAssembly(assemblyOf({ App: { template } }, files));
    expect(refusal(() => readTemplates(app, app.stacks[0]!))).toMatch(/^TEMPLATE_INVALID[^]*200 levels deep/);
  });

  test("in a construct's metadata is refused by the CLI", () => {
    const properties = {
      type: 'aws:cloudformation:stack',
      environment: 'aws://1/r',
      properties: { templateFile: 't.json' },
    };
    const folder = folderWith({
      'manifest.json': { version: '48.0.0', artifacts: { App: { ...properties, additionalMetadataFile: 'm.json' } } },
      't.json': {},
      'm.json': `{"/App/A":[{"type":"aws:cdk:logicalId","data":${deep(5000)}}]}`,
    });
    const app = readAssembly(folder);
    expect(refusal(() => readTemplates(app, app.stacks[0]!))).toMatch(/^APP_FAILED.*500 levels deep/);
  });

  test.each([300, 5000])('at %d levels in an upload stops its own stack alone', async (levels) => {
    const { runId, ending } = sim.start('deploy', [each(1, 'DEEP'), { name: 'Other', ...each(1, 'x') }]);
    const key = `uploads/${runId}/stacks/0.json`;
    sim.runs.write(key, sim.runs.objects.get(key)!.body.replace('"DEEP"', deep(levels)));
    const { stacks } = await sim.clock.until(ending);
    expect(stacks.map(({ failures }) => failures[0]?.code)).toEqual(['TEMPLATE_INVALID', undefined]);
  });

  test("through nested stacks' parameters is refused", async () => {
    const In = { 'Fn::ToJsonString': wrapped(180, (inner) => [inner], ref('In')) };
    const template = { Transform, Parameters: { In: { Type: 'String' } }, Resources: { C: child({ In }) } };
    const nested = Object.fromEntries(times(19, (place) => [`C${'~C'.repeat(place)}`, template]));
    const { result } = await sim.deploy({ resources: { A: thing(), C: child({ In: ref('A') }) }, nested });
    expect([result.failures[0]?.code, result.failures[0]?.problems?.[0]?.message]).toEqual([
      'TEMPLATE_INVALID',
      expect.stringContaining('too large to evaluate'),
    ]);
  });

  test.each(['deploy', 'destroy', 'drift'] as const)('in a state record is damage, for %s', async (command) => {
    await sim.deploy(each(1, 'DEEP'));
    const key = 'cdkd/App/us-east-1/state.json';
    sim.state.write(key, sim.state.objects.get(key)!.body.replaceAll('"DEEP"', deep(5000)));
    expect((await sim.run(command, each(1, 'x'))).result.failures).toMatchObject([{ code: 'STATE_DAMAGED' }]);
  });
});

test('A template that is nested many times is refused by the CLI before it is all read', () => {
  const template = { Resources: named(100, () => nestedStack('child.json')) };
  const app = readAssembly(assemblyOf({ App: { template } }, { 'child.json': { Metadata: 'x'.repeat(1_000_000) } }));
  expect(refusal(() => readTemplates(app, app.stacks[0]!))).toMatch(/^TEMPLATE_INVALID[^]*App\/R10: .*10 MB/);
});

test('A secret that is repeated until it adds more than 4 MB fails its resource, and nothing is sent', async () => {
  sim.cloud.secrets.set('long', 'x'.repeat(60_000));
  const { result } = await sim.deploy(each(1, '{{resolve:secretsmanager:long}}'.repeat(100)));
  expect([result.failures, sim.cloud.changes]).toMatchObject([[{ code: 'TEMPLATE_INVALID', logicalId: 'R0' }], []]);
});

test('Templates in S3 are read only until they are too large together', async () => {
  const account = new Account();
  account.objects.set('shared/child.json', JSON.stringify({ Resources: {}, Metadata: 'x'.repeat(900_000) }));
  const { result } = await account.run('diff', { resources: named(100, () => fromS3('s3://shared/child.json')) });
  expect(result.failures).toMatchObject([{ problems: [{ message: expect.stringContaining('the limit is 10 MB') }] }]);
  expect(account.calls.filter(({ name }) => name === 'aws GetObject').length).toBeLessThan(30);
});

test('A failure lists its first 200 problems, and counts the rest', async () => {
  const { result } = await sim.deploy(
    each(
      1,
      times(1000, (place) => ref(`Nobody${place}`)),
    ),
  );
  expect([result.failures[0]!.message, result.failures[0]!.problems!.slice(200)]).toEqual([
    'App has 1000 problem(s).',
    [{ where: '', message: '800 more are not listed.' }],
  ]);
});

test("Patterns that backtrack share one limit, which a list's items and later passes do not use up", () => {
  const patterns = new Patterns({ each: 20, all: 0 });
  const items = times(100, (place) => `${'a'.repeat(64)}${place}`);
  expect([patterns.match('(a+)+', items), patterns.match('(a+)+', items)]).toEqual([undefined, undefined]);
  expect(() => patterns.match('(a+)+b', items)).toThrow('take too long');
});

test('A resource whose construct path is too long goes by its logical id', async () => {
  const at = (path: string) => thing({}, { Metadata: { 'aws:cdk:path': path } });
  const { result } = await sim.deploy({ resources: { A: at('App/A'), B: at('a/'.repeat(1001)) } }, { dryRun: true });
  expect(result.changes!.resources.map(({ path }) => path)).toEqual(['App/A', 'B']);
});
