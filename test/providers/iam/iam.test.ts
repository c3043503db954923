import * as sdk from '@aws-sdk/client-iam';
import { mockClient } from 'aws-sdk-client-mock';
import { policy } from '../../../lambdas/providers/iam/policy';
import { role } from '../../../lambdas/providers/iam/role';
import { Driven } from '../../support/provider';
import { refusal } from '../../support/mocked-calls';
import { writesOf } from '../writes';

const iam = mockClient(sdk.IAMClient);
const made: any = { Role: { RoleName: 'r', Arn: 'arn', RoleId: 'id' } };
const plain = { AssumeRolePolicyDocument: {} };
const calls = () => writesOf(iam).map(([call]) => call);

beforeEach(() => {
  iam.reset().resolves({});
  iam.on(sdk.CreateRoleCommand).resolves(made);
});

test('a role waits for a new principal, and its policies wait for the role', async () => {
  iam
    .on(sdk.CreateRoleCommand)
    .rejectsOnce(refusal('MalformedPolicyDocumentException', 'Invalid principal in policy'))
    .resolves(made);
  iam.on(sdk.AttachRolePolicyCommand).rejectsOnce(refusal('NoSuchEntityException')).resolves({});
  await new Driven(role, { ...plain, ManagedPolicyArns: ['arn:aws:iam::aws:policy/ReadOnlyAccess'] }).create();
  expect(calls()).toEqual(['CreateRole', 'CreateRole', 'AttachRolePolicy', 'AttachRolePolicy']);
});

test('a removed description is cleared, and the session length is sent with it', async () => {
  const thing = await new Driven(role, { ...plain, Description: 'old', MaxSessionDuration: 7200 }).create();
  await thing.update({ ...plain, MaxSessionDuration: 7200 });
  expect(writesOf(iam).slice(1)).toEqual([
    ['UpdateRole', { RoleName: 'r', Description: '', MaxSessionDuration: 7200 }],
  ]);
});

test("a role's delete outlasts a policy that IAM still lists after its deletion", async () => {
  iam.on(sdk.DeleteRoleCommand).rejectsOnce(refusal('DeleteConflictException')).resolves({});
  iam.on(sdk.ListRolePoliciesCommand).resolves({ PolicyNames: ['DefaultPolicy'] });
  await (await new Driven(role, plain).create()).delete();
  expect(calls()).toEqual(['CreateRole', 'DeleteRole', 'DeleteRole']);
});

test.each([
  ['Other', ['PutRolePolicy', 'DeleteRolePolicy']],
  ['NAME', ['DeleteRolePolicy', 'PutRolePolicy']],
])('a policy renamed from Name to %s survives', async (PolicyName, order) => {
  const thing = await new Driven(policy, { PolicyName: 'Name', PolicyDocument: {}, Roles: ['r'] }).create();
  await thing.update({ ...thing.properties, PolicyName });
  expect(calls().slice(1)).toEqual(order);
});

test('a policy is on record when its second holder refuses it', async () => {
  iam.on(sdk.PutGroupPolicyCommand).rejects(refusal('LimitExceededException'));
  const thing = new Driven(policy, { PolicyName: 'p', PolicyDocument: {}, Roles: ['r'], Groups: ['g'] });
  await expect(thing.create()).rejects.toThrow('LimitExceeded');
  expect(thing.made.physicalId).toBe('p');
});

test('a policy with no holder is refused', async () => {
  await expect(new Driven(policy, { PolicyName: 'p', PolicyDocument: {} }).create()).rejects.toThrow(
    /Roles, Users or Groups/,
  );
});
