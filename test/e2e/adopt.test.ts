import { CloudFormation, waitUntilStackCreateComplete } from '@aws-sdk/client-cloudformation';
import { S3 } from '@aws-sdk/client-s3';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import { getAtt, parameter, queue, ref, resource, stackOf, topic } from '../support/apps';
import { useControlPlane } from '../support/control-plane';
import { queuesNamed, recordOf, run, topicsNamed, valueOf } from '../support/services';

const plane = useControlPlane();
const sqs = () => new SQS({ useQueueUrlAsEndpoint: false });

test('drift finds a changed and a deleted resource, and --revert and a deploy mend them', async () => {
  const app = stackOf('Moved', { Queue: queue(), Note: parameter('/moved/note', 'ours') });
  await run('deploy', '--app', app);
  const [QueueUrl] = await queuesNamed('Moved');
  await sqs().setQueueAttributes({ QueueUrl, Attributes: { VisibilityTimeout: '99' } });
  await new SSM().deleteParameter({ Name: '/moved/note' });

  const { code, stdout } = await plane.cli(['drift', '--all']);
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/(?=[^]*VisibilityTimeout: 30 -> 99)(?=[^]*Note has been deleted)(?=[^]*2 of 2 resource)/),
  ]);
  expect((await run('drift', 'Moved', '--revert')).error.code).toBe('CONFIRMATION_REQUIRED');
  expect((await run('drift', 'Moved', '--revert', '--yes')).code).toBe(2);
  await run('deploy', '--app', app);
  const { Attributes } = await sqs().getQueueAttributes({ QueueUrl, AttributeNames: ['VisibilityTimeout'] });
  expect([
    Attributes,
    await valueOf('/moved/note'),
    (await run('state', 'refresh-observed', 'Moved', '--yes')).code,
  ]).toEqual([{ VisibilityTimeout: '30' }, 'ours', 0]);
});

test('a CloudFormation stack is imported, plans no change, is retired with its resources kept, and can then be destroyed', async () => {
  const PolicyDocument = {
    Statement: [
      {
        Effect: 'Allow',
        Principal: { Service: 'sns.amazonaws.com' },
        Action: 'sqs:SendMessage',
        Resource: getAtt('Queue', 'Arn'),
      },
    ],
  };
  const Resources = {
    Queue: queue({ VisibilityTimeout: 45 }),
    Policy: resource('AWS::SQS::QueuePolicy')({ Queues: [ref('Queue')], PolicyDocument }),
    Topic: topic(),
    Arn: parameter('/legacy/arn', ref('Topic')),
  };
  const Outputs = { Url: { Value: ref('Queue') } };
  const client = new CloudFormation();
  await client.createStack({ StackName: 'CdkwaveTestLegacy', TemplateBody: JSON.stringify({ Resources, Outputs }) });
  await waitUntilStackCreateComplete(
    { client, minDelay: 0.2, maxDelay: 0.5, maxWaitTime: 30 },
    { StackName: 'CdkwaveTestLegacy' },
  );
  const app = stackOf('CdkwaveTestLegacy', Resources, { Outputs });

  const imported = await plane.cli(['import', 'CdkwaveTestLegacy', '--app', app]);
  expect([imported.code, imported.stdout + imported.stderr]).toEqual([
    0,
    expect.stringMatching(/(?=[^]*Imported: 4)(?=[^]*CloudFormation still owns)/),
  ]);
  expect((await run('diff', '--fail', '--app', app)).code).toBe(0);

  expect((await run('import', 'CdkwaveTestLegacy', '--app', app, '--migrate-from-cloudformation', '--yes')).code).toBe(
    0,
  );
  await expect(client.describeStacks({ StackName: 'CdkwaveTestLegacy' })).rejects.toThrow('does not exist');
  expect([(await run('drift', 'CdkwaveTestLegacy')).code, [await valueOf('/legacy/arn')]]).toEqual([
    0,
    await topicsNamed('CdkwaveTestLegacy'),
  ]);
  expect([(await run('destroy', '--yes', '--app', app)).code, await queuesNamed('CdkwaveTestLegacy')]).toEqual([0, []]);
});

test('--resource adopts one resource by hand', async () => {
  const { QueueUrl } = await sqs().createQueue({ QueueName: 'by-hand' });
  const app = stackOf('Hand', { Queue: queue({ QueueName: 'by-hand' }), Url: parameter('/hand/url', ref('Queue')) });
  expect((await run('import', '--app', app, '--resource', 'Queue')).error.code).toBe('USAGE');
  expect((await run('import', '--app', app, '--resource', `Queue=${QueueUrl}`)).code).toBe(0);
  expect([(await run('deploy', '--app', app)).stacks[0].counts, await valueOf('/hand/url')]).toMatchObject([
    { created: 1, unchanged: 1 },
    QueueUrl,
  ]);
});

test("cdkd's oldest record is listed, deployed with no change, and moved to today's key", async () => {
  const { QueueUrl } = await sqs().createQueue({ QueueName: 'Old-Queue' });
  const record = {
    version: 1,
    stackName: 'Old',
    region: 'us-east-1',
    resources: { Queue: { physicalId: QueueUrl, resourceType: 'AWS::SQS::Queue', properties: {} } },
    outputs: {},
  };
  await new S3().putObject({
    Bucket: plane.info.stateBucket,
    Key: 'cdkd/Old/state.json',
    Body: JSON.stringify(record),
  });
  expect((await plane.cli(['state', 'list'])).stdout).toMatch(/Old\s+us-east-1/);
  const { stacks } = await run(
    'deploy',
    '--app',
    stackOf('Old', { Queue: queue() }, { Outputs: { Arn: { Value: getAtt('Queue', 'Arn') } } }),
  );
  expect([stacks[0].counts.unchanged, (await recordOf(plane, 'Old')).outputs.Arn]).toEqual([
    1,
    expect.stringMatching(/:Old-Queue$/),
  ]);
});
