import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import validate from 'asl-validator';
import { parseOptions, slackOf } from '../../infra/options';
import { CONTRACT_VERSION, controlPlane, settings, SETTINGS_VARIABLE } from '../../lambdas/contract/control-plane';
import { ACCOUNT, REGION, Synthesized } from './synthesized';

const template = new Synthesized();
const variablesOf = (from: Synthesized, name: string) => from.at(`Functions${name}`).Properties.Environment.Variables;
const settingsOf = (from: Synthesized, name: string) =>
  settings.parse(JSON.parse(variablesOf(from, name)[SETTINGS_VARIABLE]));
const infoOf = (from: Synthesized) => controlPlane.parse(JSON.parse(from.at('Info').Properties.Value));

test.each(['run', 'stack', 'approve', 'scrub'])(
  'the %s machine is valid, uses only JSONPath, and ends within seven days',
  (name) => {
    const { DefinitionString } = template.at(`${name}Machine`).Properties;
    const definition = JSON.parse(DefinitionString);
    expect(validate(definition).errors).toEqual([]);
    expect(DefinitionString).not.toMatch(/JSONata|"Assign"/);
    expect(definition.TimeoutSeconds).toBe(7 * 86_400);
  },
);

test('every Lambda task waits out throttling for longer than it retries a crash, and is then caught', () => {
  const tasks = template
    .ofType('AWS::StepFunctions::StateMachine')
    .flatMap(({ Properties }) => Object.values<any>(JSON.parse(Properties.DefinitionString).States))
    .filter(({ Resource }) => Resource?.includes(':function:'));
  expect(tasks).toHaveLength(14);
  for (const { Retry, Catch } of tasks) {
    expect(Retry.map((retry: any) => retry.ErrorEquals)).toEqual([['Lambda.TooManyRequestsException'], ['States.ALL']]);
    expect(Retry[0].MaxAttempts).toBeGreaterThan(10 * Retry[1].MaxAttempts);
    expect(Catch).toEqual([{ ErrorEquals: ['States.ALL'], ResultPath: null, Next: expect.any(String) }]);
  }
});

const askOf = (from: Synthesized) => JSON.parse(from.at('stackMachine').Properties.DefinitionString).States.ask;

test('a question waits on a token for 24 hours, drops what comes with it, and does not retry a timeout', () => {
  expect(askOf(template)).toMatchObject({
    Resource: 'arn:aws:states:::lambda:invoke.waitForTaskToken',
    TimeoutSeconds: 86_400,
    HeartbeatSeconds: 900,
    ResultPath: null,
    Catch: [{ ErrorEquals: ['States.ALL'], ResultPath: null, Next: 'answer' }],
  });
  expect(askOf(template).Retry[0]).toEqual({
    ErrorEquals: ['States.Timeout', 'States.HeartbeatTimeout'],
    MaxAttempts: 0,
  });
});

test('without Slack nothing is public, and with it only the Slack function is', () => {
  const doors = (from: Synthesized) =>
    ['AWS::Lambda::Url', 'AWS::Lambda::Permission']
      .flatMap((type) => from.ofType(type))
      // One rule of EventBridge's, which reports executions that have ended, is no way in from outside.
      .filter(({ Properties }) => !(Properties.Principal === 'events.amazonaws.com' && Properties.SourceArn))
      .map(({ Properties }) => Properties.TargetFunctionArn ?? `${Properties.Action} ${Properties.FunctionName}`);
  expect(doors(template)).toEqual([]);
  expect(() => template.id('Functionsslack')).toThrow('No resource');

  const slack = { slackSecret: 'slack', slackChannel: 'C0123456789', slackApprovers: 'U0123456789, U0987654321' };
  const custom = new Synthesized({ ...slack, protect: ['Prod*=destructive'], approvalTimeout: 60 });
  const arn = custom.arnOf(custom.id('Functionsslack'));
  expect(doors(custom)).toEqual([arn, `lambda:InvokeFunctionUrl ${arn}`, `lambda:InvokeFunction ${arn}`]);
  expect(settingsOf(custom, 'plan').protect).toEqual([{ pattern: 'Prod*', level: 'destructive' }]);
  expect(settingsOf(custom, 'slack').slack?.approvers).toEqual(['U0123456789', 'U0987654321']);
  expect([askOf(custom).TimeoutSeconds, askOf(custom).HeartbeatSeconds]).toEqual([60, undefined]);
});

test.each([
  [{ slackSecret: 'slack', slackChannel: 'C0123456789' }, 'slackApprovers: is missing'],
  [{ slackApiUrl: 'http://127.0.0.1:1' }, 'only for the emulator'],
])('Slack cannot be set up with %j', (options, message) => {
  expect(() => slackOf(parseOptions(options))).toThrow(message);
});

test('both buckets are private and encrypted, and only state is versioned', () => {
  const buckets = template.ofType('AWS::S3::Bucket').map(({ Properties }) => Properties);
  expect(buckets.map((bucket) => bucket.VersioningConfiguration?.Status)).toEqual(['Enabled', undefined]);
  for (const bucket of buckets) {
    expect(Object.values(bucket.PublicAccessBlockConfiguration)).toEqual([true, true, true, true]);
    expect(bucket.BucketEncryption.ServerSideEncryptionConfiguration).toHaveLength(1);
  }
});

