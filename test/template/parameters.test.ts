import { Patterns } from '../../lambdas/template/java-pattern';
import { compile, fn, problem, Ref, resource, valueIn } from './support';

const using = (P) => ({ Parameters: { P }, Resources: { It: resource({ Value: Ref('P') }) } });
const ssm = (type) => `AWS::SSM::Parameter::Value<${type}>`;

test.each([
  [{ Type: 'String' }, '', ''],
  [{ Type: 'String', AllowedPattern: '[a-z]+', MinLength: '2', MaxLength: 2 }, 'ab', 'ab'],
  [{ Type: 'String', AllowedValues: [true, false] }, 'true', 'true'],
  [{ Type: 'String', MaxLength: 1 }, '{{resolve:ssm:a}}', '{{resolve:ssm:a}}'],
  [{ Type: 'Number', MinValue: -2, MaxValue: '0', AllowedValues: [-1.5] }, '-1.50', '-1.50'],
  [{ Type: 'List<Number>' }, '1, 2', ['1', '2']],
  [{ Type: 'CommaDelimitedList', AllowedValues: ['a', 'b'] }, ' a , b', ['a', 'b']],
  [{ Type: 'CommaDelimitedList' }, '', ['']],
  [{ Type: 'AWS::EC2::VPC::Id' }, 'vpc-1', 'vpc-1'],
  [{ Type: 'List<AWS::EC2::Subnet::Id>' }, 's-1,s-2', ['s-1', 's-2']],
  [{ Type: 'AWS::SSM::Parameter::Name' }, '/app/secure', '/app/secure'],
  [{ Type: ssm('String'), AllowedPattern: '/app/.*' }, '/app/name', 'orders'],
  [{ Type: ssm('AWS::EC2::Image::Id') }, '/app/name', 'orders'],
  [{ Type: ssm('List<String>') }, '/app/list', ['a', 'b']],
  [{ Type: ssm('CommaDelimitedList') }, '/app/list', ['a', 'b']],
])('%j given %j is %j', async (declared, P, expected) => {
  expect(await valueIn(using(declared), { parameters: { P } })).toEqual(expected);
});

test.each([
  [{ Type: 'String' }, undefined, 'Pass --parameters P=VALUE'],
  [{ Type: 'Text' }, 'a', '"Text" is not a parameter type'],
  [{}, 'a', 'Type: it is missing'],
  [{ Type: 'String', MinLength: 'two' }, 'a', 'MinLength: '],
  [{ Type: 'String', Default: Ref('AWS::Region') }, 'a', 'Default: expected text'],
  [{ Type: 'String', Required: true }, 'a', '"Required" is not allowed'],
  [{ Type: 'String', AllowedPattern: 'a|b' }, 'ab', 'must match the pattern a|b'],
  [{ Type: 'String', AllowedValues: ['a', 'b'] }, '\u001b[2J', '"\\u001b[2J" must be one of "a", "b"'],
  [{ Type: 'String', MinLength: 2, ConstraintDescription: 'Two or more.' }, 'a', '2 characters. Two or more.'],
  [{ Type: 'String', MaxLength: 2 }, 'abc', 'at most 2 characters'],
  [{ Type: 'String' }, 'é'.repeat(2049), 'limit of 4096 bytes'],
  [{ Type: 'Number' }, '0x10', 'must be a number'],
  [{ Type: 'Number' }, '', 'must be a number'],
  [{ Type: 'Number', MinValue: 0 }, '-1', 'at least 0'],
  [{ Type: 'List<Number>', MaxValue: 5 }, '1,6,7', 'at most 5'],
  [{ Type: 'CommaDelimitedList', AllowedPattern: '[a-z]' }, 'a,B', 'Each item of "a,B" must match'],
  [{ Type: 'AWS::SSM::Parameter::Name' }, '/nope', '/nope was not found'],
  [{ Type: ssm('String') }, '/nope', '/nope was not found'],
  [{ Type: ssm('String') }, '/app/secure', 'is a SecureString'],
])('a bad parameter is one problem (%#)', async (declared, P, text) => {
  const { problems } = await compile(using(declared), { parameters: P === undefined ? {} : { P } });
  expect(problems).toEqual([problem('App/Parameters/P', text)]);
});

