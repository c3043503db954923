import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import * as cognito from '@aws-sdk/client-cognito-identity-provider';
import * as iam from '@aws-sdk/client-iam';
import * as lambda from '@aws-sdk/client-lambda';
import * as route53 from '@aws-sdk/client-route-53';
import { START_TIMEOUT_MS } from '../emulator';
import { type Finding, judge } from './judge';
import { requestOf } from './record';

const role = (more: object) => new iam.CreateRoleCommand({ RoleName: 'app', AssumeRolePolicyDocument: '{}', ...more });
const mapping = (more: object) => new lambda.CreateEventSourceMappingCommand({ FunctionName: 'app', ...more });
const records = (MaxItems: any) => new route53.ListResourceRecordSetsCommand({ HostedZoneId: 'Z1', MaxItems });
const tags = (count: number) => Array.from({ length: count }, (_, index) => ({ Key: `k${index}`, Value: '' }));

const cases: [string, any, string[]][] = [
  ['a request at its limits', role({ MaxSessionDuration: 43_200, Tags: tags(50), Path: undefined }), []],
  ['letters of any script', role({ Tags: [{ Key: 'größe', Value: '大' }] }), []],
  ['a time', mapping({ StartingPositionTimestamp: new Date(0) }), []],
  ['bytes', new lambda.InvokeCommand({ FunctionName: 'app', Payload: Buffer.from('{}') }), []],
  ['a listed exception', records(20), []],
  ['another value than the exception covers', records(true), ['type MaxItems']],
  ['a missing field', role({ RoleName: undefined }), ['required RoleName']],
  ['a missing nested field', role({ Tags: [{ Key: 'a' }] }), ['required Tags[0].Value']],
  ['an unknown field', role({ Tags: [{ Key: 'a', Value: '', Colour: 'red' }] }), ['unknown Tags[0]']],
  ['text for a number', role({ MaxSessionDuration: '3600' }), ['type MaxSessionDuration']],
  ['a flag for a number', mapping({ BatchSize: true }), ['type BatchSize']],
  ['a fraction', mapping({ BatchSize: 1.5 }), ['type BatchSize']],
  ['NaN', mapping({ BatchSize: NaN }), ['type BatchSize']],
  ['text for a time', mapping({ StartingPositionTimestamp: '2030-01-01' }), ['type StartingPositionTimestamp']],
  ['a number that is too small', role({ MaxSessionDuration: 3599 }), ['min MaxSessionDuration']],
  ['a number that is too large', role({ MaxSessionDuration: 43_201 }), ['max MaxSessionDuration']],
  ['text that is too short', role({ PermissionsBoundary: 'arn' }), ['min PermissionsBoundary']],
  ['text that is too long', role({ RoleName: 'a'.repeat(65) }), ['max RoleName']],
  ['a list that is too long', role({ Tags: tags(51) }), ['max Tags']],
  ['text of which only a part matches', role({ RoleName: 'my role' }), ['pattern RoleName']],
  ['a value outside an enum', mapping({ StartingPosition: 'FIRST' }), ['enum StartingPosition']],
  ['the same in a list', mapping({ FunctionResponseTypes: ['All'] }), ['enum FunctionResponseTypes[0]']],
  [
    "a map's key",
    new lambda.UpdateFunctionConfigurationCommand({ FunctionName: 'app', Environment: { Variables: { 'a-b': '' } } }),
    ['pattern Environment.Variables (key: a-b)'],
  ],
  [
    'a service with another name in botocore',
    new cognito.DeleteUserPoolCommand({ UserPoolId: 'id' }),
    ['pattern UserPoolId'],
  ],
  ['an unknown operation', { schema: [9, 'com.amazonaws.iam', 'PaintRole'], input: {} }, ['operation ']],
];

describe('what is found in', () => {
  let findings: Finding[];
  beforeAll(async () => {
    findings = await judge(cases.map(([test, command]) => ({ ...requestOf(command), test })));
  }, START_TIMEOUT_MS);

  test.each(cases)('%s', (title, _, expected) => {
    const found = findings.filter(({ request }) => request.test === title);
    expect(found.map(({ rule, path }) => `${rule} ${path}`)).toEqual(expected);
  });
});

test('a run whose tests all pass fails for an invalid request, and names the test that sent it', () => {
  const rootDir = resolve(__dirname, '../../..');
  const { projects, reporters } = require('../../../jest.config');
  const config = { ...projects[0], reporters, rootDir, testMatch: ['**/invalid-requests.fixture.ts'] };
  const jest = [require.resolve('jest/bin/jest'), '--config', JSON.stringify(config)];
  const { status, stderr } = spawnSync(process.execPath, jest, { cwd: rootDir, env: process.env, encoding: 'utf8' });
  expect(stderr).toMatch(/fixture.ts: a name with a space\n +iam DeleteRole RoleName: "my role", expected a match/);
  expect(stderr).toMatch("1 invalid by botocore's models, 3 checked");
  expect(stderr).toMatch('3 passed');
  expect(status).toBe(1);
});
