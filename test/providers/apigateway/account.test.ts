import { APIGatewayClient, GetAccountCommand, UpdateAccountCommand } from '@aws-sdk/client-api-gateway';
import { IAMClient, ListAttachedRolePoliciesCommand, ListRolePoliciesCommand } from '@aws-sdk/client-iam';
import { mockClient } from 'aws-sdk-client-mock';
import { account } from '../../../lambdas/providers/apigateway/account';
import { inputsOf, refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';

const gateway = mockClient(APIGatewayClient);
const iam = mockClient(IAMClient);

const arn = (name: string) => `arn:aws:iam::000000000000:role/${name}`;
const OURS = 'Test-ApiCloudWatchRole73EC6FC4-A1B2C3D4E5F6';
const EARLIER = 'Test-OldCloudWatchRole73EC6FC4-F6E5D4C3B2A1';
const STOCK = 'Blog-ApiCloudWatchRole73EC6FC4-F6E5D4C3B2A1';
const EXTENDED = 'Wiki-ApiCloudWatchRole73EC6FC4-F6E5D4C3B2A1';

function regionWith(role: string | undefined) {
  const PolicyArn = 'arn:aws:iam::aws:policy/service-role/AmazonAPIGatewayPushToCloudWatchLogs';
  gateway.reset().onAnyCommand().resolves({});
  gateway.on(GetAccountCommand).resolves({ cloudwatchRoleArn: role && arn(role) });
  iam.reset();
  iam.on(ListAttachedRolePoliciesCommand).resolves({ AttachedPolicies: [{ PolicyArn }] });
  iam.on(ListRolePoliciesCommand).resolves({ PolicyNames: [] });
  iam.on(ListRolePoliciesCommand, { RoleName: EXTENDED }).resolves({ PolicyNames: ['more'] });
  iam.on(ListRolePoliciesCommand, { RoleName: 'deleted' }).rejects(refusal('NoSuchEntityException'));
  return new Driven(account, { CloudWatchRoleArn: arn(OURS) });
}
const written = () => inputsOf(gateway, UpdateAccountCommand).map(({ patchOperations }) => patchOperations[0].value);

test.each([
  ['no role', undefined],
  ["another of this stack's stock roles", EARLIER],
  ['a role that no longer exists', 'deleted'],
])('it takes the place of %s', async (_, role) => {
  await regionWith(role).create();
  expect(written()).toEqual([arn(OURS)]);
});

test.each([
  ['whose name someone chose', 'gateway-logs'],
  ['that someone gave more rights', EXTENDED],
])('it leaves a role %s, and says how to do without', async (_, role) => {
  await expect(regionWith(role).create()).rejects.toThrow('cloudWatchRole: false');
  expect(written()).toEqual([]);
});

test("another stack's stock role stays: it stands in for a stock role, and refuses any other", async () => {
  await regionWith(STOCK).create();
  await expect(new Driven(account, { CloudWatchRoleArn: arn('gateway-logs') }).create()).rejects.toThrow('left alone');
  expect(written()).toEqual([]);
});

test('it waits until a new role can be used', async () => {
  const thing = regionWith(undefined);
  const early = refusal('BadRequestException', 'The role ARN does not have required permissions configured.');
  gateway.on(UpdateAccountCommand).rejectsOnce(early).resolves({});
  await thing.create();
  expect(written()).toEqual([arn(OURS), arn(OURS)]);
});

test.each([
  [OURS, ['']],
  [STOCK, []],
])('a delete clears the role only while it is its own (%s)', async (role, expected) => {
  await regionWith(role).delete();
  expect(written()).toEqual(expected);
});

test.each([
  [STOCK, OURS],
  ['gateway-logs', 'gateway-logs'],
  ['deleted', 'deleted'],
])('with %s in its place it reads as %s', async (role, expected) => {
  expect((await regionWith(role).read())!.properties).toEqual({ CloudWatchRoleArn: arn(expected) });
});
