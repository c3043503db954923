import { make, type Row, TAGS } from '../../support/conformance';
import { allow, trust } from '../life-cycle-tools';

const role = { AssumeRolePolicyDocument: trust('lambda.amazonaws.com') };
const roleName = async () => (await make('AWS::IAM::Role', role)).Ref;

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
];
