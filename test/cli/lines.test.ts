import { runCli } from '../../cli/program';
import { Progress } from '../../cli/render/progress';
import { summary } from '../../cli/render/summary';
import { bold } from '../../cli/text';
import { Simulation, thing } from '../support/simulation';
import { assemblyOf, testHost } from './fixtures';

const HOSTILE = 'a\n::error::b\r\x1b[2A\u0085\u2028::error::c ##[error]d';
const COMMAND = /^\s*::|##\w*\[/m;

test.each([
  ['a line feed', ['path: ', 'a\n::error::b'], 'path: a\\n::error::b'],
  ["Unicode's line breaks", 'a\u0085b\u2028c\u2029d\v\f', 'abcd'],
  ['a command at its start', '::error::b', '\\::error::b'],
  ['a command after white space, in pieces', ['  ', bold(':'), ':error::b'], '  \\::error::b'],
  ['a command behind an escape', '\x1b[0m\r::error::b', '\\::error::b'],
  ['commands that count anywhere', 'a ##[error]b ###vso[task.complete]', 'a #\\#[error]b ##\\#vso[task.complete]'],
  ['a resource type', 'AWS::SQS::Queue ## [a]', 'AWS::SQS::Queue ## [a]'],
])('A line with %s is printed as one line that CI does not obey', (_, text, expected) => {
  const { host, written } = testHost();
  host.out(text);
  host.say(text);
  expect(written).toEqual({ stdout: `${expected}\n`, stderr: `${expected}\n` });
});

test("Another program's output keeps its lines, and gives no command", () => {
  const { host, written } = testHost();
  host.relay('one\r\n::error::two\n');
  expect(written.stderr).toBe('one\n\\::error::two\n');
});

test('JSON keeps its value, and gives no command', () => {
  const { host, written } = testHost();
  host.json({ [HOSTILE]: HOSTILE });
  expect([JSON.parse(written.stdout), COMMAND.test(written.stdout)]).toEqual([{ [HOSTILE]: HOSTILE }, false]);
});

test.each(['diff', 'deploy', 'failing deploy'])('No text of a template breaks a line of a %s', async (kind) => {
  const properties = { Value: HOSTILE, ...(kind === 'failing deploy' && { Refuse: 'Make' }) };
  const stack = {
    resources: { A: thing(properties, { Metadata: { 'aws:cdk:path': `App/${HOSTILE}` }, UpdatePolicy: {} }) },
    template: { Outputs: { O: { Value: HOSTILE } } },
  };
  const ending = await new Simulation().run(kind === 'diff' ? kind : 'deploy', stack);
  const progress = new Progress({ showStarts: true });
  const lines = [...ending.events.flatMap((event) => progress.take(event)), ...summary(ending)];
  const { host, written } = testHost();
  host.out(...lines);
  expect(written.stdout).toContain('::error::b');
  expect([written.stdout.split('\n').length - 1, COMMAND.test(written.stdout)]).toEqual([lines.length, false]);
});

test('An annotation stays on its line, and the help keeps its own', async () => {
  const metadata = { [`/App/${HOSTILE}`]: [{ type: 'aws:cdk:warning', data: HOSTILE }] };
  const { host, written } = testHost();
  await runCli(['synth', '--quiet', '--app', assemblyOf({ App: { template: {}, metadata } })], host);
  await runCli(['--help'], host);
  expect(written.stderr).toMatch(/^Warning: .*::error::b.*\nSynthesized to .*\n$/);
  expect(written.stdout).toMatch(/\nCommands:\n {2}\w/);
});
