import { IAM } from '@aws-sdk/client-iam';
import { make, type Row, TAGS } from '../../support/conformance';
import { allow, trust } from '../life-cycle-tools';

const role = { AssumeRolePolicyDocument: trust('lambda.amazonaws.com') };
const roleName = async () => (await make('AWS::IAM::Role', role)).Ref;
const userName = async () => (await make('AWS::IAM::User')).Ref;
const groupName = async (GroupName: string) => (await new IAM().createGroup({ GroupName })).Group!.GroupName;

export const rows: Row[] = [
  {
    type: 'AWS::IAM::Role',
    setUp: () => ({
      create: { ...role, MaxSessionDuration: 7200, Tags: TAGS.create },
      update: { AssumeRolePolicyDocument: trust('ec2.amazonaws.com'), Tags: TAGS.update },
      remove: { MaxSessionDuration: 3600, Tags: undefined },
    }),
  },
  {
    type: 'AWS::IAM::Policy',
    skip: { remove: 'It has no optional setting.' },
    setUp: async () => ({
      create: { PolicyName: 'inline', PolicyDocument: allow('s3:GetObject'), Roles: [await roleName()] },
      update: { PolicyDocument: allow('s3:PutObject'), Roles: [await roleName()] },
    }),
  },
  {
    type: 'AWS::IAM::ManagedPolicy',
    async setUp() {
      const [Roles, Users] = [[await roleName()], [await userName()]];
      return {
        create: { Path: '/app/', Description: 'one', PolicyDocument: allow('s3:GetObject'), Roles, Users },
        update: {
          PolicyDocument: allow('s3:PutObject'),
          Roles: [await roleName()],
          Groups: [await groupName('auditors')],
        },
        remove: { Users: undefined },
        check: async ({ made }) =>
          expect((await new IAM().listAttachedRolePolicies({ RoleName: Roles[0] })).AttachedPolicies).toMatchObject([
            { PolicyArn: made.physicalId },
          ]),
      };
    },
  },
  {
    type: 'AWS::IAM::User',
    setUp: async () => ({
      create: {
        Groups: [await groupName('first')],
        ManagedPolicyArns: ['arn:aws:iam::aws:policy/ReadOnlyAccess'],
        Policies: [{ PolicyName: 'one', PolicyDocument: allow('s3:GetObject') }],
        Tags: TAGS.create,
      },
      update: {
        Groups: [await groupName('second')],
        Policies: [{ PolicyName: 'two', PolicyDocument: allow('s3:PutObject') }],
        Tags: TAGS.update,
      },
      remove: { ManagedPolicyArns: undefined, Tags: undefined },
    }),
  },
  {
    type: 'AWS::IAM::AccessKey',
    unread: { Serial: 'It is never sent.' },
    setUp: async () => ({
      create: { UserName: await userName(), Serial: 1, Status: 'Active' },
      update: { Status: 'Inactive' },
      remove: { Status: 'Active' },
      check: async ({ made }) => expect(made.secretAttributes).toEqual(['SecretAccessKey']),
    }),
  },
  {
    type: 'AWS::IAM::InstanceProfile',
    skip: { remove: 'It has no optional setting.' },
    setUp: async () => ({
      create: { Path: '/app/', Roles: [await roleName()] },
      update: { Roles: [await roleName()] },
    }),
  },
];
