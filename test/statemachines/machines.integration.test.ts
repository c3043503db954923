import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Lambda } from '@aws-sdk/client-lambda';
import { SFN } from '@aws-sdk/client-sfn';
import { App, Stack } from 'aws-cdk-lib';
import { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { type IChainable, StateGraph, StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { zipSync } from 'fflate';
import { stackCursor, taskEvent } from '../../lambdas/contract/tasks';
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
  order: [{ waves: [[0]] }],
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
  const { stateMachineArn } = await create('stack', (scope, functions) => stackDefinition(scope, functions, 2));
  await create('run', (scope, functions) =>
    runDefinition(scope, functions, StateMachine.fromStateMachineArn(scope, 'Child', stateMachineArn!)),
  );
});

afterAll(() => rmSync(folder, { recursive: true }));

async function run(script: Script) {
  const runId = `run${++runs}`;
  writeFileSync(join(folder, `${runId}.script`), JSON.stringify({ ...PLAIN, ...script }));
  appendFileSync(join(folder, `${runId}.calls`), '');
  const input = JSON.stringify({ contract: 1, runId });
  const { executionArn } = await sfn.startExecution({
    stateMachineArn: `${PREFIX}:stateMachine:run`,
    name: runId,
    input,
  });
  let status: string | undefined;
  while ((status = (await sfn.describeExecution({ executionArn })).status) === 'RUNNING') await setTimeout(50);

  const lines = readFileSync(join(folder, `${runId}.calls`), 'utf8')
    .trim()
    .split('\n');
  const child = (stack: number) => ({ executionArn: `${PREFIX}:execution:stack:${runId}-${stack}` });
  return {
    runId,
    status,
    tasks: lines.map((line) => line.split('\t')[0]!),
    events: lines.map((line) => taskEvent.parse(JSON.parse(line.split('\t')[1]!))),
    stackStatus: async (stack: number) => (await sfn.describeExecution(child(stack))).status,
    statesOf: async (stack: number) =>
      (await sfn.getExecutionHistory(child(stack))).events!.flatMap(
        (event) => event.stateEnteredEventDetails?.name ?? [],
      ),
  };
}

test('a run orders its stacks, takes each from lock to release, and sums up', async () => {
  const { runId, status, tasks, events } = await run({});
  expect([status, tasks]).toEqual(['SUCCEEDED', ['order', 'lock 0', 'plan 0', 'wave 0', 'release 0', 'summary']]);
  expect(events[0]).toMatchObject({
    execution: { Id: `${PREFIX}:execution:run:${runId}` },
    input: { contract: 1, runId },
  });
  expect(events[1]!.execution.Id).toBe(`${PREFIX}:execution:stack:${runId}-0`);
  expect(stackCursor.strict().parse(events[1]!.input)).toEqual({
    contract: 1,
    runId,
    stack: 0,
    next: 'lock',
    waitSeconds: 0,
    turn: 0,
  });
});

test('a stack goes where each task sends it, and sleeps only when told to', async () => {
  const { statesOf } = await run({
    lock: [{ next: 'lock' }, { next: 'plan' }],
    wave: [{ next: 'plan' }, { next: 'wave', waitSeconds: 1 }, { next: 'release' }],
  });
  const states = (await statesOf(0)).filter((name) => !name.endsWith('?'));
  expect(states.join(' ')).toBe('lock lock plan wave plan wave sleep wave release succeeded');
});

test('a token that comes back leads to `answer` and brings nothing with it, and so does a timeout', async () => {
  const { events, statesOf } = await run({
    wave: [{ next: 'ask', question: '0-0' }, { next: 'release' }],
    ask: [{ send: { next: 'wave', runId: 'another' } }, {}],
    answer: [{ next: 'ask', woken: false }, { next: 'wave' }],
  });
  const states = (await statesOf(0)).filter((name) => !name.endsWith('?'));
  expect(states.join()).toBe('lock,plan,wave,ask,token came back,answer,ask,answer,wave,release,succeeded');
  expect(events.filter(({ task }) => task === 'answer').map(({ input }) => input)).toMatchObject([
    { next: 'ask', question: '0-0', woken: true },
    { next: 'ask', question: '0-0', woken: false },
  ]);
});

test('a failed stack stops no other, and a wave of stacks starts only when the one before has ended', async () => {
  const { status, tasks, events, stackStatus } = await run({
    order: [{ waves: [[2, 0], [1]] }],
    'release 2': [{ succeeded: false }],
    summary: [{ succeeded: false }],
  });
  expect(status).toBe('FAILED');
  expect(await Promise.all([0, 1, 2].map(stackStatus))).toEqual(['SUCCEEDED', 'SUCCEEDED', 'FAILED']);
  expect(tasks.slice(-5)).toEqual(['lock 1', 'plan 1', 'wave 1', 'release 1', 'summary']);
  expect(tasks.filter((task) => task === 'lock 2')).toHaveLength(1);
  expect(Object.keys(events.at(-1)!.input as object).sort()).toEqual(['contract', 'runId', 'waitSeconds', 'waves']);
});

test('a refused request goes straight to its summary', async () => {
  expect((await run({ order: [{ waves: [] }] })).tasks).toEqual(['order', 'summary']);
});

test('a task whose worker is killed runs again with the same input', async () => {
  const { status, events } = await run({ wave: ['die', { next: 'release' }] });
  const [first, ...again] = events.filter(({ task }) => task === 'wave');
  expect([status, again]).toEqual(['SUCCEEDED', [first]]);
});

test.each([
  ['wave', 'release', 'SUCCEEDED'],
  ['order', 'summary', 'SUCCEEDED'],
  ['summary', 'summary', 'FAILED'],
])('when %s keeps crashing, its input reaches %s without the error', async (crashing, next, ends) => {
  const { status, events } = await run({ [crashing]: ['throw'] });
  const tries = events.filter(({ task }) => task === crashing);
  expect([status, tries.length]).toEqual([ends, 6]);
  expect(events.findLast(({ task }) => task === next)!.input).toEqual(tries[0]!.input);
});
