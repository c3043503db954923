import { needsMacroExpansion } from '../../lambdas/template/transforms';
import { around, compile, fn, NO_VALUE, problem, Ref, resource } from './support';

const many = (count, make) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`N${i}`, make(i)]));
const it = (rest) => around(1, { Resources: { It: resource({}, rest) } });
const exported = (Name) => ({ Value: 'v', Export: { Name } });

test('a resource has its path, its dependencies and only the references that wait', async () => {
  const It = resource(
    { Name: Ref('Env'), Arn: fn('GetAtt', 'Queue.Arn'), Unused: fn('If', ['No', Ref('Other'), NO_VALUE]) },
    { DependsOn: ['Off', 'Before', 'Queue'], Metadata: { 'aws:cdk:path': 'App/It' } },
  );
  const { stack, problems } = await compile(around(1, { Resources: { It, Before: resource(), Other: resource() } }));
  expect(problems).toEqual([]);
  expect(Object.keys(stack.resources)).toEqual(['Queue', 'It', 'Before', 'Other']);
  expect(stack.resources.It).toStrictEqual({
    type: 'Test::Any::Thing',
    path: 'App/It',
    properties: { Name: 'prod', Arn: fn('GetAtt', ['Queue', 'Arn']) },
    dependencies: ['Before', 'Queue'],
  });
});

test('outputs keep their references and export names, and obey their conditions', async () => {
  const Outputs = {
    Url: { Value: Ref('Queue'), Export: { Name: fn('Sub', '${AWS::StackName}:Url') }, Condition: 'Yes' },
    Off: { Value: Ref('Off'), Export: { Name: 'App:Url' }, Condition: 'No' },
  };
  const { stack, problems } = await compile(around(1, { Outputs }));
  expect(problems).toEqual([]);
  expect(stack.scopes['']!.outputs).toEqual({ Url: { value: Ref('Queue'), exportName: 'App:Url' } });
});

test.each([
  [{ DeletionPolicy: 'RetainExceptOnCreate' }, ['RetainExceptOnCreate', undefined]],
  [{ UpdateReplacePolicy: fn('If', ['Yes', 'Retain', 'Delete']) }, [undefined, 'Retain']],
  [{ DeletionPolicy: fn('If', ['No', 'Retain', NO_VALUE]) }, [undefined, undefined]],
  [{ Type: 'AWS::RDS::DBCluster', UpdateReplacePolicy: 'Delete' }, ['Snapshot', 'Delete']],
  [{ Type: 'AWS::RDS::DBInstance' }, ['Snapshot', 'Snapshot']],
  [{ Type: 'AWS::RDS::DBInstance', Properties: { DBClusterIdentifier: Ref('Queue') } }, [undefined, undefined]],
])('%j has the policies %j', async (rest, expected) => {
  const { deletionPolicy, updateReplacePolicy } = (await compile(it(rest))).stack.resources.It!;
  expect([deletionPolicy, updateReplacePolicy]).toEqual(expected);
});

test('an UpdatePolicy is kept for the plan, and a CreationPolicy is not dropped in silence', async () => {
  const UpdatePolicy = { EnableVersionUpgrade: true };
  const { stack } = await compile(it({ UpdatePolicy, CreationPolicy: { StartFleet: true } }));
  expect(stack.resources.It!.updatePolicy).toEqual(UpdatePolicy);
  expect(stack.warnings).toEqual([expect.stringContaining('not applied')]);
});