test('runs expire after 30 days, answers after one, and state never', () => {
  expect(template.at('StorageRuns').Properties.LifecycleConfiguration.Rules).toMatchObject([
    { ExpirationInDays: 30, Status: 'Enabled' },
    { ExpirationInDays: 1, Prefix: 'responses/', Status: 'Enabled' },
  ]);
  expect(template.at('StorageState').Properties.LifecycleConfiguration).toBeUndefined();
});

test('state and its rotating key outlive the stack', () => {
  const kept = { DeletionPolicy: 'RetainExceptOnCreate', UpdateReplacePolicy: 'Retain' };
  expect(template.at('StorageState')).toMatchObject(kept);
  expect(template.at('StorageStatePolicy')).toMatchObject(kept);
  expect(template.at('StorageKey')).toMatchObject({ ...kept, Properties: { EnableKeyRotation: true } });
});

test('the parameter describes the control plane', () => {
  expect(template.at('Info').Properties.Name).toBe('/cdkwave/control-plane');
  expect(infoOf(template)).toMatchObject({
    account: ACCOUNT,
    region: REGION,
    contract: CONTRACT_VERSION,
    statePrefix: 'cdkd',
    stateBucket: template.nameOf(template.id('StorageState')),
    runsBucket: template.nameOf(template.id('StorageRuns')),
    runMachineArn: `arn:aws:states:${REGION}:${ACCOUNT}:stateMachine:cdkwave-run`,
    stackMachineArn: `arn:aws:states:${REGION}:${ACCOUNT}:stateMachine:cdkwave-stack`,
  });
});

test.each([
  ['control', 300, false],
  ['plan', 900, false],
  ['wave', 900, true],
  ['scrub', 900, false],
])('the %s function has %i s, its own role and a log that expires', (name, Timeout, deploys) => {
  expect(template.at(`Functions${name}`).Properties).toMatchObject({
    Runtime: 'nodejs24.x',
    Timeout,
    Role: template.arnOf(template.id(`Roles${name}`)),
    LoggingConfig: { LogGroup: template.nameOf(template.id(`Logs${name}`)) },
  });
  expect(template.at(`Logs${name}`).Properties.RetentionInDays).toBe(90);
  const { deployRoleArn, callTimeoutSeconds } = settingsOf(template, name);
  expect(deployRoleArn).toBe(deploys ? template.arnOf(template.id('Rolesdeploy')) : undefined);
  expect([callTimeoutSeconds, variablesOf(template, name).AWS_ENDPOINT_URL]).toEqual([30, undefined]);
});

test('options reach the Lambdas, the parameter and the outputs', () => {
  const options = {
    stateBucket: 'old-state',
    statePrefix: 'team',
    callTimeoutSeconds: 5,
    emulatorUrl: 'http://127.0.0.1:1',
    via: 'http://127.0.0.1:2',
  };
  const custom = new Synthesized(options);
  const { via, emulatorUrl, ...shown } = options;
  expect(JSON.stringify(custom.resources)).not.toContain(emulatorUrl);
  expect(settingsOf(custom, 'wave')).toMatchObject(shown);
  expect(variablesOf(custom, 'wave').AWS_ENDPOINT_URL).toBe(via);
  expect(infoOf(custom)).toMatchObject({ stateBucket: 'old-state', statePrefix: 'team' });
  expect(JSON.parse(custom.outputs.Options.Value)).toEqual(options);
  expect(custom.ofType('AWS::S3::Bucket')).toHaveLength(1);
});

test.each([
  ['statePrefix', '*'],
  ['statePrefix', ''],
  ['statePrefix', 'cdkd/'],
  ['statePrefix', '../cdkd'],
  ['statePrefix', '${aws:username}'],
  ['stateBucket', 's3://state'],
  ['stateBucket', 'State'],
  ['callTimeoutSeconds', 'soon'],
  ['via', 'file:///proxy'],
  ['protect', 'Prod'],
  ['protect', 'Prod=never'],
  ['protect', 'Prod/Api=destructive'],
  ['protect', Array(30).fill('Production-*=destructive').join()],
  ['approvalTimeout', '0'],
  ['approvalTimeout', '604800'],
  ['slackSecret', '*'],
  ['slackChannel', '#deploys'],
  ['slackApprovers', 'U0123456789,@someone'],
  ['slackApiUrl', 'https://slack.example/api'],
])('%s cannot be "%s"', (name, value) => {
  expect(() => parseOptions({ [name]: value })).toThrow(`${name}: `);
});

test("the built app passes the CDK's CloudFormation validator, with no account given", () => {
  const outdir = mkdtempSync(join(tmpdir(), 'cdkwave-test-'));
  const env = { CDK_OUTDIR: outdir };
  const { status, stderr } = spawnSync(process.execPath, [join(__dirname, '../../dist/infra/app.js')], {
    env,
    encoding: 'utf8',
  });
  const report = JSON.parse(readFileSync(join(outdir, 'validation-report.json'), 'utf8'));
  rmSync(outdir, { recursive: true });
  expect({ status, stderr, reports: report.pluginReports }).toEqual({ status: 0, stderr: '', reports: [] });
});
