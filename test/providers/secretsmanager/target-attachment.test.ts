import { DescribeDBInstancesCommand, RDSClient } from '@aws-sdk/client-rds';
import * as sdk from '@aws-sdk/client-secrets-manager';
import { mockClient } from 'aws-sdk-client-mock';
import { targetAttachment } from '../../../lambdas/providers/secretsmanager/target-attachment';
import { refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';
import { writesOf } from '../writes';

const [secrets, rds] = [mockClient(sdk.SecretsManagerClient), mockClient(RDSClient)];
const properties = { SecretId: 'arn', TargetId: 'db', TargetType: 'AWS::RDS::DBInstance' };
let value: string;
beforeEach(() => {
  value = '{"password":"hunter2"}';
  secrets
    .reset()
    .on(sdk.DescribeSecretCommand)
    .resolves({ ARN: 'arn', VersionIdsToStages: { v: ['AWSCURRENT'] } });
  secrets.on(sdk.GetSecretValueCommand).callsFake(() => ({ SecretString: value }));
  secrets.on(sdk.PutSecretValueCommand).callsFake((input) => void (value = input.SecretString));
  const database = { DBInstanceIdentifier: 'db', Engine: 'sqlserver-ex' };
  rds
    .reset()
    .on(DescribeDBInstancesCommand)
    .resolvesOnce({ DBInstances: [database] })
    .resolves({ DBInstances: [{ ...database, Endpoint: { Address: 'db.example', Port: 1433 } }] });
});

test('an attachment waits for an endpoint, writes it once, and takes only that away again', async () => {
  const thing = await (await new Driven(targetAttachment, properties).create()).create();
  expect(JSON.parse(value)).toEqual({
    password: 'hunter2',
    engine: 'sqlserver',
    host: 'db.example',
    port: 1433,
    dbInstanceIdentifier: 'db',
  });
  await thing.delete(targetAttachment.slots!(properties));
  expect(writesOf(secrets)).toHaveLength(1);
  await thing.delete();
  await thing.delete();
  expect([value, writesOf(secrets).length]).toEqual(['{"password":"hunter2"}', 2]);

  secrets.on(sdk.DescribeSecretCommand).rejects(refusal('ResourceNotFoundException'));
  await thing.delete();
  expect(await thing.read()).toBeUndefined();
});

test('a secret that is not JSON is refused without being quoted', async () => {
  value = 'hunter2';
  await expect(new Driven(targetAttachment, properties).create()).rejects.toThrow(/^(?!.*hunter2).*JSON object/);
});

test('another kind of target is left to Cloud Control', () => {
  const { error } = targetAttachment.schema.safeParse({ ...properties, TargetType: 'AWS::Redshift::Cluster' });
  expect(error!.issues).toMatchObject([{ code: 'unrecognized_keys', path: ['TargetType'] }]);
});