test.each([
  ['App', 'is not a JSON object', []],
  ['App', 'Resources: expected an object', { Resources: [] }],
  ['App', '"Resource" is not a supported section', { Resource: {} }],
  ['App', 'the only version is', { AWSTemplateFormatVersion: '2020-01-01' }],
  ['App', '"AWS::Serverless-2016-10-31" was not expanded', { Transform: ['AWS::Serverless-2016-10-31'] }],
  ['App', '"AWS::Include" was not expanded', around(fn('Transform', { Name: 'AWS::Include' }))],
  ['App', '501 resources; the limit is 500', { Resources: many(501, () => resource({ a: Ref('Nope') })) }],
  ['App', '201 parameters', { Parameters: many(201, () => ({})) }],
  ['App', '201 outputs', { Outputs: many(201, () => ({})) }],
  ['App', '201 mappings', { Mappings: many(201, () => ({})) }],
  ['App', 'limit of 1024 bytes', { Description: 'x'.repeat(1025) }],
  ['App', 'the limit is 1 MB', around('x'.repeat(1024 * 1024))],
  ['App', 'levels deep', around(JSON.parse(`${'['.repeat(20_000)}${']'.repeat(20_000)}`))],
  ['App/Mappings/M', 'two levels of keys', { Mappings: { M: { a: 1 } } }],
  ['App/Mappings/M', 'limit of 200', { Mappings: { M: many(201, () => ({})) } }],
  ['a~b', 'letters and digits', { Resources: { 'a~b': resource() } }],
  ['__proto__', 'letters and digits', JSON.parse('{"Resources":{"__proto__":{"Type":"A::B::C"}}}')],
  ['Env', 'A parameter is also named', around(1, { Resources: { Env: resource() } })],
  ['Queue', 'Type: it is missing', around(Ref('Queue'), { Resources: { Queue: {} } })],
  ['It', 'Properties: expected an object', it({ Properties: [] })],
  ['It', '"Dependson" is not allowed', it({ Dependson: 'Queue' })],
  ['It', 'DependsOn: "Nope" is not a resource', it({ DependsOn: 'Nope' })],
  ['It', 'Dependency cycle: It → It.', it({ DependsOn: 'It' })],
  ['It', '"Nope" is not a condition', it({ Condition: 'Nope' })],
  ['It', '"prod" is not a policy', it({ DeletionPolicy: Ref('Env') })],
  ['It', 'is not a policy', it({ UpdateReplacePolicy: 'RetainExceptOnCreate' })],
  ['It', 'waits on a resource', it({ DeletionPolicy: Ref('Queue') })],
  ['App/Conditions/A', 'cycle: A → B → A', { Conditions: { A: { Condition: 'B' }, B: fn('If', ['A', true, false]) } }],
  ['App/Conditions/A', 'expected true or false', { Conditions: { A: 'yes' } }],
  ['App/Conditions/A', 'cannot be read here', { Conditions: { A: Ref('Q') }, Resources: { Q: resource() } }],
  ['App/Outputs/A', 'Value: it is missing', { Outputs: { A: {} } }],
  ['App/Outputs/A', 'needs a value', { Outputs: { A: { Value: NO_VALUE } } }],
  ['App/Outputs/A', 'colons and hyphens', { Outputs: { A: exported('a b') } }],
  ['App/Outputs/A', 'waits on a resource', around(1, { Outputs: { A: exported(Ref('Queue')) } })],
  ['App/Outputs/B', 'also exported by App/Outputs/A', { Outputs: { A: exported('x'), B: exported('x') } }],
  ['A', 'needs the AWS::LanguageExtensions', { Resources: { A: resource({ n: fn('Length', []) }) } }],
])('%s is refused: %s', async (where, text, template) => {
  expect((await compile(template)).problems).toEqual([problem(where, text)]);
});

test('every problem is reported at once, and the resources are still listed', async () => {
  const { stack, problems } = await compile(
    {
      Parameters: { P: { Type: 'String' } },
      Resources: {
        A: resource({ b: Ref('B'), p: Ref('P'), x: Ref('X'), y: Ref('Y') }),
        B: resource({}, { DependsOn: 'A' }),
        C: resource({ c: Ref('C') }),
      },
    },
    { paths: { A: 'App/A', B: 'App/B' } },
  );
  expect(problems).toEqual([
    problem('App/Parameters/P', 'has no value'),
    problem('App/A', '"X"'),
    problem('App/A', '"Y"'),
    problem('App/A', 'App/A → App/B → App/A'),
    problem('C', 'C → C'),
  ]);
  expect(Object.keys(stack.resources)).toEqual(['A', 'B', 'C']);
});

