import { S3Client } from '@aws-sdk/client-s3';
import { expandMacros } from '../../lambdas/commands/deploy/macros';
import { systemClock } from '../../lambdas/contract/clock';
import type { Settings } from '../../lambdas/contract/control-plane';
import { S3Objects } from '../../lambdas/store/s3-objects';
import { ref, resource } from '../support/apps';
import { useEmulator } from '../support/emulator';
import { contextFor } from '../support/provider';

useEmulator();

const SAM = 'AWS::Serverless-2016-10-31';
const expand = (template: any, parameters: Record<string, string> = {}): Promise<any> =>
  expandMacros({
    template: { Transform: SAM, ...template },
    parameters,
    name: 'Sam',
    runId: 'run-1',
    aws: contextFor().aws,
    runs: new S3Objects(new S3Client(), 'runs'),
    settings: { account: '000000000000', region: 'us-east-1' } as Settings,
    clock: systemClock,
  });
const fn = (more = {}) =>
  resource('AWS::Serverless::Function')({ Runtime: 'nodejs22.x', Handler: 'index.handler', InlineCode: '', ...more });

test("SAM's transform has the parameters' values and AWS's managed policies, and lets other types through", async () => {
  const { Resources } = await expand(
    {
      Transform: ['AWS::LanguageExtensions', SAM],
      Parameters: { Stage: { Type: 'String', Default: 'test' } },
      Resources: {
        Fn: fn({ InlineCode: 'code', AutoPublishAlias: ref('Stage'), Policies: ['AmazonS3ReadOnlyAccess'] }),
        // The emulator's CloudFormation cannot make this one.
        Members: resource('AWS::IAM::UserToGroupAddition')({ GroupName: 'g', Users: [] }),
      },
    },
    { Stage: 'live' },
  );
  expect(Resources).toMatchObject({
    Fn: { Type: 'AWS::Lambda::Function' },
    FnAliaslive: { Type: 'AWS::Lambda::Alias' },
    FnRole: {
      Properties: { ManagedPolicyArns: expect.arrayContaining(['arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess']) },
    },
    Members: { Type: 'AWS::IAM::UserToGroupAddition' },
  });
});

test("a template that SAM refuses fails with SAM's reason", async () => {
  await expect(expand({ Resources: { Fn: fn({ InlineCode: 'code', Memory: 1 }) } })).rejects.toMatchObject({
    code: 'MacroExpansionError',
    message: expect.stringMatching(/\[Fn\] is invalid.*Memory/),
  });
});

test('a type that AWS does not have is still refused', async () => {
  await expect(expand({ Resources: { Typo: resource('AWS::SQS::Queu')() } })).rejects.toThrow('AWS::SQS::Queu');
});

test('an application from the repository is refused by name', async () => {
  const Location = { ApplicationId: 'arn:aws:serverlessrepo:us-east-1:0:applications/any', SemanticVersion: '1.0.0' };
  const Resources = { Rotation: resource('AWS::Serverless::Application')({ Location }) };
  await expect(expand({ Resources })).rejects.toThrow('Rotation comes from the Serverless Application Repository');
});
