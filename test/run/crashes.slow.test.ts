import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Logger } from '@aws-lambda-powertools/logger';
import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { callOf, denial } from '../../lambdas/contract/calls';
import { SETTINGS_VARIABLE } from '../../lambdas/contract/control-plane';
import { crashKeys, TRIES_OF_A_TASK } from '../../lambdas/contract/crashes';
import { DISPATCH_VARIABLE, TASKS } from '../../lambdas/contract/tasks';
import { type Handler, handlerFor, OWN_CLIENT } from '../../lambdas/handlers/entry';
import { resourceTask } from '../../lambdas/handlers/resource-task';
import { Simulation, thing } from '../support/simulation';

const SCP =
  'User: arn:aws:sts::111111111111:assumed-role/Control/cdkwave-control is not authorized to perform: s3:GetObject on resource: "arn:aws:s3:::runs/a.json" with an explicit deny in a service control policy';
const named = (name: string, message: string) => Object.assign(new Error(message), { name });

test.each([
  [
    'AccessDenied',
    SCP,
    's3:GetObject on arn:aws:s3:::runs/a.json, by a service control policy of your organization. Ask the',
  ],
  [
    'AccessDeniedException',
    'User: arn:aws:iam::1:user/a is not authorized to perform: kms:Decrypt on resource: arn:aws:kms:eu-west-1:1:key/k because no resource-based policy allows the kms:Decrypt action',
    'kms:Decrypt on arn:aws:kms:eu-west-1:1:key/k, by its resource-based policy. Grant it.',
  ],
  [
    'AuthorizationErrorException',
    'User: arn:aws:iam::1:user/a is not authorized to perform: SNS:Publish on resource: arn:aws:sns:eu-west-1:1:t.',
    'SNS:Publish on arn:aws:sns:eu-west-1:1:t. Grant it.',
  ],
  [
    'UnauthorizedOperation',
    'You are not authorized to perform this operation. User: arn:aws:iam::1:user/a is not authorized to perform: ec2:DescribeVpcs because no permissions boundary allows the ec2:DescribeVpcs action',
    'ec2:DescribeVpcs, by its permissions boundary. Grant it.',
  ],
  ['AccessDenied', 'Access Denied to a value that it quotes', 'a call. Grant it.'],
])('a denial (%s, %#) names the action, the resource and the policy that AWS names', (name, message, said) => {
  expect(denial(named(name, message), 'you', 'Grant it.').message).toContain(`AWS denied you ${said}`);
});

