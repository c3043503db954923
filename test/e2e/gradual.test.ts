import { AutoScalingClient, DescribeInstanceRefreshesCommand } from '@aws-sdk/client-auto-scaling';
import { CloudWatch } from '@aws-sdk/client-cloudwatch';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { Lambda } from '@aws-sdk/client-lambda';
import { RDS } from '@aws-sdk/client-rds';
import { trust } from '../providers/life-cycle-tools';
import { assembly, getAtt, ref, resource, stackOf } from '../support/apps';
import { cli, spawnCli, useControlPlane } from '../support/control-plane';
import { run } from '../support/services';

useControlPlane();

const HOOK = `exports.handler = (event) => fetch(process.env.AWS_ENDPOINT_URL, {
  method: 'POST',
  headers: { 'x-amz-target': 'CodeDeploy_20141006.PutLifecycleEventHookExecutionStatus' },
  body: JSON.stringify({
    deploymentId: event.DeploymentId,
    lifecycleEventHookExecutionId: event.LifecycleEventHookExecutionId,
    status: process.env.VERDICT,
  }),
}).then(({ status }) => status);`;

function shop(release: number, { slow = false, VERDICT = 'Succeeded' } = {}) {
  const fn = (FunctionName: string, ZipFile: string, more?: object) =>
    resource('AWS::Lambda::Function')({
      FunctionName,
      Runtime: 'nodejs22.x',
      Handler: 'index.handler',
      Role: getAtt('Role', 'Arn'),
      Code: { ZipFile },
      ...more,
    });
  const shift = { ApplicationName: ref('App'), DeploymentGroupName: ref('Group'), BeforeAllowTrafficHook: ref('Hook') };
  const Resources = {
    Role: resource('AWS::IAM::Role')({ AssumeRolePolicyDocument: trust('lambda.amazonaws.com') }),
    Fn: fn('shop', `exports.handler = async () => ${release};`),
    Hook: fn('check', HOOK, { Environment: { Variables: { VERDICT } } }),
    [`Version${release}`]: resource('AWS::Lambda::Version')({ FunctionName: ref('Fn') }),
    Errors: resource('AWS::CloudWatch::Alarm')({
      AlarmName: 'errors',
      Namespace: 'Shop',
      MetricName: 'Errors',
      Statistic: 'Sum',
      Period: 60,
      EvaluationPeriods: 1,
      Threshold: 1,
      ComparisonOperator: 'GreaterThanThreshold',
    }),
    App: resource('AWS::CodeDeploy::Application')({ ComputePlatform: 'Lambda' }),
    Pace: resource('AWS::CodeDeploy::DeploymentConfig')({
      ComputePlatform: 'Lambda',
      TrafficRoutingConfig: { Type: 'TimeBasedCanary', TimeBasedCanary: { CanaryPercentage: 20, CanaryInterval: 600 } },
    }),
    Group: resource('AWS::CodeDeploy::DeploymentGroup')({
      ApplicationName: ref('App'),
      ServiceRoleArn: getAtt('Role', 'Arn'),
      DeploymentConfigName: slow ? ref('Pace') : 'CodeDeployDefault.LambdaAllAtOnce',
      AlarmConfiguration: { Enabled: true, Alarms: [{ Name: ref('Errors') }] },
      AutoRollbackConfiguration: { Enabled: true, Events: ['DEPLOYMENT_FAILURE', 'DEPLOYMENT_STOP_ON_ALARM'] },
    }),
    Live: resource('AWS::Lambda::Alias')(
      { FunctionName: ref('Fn'), Name: 'live', FunctionVersion: getAtt(`Version${release}`, 'Version') },
      { UpdatePolicy: { CodeDeployLambdaAliasUpdate: shift } },
    ),
  };
  return stackOf('Shop', Resources);
}

test("an alias is shifted by the emulator's CodeDeploy, and an alarm or a hook takes it back", async () => {
  const alias = async () => {
    const { FunctionVersion, RoutingConfig } = await new Lambda().getAlias({ FunctionName: 'shop', Name: 'live' });
    return [FunctionVersion, RoutingConfig?.AdditionalVersionWeights ?? {}];
  };
  const setAlarm = (StateValue: 'OK' | 'ALARM') =>
    new CloudWatch().setAlarmState({ AlarmName: 'errors', StateValue, StateReason: 'a test' });
  expect(await run('deploy', '--app', shop(1))).toMatchObject({ code: 0, stacks: [{ pretended: [] }] });
  expect(await run('deploy', '--app', shop(2))).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('from version 1 to 2'),
  });
  expect(await alias()).toEqual(['2', {}]);

  const canary = spawnCli(['deploy', '--app', shop(3, { slow: true })]);
  await canary.printed('20% of the traffic');
  expect(await alias()).toEqual(['2', { 3: 0.2 }]);
  await setAlarm('ALARM');
  expect(await canary.finished).toMatchObject({ code: 1, stderr: expect.stringContaining('<errors>') });
  expect(await alias()).toEqual(['2', {}]);

  await setAlarm('OK');
  const refused = await run('deploy', '--app', shop(4, { VERDICT: 'Failed' }));
  expect([refused.stacks[0].failures[0].message, await alias()]).toEqual([
    expect.stringMatching(/BeforeAllowTraffic hook check: .*reported a failure/),
    ['2', {}],
  ]);
  expect((await run('state', 'destroy', 'Shop', '--yes')).code).toBe(0);
});

