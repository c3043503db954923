import { GetParametersCommand, PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { mockClient } from 'aws-sdk-client-mock';
import { parameter } from '../../../lambdas/providers/ssm/parameter';
import { callsOf, inputsOf, refusal } from '../../support/mocked-calls';
import { contextFor, Driven } from '../../support/provider';

const ssm = mockClient(SSMClient);
beforeEach(() => void ssm.reset().resolves({}));

const plain = { Type: 'String', Value: 'ami-1' };
const image = { ...plain, DataType: 'aws:ec2:image' };

const holding =
  (Value: string) =>
  ({ Names }: any) => ({ Parameters: [{ Name: Names[0], Value }] });

test('a plain parameter costs one call each to look for, make and delete', async () => {
  ssm.on(GetParametersCommand).resolves({});
  const thing = new Driven(parameter, { ...plain, Tags: { team: 'a' } });
  await thing.find();
  await (await thing.create()).delete();
  expect(callsOf(ssm)).toEqual(['GetParameters', 'PutParameter', 'DeleteParameter']);
});

test('removed properties are overwritten, because SSM keeps what a write leaves out', async () => {
  ssm.on(GetParametersCommand).callsFake(holding('ami-1'));
  const thing = await new Driven(parameter, {
    ...image,
    Policies: '[{"Type":"Expiration"}]',
    Description: 'x',
    AllowedPattern: '.*',
  }).create();
  await thing.update(plain);
  expect(inputsOf(ssm, PutParameterCommand)[1]).toMatchObject({
    Policies: '[{}]',
    DataType: 'text',
    Description: '',
    AllowedPattern: '',
  });
});

test('an image id is written once, and awaited until SSM has checked it', async () => {
  ssm
    .on(GetParametersCommand)
    .resolvesOnce({})
    .callsFakeOnce(holding('ami-1'))
    .callsFakeOnce(holding('ami-1'))
    .callsFake(holding('ami-2'));
  await (await new Driven(parameter, image).create()).update({ ...image, Value: 'ami-2' });
  const round = ['PutParameter', 'GetParameters', 'GetParameters'];
  expect(callsOf(ssm)).toEqual([...round, ...round]);
});

test('an image id that SSM drops in silence is a failure', async () => {
  ssm.on(GetParametersCommand).resolves({});
  await expect(new Driven(parameter, image).create()).rejects.toThrow(/did not accept the value/);
});

test('a SecureString is refused', () => {
  expect(() => parameter.schema.parse({ ...plain, Type: 'SecureString' })).toThrow(/use a Secrets Manager secret/);
});

test.each([
  ['Shop-Key-1', 'Shop-Key-1'],
  ['AwsShop-Key-1', 'p-AwsShop-Key-1'],
  ['SSMStack-Key-1', 'p-SSMStack-Key-1'],
])('the generated name %s becomes %s, clear of the reserved prefixes', (name, expected) => {
  expect(parameter.naming!.decorate!(name, plain as any)).toBe(expected);
});

test('parameters that are read together share their calls, and one that is refused fails alone', async () => {
  ssm
    .on(GetParametersCommand)
    .callsFake(({ Names }) =>
      Names.includes('p0')
        ? Promise.reject(refusal('AccessDeniedException'))
        : { Parameters: Names.map((Name: string) => ({ Name })) },
    );
  const context = contextFor();
  const find = (Name: string) =>
    parameter.find!(context, new Driven(parameter, { Name, Type: 'String', Value: 'x' }).request());
  const found = await Promise.allSettled(Array.from({ length: 30 }, (_, i) => find(`p${i}`)));
  expect(found.map((each) => each.status === 'fulfilled' && each.value?.physicalId)).toEqual(
    found.map((_, i) => i > 0 && `p${i}`),
  );
  expect(callsOf(ssm)).toHaveLength(3 + 10);
});
