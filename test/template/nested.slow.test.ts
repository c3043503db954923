import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, CfnOutput, CfnParameter, NestedStack, Stack } from 'aws-cdk-lib';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { UNKNOWN } from '../../lambdas/template/compiled';
import { resolveSecrets } from '../../lambdas/template/dynamic-references';
import { resolve } from '../../lambdas/template/resolve';
import { compile, fn, NO_VALUE, problem, Ref, resource, sealer, unsealed } from './support';

const nested = (Parameters = {}, rest = {}) =>
  resource({ Parameters }, { Type: 'AWS::CloudFormation::Stack', ...rest });

/** A parent that passes `P` to a child, which declares it and a condition on it. */
function family(P, child, declared = {}, parent = {}) {
  const Child = {
    Parameters: { P: { Type: 'String', ...declared } },
    Conditions: { IsOn: fn('Equals', [Ref('P'), 'on']) },
    ...child,
  };
  return compile({ Resources: { Queue: resource(), Child: nested({ P }), ...parent } }, { templates: { Child } });
}
const holding = (Value) => ({ Resources: { It: resource({ Value }) } });

test('parameters are inlined through every level, and outputs stay references to the row', async () => {
  const Parameters = { P: { Type: 'String' } };
  const { stack, problems } = await compile(
    {
      Resources: { Queue: resource(), A: nested({ P: Ref('Queue') }), It: resource(fn('If', ['C', {}, {}])) },
      Conditions: { C: true },
    },
    {
      templates: {
        A: {
          Parameters,
          Resources: { B: nested({ P: Ref('P') }) },
          Outputs: { Out: { Value: fn('GetAtt', 'B.Outputs.Out') } },
        },
        'A~B': {
          Parameters,
          Resources: {
            Queue: resource(),
            It: resource({ outer: Ref('P'), own: Ref('Queue'), name: fn('Sub', '${AWS::StackName} ${AWS::StackId}') }),
          },
          Outputs: { Out: { Value: Ref('It') } },
        },
      },
    },
  );
  expect(problems).toEqual([]);
  expect(stack.resources['A~B~It']).toMatchObject({
    properties: { outer: Ref('Queue'), own: Ref('A~B~Queue'), name: 'App-A-B id/A~B' },
    dependencies: ['Queue'],
  });
  expect([stack.resources.A!.dependencies, stack.resources['A~B']!.dependencies]).toEqual([['Queue'], []]);
  expect(stack.scopes.A).toMatchObject({ outputs: { Out: { value: fn('GetAtt', ['A~B', 'Outputs.Out']) } } });
  expect(stack.scopes.A!.parameters).toEqual({});
});

test.each([
  [fn('If', ['IsOn', 'yes', 'no']), {}, 'on', 'yes'],
  [fn('If', ['IsOn', 'yes', 'no']), {}, UNKNOWN, UNKNOWN],
  [fn('Select', [0, [fn('If', ['IsOn', 'first', NO_VALUE]), 'second']]), {}, 'off', 'second'],
  [fn('Select', [1, [fn('If', ['IsOn', 'first', NO_VALUE]), 'second']]), {}, UNKNOWN, UNKNOWN],
  [Ref('P'), { Type: 'CommaDelimitedList', AllowedValues: ['z'] }, 'a, b', ['a', 'b']],
  [Ref('P'), { NoEcho: true }, 'hunter2', '<hunter2>'],
])('%j with a parameter %j that waits, and becomes %j, is %j', async (node, declared, value, expected) => {
  const { stack, problems } = await family(Ref('Queue'), holding(node), declared);
  expect(problems).toEqual([]);
  expect(unsealed(resolve(stack.resources['Child~It']!.properties, () => value, sealer))).toEqual({ Value: expected });
});

test('a literal for a NoEcho parameter is sealed in the child and in the row', async () => {
  const { stack } = await family('hunter2', holding(Ref('P')), { NoEcho: true });
  expect(JSON.stringify(stack)).not.toContain('hunter2');
  expect(unsealed(stack.resources.Child!.properties)).toEqual({ Parameters: { P: '<hunter2>' } });
  expect(unsealed(stack.resources['Child~It']!.properties)).toEqual({ Value: '<hunter2>' });
});

const reader = { Reader: resource({ a: fn('GetAtt', 'Child.Outputs.Out') }) };
const unresolved = { Outputs: { Out: { Value: fn('ImportValue', 'nope') } } };

