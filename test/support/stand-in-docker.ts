import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from './apps';

/**
 * An "image" is the text of its Dockerfile. Its container is a Lambda runtime that answers each event with that text,
 * its arguments, and the variables that it was given.
 */
const SCRIPT = `#!/usr/bin/env node
const fs = require('node:fs');
const [command, ...args] = process.argv.slice(2);
const fileOf = (image) => __dirname + '/' + image;
const after = (flag) => args.filter((_, index) => args[index - 1] === flag);
fs.appendFileSync(fileOf('calls'), JSON.stringify([command, ...args]) + '\\n');

if (command === 'info') process.exitCode = fs.existsSync(fileOf('stopped')) ? 1 : 0;
if (command === 'inspect') process.exitCode = fs.existsSync(fileOf(args[0])) ? 0 : 1;
if (command === 'build') {
  const text = fs.readFileSync('Dockerfile', 'utf8');
  console.error(text.startsWith('FROM') ? 'Step 1/1' : 'unknown instruction');
  if (text.startsWith('FROM')) fs.writeFileSync(fileOf(after('--tag')[0]), text);
  else process.exitCode = 1;
}
if (command === 'run') serve().catch(() => process.exit(1));

async function serve() {
  const at = args.findIndex((arg) => arg.startsWith('cdkasset-'));
  const env = Object.fromEntries(after('--env').map((each) => each.split('=')).map(([name, value]) => [name, value ?? process.env[name]]));
  const api = 'http://' + env.AWS_LAMBDA_RUNTIME_API + '/2018-06-01/runtime/invocation/';
  for (;;) {
    const next = await fetch(api + 'next');
    const answer = { event: await next.json(), image: fs.readFileSync(fileOf(args[at]), 'utf8'), args: args.slice(at + 1), env };
    await fetch(api + next.headers.get('lambda-runtime-aws-request-id') + '/response', { method: 'POST', body: JSON.stringify(answer) });
  }
}`;

/** An executable for CDK_DOCKER. No test runs the real Docker. */
export function standInDocker({ stopped = false } = {}) {
  const folder = scratchFolder();
  const [path, log] = [join(folder, 'docker'), join(folder, 'calls')];
  writeFileSync(path, SCRIPT);
  chmodSync(path, 0o755);
  writeFileSync(log, '');
  if (stopped) writeFileSync(join(folder, 'stopped'), '');
  const calls = (): string[][] =>
    readFileSync(log, 'utf8')
      .split('\n')
      .flatMap((line) => (line ? [JSON.parse(line)] : []));
  return { env: { CDK_DOCKER: path }, calls };
}
