import { SFNClient, StopExecutionCommand } from '@aws-sdk/client-sfn';
import { CreateQueueCommand, SQSClient } from '@aws-sdk/client-sqs';
import { parameter, queue, ref, stackOf } from '../support/apps';
import { useControlPlane } from '../support/control-plane';
import { dropAnswer, fail } from '../support/proxy';
import { executionOf, queuesNamed, recordOf, run, valueOf } from '../support/services';

const plane = useControlPlane({ proxy: true });
const CREATE = { service: 'sqs', action: 'CreateQueue' };

const appOf = (name: string, prefix = '') =>
  stackOf(name, { Queue: queue(), Url: parameter(`/${name}/url`, { 'Fn::Join': ['', [prefix, ref('Queue')]] }) });
const killWaves = () => plane.workers('wave').forEach((pid) => process.kill(pid, 'SIGKILL'));

async function expectOneRecordedQueue(name: string, prefix = '') {
  const { physicalId } = (await recordOf(plane, name)).resources.Queue;
  expect([await queuesNamed(`${name}-`), await valueOf(`/${name}/url`)]).toEqual([[physicalId], prefix + physicalId]);
  expect([await recordOf(plane, name, 'lock.json'), await recordOf(plane, name, 'rollback-journal.json')]).toEqual([
    undefined,
    undefined,
  ]);
}

test('a worker that is killed just after its create is followed by another, and the run succeeds', async () => {
  const held = plane.proxy.hold(CREATE, 'after');
  const deploying = run('deploy', '--app', appOf('Killed'));
  await held.caught;
  killWaves();
  held.drop();
  expect([(await deploying).code, plane.proxy.matching(CREATE).length]).toEqual([0, 1]);
  await expectOneRecordedQueue('Killed');
});

test('a create whose answer is lost is found, and one that is throttled is sent again', async () => {
  plane.proxy.on(CREATE, dropAnswer, 1);
  plane.proxy.on({ action: 'PutParameter' }, fail('ThrottlingException'), 3);
  plane.proxy.on({ action: 'PutObject', path: 'rollback-journal.json', body: '"intent"' }, dropAnswer, 1);
  expect([(await run('deploy', '--app', appOf('Lost'))).code, plane.proxy.matching(CREATE).length]).toEqual([0, 1]);
  await expectOneRecordedQueue('Lost');
});

test('after a first deploy whose execution was stopped, the next run takes the lock and settles the journal', async () => {
  const held = plane.proxy.hold(CREATE, 'after');
  const { runId } = await run('deploy', '--app', appOf('Stopped'), '--detach');
  await held.caught;
  await new SFNClient().send(new StopExecutionCommand({ executionArn: executionOf(plane, runId) }));
  // The stopped execution's Lambda lives on until the next run has fenced it.
  const fenced = plane.proxy.hold(
    { action: 'PutObject', path: 'rollback-journal.json', body: '"interrupted"' },
    'after',
    1,
  );
  const next = run('deploy', '--app', appOf('Stopped', 'next:'));
  await fenced.caught;
  fenced.release();
  held.release();
  expect([(await next).code, plane.proxy.matching(CREATE).length]).toEqual([0, 1]);
  await expectOneRecordedQueue('Stopped', 'next:');
});

test('a run outlives its CLI, and a second run on the stack says who holds it and waits its turn', async () => {
  const held = plane.proxy.hold(CREATE, 'before');
  const first = plane.spawnCli(['deploy', '--app', appOf('Shared')]);
  await held.caught;
  first.kill('SIGKILL');
  const { cdkwave } = await recordOf(plane, 'Shared', 'lock.json');

  const second = plane.spawnCli(['deploy', '--app', appOf('Shared', 'second:')]);
  await second.printed(`locked by run ${cdkwave.runId}`);
  held.release();
  expect([(await second.finished).code, (await run('attach', cdkwave.runId)).code]).toEqual([0, 0]);
  await expectOneRecordedQueue('Shared', 'second:');
});

test("a rollback deletes what the run made, and never someone else's queue of the wanted name", async () => {
  const { QueueUrl } = await new SQSClient().send(new CreateQueueCommand({ QueueName: 'theirs' }));
  const app = stackOf('Clash', {
    Ours: queue(),
    Theirs: queue({ QueueName: 'theirs' }, { DependsOn: 'Ours', Metadata: { 'aws:cdk:path': 'Clash/Inbox/Resource' } }),
  });
  const { code, stdout } = await plane.cli(['deploy', '--app', app]);
  expect([code, stdout.trim().split('\n').slice(0, 3).join(' ')]).toEqual([
    1,
    expect.stringMatching(/NAME_TAKEN.*Inbox|Inbox.*NAME_TAKEN/),
  ]);
  expect([await queuesNamed('theirs'), await queuesNamed('Clash-'), await recordOf(plane, 'Clash')]).toEqual([
    [QueueUrl],
    [],
    undefined,
  ]);
});
