import { inspect } from 'node:util';
import {
  CreateSecretCommand,
  DeleteSecretCommand,
  DescribeSecretCommand,
  GetRandomPasswordCommand,
  ReplicateSecretToRegionsCommand,
  SecretsManagerClient,
  UpdateSecretCommand,
} from '@aws-sdk/client-secrets-manager';
import { mockClient } from 'aws-sdk-client-mock';
import { secret } from '../../../lambdas/providers/secretsmanager/secret';
import { callsOf, inputsOf, refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';

const ARN = 'arn:aws:secretsmanager:us-east-1:000000000000:secret:db-AbCdEf';
const RandomPassword = 'hunter"2\\$&';
const secrets = mockClient(SecretsManagerClient);
beforeEach(() => void secrets.reset().resolves({ ARN, RandomPassword }));

const gone = refusal('ResourceNotFoundException');
const scheduled = refusal('InvalidRequestException', 'a secret with this name is already scheduled for deletion.');
const keyed = { GenerateSecretString: { SecretStringTemplate: '{}', GenerateStringKey: '__proto__' } };
const replicas = (Status?: any) => ({
  ARN,
  ReplicationStatus: Status ? [{ Region: 'eu-west-1', Status, StatusMessage: 'why' }] : [],
});
function existing(properties = {}) {
  return Object.assign(new Driven(secret, properties), { made: { physicalId: ARN, attributes: {} } });
}

test('a create carries the token, and waits for a namesake to finish being deleted', async () => {
  secrets.on(DescribeSecretCommand).resolves({ ARN, DeletedDate: new Date() });
  secrets.on(CreateSecretCommand).rejectsOnce(scheduled).resolves({ ARN });
  const thing = new Driven(secret, keyed);
  expect(await thing.find()).toBeUndefined();
  await thing.create();
  expect(inputsOf(secrets, CreateSecretCommand)[1]).toEqual({
    Name: thing.name,
    ClientRequestToken: thing.token,
    SecretString: `{"__proto__":${JSON.stringify(RandomPassword)}}`,
  });
});

test('a namesake in its recovery window is left alone, and the error says what to do', async () => {
  secrets.on(CreateSecretCommand).rejects(scheduled);
  await expect(new Driven(secret, { Name: 'db' }).create()).rejects.toMatchObject({
    code: 'NAME_TAKEN',
    message: expect.stringContaining('Choose another name'),
  });
  expect(new Set(callsOf(secrets))).toEqual(new Set(['CreateSecret']));
});

test.each([
  ['as it is', (value: string) => refusal('ValidationException', `bad ${value}`), { GenerateSecretString: {} }],
  ['inside its JSON', (value: string) => refusal('ValidationException', `bad ${value}`), keyed],
  ['escaped again', (value: string) => refusal('ValidationException', `bad ${JSON.stringify(value)}`), keyed],
  ['in a lost answer', (value: string) => Object.assign(new Error(`bad ${value}`), { code: 'ECONNRESET' }), keyed],
])('a password that an error quotes %s is masked', async (_, fail, properties) => {
  secrets.on(CreateSecretCommand).callsFake(({ SecretString }) => Promise.reject(fail(SecretString)));
  const error = await new Driven(secret, properties).create().catch((thrown) => thrown);
  expect(error.message).toContain('***');
  expect(inspect(error)).not.toContain('hunter');
});

test('an update that is repeated keeps the password of its first try', async () => {
  const thing = existing(keyed);
  const request = { ...thing.request(), previous: {}, previousTags: {} };
  secrets
    .on(DescribeSecretCommand)
    .resolvesOnce({ ARN })
    .resolves({ ARN, VersionIdsToStages: { [thing.token]: ['AWSCURRENT'] } });
  await secret.update(thing.context, request);
  await secret.update(thing.context, request);
  expect(inputsOf(secrets, GetRandomPasswordCommand)).toHaveLength(1);
  expect(inputsOf(secrets, UpdateSecretCommand)).toMatchObject([{ ClientRequestToken: thing.token }]);
});

test('a delete removes the replicas, leaves no recovery window, and waits until the name is free', async () => {
  secrets
    .on(DeleteSecretCommand)
    .rejectsOnce(refusal('InvalidParameterException', 'it still has replica regions'))
    .resolves({});
  secrets
    .on(DescribeSecretCommand)
    .resolvesOnce(replicas('InSync'))
    .resolvesOnce({ ARN, DeletedDate: new Date() })
    .rejects(gone);
  await existing().delete();
  expect(callsOf(secrets)).toEqual([
    'DeleteSecret',
    'DescribeSecret',
    'RemoveRegionsFromReplication',
    'DeleteSecret',
    'DescribeSecret',
    'DescribeSecret',
  ]);
  expect(inputsOf(secrets, DeleteSecretCommand)[1]).toEqual({ SecretId: ARN, ForceDeleteWithoutRecovery: true });
});

test('a delete that AWS refuses for another reason fails', async () => {
  secrets.on(DeleteSecretCommand).rejects(refusal('InvalidRequestException', 'managed by another service'));
  await expect(existing().delete()).rejects.toThrow('managed by another service');
});

test('a replica that fails after a successful answer fails the create', async () => {
  secrets
    .on(DescribeSecretCommand)
    .resolvesOnce(replicas())
    .resolvesOnce(replicas('InProgress'))
    .resolves(replicas('Failed'));
  await expect(new Driven(secret, { ReplicaRegions: [{ Region: 'eu-west-1' }] }).create()).rejects.toThrow(
    'could not be replicated to eu-west-1 (why)',
  );
  expect(inputsOf(secrets, ReplicateSecretToRegionsCommand)).toHaveLength(1);
});

test('a replica with a new key is made again once the old one is gone', async () => {
  secrets
    .on(DescribeSecretCommand, { SecretId: ARN })
    .resolvesOnce(replicas('InSync'))
    .resolvesOnce(replicas())
    .resolvesOnce(replicas())
    .resolves(replicas('InSync'));
  secrets
    .on(DescribeSecretCommand, { SecretId: ARN.replace('us-east-1', 'eu-west-1') })
    .resolvesOnce({ ARN })
    .rejects(gone);
  const ReplicaRegions = [{ Region: 'eu-west-1', KmsKeyId: 'key' }];
  await existing({ ReplicaRegions: [{ Region: 'eu-west-1' }] }).update({ ReplicaRegions });
  expect(callsOf(secrets)).toEqual([
    'DescribeSecret',
    'RemoveRegionsFromReplication',
    ...Array(4).fill('DescribeSecret'),
    'ReplicateSecretToRegions',
    'DescribeSecret',
  ]);
  expect(inputsOf(secrets, ReplicateSecretToRegionsCommand)).toEqual([
    { SecretId: ARN, AddReplicaRegions: ReplicaRegions },
  ]);
});

test.each([
  [{ SecretString: 'x', GenerateSecretString: {} }, /not both/],
  [{ GenerateSecretString: { GenerateStringKey: 'key' } }, /or neither/],
  [{ GenerateSecretString: { GenerateStringKey: 'key', SecretStringTemplate: '{broken' } }, /must be a JSON object/],
])('%j is refused before any call', async (properties: any, message) => {
  await expect(async () => new Driven(secret, properties).create()).rejects.toThrow(message);
  expect(callsOf(secrets)).toEqual([]);
});

test("a generated name has the one hyphen that the CDK's secretName expects", () => {
  expect(secret.naming!.decorate!('my-shop-Password-1A2B3C4D', {})).toBe('my_shop_Password-1A2B3C4D');
});
