import type { Command } from 'commander';
import type { Host } from '../host';
import { collect } from '../options';
import { withConfirmation, withLock, withOperations, withStackRegion } from './flags';

export function register(program: Command, host: Host): void {
  const state = program.command('state').description('read and change what is recorded; needs no app');
  const command = (usage: string, description: string): Command =>
    withStackRegion(state.command(usage).description(description));

  command('info', 'show where state is kept').action(async (_, self: Command) =>
    (await import('../actions/state')).info(self.optsWithGlobals(), host),
  );

  command('list', 'list the stacks that have state')
    .alias('ls')
    .action(async (_, self: Command) => (await import('../actions/state')).list(self.optsWithGlobals(), host));

  command('show <stack>', "show a stack's record")
    .option('--show-nested', 'with the records of its nested stacks')
    .action(async (stack: string, _, self: Command) =>
      (await import('../actions/state')).show(stack, self.optsWithGlobals(), host),
    );

  command('resources <stack>', "list a stack's resources").action(async (stack: string, _, self: Command) =>
    (await import('../actions/state')).resources(stack, self.optsWithGlobals(), host),
  );

  withLock(withConfirmation(command('orphan <stacks...>', 'forget resources, and leave them in AWS')))
    .option('--resource <id>', 'only this resource, with no question (repeatable)', collect)
    .action(async (stacks: string[], _, self: Command) =>
      (await import('../actions/from-state')).stateOrphan(stacks, self.optsWithGlobals(), host),
    );

  withLock(
    withConfirmation(command('refresh-observed [stacks...]', 'take what AWS has now as the baseline for "drift"')),
  )
    .option('--all', 'every stack in the state bucket')
    .action(async (stacks: string[], _, self: Command) =>
      (await import('../actions/from-state')).drift(
        stacks,
        { ...self.optsWithGlobals(), driftAction: 'refresh' },
        host,
      ),
    );

  withOperations(withConfirmation(command('destroy [stacks...]', 'destroy stacks by their records')))
    .option('--all', 'every stack in the state bucket')
    .option('--dry-run', 'show what would be destroyed')
    .action(async (stacks: string[], _, self: Command) =>
      (await import('../actions/from-state')).stateDestroy(stacks, self.optsWithGlobals(), host),
    );
}
