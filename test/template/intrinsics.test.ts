import { CdkwaveError } from '../../lambdas/contract/errors';
import { resolve } from '../../lambdas/template/resolve';
import { around, compile, fakeLookups, fn, NO_VALUE, problem, Ref, resource, sealer, valueIn } from './support';

const finish = (expression) => resolve(expression, (r) => `${r.address}/${r.attribute ?? 'id'}`, sealer);

test.each([
  [Ref('Env'), 'prod'],
  [Ref('Queue'), 'Queue/id'],
  [Ref('AWS::AccountId'), '111122223333'],
  [Ref('AWS::NotificationARNs'), ['arn:topic']],
  [fn('Sub', '${AWS::Partition} ${AWS::Region} ${AWS::URLSuffix}'), 'aws us-east-1 amazonaws.com'],
  [fn('Sub', '${AWS::StackName} ${AWS::StackId}'), 'App id/'],
  [{ a: NO_VALUE, b: [1, NO_VALUE, null, false] }, { b: [1, null, false] }],
  [fn('GetAtt', ['Queue', 'Arn']), 'Queue/Arn'],
  [fn('GetAtt', 'Queue.Endpoint.Port'), 'Queue/Endpoint.Port'],
  [fn('GetAtt', ['Queue', Ref('Env')]), 'Queue/prod'],
  [fn('Sub', '${!Env} ${Env} ${Queue} ${Queue.A.B} $Env ${'), '${Env} prod Queue/id Queue/A.B $Env ${'],
  [fn('Sub', ['${Env} ${n} ${q}', { Env: '$& ${Env}', n: 7, q: Ref('Queue') }]), '$& ${Env} 7 Queue/id'],
  [fn('Join', ['-', ['a', 1, true, NO_VALUE, Ref('Queue')]]), 'a-1-true-Queue/id'],
  [fn('Join', ['-', []]), ''],
  [fn('Split', [',', 'a,, b,']), ['a', '', ' b', '']],
  [fn('Split', [',', '']), ['']],
  [fn('Split', [':', 'a:b{{resolve:ssm:x:1}}c:d']), ['a', 'b{{resolve:ssm:x:1}}c', 'd']],
  [fn('Select', ['1', fn('Split', ['/', Ref('Queue')])]), 'id'],
  [fn('Select', [1, ['a', NO_VALUE, 'c']]), 'c'],
  [fn('Base64', 'héllo'), 'aMOpbGxv'],
  [fn('Base64', Ref('Queue')), 'UXVldWUvaWQ='],
  [fn('Cidr', ['192.168.0.0/24', '3', 5]), ['192.168.0.0/27', '192.168.0.32/27', '192.168.0.64/27']],
  [fn('Cidr', ['10.0.0.9/23', 2, 8]), ['10.0.0.0/24', '10.0.1.0/24']],
  [fn('Cidr', ['2001:db8:0:ff00::/56', 2, 64]), ['2001:db8:0:ff00::/64', '2001:db8:0:ff01::/64']],
  [fn('FindInMap', ['Sizes', Ref('Env'), 'count']), 3],
  [fn('FindInMap', ['Sizes', 'prod', 'zones']), ['a', 'b']],
  [fn('FindInMap', ['Sizes', 'constructor', 'name', { DefaultValue: 'none' }]), 'none'],
  [[fn('FindInMap', ['Sizes', Ref('Queue'), 'count', { DefaultValue: NO_VALUE }])], []],
  [fn('GetAZs', ''), ['us-east-1a', 'us-east-1b']],
  [fn('Select', [0, fn('GetAZs', 'eu-west-1')]), 'eu-west-1a'],
  [fn('ImportValue', fn('ImportValue', 'pointer')), 'exported'],
  [fn('GetStackOutput', { StackName: 'Producer', OutputName: 'Url' }), 'Url in us-east-1'],
  [fn('GetStackOutput', { StackName: 'Producer', OutputName: 'Url', Region: 'eu-west-1' }), 'Url in eu-west-1'],
  [fn('If', ['Yes', 'taken', Ref('Off')]), 'taken'],
  [[fn('If', ['No', Ref('Off'), NO_VALUE])], []],
  [fn('Length', ['a', Ref('Queue'), NO_VALUE]), 2],
  [fn('ToJsonString', { id: Ref('Queue'), n: [1], no: NO_VALUE }), '{"id":"Queue/id","n":[1]}'],
  [{ Condition: 'Yes' }, { Condition: 'Yes' }],
  [fn('FindInMap', ['Sizes', 'prod', 'data']), { Ref: 'Queue' }],
  [{ Ref: 'data', other: NO_VALUE }, { Ref: 'data' }],
])('%j comes to %j', async (node, expected) => {
  expect(finish(await valueIn(around(node)))).toEqual(expected);
});

