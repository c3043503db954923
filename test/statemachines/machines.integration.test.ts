import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Lambda } from '@aws-sdk/client-lambda';
import { SFN } from '@aws-sdk/client-sfn';
import { App, Stack } from 'aws-cdk-lib';
import { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { type IChainable, StateGraph } from 'aws-cdk-lib/aws-stepfunctions';
import { zipSync } from 'fflate';
import { taskEvent } from '../../lambdas/contract/tasks';
import { runDefinition } from '../../statemachines/run';
import { stackDefinition } from '../../statemachines/stack';
import type { Functions } from '../../statemachines/task';
import { useEmulator } from '../support/emulator';

// The real definitions, over a function that answers from a script. A script's keys are `TASK` or `TASK STACK`, and
// each holds that task's answers in turn, the last of which repeats.
type Script = Record<string, (object | 'throw' | 'die')[]>;

const HANDLER = `
const fs = require('node:fs');
exports.handler = async (event) => {
  const input = event.input.cursor ?? event.input;
  const file = process.env.FOLDER + '/' + input.runId;
  const key = [event.task, input.stack].join(' ').trim();
  const turn = fs.readFileSync(file + '.calls', 'utf8').split('\\n').filter((line) => line.startsWith(key + '\\t')).length;
  fs.appendFileSync(file + '.calls', key + '\\t' + JSON.stringify(event) + '\\n');
  const script = JSON.parse(fs.readFileSync(file + '.script', 'utf8'));
  const answers = script[key] ?? script[event.task];
  const answer = answers[Math.min(turn, answers.length - 1)];
  if (answer === 'throw') throw new Error('the error text');
  if (answer === 'die') process.kill(process.pid, 'SIGKILL');
  if (answer.send) {
    const body = JSON.stringify({ taskToken: event.input.token, output: JSON.stringify(answer.send) });
    const headers = { 'x-amz-target': 'AWSStepFunctions.SendTaskSuccess', 'content-type': 'application/x-amz-json-1.0' };
    await fetch(process.env.EMULATOR, { method: 'POST', headers, body });
  }
  return 'succeeded' in answer ? answer : { ...event.input, waitSeconds: 0, ...answer };
};`;

const PLAIN: Script = {
  order: [{ next: 'summary' }],
  lock: [{ next: 'plan' }],
  plan: [{ next: 'wave' }],
  wave: [{ next: 'release' }],
  release: [{ succeeded: true }],
  summary: [{ succeeded: true }],
};

const PREFIX = 'arn:aws:states:us-east-1:000000000000';
const ROLE = 'arn:aws:iam::000000000000:role/test';
const folder = mkdtempSync(join(tmpdir(), 'cdkwave-test-'));
let sfn: SFN;
let runs = 0;

useEmulator();

beforeAll(async () => {
  sfn = new SFN();
  const { FunctionArn } = await new Lambda().createFunction({
    FunctionName: 'scripted',
    Runtime: 'nodejs24.x',
    Handler: 'index.handler',
    Role: ROLE,
    Timeout: 60,
    Environment: { Variables: { FOLDER: folder, EMULATOR: process.env.AWS_ENDPOINT_URL! } },
    Code: { ZipFile: zipSync({ 'index.js': new Uint8Array(Buffer.from(HANDLER)) }) },
  });
  const create = (name: string, define: (scope: Stack, functions: Functions) => IChainable) => {
    const scope = new Stack(new App({ outdir: folder }));
    const scripted = LambdaFunction.fromFunctionArn(scope, 'Function', FunctionArn!);
    const { startState } = define(scope, { control: scripted, plan: scripted, wave: scripted, scrub: scripted });
    const graph = scope.resolve(new StateGraph(startState, name).toGraphJson());
    // The emulator has one partition, and a test has no use for pauses between retries.
    const definition = JSON.stringify(graph, (key, value) => {
      if (value?.['Fn::Join']) return value['Fn::Join'][1].map((part: any) => (part.Ref ? 'aws' : part)).join('');
      return key === 'IntervalSeconds' ? 0 : value;
    });
    return sfn.createStateMachine({ name, roleArn: ROLE, definition });
  };
  await create('stack', (scope, functions) => stackDefinition(scope, functions, 2));
  await create('run', (scope, functions) => runDefinition(scope, functions, 1));
});

afterAll(() => rmSync(folder, { recursive: true }));

async function run(machine: 'run' | 'stack', script: Script) {
  const runId = `run${++runs}`;
  writeFileSync(join(folder, `${runId}.script`), JSON.stringify({ ...PLAIN, ...script }));
  appendFileSync(join(folder, `${runId}.calls`), '');
  const input = JSON.stringify({ contract: 1, runId, ...(machine === 'stack' && { stack: 0, next: 'lock' }) });
  const { executionArn } = await sfn.startExecution({
    stateMachineArn: `${PREFIX}:stateMachine:${machine}`,
    name: runId,
    input,
  });
  let status: string | undefined;
  while ((status = (await sfn.describeExecution({ executionArn })).status) === 'RUNNING') await setTimeout(50);

  const lines = readFileSync(join(folder, `${runId}.calls`), 'utf8')
    .trim()
    .split('\n');
  const { events: history = [] } = await sfn.getExecutionHistory({ executionArn });
  return {
    runId,
    status,
    tasks: lines.map((line) => line.split('\t')[0]!),
    events: lines.map((line) => taskEvent.parse(JSON.parse(line.split('\t')[1]!))),
    states: history
      .flatMap((event) => event.stateEnteredEventDetails?.name ?? [])
      .filter((name) => !name.endsWith('?')),
  };
}

test('a run that its first task sees through ends there, as that task says', async () => {
  const { runId, status, events } = await run('run', { order: [{ next: 'end', succeeded: false }] });
  expect([status, events]).toMatchObject([
    'FAILED',
    [{ task: 'order', execution: { Id: `${PREFIX}:execution:run:${runId}` }, input: { contract: 1, runId } }],
  ]);
});

test('a run is woken by its token, which brings nothing with it, and hears only while a question is open', async () => {
  const { status, tasks, events } = await run('run', {
    order: [{ next: 'wait' }],
    wait: [{ send: { next: 'end', succeeded: false } }, {}],
    dispatch: [{ next: 'wait', stage: 0 }, { next: 'summary' }],
    hear: [{}],
  });
  expect([status, tasks.join(' ')]).toEqual(['SUCCEEDED', 'order wait dispatch wait hear dispatch summary']);
  expect(events[2]!.input).toMatchObject({ next: 'wait' });
});

test('a stack goes where each task sends it, and sleeps only when told to', async () => {
  const { states } = await run('stack', {
    lock: [{ next: 'lock' }, { next: 'plan' }],
    wave: [{ next: 'plan' }, { next: 'wave', waitSeconds: 1 }, { next: 'release' }],
  });
  expect(states.join(' ')).toBe('lock lock plan wave plan wave sleep wave release succeeded');
});

test('a token that comes back leads to `answer` and brings nothing with it, and so does a timeout', async () => {
  const { events, states } = await run('stack', {
    wave: [{ next: 'ask', question: '0-0' }, { next: 'release' }],
    ask: [{ send: { next: 'wave', runId: 'another' } }, {}],
    answer: [{ next: 'ask', woken: false }, { next: 'wave' }],
  });
  expect(states.join()).toBe('lock,plan,wave,ask,token came back,answer,ask,answer,wave,release,succeeded');
  expect(events.filter(({ task }) => task === 'answer').map(({ input }) => input)).toMatchObject([
    { next: 'ask', question: '0-0', woken: true },
    { next: 'ask', question: '0-0', woken: false },
  ]);
});

test('a task whose worker is killed runs again with the same input', async () => {
  const { status, events } = await run('stack', { wave: ['die', { next: 'release' }] });
  const [first, ...again] = events.filter(({ task }) => task === 'wave');
  expect([status, again]).toEqual(['SUCCEEDED', [first]]);
});

test.each([
  ['stack', 'wave', 'release', 'SUCCEEDED'],
  ['run', 'order', 'summary', 'SUCCEEDED'],
  ['run', 'dispatch', 'summary', 'SUCCEEDED'],
  ['run', 'summary', 'summary', 'FAILED'],
] as const)(
  "when the %s machine's %s keeps crashing, its input reaches %s without the error",
  async (machine, crashing, next, ends) => {
    const waiting: Script = { order: [{ next: 'wait' }], wait: [{ send: {} }], dispatch: [{ next: 'summary' }] };
    const { status, events } = await run(machine, { ...waiting, [crashing]: ['throw'] });
    const tries = events.filter(({ task }) => task === crashing);
    expect([status, tries.length]).toEqual([ends, 6]);
    expect(events.findLast(({ task }) => task === next)!.input).toEqual(tries[0]!.input);
  },
);
