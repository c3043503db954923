import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { environmentOf } from '../../lambdas/contract/environment';
import { CdkwaveError } from '../../lambdas/contract/errors';
import { SEALED_REFERENCE, type Sealer } from '../../lambdas/contract/sealing';
import { compileStack } from '../../lambdas/template/compile';
import type { CompileInput, Lookups } from '../../lambdas/template/compiled';

const key = randomBytes(16);

/** Like the real one, it never seals a value the same way twice. */
export const sealer: Sealer = {
  seal(plaintext) {
    const iv = randomBytes(16);
    const box = Buffer.concat([iv, createCipheriv('aes-128-ctr', key, iv).update(plaintext)]);
    return `{{resolve:sealed:key:${box.toString('base64url')}}}`;
  },
  open: (text) =>
    text.replace(SEALED_REFERENCE, (_, __, encoded) => {
      const box = Buffer.from(encoded, 'base64url');
      return createDecipheriv('aes-128-ctr', key, box.subarray(0, 16)).update(box.subarray(16)).toString();
    }),
};

/** Shows each sealed value as `<its plaintext>`, so that one comparison checks the value and that it is sealed. */
export function unsealed(value: unknown) {
  const show = (reference: string) => `<${JSON.stringify(sealer.open(reference)).slice(1, -1)}>`;
  return JSON.parse(JSON.stringify(value).replace(SEALED_REFERENCE, show));
}

const PARAMETERS = new Map<string, any>([
  ['/app/name', { type: 'String', value: 'orders' }],
  ['/app/name:2', { type: 'String', value: 'second' }],
  ['/app/quoted', { type: 'String', value: 'say "$&"' }],
  ['/app/list', { type: 'StringList', value: 'a,b' }],
  ['/app/secure', { type: 'SecureString' }],
  ['/cdk-bootstrap/hnb659fds/version', { type: 'String', value: '30' }],
]);

const source = { stack: 'Producer', region: 'us-east-1' };
const EXPORTS = new Map<string, any>([
  ['ours', { value: 'exported', source }],
  ['theirs', { value: 'from CloudFormation' }],
  ['pointer', { value: 'ours' }],
]);

function notFound(name: string): never {
  throw new CdkwaveError('REFERENCE_UNRESOLVED', `${name} was not found.`);
}

export function fakeLookups() {
  return {
    parameter: jest.fn(async (name) => PARAMETERS.get(name) ?? notFound(name)),
    availabilityZones: jest.fn(async (region) => [`${region}a`, `${region}b`]),
    importValue: jest.fn(async (name) => EXPORTS.get(name) ?? notFound(name)),
    stackOutput: jest.fn(async ({ stack, output, region }) =>
      stack === 'Producer' ? { value: `${output} in ${region}`, source: { stack, region } } : notFound(stack),
    ),
    describe: jest.fn(async (_type, attribute, ids) =>
      (ids ?? ['subnet-1', 'subnet-2']).map((id) => (attribute ? id.replace('subnet', 'vpc') : id)),
    ),
  } satisfies Lookups;
}

export function compile(template: any, input: Partial<CompileInput> = {}, lookups: Lookups = fakeLookups()) {
  return compileStack(
    {
      stackName: 'App',
      env: environmentOf('111122223333', 'us-east-1'),
      paths: {},
      parameters: {},
      previousParameters: {},
      notificationArns: ['arn:topic'],
      stackIdOf: (scope) => `id/${scope}`,
      sealer,
      ...input,
      templates: { '': template, ...input.templates },
    },
    lookups,
  );
}

export const resource = (Properties: any = {}, rest: any = {}) => ({ Type: 'Test::Any::Thing', Properties, ...rest });
export const Ref = (name: any) => ({ Ref: name });
export const fn = (name: string, argument: any) => ({ [`Fn::${name}`]: argument });
export const NO_VALUE = Ref('AWS::NoValue');

/** A template whose resource `It` has one property, `Value`, and which has something of each kind to refer to. */
export function around(Value: any, { Resources, ...sections }: any = {}) {
  return {
    Transform: 'AWS::LanguageExtensions',
    Parameters: { Env: { Type: 'String', Default: 'prod' } },
    Mappings: { Sizes: { prod: { count: 3, zones: ['a', 'b'], data: Ref('Queue') } } },
    Conditions: { Yes: fn('Equals', [Ref('Env'), 'prod']), No: fn('Not', [{ Condition: 'Yes' }]) },
    Resources: { Queue: resource(), Off: resource({}, { Condition: 'No' }), It: resource({ Value }), ...Resources },
    ...sections,
  };
}

/** `It`'s compiled `Value`, in a template that must have no problem. */
export async function valueIn(template: any, input: Partial<CompileInput> = {}) {
  const { stack, problems } = await compile(template, input);
  expect(problems).toEqual([]);
  return stack.resources.It!.properties.Value!;
}

export const problem = (where: string, text: string) => ({ where, message: expect.stringContaining(text) });
