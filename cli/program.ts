import { Command, CommanderError } from 'commander';
import { CdkwaveError, errorFields, toFailure } from '../lambdas/contract/errors';
import { version } from '../package.json';
import { explain } from './aws-errors';
import { register as adopt } from './commands/adopt';
import { register as app } from './commands/app';
import { register as approvals } from './commands/approvals';
import { register as bootstrap } from './commands/bootstrap';
import { register as local } from './commands/local';
import { register as runReport } from './commands/report';
import { register as runs } from './commands/runs';
import { register as scrub } from './commands/scrub';
import { register as state } from './commands/state';
import type { Host } from './host';
import { collect, type GlobalOptions, usage, variable } from './options';
import { failureLines } from './render/failure';

/** Each declares its flags and imports its work when it runs, so that a command loads only what it uses. */
const COMMANDS = [app, adopt, scrub, runs, runReport, approvals, state, bootstrap, local];

/** Runs one command line, and gives the exit code. */
export async function runCli(argv: string[], host: Host): Promise<number> {
  // Known before parsing, so that a bad flag is reported as JSON too.
  host.jsonMode = argv.includes('--json') || argv.includes('-j');
  try {
    await programFor(host).parseAsync(argv, { from: 'user' });
    return host.exitCode;
  } catch (error) {
    if (!(error instanceof CommanderError)) return report(explain(error), host);
    if (error.exitCode === 0 || (error.code === 'commander.help' && !host.jsonMode)) return error.exitCode;
    const cause = error.code === 'commander.help' ? 'name a command' : error.message.replace(/^error: |\.$/g, '');
    // A misspelt flag is quoted whole, and its value may be a secret.
    const safe = cause.replace(/^(unknown option '[^=]*)=.*'/s, "$1'");
    return report(usage(`${safe.replace('\n', ' ')}. See "cdkwave --help".`), host);
  }
}

export function programFor(host: Host): Command {
  const program = new Command('cdkwave')
    .description('Deploys AWS CDK apps through a control plane in your own account, without CloudFormation.')
    .version(version)
    .option('-a, --app <command>', 'the command that runs the app, or a cdk.out folder')
    .option('-c, --context <key=value>', 'a context value (repeatable)', collect)
    .option('-o, --output <folder>', 'where the app is synthesized (default: cdk.out)')
    .option('--profile <name>', 'the AWS profile')
    .option('--region <region>', 'the current AWS region')
    .option('--control-plane-region <region>', 'where the control plane is, if not in the current region')
    .option('--local', 'use the emulator that "cdkwave local start" runs')
    .option('-v, --verbose', 'show more of what happens')
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => host.out(...text.trimEnd().split('\n')),
      writeErr: (text) => host.say(...text.trimEnd().split('\n')),
      outputError: () => undefined,
    })
    .hook('preAction', (_, command) => applyGlobals(command.optsWithGlobals(), host));
  for (const register of COMMANDS) register(program, host);
  return program;
}

/** Goes through the environment, because the app, the CDK's libraries and the SDK all read it there. */
async function applyGlobals(options: GlobalOptions, host: Host): Promise<void> {
  const { env } = process;
  host.verbose = options.verbose === true;
  host.jsonMode = options.json === true;
  Object.assign(env, { CDK_DISABLE_CLI_TELEMETRY: 'true', AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' });
  if (options.local && options.profile) throw usage('--local uses dummy credentials, so it cannot take --profile.');
  const profile = options.profile ?? variable('PROFILE');
  if (options.local) {
    const { localEnvironment } = await import('./local/environment');
    const settings = localEnvironment();
    // A profile, a session token or one service's own endpoint could lead a call to real AWS.
    for (const name of Object.keys(env))
      if (/^AWS_(?!SDK_)|^CDK(WAVE|D)_CONTROL_PLANE_REGION$/.test(name)) delete env[name];
    Object.assign(env, settings);
  } else if (profile) {
    for (const name of ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN']) delete env[name];
    env.AWS_PROFILE = profile;
  }
  const region = options.region ?? (options.local ? undefined : variable('REGION'));
  if (region) Object.assign(env, { AWS_REGION: region, AWS_DEFAULT_REGION: region });
}

function report(error: unknown, host: Host): number {
  const failure = toFailure(error);
  host.live([]);
  if (host.jsonMode) host.json({ error: failure });
  host.say(...failureLines(failure));
  if (error instanceof CdkwaveError) return 1;
  if (host.verbose && error instanceof Error) for (const line of (error.stack ?? '').split('\n')) host.debug(line);
  else if (!errorFields(error).$metadata) host.say('Run the command with --verbose to see where this happened.');
  return 1;
}
