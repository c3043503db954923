import type { Command } from 'commander';
import type { Host } from '../host';
import { DEFAULT_PORT, parsePort, parseVia, type StartOptions } from '../local/options';
import { withInstallSettings } from './flags';

export function register(program: Command, host: Host): void {
  const local = program.command('local').description('run the control plane on an emulator, with no AWS account');

  withInstallSettings(local.command('start'))
    .description('start the emulator in the background, and install the control plane on it')
    .option('--port <number>', `the port on 127.0.0.1 (default: ${DEFAULT_PORT})`, parsePort)
    .option('--via <url>', "send the Lambdas' AWS calls through this proxy", parseVia)
    .option('--slack-api-url <url>', "a stand-in for Slack's API on 127.0.0.1, for tests")
    .action(async (options: StartOptions) => (await import('../local/start')).start(options, host));

  local
    .command('stop')
    .description('stop the emulator, which forgets everything that was deployed to it')
    .action(async () => (await import('../local/manage')).stop(host));

  local
    .command('status')
    .description('say whether the emulator is running, and exit 1 if it is not')
    .option('--json', 'print one JSON object')
    .action(async () => (await import('../local/manage')).status(host));

  local
    .command('env')
    .description('print the variables that point any AWS tool at the emulator: eval "$(cdkwave local env)"')
    .option('--json', 'print one JSON object')
    .action(async () => (await import('../local/manage')).env(host));
}
