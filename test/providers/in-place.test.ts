import { ACMClient, UpdateCertificateOptionsCommand } from '@aws-sdk/client-acm';
import { LambdaClient, UpdateEventSourceMappingCommand } from '@aws-sdk/client-lambda';
import { GetObjectLockConfigurationCommand, S3Client } from '@aws-sdk/client-s3';
import { mockClient } from 'aws-sdk-client-mock';
import { certificate } from '../../lambdas/providers/acm/certificate';
import { eventBus } from '../../lambdas/providers/events/event-bus';
import { eventSourceMapping } from '../../lambdas/providers/lambda/event-source-mapping';
import { bucket } from '../../lambdas/providers/s3/bucket';
import { callsOf, inputsOf, refusal } from '../support/mocked-calls';
import { Driven } from '../support/provider';

// Changes that once needed a new resource, and that the registry now lets a provider make or refuse.

const [s3, acm, lambda] = [mockClient(S3Client), mockClient(ACMClient), mockClient(LambdaClient)];
beforeEach(() => [s3, acm, lambda].forEach((mock) => mock.reset()));

const existing = (provider: any, physicalId: string, properties: any) =>
  Object.assign(new Driven(provider, properties), { made: { physicalId, attributes: {} } });
const NOT_IN_PLACE = { code: 'ResourceUpdateNotSupportedError' };

describe('Object Lock', () => {
  const versioned = { VersioningConfiguration: { Status: 'Enabled' } };

  test('is turned on after versioning', async () => {
    s3.resolves({}).on(GetObjectLockConfigurationCommand).rejects(refusal('ObjectLockConfigurationNotFoundError'));
    await existing(bucket, 'files', {}).update({ ...versioned, ObjectLockEnabled: true });
    expect(callsOf(s3).filter((name) => name.startsWith('Put'))).toEqual([
      'PutBucketVersioning',
      'PutObjectLockConfiguration',
    ]);
  });

  test('cannot be turned off, and nothing else is changed then', async () => {
    s3.on(GetObjectLockConfigurationCommand).resolves({ ObjectLockConfiguration: { ObjectLockEnabled: 'Enabled' } });
    const locked = existing(bucket, 'files', { ...versioned, ObjectLockEnabled: true });
    await expect(locked.update({})).rejects.toMatchObject(NOT_IN_PLACE);
    expect(callsOf(s3)).toEqual(['GetObjectLockConfiguration']);
  });
});

test('a certificate moves from validation by email to DNS, and not back', async () => {
  acm.resolves({ Certificate: { Status: 'ISSUED' } } as any);
  const CertificateArn = 'arn:aws:acm:us-east-1:000000000000:certificate/1';
  const made = existing(certificate, CertificateArn, { DomainName: 'a.example' });
  await made.update({ DomainName: 'a.example', ValidationMethod: 'DNS' });
  expect(inputsOf(acm, UpdateCertificateOptionsCommand)).toEqual([
    { CertificateArn, Options: { ValidationMethod: 'DNS' } },
  ]);
  await expect(made.update({ DomainName: 'a.example' })).rejects.toMatchObject(NOT_IN_PLACE);
});

test("a Kafka mapping's schema registry changes in place, and its consumer group does not", async () => {
  lambda.resolves({ State: 'Enabled' } as any);
  const UUID = '11111111-1111-1111-1111-111111111111';
  const kafka = (config: object) => ({
    FunctionName: 'reader',
    AmazonManagedKafkaEventSourceConfig: { ConsumerGroupId: 'one', ...config },
  });
  const registry = { SchemaRegistryConfig: { SchemaRegistryURI: 'https://registry.example' } };
  expect(eventSourceMapping.replaces!(kafka({}), kafka(registry))).toEqual([]);
  expect(eventSourceMapping.replaces!(kafka({}), kafka({ ConsumerGroupId: 'two' }))).toHaveLength(1);
  await existing(eventSourceMapping, UUID, kafka({})).update(kafka(registry));
  expect(inputsOf(lambda, UpdateEventSourceMappingCommand)).toEqual([
    { UUID, AmazonManagedKafkaEventSourceConfig: registry },
  ]);
});

test("a change of a bus's event source is refused, not dropped", async () => {
  const made = existing(eventBus, 'bus', { Name: 'bus' });
  await expect(made.update({ Name: 'bus', EventSourceName: 'bus' })).rejects.toMatchObject(NOT_IN_PLACE);
});
