import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { variable } from '../../cli/configuration';
import { sameTarget } from '../../cli/options';
import { programFor } from '../../cli/program';
import { optionsOf } from '../../cli/run/flags';
import { run } from './command-line';
import { assemblyOf, folderWith, testHost } from './fixtures';

const template = { Resources: { Queue: { Type: 'AWS::SQS::Queue' } } };
const annotated = (type: string) => ({ template, metadata: { '/Noted/Queue': [{ type, data: 'Mind \x1b[31mthis' }] } });

// The endpoint leads nowhere, so a command that called AWS first would fail with AWS_UNREACHABLE instead.
test.each([
  [['deploi'], 'Did you mean deploy?'],
  [['runs', '--failed'], 'See "cdkwave runs --help"'],
  [['attach'], "missing required argument 'run'"],
  [['attach', '../x'], "not a run's id"],
  [['diff', '--fail-on', 'never'], 'any-change, destructive'],
  [['diff', '--fail', '--fail-on', 'destructive'], 'cannot be used with'],
  [['deploy', '--no-wait', '--full-wait'], 'cannot be used with'],
  [['drift', '--accept', '--revert'], 'cannot be used with'],
  [['import', '--resource', 'Queue'], 'a logical id and a physical one'],
  [['deploy', '--concurrency', '0'], 'from 1 to 500'],
  [['deploy', '--detach', '-O', 'out.json'], 'cdkwave attach'],
  [['deploy', '-O', '.'], 'it is a folder'],
  [['deploy', '--local', '--profile', 'prod'], 'cannot take --profile'],
  [['state', 'destroy'], 'or pass --all'],
  [['state', 'destroy', 'Parent~Child'], 'Name Parent instead'],
  [['rollback', 'Parent~Child'], 'Name Parent instead'],
  [['revert', 'Parent~Child'], 'Name Parent instead'],
  [['revert', 'Shop', '--to', '../x'], "not a run's id"],
  [['events', 'Parent~Child'], 'Name Parent instead'],
  [['state', 'orphan', 'A', 'B', '--resource', 'Queue'], 'one stack'],
])('%j is refused before any call, as one JSON value', async (args, message) => {
  const { code, stdout } = await run(...args, '--json');
  expect(JSON.parse(stdout)).toEqual({ error: { code: 'USAGE', message: expect.stringContaining(message) } });
  expect(code).toBe(1);
});

test.each([
  [[], { wait: true, fullWait: false }],
  [['--no-wait'], { wait: false, fullWait: false }],
  [['--full-wait'], { wait: true, fullWait: true }],
])('deploy %j tells the run how long to wait', (args, expected) => {
  const deploy = programFor(testHost().host).commands.find((command) => command.name() === 'deploy')!;
  deploy.parseOptions(args);
  expect(optionsOf(deploy.opts())).toMatchObject(expected);
});

test.each([
  ['deploy', '', { refactor: undefined }],
  ['deploy', '--stack-concurrency 2 --ask-once', { stackConcurrency: 2, askOnce: true }],
  ['deploy', '--bake 5m --alarm Errors --alarm Slow --alarm Errors', { bakeMs: 300_000, alarms: ['Errors', 'Slow'] }],
  ['deploy', '--no-refactor', { refactor: false }],
  ['diff', '--refactor --move A.Old=B/New', { refactor: true, moves: [{ from: 'A.Old', to: 'B/New' }] }],
  ['destroy', '--stack-concurrency 1', { stackConcurrency: 1 }],
])('%s %s reaches the run', (name, args, expected) => {
  const command = programFor(testHost().host).commands.find((each) => each.name() === name)!;
  command.parseOptions(args.split(' '));
  expect({ refactor: undefined, ...optionsOf(command.opts()) }).toMatchObject(expected);
});

test.each([[['deploy', '--parameter=Key=hunter2']], [['deploy', '--parameters', 'hunter2']]])(
  'The refusal of %j does not quote the value',
  async (args) => {
    const { code, stderr } = await run(...args);
    expect([code, stderr.includes('USAGE'), stderr.includes('hunter2')]).toEqual([1, true, false]);
  },
);

test('list needs neither credentials nor a control plane', async () => {
  const app = assemblyOf({
    Data: { template, environment: 'aws://111111111111/eu-west-1' },
    Api: { template, dependencies: ['Data'] },
  });
  expect(await run('ls', '-a', app)).toEqual({ code: 0, stdout: 'Data\nApi\n', stderr: '' });
  expect(JSON.parse((await run('list', '--long', '--json', '--app', app)).stdout)).toEqual([
    { id: 'Data', name: 'Data', account: '111111111111', region: 'eu-west-1', dependencies: [] },
    { id: 'Api', name: 'Api', account: null, region: null, dependencies: ['Data'] },
  ]);
});

test('synth prints a template with its NoEcho defaults masked', async () => {
  const Parameters = (Default: string) => ({ Password: { Type: 'String', NoEcho: true, Default } });
  const { stdout } = await run(
    'synth',
    '-a',
    assemblyOf({ One: { template: { ...template, Parameters: Parameters('hunter2') } } }),
  );
  expect(JSON.parse(stdout)).toEqual({ ...template, Parameters: Parameters('***') });
});

test('A warning is shown, and an error stops only the stack that has it', async () => {
  const warned = await run('synth', '-q', '-a', assemblyOf({ Noted: annotated('aws:cdk:warning') }));
  expect(warned).toMatchObject({ code: 0, stderr: expect.stringContaining('Warning: Noted/Queue: Mind this\n') });
  const app = assemblyOf({ Noted: annotated('aws:cdk:error'), Clean: { template } });
  expect(await run('synth', '-a', app)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('  - Noted/Queue: Mind this\n'),
  });
  expect((await run('synth', 'Clean', '-a', app)).code).toBe(0);
});

test.each([
  ['no manifest', {}, 'has no manifest.json'],
  ['a broken manifest', { 'manifest.json': '{"vers' }, 'not valid JSON'],
  ['a newer schema', { 'manifest.json': { version: '999.0.0' } }, 'Upgrade cdkwave'],
  [
    'missing context',
    {
      'manifest.json': {
        version: '48.0.0',
        missing: [{ key: 'zones', provider: 'availability-zones', props: { account: '1', region: 'r' } }],
      },
    },
    'lacks context (zones)',
  ],
])('A folder with %s gets one clear message', async (_, files, message) => {
  const { code, stderr } = await run('synth', '--app', folderWith(files));
  expect([code, stderr.trimEnd().split('\n')]).toEqual([1, [expect.stringContaining(message)]]);
});

test('A CDKD_ variable counts only where the CDKWAVE_ one is unset', () => {
  expect(variable('APP', { CDKWAVE_APP: 'ours', CDKD_APP: 'theirs' })).toBe('ours');
  expect(variable('APP', { CDKWAVE_APP: '', CDKD_APP: 'theirs' })).toBe('theirs');
});

test('A suggested command keeps the flags that lead to the control plane, quoted for a shell', () => {
  expect(sameTarget({ profile: "it's $mine", region: 'eu-west-1' })).toBe(
    ` --profile 'it'\\''s $mine' --region eu-west-1`,
  );
});

test('docs/commands.md names every command and flag', () => {
  const docs = readFileSync(join(__dirname, '../../docs/commands.md'), 'utf8');
  const words = (command: Command): string[] => [
    command.name(),
    ...command.options.map(({ long }) => long!),
    ...command.commands.flatMap(words),
  ];
  expect(words(programFor(testHost().host)).filter((word) => !docs.includes(word))).toEqual([]);
});