test.each([
  ['App~Child/Parameters/P', 'must be a number', () => family('x', {}, { Type: 'Number' })],
  ['App~Child/Parameters/P', "nested stack's Parameters", () => family(NO_VALUE, {})],
  ['App~Child/Parameters/P', 'with Fn::Join', () => family(['a'], {})],
  ['App~Child/Parameters/P', 'no such parameter', () => family('a', { Parameters: {}, Conditions: {} })],
  [
    'App~Child/Parameters/P',
    'waits on',
    () => family(Ref('Queue'), {}, { Type: 'AWS::SSM::Parameter::Value<String>' }),
  ],
  ['It', 'waits on', () => family(Ref('Queue'), { Resources: { It: resource({}, { Condition: 'IsOn' }) } })],
  ['App~Child/Outputs/A', 'waits on', () => family(Ref('Queue'), { Outputs: { A: { Value: 1, Condition: 'IsOn' } } })],
  ['It', '"Queue" is not a parameter or a resource', () => family('a', holding(Ref('Queue')))],
  ['Child', '"Nope" is not', () => family(Ref('Nope'), holding(Ref('P')))],
  ['Reader', 'does not exist', () => family('off', { Outputs: { Out: { Value: 1, Condition: 'IsOn' } } }, {}, reader)],
  ['Reader', 'nope was not found', () => family('a', unresolved, {}, reader)],
  ['Child', 'Child → Reader → Child', () => family(Ref('Reader'), { Outputs: { Out: { Value: 1 } } }, {}, reader)],
  ['Child', 'not in the cloud assembly', () => compile({ Resources: { Child: nested(), ...reader } })],
])('%s is refused: %s', async (where, text, run) => {
  expect((await run()).problems).toEqual([problem(where, text)]);
});

test('a false condition skips the whole subtree', async () => {
  const template = { Conditions: { No: false }, Resources: { Child: nested({}, { Condition: 'No' }) } };
  const { stack, problems } = await compile(template, { templates: { Child: holding(Ref('Nope')) } });
  expect([problems, stack.resources, Object.keys(stack.scopes)]).toEqual([[], {}, ['']]);
});

test.each([[{}], [{ Conditions: { Yes: true } }]])('a tree of over 2,500 resources is refused (%j)', async (rest) => {
  const names = ['A', 'B', 'C', 'D', 'E'];
  const child = { Resources: Object.fromEntries(Array.from({ length: 500 }, (_, i) => [`R${i}`, resource()])) };
  const { problems } = await compile(
    { Resources: Object.fromEntries(names.map((name) => [name, nested()])), ...rest },
    { templates: Object.fromEntries(names.map((name) => [name, child])) },
  );
  expect(problems).toEqual([problem('App', '2505 resources')]);
});

test('templates that the CDK synthesized compile, and a reference joined around an ARN resolves', async () => {
  const outdir = mkdtempSync(join(tmpdir(), 'cdkwave-template-'));
  try {
    const app = new App({ outdir, analyticsReporting: true, context: { 'aws:cdk:enable-path-metadata': true } });
    const parent = new Stack(app, 'App');
    const secret = new Secret(parent, 'Secret');
    const name = new CfnParameter(parent, 'Name', { default: 'orders' });
    const child = new NestedStack(parent, 'Child');
    const queue = new Queue(child, 'Queue', { queueName: name.valueAsString, enforceSSL: true });
    new StringParameter(child, 'Copy', { stringValue: secret.secretValueFromJson('password').unsafeUnwrap() });
    new CfnOutput(parent, 'QueueArn', { value: queue.queueArn });
    const template = app.synth().getStackByName('App').template;
    const row = parent.getLogicalId(child.nestedStackResource!);
    const templates = { [row]: JSON.parse(readFileSync(join(outdir, child.templateFile), 'utf8')) };

    const { stack, problems } = await compile(template, { templates });
    expect([problems, stack.warnings]).toEqual([[], []]);
    const at = (path) => Object.values(stack.resources).find((found) => found.path === path)!;
    expect(at('App/Child/Queue/Resource').properties).toEqual({ QueueName: 'orders' });
    expect(at('App/CDKMetadata/Default').type).toBe('AWS::CDK::Metadata');
    expect(stack.scopes['']!.outputs.QueueArn!.value).toEqual(fn('GetAtt', [row, expect.stringMatching(/^Outputs\./)]));

    const arn = 'arn:aws:secretsmanager:us-east-1:111122223333:secret:Secret-AbCdEf';
    const secretString = jest.fn(async () => '{"password":"hunter2"}');
    const stored = resolve(at('App/Child/Copy/Resource').properties, () => arn, sealer);
    const { value } = await resolveSecrets(stored, { secretString, parameter: jest.fn() }, sealer);
    expect(value).toEqual({ Type: 'String', Value: 'hunter2' });
    expect(secretString.mock.calls).toEqual([[{ id: arn }]]);
  } finally {
    rmSync(outdir, { recursive: true, force: true });
  }
});
