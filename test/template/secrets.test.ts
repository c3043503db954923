import fc from 'fast-check';
import { hasReference } from '../../lambdas/contract/references';
import { isMasked, wrap } from '../../lambdas/contract/sealing';
import { resolvePublic, resolveSecrets } from '../../lambdas/template/dynamic-references';
import { opened } from '../../lambdas/template/secret-text';
import { around, compile, fakeLookups, fn, Ref, sealer, unsealed, valueIn } from './support';

const ARN = 'arn:aws:secretsmanager:eu-west-1:111122223333:secret:db-AbCdEf';
const DB = '{{resolve:secretsmanager:db}}';
const base64 = (text) => Buffer.from(text).toString('base64');
const sourceOf = (secret) => ({ secretString: jest.fn(async () => secret), parameter: jest.fn(async () => secret) });
const finish = async (value, secret = '') => (await resolveSecrets(value, sourceOf(secret), sealer)).value;

function withNoEcho(node, value, declared = {}) {
  const Parameters = { Env: { Type: 'String', NoEcho: true, ...declared } };
  return [around(node, { Parameters }), { parameters: { Env: sealer.seal(value) } }] as const;
}

describe('NoEcho parameters', () => {
  test.each([
    [fn('Sub', 'a${Env}b'), 'prod', {}, 'a<prod>b'],
    [fn('If', ['Yes', 'same', 'other']), 'prod', {}, 'same'],
    [fn('FindInMap', ['Sizes', Ref('Env'), 'zones']), 'prod', {}, ['<a>', '<b>']],
    [fn('Split', [':', Ref('Env')]), `a:${DB}`, {}, ['<a>', '<{{resolve>', '<secretsmanager>', '<db}}>']],
    [fn('Select', [Ref('Env'), ['a', 'b']]), '1', { Type: 'Number' }, '<b>'],
    [fn('Cidr', [Ref('Env'), 1, 8]), '10.0.0.0/16', {}, ['<10.0.0.0/24>']],
    [Ref('Env'), 'a, b', { Type: 'CommaDelimitedList', AllowedValues: ['a', 'b'] }, ['<a>', '<b>']],
    [Ref('Env'), '/app/name', { Type: 'AWS::SSM::Parameter::Value<String>' }, '<orders>'],
  ])('%j of %j stays sealed', async (node, value, declared, expected) => {
    expect(unsealed(await valueIn(...withNoEcho(node, value, declared)))).toEqual(expected);
  });

  test.each([
    ['old', '<old>'],
    [DB, DB],
    [`old${DB}`, `<old>${DB}`],
  ])('the unsealed earlier value %j becomes %j', async (Env, expected) => {
    const { stack } = await compile(withNoEcho(Ref('Env'), '')[0], { previousParameters: { Env } });
    const kept = [stack.resources.It!.properties.Value, stack.scopes['']!.parameters.Env];
    expect(unsealed(kept)).toEqual([expected, expected]);
  });

  test.each([
    [1, { AllowedPattern: '[0-9]+' }],
    [1, { Type: 'Number' }],
    [1, { Type: 'AWS::SSM::Parameter::Value<String>' }],
    [fn('FindInMap', ['Sizes', Ref('Env'), 'count']), {}],
    [fn('FindInMap', [Ref('Env'), 'a', 'b']), {}],
    [fn('Select', [Ref('Env'), []]), {}],
    [fn('Cidr', [Ref('Env'), 1, 8]), {}],
    [fn('ImportValue', Ref('Env')), {}],
    [fn('GetAtt', ['Queue', Ref('Env')]), {}],
    [fn('Sub', '{{resolve:ssm:a:${Env}}}'), {}],
  ])('the problem with %j and %j does not quote the value', async (node, declared) => {
    const result = await compile(...withNoEcho(node, 'hunter2', declared));
    expect(result.problems).toHaveLength(1);
    expect(JSON.stringify(result)).not.toContain('hunter2');
  });

  test('a secret may be named by one, and a failed read does not quote the name', async () => {
    const value = await valueIn(...withNoEcho(fn('Sub', '{{resolve:secretsmanager:${Env}:SecretString}}'), ARN));
    const source = sourceOf('found');
    expect((await resolveSecrets(value, source, sealer)).value).toBe('found');
    expect(source.secretString.mock.calls).toEqual([[{ id: ARN }]]);
    source.secretString.mockRejectedValue(new Error(`No ${ARN}`));
    await expect(resolveSecrets(value, source, sealer)).rejects.toThrow(
      '"{{resolve:secretsmanager:***:SecretString}}"',
    );
  });

  test('a value that was sealed twice compares as equal, inside wrappers too', () => {
    const [a, b, c] = ['x', 'x', 'y'].map((text) => opened(wrap('base64', `${DB}${sealer.seal(text)}`), sealer));
    expect([a === b, a === c]).toEqual([true, false]);
  });
});

describe('wrappers', () => {
  test('the base64 of a reference is the same each time, masked, and fetches nothing', async () => {
    const lookups = fakeLookups();
    const text = `{{resolve:ssm:/app/name}} ${DB}`;
    const { stack } = await compile(around(fn('Base64', text)), {}, lookups);
    expect(stack.resources.It!.properties.Value).toBe(`{{resolve:base64:${Buffer.from(text).toString('base64url')}}}`);
    expect(lookups.parameter).not.toHaveBeenCalled();
    expect([wrap('base64', DB), wrap('json', DB)].map(isMasked)).toEqual([true, true]);
  });

  test('any secret survives Fn::ToJsonString and Fn::Base64', async () => {
    const awkward = fc.constantFrom('"', '\\', '\n', '$&', 'é', '😀', '}}', DB, '{{resolve:', 'a');
    const node = fn('Base64', fn('ToJsonString', { inner: fn('ToJsonString', [Ref('Env'), `"${DB}`]) }));
    await fc.assert(
      fc.asyncProperty(fc.string({ unit: awkward }), async (secret) => {
        const value = await finish(await valueIn(...withNoEcho(node, secret)), secret);
        expect(value).toBe(base64(JSON.stringify({ inner: JSON.stringify([secret, `"${secret}`]) })));
      }),
      { seed: 1, numRuns: 50 },
    );
  });
});

