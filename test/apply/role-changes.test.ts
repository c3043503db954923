import { RoleChanges } from '../../lambdas/apply/role-changes';
import { WorkingState } from '../../lambdas/apply/working-state';

const ACCOUNT = '111111111111';
const roleArn = (name: string) => `arn:aws:iam::${ACCOUNT}:role/team/${name}`;
const functionArn = (name: string) => `arn:aws:lambda:us-east-1:${ACCOUNT}:function:${name}`;
const TOPIC = `arn:aws:sns:us-east-1:${ACCOUNT}:requests`;
const record = (type: string, physicalId: string, properties: object = {}): any => ({
  resourceType: `AWS::${type}`,
  physicalId,
  properties,
});

const deployed = {
  Role: record('IAM::Role', 'Worker'),
  Fn: record('Lambda::Function', 'worker-fn', { Role: roleArn('Worker') }),
  Imported: record('Lambda::Function', 'imported-fn', { Role: roleArn('Theirs') }),
  Topic: record('SNS::Topic', TOPIC),
  Subscription: record('SNS::Subscription', `${TOPIC}:1`, { TopicArn: TOPIC, Endpoint: functionArn('worker-fn') }),
  Profile: record('IAM::InstanceProfile', 'servers', { Roles: ['Worker'] }),
  Template: record('EC2::LaunchTemplate', 'lt-1', { IamInstanceProfile: { Name: 'servers' } }),
};

/** Whether something with these properties depends on the resource that the run has just made. */
async function dependsOn(properties: object, made: any, earlier: object[] = []) {
  const state = { resources: new Map(Object.entries(deployed)), orphans: [], facts: new Map() };
  const operation: any = {
    id: 'op',
    kind: 'create',
    address: 'Child~New',
    path: 'New',
    resourceType: made.resourceType,
    after: made,
  };
  const working = new WorkingState({ name: 'App', region: 'us-east-1' }, state, [
    { type: 'intent', at: 1, operation },
    { type: 'done', at: 5, id: 'op' },
  ]);
  const changes = new RoleChanges(working, async () => earlier as never);
  return (await changes.latest('User', record('Any::Thing', '', properties), 2)) !== undefined;
}

const policy = record('IAM::Policy', 'p', { Roles: ['Worker'] });
const handler = { ServiceToken: functionArn('worker-fn') };

test.each<[string, object, object]>([
  ["an inline policy of a handler's role", handler, policy],
  ['a managed policy of it', handler, record('IAM::ManagedPolicy', 'arn:policy', { Roles: ['worker'] })],
  ['a RolePolicy of it', handler, record('IAM::RolePolicy', 'p|Worker', { RoleName: 'Worker' })],
  ["the same, through a function's alias", { Target: `${functionArn('worker-fn')}:live` }, policy],
  ['the same, through the subscription to a topic', { ServiceToken: TOPIC }, policy],
  ['the same, through a launch template and a profile', { LaunchTemplateId: 'lt-1' }, policy],
  [
    'a policy of a role that was imported',
    { FunctionName: 'imported-fn' },
    record('IAM::Policy', 'p', { Roles: ['Theirs'] }),
  ],
  ['a profile', { IamInstanceProfile: 'new' }, record('IAM::InstanceProfile', 'new')],
  [
    'a role in a document that is text',
    { Policy: JSON.stringify({ AWS: roleArn('New') }) },
    record('IAM::Role', 'New'),
  ],
])('an operation depends on %s', async (_, properties, made) => {
  expect(await dependsOn(properties, made)).toBe(true);
});

test.each<[string, object, object]>([
  ["another role's policy", { ServiceToken: functionArn('imported-fn') }, policy],
  ['a role whose name only begins alike', handler, record('IAM::Role', 'Work')],
  ['a new profile of its role', handler, record('IAM::InstanceProfile', 'new', { Roles: ['Worker'] })],
  ['what is not IAM', { Queue: 'jobs' }, record('SQS::Queue', 'jobs')],
])('an operation does not depend on %s', async (_, properties, made) => {
  expect(await dependsOn(properties, made)).toBe(false);
});

test("an earlier stack's policy counts only for what reaches outside this stack", async () => {
  const timestamp = new Date(5).toISOString();
  const earlier = [{ eventType: 'RESOURCE_SUCCEEDED', resourceType: 'AWS::IAM::Policy', physicalId: 'p', timestamp }];
  const judged = (ServiceToken: string) => dependsOn({ ServiceToken }, record('SQS::Queue', 'jobs'), earlier);
  expect([await judged(functionArn('elsewhere')), await judged(functionArn('worker-fn'))]).toEqual([true, false]);
});
