import { CloudWatch } from '@aws-sdk/client-cloudwatch';
import { ECR } from '@aws-sdk/client-ecr';
import { S3 } from '@aws-sdk/client-s3';
import { SSM } from '@aws-sdk/client-ssm';
import { onTerminal } from '../cli/terminal';
import { trust } from '../providers/life-cycle-tools';
import { assembly, getAtt, nested, parameter, ref, resource } from '../support/apps';
import { cli, spawnCli, useControlPlane } from '../support/control-plane';
import { alarm } from '../support/simulation/alarms';

useControlPlane({ enforceIam: true });

const Bucket = 'cdk-hnb659fds-assets-000000000000-us-east-1';
const keyOf = (release: number) => `${String(release).repeat(64)}.zip`;
const EMPTY_ZIP = Buffer.from(`504b0506${'00'.repeat(18)}`, 'hex');

/** The arguments that deploy this release, once its code is published. */
async function shop(release: number) {
  await new S3().putObject({ Bucket, Key: keyOf(release), Body: EMPTY_ZIP });
  const Resources = {
    Role: resource('AWS::IAM::Role')({ AssumeRolePolicyDocument: trust('lambda.amazonaws.com') }),
    Fn: resource('AWS::Lambda::Function')({
      Runtime: 'nodejs22.x',
      Handler: 'index.handler',
      Role: getAtt('Role', 'Arn'),
      Code: { S3Bucket: Bucket, S3Key: keyOf(release) },
    }),
    Errors: alarm({ AlarmName: 'errors' }),
    Child: nested('child.json', { Key: `key-of-release-${release}` }),
  };
  const child = {
    Parameters: { Key: { Type: 'String', NoEcho: true } },
    Resources: {
      Stored: parameter('/shop/key', ref('Key')),
      Site: resource('AWS::CloudWatch::CompositeAlarm')({ AlarmName: 'site', AlarmRule: 'FALSE' }),
    },
  };
  return ['deploy', '--app', assembly({ Shop: { template: { Resources } } }, { 'child.json': child })];
}

const key = async () => (await new SSM().getParameter({ Name: '/shop/key' })).Parameter?.Value;

test('A bake rolls a bad release back, and revert takes back one that got through', async () => {
  expect(await cli([...(await shop(1)), '--bake', '1s'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('baking for 1.0s. Watching errors, site.'),
  });

  const baking = spawnCli([...(await shop(2)), '--bake', '5m']);
  await baking.printed('baking for 5m0s');
  for (const StateValue of ['ALARM', 'OK'] as const)
    await new CloudWatch().setAlarmState({ AlarmName: 'site', StateValue, StateReason: 'Too many errors' });
  expect(await baking.finished).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/ALARM_FIRED.*Alarm site fired.*Too many errors[^]*were rolled back/),
  });
  expect(await key()).toBe('key-of-release-1');

  expect((await cli(await shop(3))).code).toBe(0);
  const terminal = onTerminal(['revert', 'Shop']);
  await terminal.shown(/Revert Shop \(us-east-1\)\? \(y\/n\) $/);
  terminal.type('y\n');
  const { code, text } = await terminal.finished;
  expect(text).toMatch(
    new RegExp(`${keyOf(1)}[^]*does not come back[^]*\\(y/n\\)[^]*Stack Shop \\(us-east-1\\) reverted`),
  );
  expect([code, await key(), text.includes('key-of-release')]).toEqual([0, 'key-of-release-1', false]);

  await new S3().deleteObject({ Bucket, Key: keyOf(3) });
  expect(await cli(['revert', 'Shop', '--yes'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`s3://${Bucket}/${keyOf(3)} is gone`),
  });
});

test("An image asset counts as published until the CDK's repository is made, and then only if it is there", async () => {
  const repositoryName = 'cdk-hnb659fds-container-assets-000000000000-us-east-1';
  const find = () => new ECR().describeImages({ repositoryName, imageIds: [{ imageTag: 'abc' }] });
  expect((await find()).imageDetails).toMatchObject([{ imageTags: ['abc'] }]);
  await new ECR().createRepository({ repositoryName });
  await expect(find()).rejects.toMatchObject({ name: 'ImageNotFoundException' });
});