test.each([
  [{ P: 'given' }, { P: 'previous' }, 'given'],
  [{ P: '' }, { P: 'previous' }, ''],
  [{}, { P: 'previous', Removed: 'x' }, 'previous'],
  [{}, {}, '7'],
])('with %j given and %j before, the value is %j', async (parameters, previousParameters, expected) => {
  const { stack, problems } = await compile(using({ Type: 'String', Default: 7 }), { parameters, previousParameters });
  expect(problems).toEqual([]);
  expect(stack.resources.It!.properties.Value).toBe(expected);
  expect(stack.scopes['']!.parameters).toEqual({ P: expected });
});

test('an SSM-typed parameter with a path as its default is fetched, and remembered by its path', async () => {
  const { stack } = await compile(using({ Type: ssm('String'), Default: '/app/name' }));
  expect(stack.resources.It!.properties.Value).toBe('orders');
  expect(stack.scopes['']!.parameters).toEqual({ P: '/app/name' });
});

test('a value for a parameter that the template lacks is a problem', async () => {
  const { problems } = await compile({}, { parameters: { constructor: 'x' } });
  expect(problems).toEqual([problem('App/Parameters/constructor', 'no such parameter')]);
});

test.each([
  ['(?i)[a-z]+', 'AbC', true],
  ['^(?i)abc$', 'ABC', true],
  ['(?m)^a$', 'a\nb', false],
  ['\\p{Alpha}+', 'abC', true],
  ['\\p{Alpha}+', 'é', false],
  ['[\\p{Alnum}\\_\\-]{1,3}', 'a_-', true],
  ['\\P{Digit}\\p{L}', 'aé', true],
  ['[\\w-.]+', 'a-.', true],
  ['\\A\\Qa.b\\E\\z', 'a.b', true],
  ['\\Qa.b\\E', 'axb', false],
  ['a\\:\\/\\{b}', 'a:/{b}', true],
  ['[a-z&&[^b]]', 'a', undefined],
  ['(', 'a', undefined],
  ['(a+)+', `${'a'.repeat(64)}!`, undefined],
])('whether the Java pattern %s matches %j is %s', (pattern, text, expected) => {
  expect(new Patterns().match(pattern, [text])).toBe(expected);
});

test('a pattern that cannot be checked warns', async () => {
  const { stack, problems } = await compile(using({ Type: 'String', Default: 'a', AllowedPattern: 'a++' }));
  expect(problems).toEqual([]);
  expect(stack.warnings).toEqual([expect.stringContaining('cannot be checked')]);
});

describe('rules', () => {
  const withRule = (rule) => ({
    Parameters: {
      Subnet: { Type: 'AWS::EC2::Subnet::Id', Default: 'subnet-1' },
      Subnets: { Type: 'List<AWS::EC2::Subnet::Id>', Default: 'subnet-1,subnet-3' },
    },
    Rules: { Rule: rule },
  });
  const failure = [problem('App/Rules/Rule', 'Pick again.')];

  test.each([
    [fn('Contains', [Ref('Subnets'), Ref('Subnet')]), true],
    [fn('Not', [fn('Contains', [['1', '2'], 2])]), false],
    [fn('EachMemberEquals', [['a', 'a'], 'a']), true],
    [fn('EachMemberEquals', [fn('ValueOf', ['Subnets', 'VpcId']), 'vpc-1']), false],
    [fn('Equals', [fn('ValueOf', ['Subnet', 'VpcId']), 'vpc-1']), true],
    [fn('EachMemberIn', [Ref('Subnets'), fn('RefAll', 'AWS::EC2::Subnet::Id')]), false],
    [fn('EachMemberIn', [['vpc-2'], fn('ValueOfAll', ['AWS::EC2::Subnet::Id', 'VpcId'])]), true],
    [fn('And', [fn('Equals', [1, '1']), fn('Equals', [1, 2])]), false],
    [fn('Or', [fn('Equals', [1, 2]), fn('Equals', [true, 'true'])]), true],
    [fn('If', [fn('Equals', [1, 1]), false, true]), false],
  ])('%j is %s', async (Assert, holds) => {
    const { problems } = await compile(withRule({ Assertions: [{ Assert, AssertDescription: 'Pick again.' }] }));
    expect(problems).toEqual(holds ? [] : failure);
  });

  test('a rule whose condition is false is not checked', async () => {
    const rule = { RuleCondition: fn('Equals', [1, 2]), Assertions: [{ Assert: false }] };
    expect((await compile(withRule(rule))).problems).toEqual([]);
  });
});
