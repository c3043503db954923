import {
  CloudWatchLogsClient,
  CreateLogGroupCommand,
  DeleteRetentionPolicyCommand,
  DescribeIndexPoliciesCommand,
  DescribeLogGroupsCommand,
  DescribeResourcePoliciesCommand,
  GetDataProtectionPolicyCommand,
} from '@aws-sdk/client-cloudwatch-logs';
import { mockClient } from 'aws-sdk-client-mock';
import { logGroup } from '../../../lambdas/providers/logs/log-group';
import { callsOf, inputsOf, refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';

const logs = mockClient(CloudWatchLogsClient);
const policyDocument = '{"a":1}';
const resourceArn = 'arn:aws:logs:us-east-1:000000000000:log-group:app';
beforeEach(() => {
  logs.reset().resolves({});
  logs.on(DescribeLogGroupsCommand).resolves({ logGroups: [{ logGroupName: 'app', logGroupClass: 'STANDARD' }] });
  logs.on(DescribeResourcePoliciesCommand).resolves({ resourcePolicies: [{ policyDocument, revisionId: '3' }] });
});

const named = { LogGroupName: 'app' };
const make = (properties = {}) => new Driven(logGroup, { ...named, ...properties }).create();
const lastCall = () => [callsOf(logs).at(-1), logs.calls().at(-1)!.args[0].input];
const byName = { logGroupName: 'app' };
const byId = { logGroupIdentifier: 'app' };
const revised = { resourceArn, expectedRevisionId: '3' };

test.each([
  [{ KmsKeyId: 'key' }, ['AssociateKmsKey', { ...byName, kmsKeyId: 'key' }], ['DisassociateKmsKey', byName]],
  [
    { DataProtectionPolicy: { a: 1 } },
    ['PutDataProtectionPolicy', { ...byId, policyDocument }],
    ['DeleteDataProtectionPolicy', byId],
  ],
  [{ FieldIndexPolicies: [{ a: 1 }] }, ['PutIndexPolicy', { ...byId, policyDocument }], ['DeleteIndexPolicy', byId]],
  [
    { ResourcePolicyDocument: { a: 1 } },
    ['PutResourcePolicy', { ...revised, policyDocument }],
    ['DeleteResourcePolicy', revised],
  ],
  [
    { DeletionProtectionEnabled: true },
    ['PutLogGroupDeletionProtection', { ...byId, deletionProtectionEnabled: true }],
    ['PutLogGroupDeletionProtection', { ...byId, deletionProtectionEnabled: false }],
  ],
  [
    { BearerTokenAuthenticationEnabled: true },
    ['PutBearerTokenAuthentication', { ...byId, bearerTokenAuthenticationEnabled: true }],
    ['PutBearerTokenAuthentication', { ...byId, bearerTokenAuthenticationEnabled: false }],
  ],
])('%j is set and removed', async (setting: any, set, removed) => {
  const thing = await make();
  await thing.update({ ...named, ...setting });
  expect(lastCall()).toEqual(set);
  await thing.update(named);
  expect(lastCall()).toEqual(removed);
});

test("a create waits for a new key's policy, and repeats nothing that it carried", async () => {
  logs
    .on(CreateLogGroupCommand)
    .rejectsOnce(refusal('AccessDeniedException', 'The specified KMS key does not exist or is not allowed to be used'))
    .resolves({});
  await make({ KmsKeyId: 'key', DeletionProtectionEnabled: true, LogGroupClass: 'INFREQUENT_ACCESS' });
  expect(callsOf(logs)).toEqual(['CreateLogGroup', 'CreateLogGroup']);
  expect(inputsOf(logs, CreateLogGroupCommand)[1]).toEqual({
    ...byName,
    kmsKeyId: 'key',
    deletionProtectionEnabled: true,
    logGroupClass: 'INFREQUENT_ACCESS',
  });
});

test('a change of class is refused, and that refused update can be reverted', async () => {
  logs.on(DeleteRetentionPolicyCommand).rejects(refusal('ResourceNotFoundException'));
  const thing = await make();
  const attempt = { ...named, LogGroupClass: 'INFREQUENT_ACCESS', RetentionInDays: 7 };
  await expect(thing.update(attempt)).rejects.toMatchObject({ code: 'ResourceUpdateNotSupportedError' });
  thing.properties = attempt;
  await expect(thing.update(named)).resolves.toBeUndefined();
});

test("a read gives the group's own policies, not the account's", async () => {
  logs.on(GetDataProtectionPolicyCommand).resolves({ policyDocument });
  logs.on(DescribeIndexPoliciesCommand).resolves({ indexPolicies: [{ policyDocument, source: 'ACCOUNT' }] });
  const thing = await make({ DataProtectionPolicy: {}, FieldIndexPolicies: [{}], ResourcePolicyDocument: {} });
  expect((await thing.read())!.properties).toMatchObject({
    DataProtectionPolicy: { a: 1 },
    FieldIndexPolicies: [],
    ResourcePolicyDocument: { a: 1 },
  });
});