describe('resolvePublic', () => {
  const kept = [DB, '{{resolve:ssm:/app/secure}}', '{{resolve:ssm-secure:/app/name}}', sealer.seal('x')];

  test.each([
    ['{{resolve:ssm:/app/name}}-{{resolve:ssm:/app/name:2}}', 'orders-second'],
    [{ a: ['{{resolve:ssm:/app/list}}', 1] }, { a: ['a,b', 1] }],
    [wrap('base64', wrap('json', '{{resolve:ssm:/app/quoted}}')), base64('say \\"$&\\"')],
    [wrap('base64', `{{resolve:ssm:/app/name}}${DB}`), wrap('base64', `orders${DB}`)],
    [kept, kept],
  ])('it puts in only what is no secret (%#)', async (value, expected) => {
    expect(await resolvePublic(value, fakeLookups().parameter)).toEqual(expected);
  });
});

describe('resolveSecrets', () => {
  const json = '{"password":"p","port":5432}';

  test.each([
    ['db', { id: 'db' }, json],
    ['db:SecretString:::', { id: 'db' }, json],
    ['db::password', { id: 'db' }, 'p'],
    [ARN, { id: ARN }, json],
    [`${ARN}:SecretString:port:AWSPREVIOUS:`, { id: ARN, stage: 'AWSPREVIOUS' }, '5432'],
    ['a/b:SecretString:::v1', { id: 'a/b', versionId: 'v1' }, json],
  ])('secretsmanager:%s reads %j', async (body, request, expected) => {
    const source = sourceOf(json);
    expect((await resolveSecrets(`{{resolve:secretsmanager:${body}}}`, source, sealer)).value).toBe(expected);
    expect(source.secretString.mock.calls).toEqual([[request]]);
  });

  test.each([
    ['ssm:/a/b', '/a/b'],
    ['ssm-secure:a:3', 'a:3'],
    ['ssm:arn:aws:ssm:us-east-1:111122223333:parameter/a:3', 'arn:aws:ssm:us-east-1:111122223333:parameter/a:3'],
  ])('%s reads the parameter %s', async (body, name) => {
    const source = sourceOf('v');
    expect((await resolveSecrets(`{"a":{"b":{{resolve:${body}}}}}`, source, sealer)).value).toBe('{"a":{"b":v}}');
    expect(source.parameter.mock.calls).toEqual([[name]]);
  });

  test('two references to one value each keep their own, and the secret is read once', async () => {
    const [a, b] = ['a', 'b'].map((key) => `{{resolve:secretsmanager:db:SecretString:${key}}}`);
    const source = sourceOf('{"a":"same","b":"same"}');
    const stored = { one: a!, two: `${b}${a}` };
    expect(await resolveSecrets(stored, source, sealer)).toEqual({
      value: { one: 'same', two: 'samesame' },
      revealed: [a, b].map((reference) => ({ plaintext: 'same', reference })),
    });
    expect(stored.one).toBe(a);
    expect(source.secretString).toHaveBeenCalledTimes(1);
  });

  test('a wrapper reveals its result and what is inside it', async () => {
    const { revealed } = await resolveSecrets(wrap('base64', DB), sourceOf('p'), sealer);
    expect(revealed.map((entry) => entry.plaintext)).toEqual(['p', base64('p')]);
  });

  test('a secret that looks like a reference stays literal', async () => {
    const lookalike = `$& ${sealer.seal('x')} ${DB}`;
    expect(await finish([DB, sealer.seal(lookalike)], lookalike)).toEqual([lookalike, lookalike]);
  });

  test.each([
    ['secretsmanager:db:SecretString:a', 'hunter2', 'not a JSON object'],
    ['secretsmanager:db:SecretString:a', '["hunter2"]', 'not a JSON object'],
    ['secretsmanager:db:SecretString:constructor', '{"a":"hunter2"}', 'that the secret lacks'],
    ['secretsmanager:db:SecretBinary', '', 'malformed'],
    ['secretsmanager:db:SecretString::stage:version', '', 'not both'],
    ['secretsmanager:db:SecretString::::', '', 'malformed'],
    ['secretsmanager:arn:aws:secretsmanager', '', 'malformed'],
    ['secretsmanager:', '', 'malformed'],
    ['ssm:', '', 'malformed'],
    ['unknown', '', 'malformed'],
  ])('%s over %j fails without quoting it', async (body, secret, text) => {
    const error: any = await finish(`{{resolve:${body}}}`, secret).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'REFERENCE_UNRESOLVED', message: expect.stringContaining(text) });
    expect(`${error.message} ${error.cause}`).not.toContain('hunter2');
  });
});

test.each([
  [`a ${DB}`, true],
  [sealer.seal('x'), true],
  ['{{ resolve }} {{resolve:', false],
  ['{{resolve:'.repeat(100_000), false],
])('hasReference tells references from other text (%#)', (text, expected) => {
  expect(hasReference(text)).toBe(expected);
});
