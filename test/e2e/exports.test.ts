import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import { assembly, parameter, queue, ref } from '../support/apps';
import { cli, useControlPlane } from '../support/control-plane';

useControlPlane({ enforceIam: true });

const deploy = (stacks: Parameters<typeof assembly>[0]) => cli(['deploy', '--all', '--app', assembly(stacks)]);
const queues = async () => (await new SQS().listQueues({ QueueNamePrefix: 'Data' })).QueueUrls ?? [];

test('An export and its import go in one deploy, and the old queue outlasts a reader that fails', async () => {
  const Outputs = { Url: { Value: ref('Jobs'), Export: { Name: 'jobs' } } };
  const Kept = parameter('/data', 'kept');
  await deploy({
    Data: { template: { Resources: { Kept, Jobs: queue() }, Outputs } },
    Api: { template: { Resources: { Url: parameter('/api', { 'Fn::ImportValue': 'jobs' }) } } },
  });
  const Url = parameter('/api', 'none');

  const failed = await deploy({
    Data: { template: { Resources: { Kept } } },
    Api: { template: { Resources: { Url, Clash: parameter('/data', 'taken', { DependsOn: 'Url' }) } } },
  });
  expect([failed.code, failed.stdout + failed.stderr]).toEqual([
    1,
    expect.stringContaining('Data keeps the old export jobs and the old resource Jobs, because Api has not moved on'),
  ]);
  expect((await cli(['state', 'show', 'Data'])).stdout).toContain(
    'Its clean-up waits for: Api\n    The old export jobs\n    The old resource Jobs',
  );
  expect(await queues()).toEqual([(await new SSM().getParameter({ Name: '/api' })).Parameter?.Value]);

  expect(await deploy({ Api: { template: { Resources: { Url } } } })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Data: [1/1] deleted Jobs'),
  });
  expect(await queues()).toEqual([]);
});