test('a key named __proto__ stays a key', async () => {
  const value = await valueIn(around(JSON.parse('{"__proto__":{"Ref":"Env"}}')));
  expect(JSON.stringify(finish(value))).toBe('{"__proto__":"prod"}');
});

test.each([
  [Ref('Nope'), '"Nope" is not a parameter or a resource'],
  [Ref('constructor'), '"constructor" is not a parameter or a resource'],
  [Ref(['Queue']), 'must be text'],
  [Ref('Off'), 'its condition "No" is false'],
  [fn('Sub', '${Off.Arn}'), 'its condition "No" is false'],
  [fn('GetAtt', ['Env', 'Arn']), '"Env" is not a resource'],
  [fn('GetAtt', 'Queue'), 'names no attribute'],
  [fn('GetAtt', ['Queue', Ref('Queue')]), 'waits on a resource'],
  [{ deep: [0, fn('Joins', [])] }, 'Properties.Value.deep[1]: "Fn::Joins" is not an intrinsic function'],
  [fn('Seal', 'x'), 'is not an intrinsic function'],
  [{ 'Fn::Base64': 'x', other: 1 }, 'must be the only key'],
  [fn('Join', ['a']), 'Fn::Join takes a list of 2'],
  [fn('Join', ['', 'a']), 'Fn::Join: expected a list'],
  [fn('Sub', '${AWS::NotificationARNs}'), 'Fn::Sub: expected text, but got a list'],
  [fn('Sub', [7, {}]), 'Fn::Sub takes a text'],
  [fn('Select', [2, ['a', 'b']]), 'index 2 is outside a list of 2'],
  [fn('Select', [-1, ['a']]), 'expected a whole number'],
  [fn('Split', ['', 'a']), 'the delimiter is empty'],
  [fn('Cidr', ['10.0.0.0/24', 3, 7]), 'the block is too small'],
  [fn('Cidr', ['10.0.0.0/8', 257, 2]), 'from 1 to 256'],
  [fn('Cidr', ['10.0.0.256/24', 1, 2]), 'not an IPv4 or IPv6 block'],
  [fn('FindInMap', ['Nope', 'a', 'b']), '"Nope" is not a mapping'],
  [fn('FindInMap', ['Sizes', 'dev', 'count']), 'has no "dev" → "count"'],
  [fn('If', ['Nope', 1, 2]), '"Nope" is not a condition'],
  [fn('ImportValue', 'nope'), 'nope was not found'],
  [fn('ImportValue', Ref('Queue')), 'waits on a resource'],
  [fn('GetStackOutput', { StackName: 'Producer' }), 'takes StackName and OutputName'],
  [fn('Contains', [[], 'a']), 'only in the Rules section'],
  [fn('Join', ['', [fn('Base64', Ref('Nope'))]]), '"Nope" is not'],
  [fn('Join', ['', ['{{resolve:ssm:', 'a:latest}}']]), 'is malformed'],
  [fn('Base64', '{{resolve:vault:a}}'), 'is malformed'],
  ['{{resolve:ssm:a}', 'End it with }}'],
  ['{{resolve:secretsmanager:{{resolve:ssm:a}}}}', 'put no other inside it'],
])('%j is one problem: %s', async (node, text) => {
  const { problems } = await compile(around(node), { paths: { It: 'App/It/Resource' } });
  expect(problems).toEqual([problem('App/It/Resource', text)]);
});

