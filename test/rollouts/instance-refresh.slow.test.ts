import { broken, FAULTS, GROUP, notesOf, World } from './world';
import { runKeys } from '../../lambdas/contract/keys';
import { groupPolicy, preferencesFor } from '../../lambdas/providers/rollouts/group-policy';
import { resource } from '../support/apps';

const rolling = (settings: object = { MaxBatchSize: 2, PauseTime: 'PT1M30S' }) => ({
  AutoScalingRollingUpdate: settings,
  AutoScalingScheduledAction: { IgnoreUnmodifiedGroupSizeProperties: true },
});
const group = (Version: string, UpdatePolicy: object = rolling(), more: object = {}) =>
  resource(GROUP)(
    {
      MinSize: '1',
      MaxSize: '9',
      DesiredCapacity: '6',
      LaunchTemplate: { LaunchTemplateId: 'lt-1', Version },
      ...more,
    },
    { UpdatePolicy },
  );
const app = (...given: Parameters<typeof group>) => ({ resources: { Group: group(...given) } });

let world: World;
let fake: World['autoScaling'];
const statuses = () => fake.refreshes.map(({ Status }) => Status);
const versions = () => `${world.only().LaunchTemplate.Version} ${fake.instances.join('')}`;

beforeEach(async () => {
  world = new World();
  fake = world.autoScaling;
  await world.deploy(app('1'));
});

test.each([
  [rolling(), [2, 2, 2]],
  [rolling({}), [1, 1, 1, 1, 1, 1]],
  [rolling({ MaxBatchSize: '5', MinInstancesInService: '3' }), [3, 3]],
  [rolling({ MaxBatchSize: 3, MinInstancesInService: 6 }), [3, 3]],
  [{ ...rolling(), AutoScalingReplacingUpdate: { WillReplace: true } }, [6]],
  [{ AutoScalingInstanceRefresh: { Strategy: 'Rolling', Preferences: { MinHealthyPercentage: 30 } } }, [4, 2]],
])('%j replaces six instances in the batches %j', async (policy, batches) => {
  const { exitCode, result } = await world.deploy(app('2', policy));
  expect([exitCode, result.warnings, versions(), fake.batches]).toEqual([0, undefined, '2 222222', batches]);
});

test('the share that stays in service never comes to fewer instances than the policy keeps', () => {
  for (const size of [2, 3, 7, 99, 101, 250]) {
    const policy = groupPolicy.parse(rolling({ MaxBatchSize: size, MinInstancesInService: size - 1 }));
    const kept = Math.ceil((size * preferencesFor(policy, size)!.MinHealthyPercentage!) / 100);
    expect(size > 100 ? Math.min(kept, size - 1) : kept).toBe(size - 1);
  }
});

test('the diff tells of the refresh, the pause is its warm-up, and the events say how far it is', async () => {
  const { changes } = (await world.run('diff', app('2'))).result;
  expect(changes!.resources[0]!.notes).toEqual([expect.stringContaining('instance refresh')]);
  expect(notesOf(await world.deploy(app('2')))).toContain('Group: 33% of its instances are replaced');
  expect(fake.refreshes[0].Preferences.InstanceWarmup).toBe(90);
});

test.each([
  ['a change that needs no new instances', app('1', rolling(), { MaxSize: '12' })],
  ['a policy that replaces none', app('2', { AutoScalingReplacingUpdate: { WillReplace: false } })],
])('there is no refresh for %s', async (_title, stack) => {
  expect([(await world.deploy(stack)).result.counts.updated, fake.refreshes]).toEqual([1, []]);
});

test('a size that the template has not changed is left alone, and batches are measured against it', async () => {
  world.only().DesiredCapacity = '4';
  fake.instances = ['1', '1', '1', '1'];
  await world.deploy(app('2'));
  expect([world.only().DesiredCapacity, fake.batches]).toEqual(['4', [2, 2]]);
  await world.deploy(app('2', rolling(), { DesiredCapacity: '5' }));
  expect(world.only().DesiredCapacity).toBe('5');
});