test('long chains of resources and of conditions compile, and a ring is one cycle', async () => {
  const Conditions = many(10_000, (i) => (i < 9_999 ? { Condition: `N${i + 1}` } : true));
  const chain = many(500, (i) => resource(i < 499 ? { a: Ref(`N${i + 1}`) } : {}, { Condition: 'N0' }));
  const { stack, problems } = await compile({ Conditions, Resources: chain });
  expect([problems, Object.keys(stack.resources).length]).toEqual([[], 500]);
  const ring = many(500, (i) => resource({ a: Ref(`N${(i + 1) % 500}`) }));
  expect((await compile({ Resources: ring })).problems).toEqual([problem('N0', 'N498 → N499 → N0')]);
});

describe('Fn::ForEach', () => {
  const Transform = 'AWS::LanguageExtensions';
  const loop = (name, items, body) => ({ [`Fn::ForEach::${name}`]: [name, items, body] });

  test('it unrolls conditions, resources, properties and outputs', async () => {
    const topic = resource(
      {
        Name: fn('Sub', '${Env}-${Id}'),
        Shadowed: fn('Sub', ['${Id}', { Id: 'own' }]),
        ...loop('Key', ['x'], { '${Key}${Id}': Ref('Key') }),
      },
      { Condition: fn('Sub', 'Is${Env}') },
    );
    const { stack, problems } = await compile({
      Transform,
      Parameters: { Envs: { Type: 'CommaDelimitedList', Default: 'dev,prod' } },
      Conditions: loop('Env', Ref('Envs'), { 'Is${Env}': fn('Equals', [Ref('Env'), 'prod']) }),
      Resources: loop('Env', Ref('Envs'), loop('Id', ['a.1'], { 'T${Env}&{Id}': topic })),
      Outputs: loop('Id', ['a.1'], { 'Arn&{Id}': { Value: fn('GetAtt', [fn('Sub', 'Tprod&{Id}'), 'Arn']) } }),
    });
    expect(problems).toEqual([]);
    expect(Object.keys(stack.resources)).toEqual(['Tproda1']);
    expect(stack.resources.Tproda1!.properties).toEqual({ Name: 'prod-a.1', Shadowed: 'own', 'xa.1': 'x' });
    expect(stack.scopes['']!.outputs).toEqual({ Arna1: { value: fn('GetAtt', ['Tproda1', 'Arn']) } });
  });

  const numbers = (count) => Array.from({ length: count }, (_, i) => `${i}`);
  const bomb = ['A', 'B', 'C', 'D', 'E'].reduce((body, name) => loop(name, numbers(100), body), {});

  test.each([
    ['is made twice', loop('A', ['a.', 'a'], { 'R&{A}': resource() })],
    ['Give it a list', loop('A', 'a', {})],
    ['takes a list of 3', { 'Fn::ForEach::A': [] }],
    ['501 resources', loop('A', numbers(501), { 'R${A}': resource() })],
    ['larger than the limit', bomb],
  ])('a bad loop is refused: %s', async (text, Resources) => {
    const { problems } = await compile({ Transform, Resources });
    expect(problems.map((p) => p.message)).toEqual([expect.stringContaining(text)]);
  });
});

test.each([
  [{}, false],
  [{ Transform: ['AWS::LanguageExtensions'] }, false],
  [{ Transform: ['AWS::LanguageExtensions', 'Mine'] }, true],
  [{ Transform: { Name: 'AWS::Include' } }, true],
  [{ Resources: { A: resource({ list: [fn('Transform', { Name: 'Mine' })] }) } }, true],
])('whether %j needs macro expansion is %s', (template, expected) => {
  expect(needsMacroExpansion(template)).toBe(expected);
});
