import { IAM } from '@aws-sdk/client-iam';
import { Lambda } from '@aws-sdk/client-lambda';
import { zipInlineCode } from '../../lambdas/providers/lambda/inline-code';
import { allow, trust } from '../providers/life-cycle-tools';
import { assembly, getAtt, ref, resource } from '../support/apps';
import { useControlPlane } from '../support/control-plane';
import { run } from '../support/services';

useControlPlane();

const [RoleName, FunctionName, Runtime] = ['worker', 'worker', 'nodejs22.x'];
const grant = (PolicyName: string, role: unknown) =>
  resource('AWS::IAM::Policy')({ PolicyName, PolicyDocument: allow('s3:GetObject'), Roles: [role] });
const Resources = {
  Role: resource('AWS::IAM::Role')({ RoleName, AssumeRolePolicyDocument: trust('lambda.amazonaws.com') }),
  Grant: grant('ours', ref('Role')),
  Fn: resource('AWS::Lambda::Function')({
    FunctionName,
    Runtime,
    Handler: 'index.handler',
    Role: getAtt('Role', 'Arn'),
    Code: { ZipFile: 'exports.handler = async () => 1;' },
  }),
};

test("a policy added by hand and replaced code are drift, and are reverted or accepted; a stack's policy is neither", async () => {
  const [iam, lambda] = [new IAM(), new Lambda()];
  const app = assembly({
    Worker: { template: { Resources } },
    Reader: { template: { Resources: { Grant: grant('theirs', RoleName) } }, dependencies: ['Worker'] },
  });
  const hash = async () => (await lambda.getFunctionConfiguration({ FunctionName })).CodeSha256;
  const policies = async () => (await iam.listRolePolicies({ RoleName })).PolicyNames!.sort();
  const drift = (...flags: string[]) => run('drift', 'Worker', ...flags);
  async function meddle() {
    await iam.putRolePolicy({ RoleName, PolicyName: 'admin', PolicyDocument: JSON.stringify(allow('*')) });
    await lambda.updateFunctionCode({ FunctionName, ZipFile: zipInlineCode('exports.handler = 2;', Runtime) });
  }
  expect((await run('deploy', '--all', '--app', app)).code).toBe(0);
  const deployed = await hash();

  await meddle();
  const { code, stacks } = await drift();
  const differences = stacks[0].drift.flatMap((finding: any) => finding.differences);
  expect([code, differences.sort((a: any, b: any) => a.name.localeCompare(b.name))]).toMatchObject([
    1,
    [
      { name: 'Code.CodeSha256', before: deployed },
      { name: 'Policies', after: [{ PolicyName: 'admin' }] },
    ],
  ]);
  expect([(await drift('--revert', '--yes')).code, await hash(), await policies()]).toEqual([
    0,
    deployed,
    ['ours', 'theirs'],
  ]);

  await meddle();
  expect((await drift('--accept', '--yes')).code).toBe(0);
  expect((await run('deploy', '--all', '--app', app)).code).toBe(0);
  expect([await hash(), await policies(), (await drift()).code]).toEqual([deployed, ['admin', 'ours', 'theirs'], 0]);
});