describe('the handlers, over an AWS that refuses every call', () => {
  const written = new Map<string, string>();
  let refusal = { status: 403, code: 'AccessDenied' };
  let takesNotes = true;
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const key = request.url!.replace(/^\/runs\/|\?.*/g, '');
      if (takesNotes && key.includes('/crashes/') && request.method === 'PUT')
        return (written.set(key, body), response.end());
      if (written.has(key)) return response.end(written.get(key));
      const { status, code } = refusal;
      const json = JSON.stringify({ __type: code, message: `It quotes ${body}` });
      const xml = `<Error><Code>${code}</Code><Message>It quotes a value</Message></Error>`;
      return response.writeHead(status).end(request.headers['x-amz-target'] ? json : xml);
    });
  });
  let logged: jest.SpyInstance;
  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    process.env.AWS_ENDPOINT_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    process.env[DISPATCH_VARIABLE] = JSON.stringify({ planRoleArn: 'plan' });
    process.env[SETTINGS_VARIABLE] = JSON.stringify(new Simulation().settings);
  });
  beforeEach(() => {
    written.clear();
    [refusal, takesNotes] = [{ status: 403, code: 'AccessDenied' }, true];
    logged = jest.spyOn(Logger.prototype, 'error').mockClear();
  });
  afterAll(() => (server.closeAllConnections(), once(server.close(), 'close')));

  const cursor = { contract: 1, runId: 'r', stack: 2, next: 'plan', waitSeconds: 0, turn: 5 };
  const crash = (handler: Handler, task: string, input: object = cursor) =>
    handler(
      { task, input, execution: { Id: 'arn:r', StartTime: 'now' } },
      { getRemainingTimeInMillis: () => 1000 },
    ).then(
      () => 'It did not crash.',
      (error: Error) => error.message,
    );
  const waiting = { contract: 1, runId: 'r', next: 'wait', stage: 0, signals: 0, waitSeconds: 0, turn: 1 };
  const INPUTS: Record<string, object> = {
    dispatch: waiting,
    wait: { cursor: waiting, token: 'the-task-token' },
    hear: waiting,
    ended: { contract: 1, runId: 'r' },
    order: { contract: 1, runId: 'r' },
    ask: { cursor, token: 'the-task-token' },
    approve: { runId: 'r', question: '0-0', planHash: 'h', decision: 'approve' },
    batch: { contract: 1, runId: 'r', batch: 2 },
  };

  test.each(Object.entries(TASKS).flatMap(([name, tasks]) => tasks.map((task) => [task, name])))(
    '%s says which call was denied and on what, in its error, its log and its note',
    async (task, name) => {
      const thrown = await crash(require(`../../lambdas/handlers/${name}`).handler, task, INPUTS[task]);
      const action = task === 'wait' ? 's3:PutObject' : 's3:GetObject';
      const call = { action, resource: expect.stringMatching(/^s3:\/\/runs\/\w+\/r\//) };
      expect(JSON.parse(thrown)).toMatchObject({ code: 'ACCESS_DENIED', ...call });
      expect(logged.mock.calls).toMatchObject([['Task crashed', call]]);
      expect([...written.values()].map((body) => JSON.parse(body))).toMatchObject([
        { failure: { code: 'ACCESS_DENIED', ...call } },
      ]);
      expect(JSON.stringify([thrown, logged.mock.calls, [...written]])).not.toMatch(/quotes|the-task-token/);
    },
  );

  test('a note counts the tries of one turn, and one that cannot be written changes nothing', async () => {
    const { handler } = require('../../lambdas/handlers/control');
    const tries = async (turn: number) => {
      await crash(handler, 'ask', { cursor: { ...cursor, turn }, token: 't' });
      return JSON.parse(written.get(crashKeys.note('r', 'ask', 2))!).tries;
    };
    expect([await tries(5), await tries(5), await tries(6)]).toEqual([1, 2, 1]);
    takesNotes = false;
    expect(await crash(handler, 'lock')).toContain('ACCESS_DENIED');
  });

  test('another fault is INTERNAL, with the call, and a secret in the name of its resource is masked', async () => {
    refusal = { status: 400, code: 'InvalidKeyId' };
    const plan = resourceTask(async ({ vault, clients }) => {
      vault.notice('hunter2-secret');
      await clients
        .in('us-east-1')
        .client(SSMClient)
        .send(new GetParameterCommand({ Name: '/app/hunter2-secret' }));
      throw new Error('The call was not refused.');
    });
    const thrown = await crash(handlerFor({ plan }), 'plan');
    expect(JSON.parse(thrown)).toMatchObject({
      code: 'INTERNAL',
      message: 'Its call of ssm:GetParameter on /app/*** failed with InvalidKeyId.',
    });
    expect([written.size, JSON.stringify([logged.mock.calls, [...written]])]).toEqual([
      1,
      expect.not.stringContaining('hunter2'),
    ]);
  });

  test('an error keeps its call when it becomes the cause of another', async () => {
    const cause = await new SSMClient(OWN_CLIENT).send(new GetParameterCommand({ Name: 'a' })).catch((error) => error);
    expect(callOf(new Error('Outer', { cause }))).toEqual({ action: 'ssm:GetParameter', resource: 'a' });
  });
});

describe("a run's result", () => {
  const failure = {
    code: 'ACCESS_DENIED',
    message: 'It was denied.',
    action: 's3:PutObject',
    resource: 's3://state/k',
  };
  const said = (task: string, log = 'control-log') => ({
    ...failure,
    message: expect.stringMatching(new RegExp(`"${task}" task kept crashing. It was denied.*aws logs tail ${log}`)),
  });
  /** The task dies every time, and has left a note. */
  function crashing(task: string, place: number | undefined, note: object) {
    const sim = new Simulation();
    sim.settings.logGroups = { control: 'control-log', plan: 'plan-log', wave: 'wave-log' };
    sim.runs.write(crashKeys.note('run-1', task, place), JSON.stringify({ failure, tries: TRIES_OF_A_TASK, ...note }));
    sim.faultAt = (call) => call.task === task && { die: 'before' };
    return sim;
  }
  const app = { resources: { A: thing() } };

  test('has the denial that stopped it from starting', async () => {
    expect((await crashing('order', undefined, {}).deploy(app)).failure).toMatchObject(said('order', 'wave-log'));
  });

  test("has the denial that stopped a stack's task", async () => {
    expect((await crashing('lock', 0, { turn: 0 }).deploy(app)).result.failures).toMatchObject([said('lock')]);
  });

  test('does not blame a crash on what an earlier turn met, and still says where the log is', async () => {
    expect((await crashing('plan', 0, { turn: 0 }).deploy(app)).result.failures).toEqual([
      { code: 'INTERNAL', message: expect.stringMatching(/It gave no reason.*aws logs tail plan-log/) },
    ]);
  });

  test('has the denial that stopped a question from being put, and does not wait for its answer', async () => {
    const options = { requireApproval: 'any-change', approvalVia: 'console' } as const;
    expect((await crashing('ask', 0, { turn: 3 }).deploy(app, options)).result.failures).toMatchObject([said('ask')]);
  });

  test('warns of the denial that came after the work was done', async () => {
    expect(await crashing('release', 0, {}).deploy(app)).toMatchObject({
      exitCode: 0,
      result: { warnings: [expect.stringMatching(/^ACCESS_DENIED: .*"release".*It was denied/)] },
    });
  });
});
