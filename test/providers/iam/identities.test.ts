import * as sdk from '@aws-sdk/client-iam';
import { mockClient } from 'aws-sdk-client-mock';
import { instanceProfile } from '../../../lambdas/providers/iam/instance-profile';
import { managedPolicy } from '../../../lambdas/providers/iam/managed-policy';
import { user } from '../../../lambdas/providers/iam/user';
import { refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';
import { allow } from '../life-cycle-tools';
import { existing, writesOf } from '../writes';

const POLICY = 'arn:aws:iam::000000000000:policy/app';
const iam = mockClient(sdk.IAMClient);
beforeEach(() => iam.reset().resolves({}));

test('a full managed policy drops its oldest spare version, and no holder gets a document not meant for it', async () => {
  const Versions = [10, 9, 8, 7, 2].map((number) => ({ VersionId: `v${number}`, IsDefaultVersion: number === 2 }));
  iam.on(sdk.ListPolicyVersionsCommand).resolves({ Versions });
  iam.on(sdk.GetPolicyCommand).resolves({ Policy: { Arn: POLICY, DefaultVersionId: 'v11' } });
  const thing = existing(managedPolicy, POLICY, { PolicyDocument: allow('a:Old'), Roles: ['leaves', 'stays'] });
  await thing.update({ PolicyDocument: allow('a:New'), Roles: ['stays', 'joins'] });
  expect(writesOf(iam)).toMatchObject([
    ['DetachRolePolicy', { RoleName: 'leaves' }],
    ['DeletePolicyVersion', { VersionId: 'v7' }],
    ['CreatePolicyVersion', { SetAsDefault: true }],
    ['AttachRolePolicy', { RoleName: 'joins' }],
  ]);
  expect(thing.made.attributes.DefaultVersionId).toBe('v11');
});

test.each([
  [{ Password: 'new' }, ['UpdateLoginProfile', { UserName: 'u', Password: 'new', PasswordResetRequired: false }]],
  [
    { Password: 'old', PasswordResetRequired: true },
    ['UpdateLoginProfile', { UserName: 'u', PasswordResetRequired: true }],
  ],
  [undefined, ['DeleteLoginProfile', { UserName: 'u' }]],
])("a user's login becomes %j", async (LoginProfile, call) => {
  iam.on(sdk.CreateLoginProfileCommand).rejects(refusal('EntityAlreadyExistsException'));
  await existing(user, 'u', { LoginProfile: { Password: 'old' } }).update(LoginProfile ? { LoginProfile } : {});
  expect(writesOf(iam).at(-1)).toEqual(call);
});

test('a user that moves to another path has another ARN, and loses a removed boundary', async () => {
  const thing = existing(user, 'u', { PermissionsBoundary: 'arn' });
  await thing.update({ Path: '/team/' });
  expect(writesOf(iam).map(([name]) => name)).toEqual(['UpdateUser', 'DeleteUserPermissionsBoundary']);
  expect(thing.made.attributes.Arn).toBe('arn:aws:iam::000000000000:user/team/u');
});

test('an instance profile waits for a new role, and takes a lost answer for what it was', async () => {
  const InstanceProfile: any = { InstanceProfileName: 'p', Roles: [{ RoleName: 'r' }] };
  iam.on(sdk.CreateInstanceProfileCommand).resolves({ InstanceProfile });
  iam.on(sdk.GetInstanceProfileCommand).resolves({ InstanceProfile });
  iam
    .on(sdk.AddRoleToInstanceProfileCommand)
    .rejectsOnce(refusal('NoSuchEntityException'))
    .rejects(refusal('LimitExceededException'));
  await new Driven(instanceProfile, { Roles: ['r'] }).create();
  expect(iam.commandCalls(sdk.AddRoleToInstanceProfileCommand)).toHaveLength(2);
});
