import { Stack } from 'aws-cdk-lib';
import * as iam from 'aws-cdk-lib/aws-iam';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { StateKeys } from '../lambdas/contract/keys';
import { type FunctionName, TASKS } from '../lambdas/contract/tasks';
import { Arns, IAM_PATH, MACHINES } from './names';
import { allow, allowListing, allowObjects, allowSealing, allowUnsealing, deny, READ, WRITE } from './statements';
import { RESPONSES, RUNS, type Storage } from './storage';

/** What each Lambda may do. Only the wave can change a resource, and only through the deploy role. */
export class Roles extends Construct {
  readonly functions: Record<FunctionName, iam.Role>;
  readonly deploy: iam.Role;

  private readonly arns = new Arns(this);

  constructor(
    scope: Construct,
    id: string,
    private readonly storage: Storage,
    private readonly logs: Record<FunctionName, ILogGroup>,
  ) {
    super(scope, id);
    const { key, runs } = storage;

    const executions = MACHINES.map((machine) => this.arns.executions(machine));
    const control = this.functionRole('control', [
      ...this.bothBuckets(),
      allow(['states:DescribeExecution'], executions),
    ]);

    const plan = this.functionRole('plan', [...this.planning(), ...this.noData(), ...this.expandingMacros()]);
    plan.addManagedPolicy(iam.ManagedPolicy.fromAwsManagedPolicyName('ReadOnlyAccess'));

    const wave = this.functionRole('wave', [...this.bothBuckets(), allowSealing(key), allowUnsealing(key)]);

    this.deploy = new iam.Role(this, 'deploy', {
      description: 'Makes, changes and deletes the resources of the stacks that cdkwave deploys.',
      path: IAM_PATH,
      assumedBy: new iam.ArnPrincipal(wave.roleArn),
      managedPolicies: [iam.ManagedPolicy.fromAwsManagedPolicyName('AdministratorAccess')],
      inlinePolicies: { NotTheControlPlane: new iam.PolicyDocument({ statements: [deny(['*'], this.ownArns())] }) },
    });
    wave.addToPolicy(allow(['sts:AssumeRole'], [this.deploy.roleArn]));

    // A custom resource's answer is not sealed yet, and many roles in an account can read every bucket.
    const unsealed = deny(READ, [runs.arnForObjects(`${RESPONSES}*`)], {
      ArnNotEquals: { 'aws:PrincipalArn': wave.roleArn },
    });
    unsealed.addAnyPrincipal();
    runs.addToResourcePolicy(unsealed);

    this.functions = { control, plan, wave };
  }

  private functionRole(name: FunctionName, statements: iam.PolicyStatement[]): iam.Role {
    const assumedBy = new iam.ServicePrincipal('lambda.amazonaws.com');
    const role = new iam.Role(this, name, { path: IAM_PATH, assumedBy });
    const logging = allow(['logs:CreateLogStream', 'logs:PutLogEvents'], [this.logs[name].logGroupArn]);
    for (const statement of [logging, ...statements]) role.addToPolicy(statement);
    return role;
  }

  private bothBuckets(): iam.PolicyStatement[] {
    const { state, statePrefix, runs } = this.storage;
    return [
      allowListing(state, runs),
      allowObjects([...READ, ...WRITE], state, [`${statePrefix}/*`]),
      allowObjects([...READ, ...WRITE], runs, ['*']),
    ];
  }

  /** Planning opens a journal, keeps the template and registers imports. It writes no state record and no lock. */
  private planning(): iam.PolicyStatement[] {
    const { state, statePrefix, runs, key } = this.storage;
    const keys = new StateKeys(statePrefix);
    const anyStack = { name: '*', region: '*' };
    return [
      allowListing(state, runs),
      allowObjects(READ, state, [`${statePrefix}/*`]),
      allowObjects(READ, runs, ['*']),
      allowObjects(WRITE, runs, [`${RUNS}*`]),
      allowObjects(WRITE, state, [
        keys.journal(anyStack),
        keys.journalPage(anyStack, '*'),
        keys.template(anyStack, '*'),
        `${statePrefix}/_index/*`,
      ]),
      allowSealing(key),
      allowUnsealing(key),
    ];
  }

  /** `ReadOnlyAccess` reads what resources hold, as well as how they are set up. A plan needs only the second. */
  private noData(): iam.PolicyStatement[] {
    const { state, runs } = this.storage;
    return [
      new iam.PolicyStatement({
        effect: iam.Effect.DENY,
        actions: ['s3:GetObject', 's3:GetObjectVersion', 's3:GetObjectTorrent'],
        notResources: [state.arnForObjects('*'), runs.arnForObjects('*'), this.arns.cdkAssets()],
        // CloudFormation reads an AWS::Include snippet as its caller.
        conditions: { 'ForAllValues:StringNotEquals': { 'aws:CalledVia': 'cloudformation.amazonaws.com' } },
      }),
      deny(['secretsmanager:GetSecretValue', 'secretsmanager:BatchGetSecretValue'], ['*']),
      // SSM's default key lets anyone in the account decrypt a SecureString.
      deny(['kms:Decrypt'], ['*'], { StringLike: { 'kms:ViaService': 'ssm.*' } }),
      deny(
        ['GetItem', 'BatchGetItem', 'Query', 'Scan', 'PartiQLSelect', 'GetRecords'].map((call) => `dynamodb:${call}`),
        ['*'],
      ),
      deny(['sqs:ReceiveMessage', 'kinesis:GetRecords'], ['*']),
    ];
  }

  /** CloudFormation expands a macro while it makes a change set, and calls the macro's function as its caller. */
  private expandingMacros(): iam.PolicyStatement[] {
    const { arns } = this;
    const calls = ['CreateChangeSet', 'DescribeChangeSet', 'GetTemplate', 'DeleteStack'];
    return [
      allow(
        calls.map((call) => `cloudformation:${call}`),
        ['stack', 'changeSet'].map((kind) => arns.anywhere('cloudformation', `${kind}/cdkwave-macro-*`)),
      ),
      allow(
        ['cloudformation:CreateChangeSet'],
        [arns.anywhere('cloudformation', 'transform/*', 'aws'), arns.anywhere('cloudformation', 'transform/*')],
      ),
      allow(['lambda:InvokeFunction'], ['*'], {
        'ForAnyValue:StringEquals': { 'aws:CalledVia': 'cloudformation.amazonaws.com' },
      }),
      deny(['lambda:InvokeFunction'], this.functionArns()),
      deny(['cloudformation:ExecuteChangeSet'], ['*']),
    ];
  }

  private ownArns(): string[] {
    const { state, runs, key } = this.storage;
    return [
      ...[state, runs].flatMap((bucket) => [bucket.bucketArn, bucket.arnForObjects('*')]),
      key.keyArn,
      ...this.functionArns(),
      ...Object.values(this.logs).map(({ logGroupArn }) => logGroupArn),
      ...MACHINES.flatMap((name) => [this.arns.machine(name), this.arns.executions(name)]),
      this.arns.ownIam('role'),
      this.arns.ownIam('policy'),
      this.arns.parameter(),
      Stack.of(this).stackId,
    ];
  }

  /** With and without a qualifier. */
  private functionArns(): string[] {
    const arns = (Object.keys(TASKS) as FunctionName[]).map((name) => this.arns.function(name));
    return arns.flatMap((arn) => [arn, `${arn}:*`]);
  }
}
