import { broken, FAULTS, notesOf, World } from './world';
import { resource } from '../support/apps';
import { refusal } from '../support/simulation/refusal';

let world: World;
beforeEach(() => void (world = new World()));

describe('--remove-protection', () => {
  const flag = { removeProtection: true };
  const logs = (rest?: object) =>
    resource('AWS::Logs::LogGroup')({ LogGroupName: 'audit', DeletionProtectionEnabled: true }, rest);
  const attributes = (Value: string) => [
    { Key: 'idle_timeout.timeout_seconds', Value: '9' },
    { Key: 'deletion_protection.enabled', Value },
  ];
  const replicas = (DeletionProtectionEnabled: boolean) =>
    ['us-east-1', 'eu-west-1'].map((Region) => ({ Region, DeletionProtectionEnabled }));

  beforeEach(() => void (world.isProtected = (model) => model.DeletionProtectionEnabled));

  test.each([
    ['AutoScaling::AutoScalingGroup', 'DeletionProtection', 'prevent-force-deletion', 'none'],
    ['Cognito::UserPool', 'DeletionProtection', 'ACTIVE', 'INACTIVE'],
    ['DocDB::DBCluster', 'DeletionProtection', true, false],
    ['DocDB::GlobalCluster', 'DeletionProtection', true, false],
    ['DSQL::Cluster', 'DeletionProtectionEnabled', true, false],
    ['DynamoDB::GlobalTable', 'Replicas', replicas(true), replicas(false)],
    ['DynamoDB::Table', 'DeletionProtectionEnabled', 'true', false],
    ['EC2::Instance', 'DisableApiTermination', true, false],
    ['EKS::Cluster', 'DeletionProtection', true, false],
    ['ElasticLoadBalancingV2::LoadBalancer', 'LoadBalancerAttributes', attributes('true'), attributes('false')],
    ['Logs::LogGroup', 'DeletionProtectionEnabled', true, false],
    ['Neptune::DBCluster', 'DeletionProtection', true, false],
    ['NeptuneGraph::Graph', 'DeletionProtection', true, false],
    ['NetworkFirewall::Firewall', 'DeleteProtection', true, false],
    ['RDS::GlobalCluster', 'DeletionProtection', true, false],
    ['SMSVOICE::ProtectConfiguration', 'DeletionProtectionEnabled', true, false],
    ['VerifiedPermissions::PolicyStore', 'DeletionProtection', { Mode: 'ENABLED' }, { Mode: 'DISABLED' }],
  ])('turns off the protection of %s, and a refusal without it names it', async (type, property, on, off) => {
    world.isProtected = (model) => JSON.stringify(model[property]) !== JSON.stringify(off);
    expect((await world.deploy({ resources: { It: resource(`AWS::${type}`)({ [property]: on }) } })).exitCode).toBe(0);
    expect((await world.run('destroy')).result.leftovers[0]!.message).toContain('--remove-protection');
    const ending = await world.run('destroy', {}, flag);
    expect([ending.exitCode, world.models.size]).toEqual([0, 0]);
    expect(notesOf(ending)).toContain('Removed the deletion protection of It.');
  });

  test('the plan shows what is protected in AWS, whatever the records say, and a retained resource keeps it', async () => {
    const named = (LogGroupName: string) => resource('AWS::Logs::LogGroup')({ LogGroupName });
    await world.deploy({
      resources: { Kept: logs({ DeletionPolicy: 'Retain' }), ByHand: named('a'), Open: named('b') },
    });
    world.models.get('a').DeletionProtectionEnabled = true;
    const { changes } = (await world.run('destroy', {}, { ...flag, dryRun: true })).result;
    expect(Object.fromEntries(changes!.resources.map(({ logicalId, notes }) => [logicalId, notes]))).toEqual({
      ByHand: ['loses its deletion protection first'],
    });
    expect(world.models.get('a').DeletionProtectionEnabled).toBe(true);

    expect((await world.run('destroy', {}, flag)).exitCode).toBe(0);
    expect([...world.models.values()]).toMatchObject([{ LogGroupName: 'audit', DeletionProtectionEnabled: true }]);
  });

  test("a stranger's resource of the same name keeps its protection", async () => {
    await world.deploy({ resources: { Logs: logs() } });
    world.models.set('audit', { LogGroupName: 'audit', DeletionProtectionEnabled: true });
    await world.run('destroy', {}, flag);
    expect(world.models.get('audit')).toEqual({ LogGroupName: 'audit', DeletionProtectionEnabled: true });
  });

  test("it overrides a stack's termination protection aloud, but no rule of --protect", async () => {
    await world.deploy({ resources: { Logs: logs() }, terminationProtection: true });
    expect((await world.run('destroy')).result.failures).toMatchObject([
      { code: 'TERMINATION_PROTECTED', message: expect.stringContaining('--remove-protection') },
    ]);
    world.settings.protect = [{ pattern: '*', level: 'destructive' }];
    const refused = await world.run('destroy', {}, { ...flag, yes: true });
    expect([refused.result.failures[0]!.code, world.only().DeletionProtectionEnabled]).toEqual([
      'APPROVAL_REQUIRED',
      true,
    ]);

    world.settings.protect = [];
    const { result } = await world.run('destroy', {}, flag);
    expect([result.warnings, world.record()]).toEqual([[expect.stringContaining('termination protection')], undefined]);
  });

  test.each(FAULTS)('it survives the fault %j', async (fault) => {
    await world.deploy({ resources: { Logs: logs() } });
    world.cloud.sdk.ListResourceRequestsCommand = () => ({});
    world.failOnce('UpdateResource', fault);
    expect([(await world.run('destroy', {}, flag)).exitCode, world.models.size]).toEqual([0, 0]);
  });
});

