import { type Command, Option } from 'commander';
import { collect } from '../options';
import { withConfirmation, withJson, withLock, withOperations, withStackRegion } from './flags';
import type { Handle } from './handler';
import { runWith } from './run-printout';

/** The commands that bring state and AWS into agreement. */
export function register(program: Command, handle: Handle): void {
  withOperations(withConfirmation(withStackRegion(program.command('drift [stacks...]'))))
    .description('compare what is recorded with what AWS has; needs no app')
    .option('--all', 'every stack in the state bucket')
    .addOption(new Option('--accept', "record AWS's values in state").conflicts('revert'))
    .option('--revert', 'apply the recorded values to AWS again')
    .option('--dry-run', 'only report, even with --accept or --revert')
    .action(handle(runWith(async () => (await import('../actions/from-state')).drift)));

  withLock(withConfirmation(withJson(program.command('import [stack]'))))
    .description('adopt existing resources: those of the CloudFormation stack of that name, or those given')
    .option('--resource <id=physical>', 'adopt this resource, and leave CloudFormation alone (repeatable)', collect)
    .addOption(
      new Option('--migrate-from-cloudformation', 'then retire that stack, with everything retained').conflicts(
        'resource',
      ),
    )
    .option('--parameters <[stack:]key=value>', "a template parameter's value (repeatable)", collect)
    .option('--dry-run', 'show what would be adopted')
    .action(handle(runWith(async () => (await import('../actions/deploy')).importStack)));

  withLock(withConfirmation(withStackRegion(program.command('export <stack>'))))
    .description('hand a stack to CloudFormation, with its nested stacks, and then forget it; needs no app')
    .option('--dry-run', 'show what would be imported, what would be made again, and what blocks it')
    .action(handle(runWith(async () => (await import('../actions/from-state')).exportStack)));
}