test('a group is refreshed, and what is protected goes only with --remove-protection', async () => {
  const fleet = (InstanceType: string) => {
    const subnet = (CidrBlock: string) => resource('AWS::EC2::Subnet')({ VpcId: ref('Vpc'), CidrBlock });
    const keys = {
      KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
      AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
      BillingMode: 'PAY_PER_REQUEST',
    };
    const Resources = {
      Vpc: resource('AWS::EC2::VPC')({ CidrBlock: '10.0.0.0/16' }),
      A: subnet('10.0.0.0/24'),
      B: subnet('10.0.1.0/24'),
      Launch: resource('AWS::AutoScaling::LaunchConfiguration')({ ImageId: 'ami-12345678', InstanceType }),
      Group: resource('AWS::AutoScaling::AutoScalingGroup')(
        {
          AutoScalingGroupName: 'fleet',
          MinSize: '2',
          MaxSize: '4',
          LaunchConfigurationName: ref('Launch'),
          VPCZoneIdentifier: [ref('A')],
        },
        { UpdatePolicy: { AutoScalingRollingUpdate: { MinInstancesInService: 1 } } },
      ),
      Balancer: resource('AWS::ElasticLoadBalancingV2::LoadBalancer')({
        Subnets: [ref('A'), ref('B')],
        LoadBalancerAttributes: [{ Key: 'deletion_protection.enabled', Value: 'true' }],
      }),
      Table: resource('AWS::DynamoDB::Table')({ ...keys, DeletionProtectionEnabled: true }),
      Global: resource('AWS::DynamoDB::GlobalTable')({
        ...keys,
        Replicas: [{ Region: 'us-east-1', DeletionProtectionEnabled: true }],
      }),
      Logs: resource('AWS::Logs::LogGroup')({ DeletionProtectionEnabled: true }),
      Instance: resource('AWS::EC2::Instance')({
        ImageId: 'ami-12345678',
        InstanceType: 't3.micro',
        SubnetId: ref('A'),
        DisableApiTermination: true,
      }),
      Pool: resource('AWS::Cognito::UserPool')({ DeletionProtection: 'ACTIVE' }),
      Database: resource('AWS::RDS::DBInstance')({
        Engine: 'postgres',
        DBInstanceClass: 'db.t3.micro',
        AllocatedStorage: '20',
        MasterUsername: 'admin',
        MasterUserPassword: 'only-a-test',
        DeletionProtection: true,
      }),
      Cluster: resource('AWS::RDS::DBCluster')({
        Engine: 'aurora-postgresql',
        MasterUsername: 'admin',
        MasterUserPassword: 'only-a-test',
        DeletionProtection: true,
      }),
    };
    return assembly({ Fleet: { template: { Resources }, terminationProtection: true } });
  };
  expect(await run('deploy', '--app', fleet('t3.micro'))).toMatchObject({ code: 0 });
  const app = fleet('t3.small');
  expect(await run('deploy', '--app', app)).toMatchObject({ code: 0 });
  const refreshes = new DescribeInstanceRefreshesCommand({ AutoScalingGroupName: 'fleet' });
  expect((await new AutoScalingClient().send(refreshes)).InstanceRefreshes).toHaveLength(1);

  const destroy = (...flags: string[]) => cli(['destroy', 'Fleet', '--app', app, '--yes', ...flags]);
  expect(await destroy()).toMatchObject({ code: 1, stdout: expect.stringContaining('--remove-protection') });
  const { code, stdout, stderr } = await destroy('--remove-protection', '--skip-final-snapshot');
  const lifted = [...stderr.matchAll(/Removed the deletion protection of (\w+)/g)].map(([, name]) => name!);
  expect(stdout).not.toContain('skipped');
  expect({ code, lifted: lifted.sort() }).toEqual({
    code: 0,
    lifted: ['Balancer', 'Cluster', 'Database', 'Global', 'Instance', 'Logs', 'Pool', 'Table'],
  });
  const rds = new RDS();
  expect([
    (await new DynamoDB().listTables()).TableNames,
    (await new ElasticLoadBalancingV2().describeLoadBalancers()).LoadBalancers,
    (await rds.describeDBInstances()).DBInstances,
    (await rds.describeDBClusters()).DBClusters,
    (await rds.describeDBSnapshots()).DBSnapshots,
  ]).toEqual([[], [], [], [], []]);
});