test('an Fn::Sub variable that does not exist warns, and keeps its text', async () => {
  const { stack, problems } = await compile(around(fn('Sub', '${HOME}/${Nope.Arn}')));
  expect(problems).toEqual([]);
  expect(stack.resources.It!.properties.Value).toBe('${HOME}/${Nope.Arn}');
  expect(stack.warnings).toEqual(Array(2).fill(expect.stringContaining('keeping placeholder')));
});

test.each([['text'], [Ref('Queue')]])('doubling %j forty times is refused', async (seed) => {
  let node = seed;
  for (let i = 0; i < 40; i++) node = fn('Sub', ['${a}${a}', { a: node }]);
  const { problems } = await compile(around(node));
  expect(problems.map((p) => p.message)).toEqual([expect.stringMatching(/longer than 4 MB|too large/)]);
});

describe('lookups', () => {
  test('they run together, once each, and never for a branch or resource that is left out', async () => {
    const lookups = fakeLookups();
    const started: string[] = [];
    const seenAtFinish: number[] = [];
    lookups.importValue.mockImplementation(async (name) => {
      started.push(name);
      await new Promise(setImmediate);
      seenAtFinish.push(started.length);
      return { value: name };
    });
    const reads = ['a', 'b', 'a'].map((name) => fn('ImportValue', name));
    const template = around([...reads, fn('If', ['No', fn('ImportValue', 'branch'), 0])], {
      Parameters: { Env: { Type: 'AWS::SSM::Parameter::Value<String>', Default: '/env' } },
      Resources: { Off: resource({ a: fn('ImportValue', 'off') }, { Condition: 'No' }) },
    });
    lookups.parameter.mockResolvedValue({ type: 'String', value: 'prod' });
    expect((await compile(template, {}, lookups)).problems).toEqual([]);
    expect(started).toEqual(['a', 'b']);
    expect(seenAtFinish).toEqual([2, 2]);
  });

  test('only reads from our own state are recorded, once each', async () => {
    const output = fn('GetStackOutput', { StackName: 'Producer', OutputName: 'Url' });
    const imports = ['ours', 'ours', 'theirs'].map((name) => fn('ImportValue', name));
    const { stack } = await compile(around([...imports, output, output]));
    const source = { sourceStack: 'Producer', sourceRegion: 'us-east-1' };
    expect(stack.scopes['']).toMatchObject({
      imports: [{ ...source, exportName: 'ours' }],
      outputReads: [{ ...source, outputName: 'Url' }],
    });
  });

  const output = { Outputs: { Out: { Value: fn('Join', ['', [fn('ImportValue', 'nope')]]), Export: { Name: 'x' } } } };

  test('an output whose read finds nothing is unresolved', async () => {
    const { stack, problems } = await compile(output);
    expect(problems).toEqual([]);
    expect(stack.scopes['']!.outputs.Out).toEqual({ value: null, exportName: 'x', unresolved: 'nope was not found.' });
  });

  test('an output whose read is denied is a problem', async () => {
    const lookups = fakeLookups();
    lookups.importValue.mockRejectedValue(new CdkwaveError('ACCESS_DENIED', 'Denied.'));
    expect((await compile(output, {}, lookups)).problems).toEqual([problem('App/Outputs/Out', 'Denied.')]);
  });

  test('an unexpected failure is not blamed on the template', async () => {
    const lookups = fakeLookups();
    lookups.importValue.mockRejectedValue(new Error('socket hang up'));
    await expect(compile(output, {}, lookups)).rejects.toThrow('socket hang up');
  });
});
