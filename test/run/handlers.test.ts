import { Logger } from '@aws-lambda-powertools/logger';
import { DescribeExecutionCommand, SFNClient } from '@aws-sdk/client-sfn';
import { mockClient } from 'aws-sdk-client-mock';
import { CONTRACT_VERSION, SETTINGS_VARIABLE } from '../../lambdas/contract/control-plane';
import { CdkwaveError } from '../../lambdas/contract/errors';
import { handlerFor } from '../../lambdas/handlers/entry';
import { executions } from '../../lambdas/handlers/executions';
import { Simulation, thing } from '../support/simulation';

const sfn = mockClient(SFNClient);
afterEach(() => jest.restoreAllMocks());

test.each([
  [new CdkwaveError('STATE_DAMAGED', 'It quotes a value'), 'STATE_DAMAGED'],
  [new TypeError('It quotes a value'), 'INTERNAL'],
])('a task that throws %s is logged through Powertools, and the machine sees only %s', async (error, code) => {
  const settings = JSON.stringify(new Simulation().settings);
  jest.replaceProperty(process, 'env', { ...process.env, [SETTINGS_VARIABLE]: settings });
  const logged = jest.spyOn(Logger.prototype, 'error');
  const handler = handlerFor({ plan: () => Promise.reject(error) });
  const event = { task: 'plan', execution: { Id: 'run-1-0', StartTime: 'now' }, input: {} };
  await expect(handler(event, { getRemainingTimeInMillis: () => 1000 })).rejects.toEqual(new Error(code));
  expect(logged.mock.calls).toMatchObject([['Task crashed', { name: error.name }]]);
  expect(JSON.stringify(logged.mock.calls)).not.toContain('quotes a value');
});

test.each([
  ['RUNNING', 'running'],
  ['SUCCEEDED', 'ended'],
  ['FAILED', 'ended'],
  ['TIMED_OUT', 'ended'],
  ['ABORTED', 'ended'],
] as const)("a lock's execution that is %s counts as %s", async (status, expected) => {
  sfn.on(DescribeExecutionCommand).resolves({ status });
  expect(await executions.statusOf('arn:execution')).toBe(expected);
});

test.each([
  [CONTRACT_VERSION + 1, 'cdkwave bootstrap'],
  [CONTRACT_VERSION - 1, 'Upgrade the CLI'],
])('the control plane itself refuses a run of contract %i, and says: %s', async (contract, remedy) => {
  const sim = new Simulation();
  sim.extraInput = { contract };
  const { failure } = await sim.deploy({ resources: { A: thing() } });
  expect([failure, sim.state.written]).toMatchObject([
    { code: 'VERSION_MISMATCH', message: expect.stringContaining(remedy) },
    [],
  ]);
});
