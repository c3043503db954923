import type { Command } from 'commander';
import type { Host } from '../host';
import { withInstallSettings } from './flags';

export function register(program: Command, host: Host): void {
  withInstallSettings(program.command('bootstrap'))
    .description('install the control plane in an AWS account, or upgrade it')
    .option('--state-bucket <name>', "keep state in this existing bucket, such as cdkd's (default: a new one)")
    .option('--state-prefix <prefix>', 'the folder of that bucket which holds state (default: cdkd)')
    .option('-y, --yes', 'do not ask before leaving existing state behind')
    .addHelpText('after', '\nAn upgrade keeps each earlier option that is not given again.')
    .action(async (_, command: Command) =>
      (await import('../bootstrap/bootstrap')).bootstrap(command.optsWithGlobals(), host),
    );
}