test('what is not applied is in the diff, the question and the summary', async () => {
  const policy = rolling({ WaitOnResourceSignals: true, SuspendProcesses: ['AZRebalance'] });
  const resources = {
    Group: { ...group('2', policy), CreationPolicy: { ResourceSignal: { Count: 6 } } },
    Domain: resource('AWS::OpenSearchService::Domain')({}, { UpdatePolicy: { EnableVersionUpgrade: true } }),
    Quiet: resource('AWS::OpenSearchService::Domain')({}, { UpdatePolicy: { EnableVersionUpgrade: false } }),
  };
  const warnings = [
    'Group: CreationPolicy is not applied, so no cfn-signal is waited for.',
    expect.stringMatching(/^Group: .*WaitOnResourceSignals, SuspendProcesses are not applied. No cfn-signal/),
    "Domain: UpdatePolicy's EnableVersionUpgrade is not applied.",
  ];
  expect((await world.run('diff', { resources })).result.changes!.warnings).toEqual(warnings);

  world.settings.approvalTimeoutSeconds = 60;
  const asked = await world.deploy({ resources }, { requireApproval: 'any-change', approvalVia: 'console' });
  expect(world.runs.json(runKeys.plan(asked.runId, 0)).gates[0].changes.warnings).toEqual(warnings);
  expect((await world.deploy({ resources })).result.warnings).toEqual(warnings);
});

test('a pause that is no duration is refused', async () => {
  const [failure] = (await world.deploy(app('2', rolling({ PauseTime: '5 minutes' })))).result.failures;
  expect([failure!.problems![0]!.message, versions()]).toEqual([expect.stringContaining('PauseTime'), '1 111111']);
});

test('a failed refresh gives its reason, and only what it replaced is put back, in one batch', async () => {
  fake.unhealthy = '2';
  const { result } = await world.deploy(app('2'));
  expect([result.failures[0]!.message, result.rollback]).toEqual([
    expect.stringContaining('health check'),
    'completed',
  ]);
  expect([versions(), fake.batches]).toEqual(['1 111111', [2, 2, 4]]);
});

test.each([true, false])('a later failure is rolled back at once (automatic: %s)', async (rollback) => {
  await world.deploy({ resources: { Group: group('2'), Broken: broken('Group') } }, { rollback });
  if (!rollback) await world.run('rollback');
  expect([versions(), fake.batches]).toEqual(['1 111111', [2, 2, 2, 6]]);
});

test.each([
  ['cancel', {}],
  ['a timeout', { resourceTimeoutsMs: { '*': 200_000 } }],
])('%s stops the refresh', async (cause, options) => {
  if (cause === 'cancel') world.cancelWhen(() => fake.batches.length > 0);
  const { result } = await world.deploy(app('2'), options);
  expect([result.rollback, statuses(), versions()]).toEqual(['completed', ['Cancelled', 'Successful'], '1 111111']);
});

test("somebody else's refresh is neither taken for ours nor cancelled", async () => {
  const startAnother = () => fake.commands.StartInstanceRefreshCommand({ Preferences: { InstanceWarmup: 7 } });
  world.faultAt = ({ name }) => {
    if (name === 'aws UpdateResource') startAnother();
  };
  await world.deploy(app('2'));
  expect(statuses()).toEqual(['Successful', 'Successful']);

  const before = world.calls.length;
  startAnother();
  world.cancelWhen(() => world.calls.slice(before).some(({ name }) => name === 'aws StartInstanceRefresh'));
  expect((await world.deploy(app('3'))).result.rollback).toBe('completed');
  await world.pass(3_600_000);
  expect([statuses(), versions()]).toEqual([['Successful', 'Successful', 'Successful'], '2 222222']);
});

test.each(FAULTS)('with the fault %j, each deploy makes one refresh', async (fault) => {
  for (const version of ['2', '3']) {
    world.failOnce('StartInstanceRefresh', fault);
    expect((await world.deploy(app(version, rolling({ MaxBatchSize: 6 })))).exitCode).toBe(0);
  }
  expect([statuses(), versions()]).toEqual([['Successful', 'Successful'], '3 333333']);
});