describe.each([
  ['AWS::Neptune::DBCluster', 'DBClusterIdentifier'],
  // No snapshot can be taken of this one.
  ['AWS::Redshift::Cluster', 'ClusterIdentifier'],
])('--skip-final-snapshot of an %s', (type, name) => {
  const flag = { skipFinalSnapshot: true, forceStatefulRecreation: true };
  const data = (id: string) =>
    resource(type)({ [name]: id }, { DeletionPolicy: 'Snapshot', UpdateReplacePolicy: 'Snapshot' });
  const Other = resource('AWS::Logs::LogGroup')({});
  const failing = { resources: { Other, Data: data('old'), Broken: broken('Data') } };
  const snapshotCalls = () => world.calls.filter((call) => /^aws .*Snapshot/.test(call.name));

  beforeEach(() => {
    const { DescribeTypeCommand } = world.cloud.sdk;
    world.cloud.sdk.DescribeTypeCommand = (input, region) => {
      const answer: any = DescribeTypeCommand!(input, region);
      const createOnlyProperties = input.TypeName === type ? [`/properties/${name}`] : [];
      return { ...answer, Schema: JSON.stringify({ ...JSON.parse(answer.Schema), createOnlyProperties }) };
    };
    world.cloud.sdk.DescribeDBClusterSnapshotsCommand = () => {
      throw refusal('AccessDenied', 'No snapshots today');
    };
  });

  test.each([
    ['destroy', 'destroy', {}],
    ['a deploy that removes it', 'deploy', { resources: { Other } }],
    ['a deploy that replaces it', 'deploy', { resources: { Other, Data: data('new') } }],
    ['rollback', 'rollback', {}],
  ] as const)('%s shows it, and takes none', async (_title, command, stack) => {
    await world.deploy(command === 'rollback' ? failing : { resources: { Other, Data: data('old') } }, {
      rollback: false,
    });
    const preview = async (options: object) => (await world.run(command, stack, { ...options, dryRun: true })).result;
    expect(JSON.stringify((await preview({ forceStatefulRecreation: true })).changes)).not.toContain(
      'snapshot is skipped',
    );
    const { changes } = await preview(flag);
    expect(changes!.resources.find(({ logicalId }) => logicalId === 'Data')!.notes).toContain(
      'loses its data: its final snapshot is skipped',
    );
    const { exitCode } = await world.run(command, stack, flag);
    expect([exitCode, world.models.has('old'), snapshotCalls()]).toEqual([0, false, []]);
  });

  test('an automatic rollback takes none either', async () => {
    const { result } = await world.deploy(failing, flag);
    expect([result.rollback, world.models.has('old'), snapshotCalls()]).toEqual(['completed', false, []]);
  });

  test('without it, the resource does not go unless it has its snapshot', async () => {
    await world.deploy({ resources: { Data: data('old') } });
    expect([(await world.run('destroy')).exitCode > 0, world.models.has('old')]).toEqual([true, true]);
  });
});
