import type { Command } from 'commander';
import type { Host } from '../host';
import { collect } from '../options';
import { withConfirmation, withJson, withOperations, withStackRegion } from './flags';

/** The commands about runs that have been started. */
export function register(program: Command, host: Host): void {
  withOperations(withConfirmation(withStackRegion(program.command('rollback'))))
    .description('undo what a failed or stopped deploy left; needs no app')
    .argument('[stack]', 'by default, the only stack that has a journal')
    .option('--orphan <id>', 'leave this resource as it is (repeatable)', collect)
    .option('--revert-failed', 'also revert the operation that failed')
    .action(async (stack: string | undefined, _, self: Command) =>
      (await import('../actions/from-state')).rollback(stack, self.optsWithGlobals(), host),
    );

  withJson(program.command('runs'))
    .description('list recent runs, newest first')
    .option('--limit <number>', 'how many', '20')
    .action(async (_, self: Command) => (await import('../actions/runs')).runs(self.optsWithGlobals(), host));

  withJson(program.command('attach <run>'))
    .description('replay and follow a run, and exit as its command would')
    .option('-O, --outputs-file <file>', "write the stacks' outputs to this JSON file")
    .action(async (run: string, _, self: Command) =>
      (await import('../actions/runs')).attach(run, self.optsWithGlobals(), host),
    );

  withJson(program.command('cancel <run>'))
    .description('stop a run: it finishes what is in flight, then rolls back')
    .action(async (run: string, _, self: Command) =>
      (await import('../actions/runs')).cancel(run, self.optsWithGlobals(), host),
    );

  withStackRegion(program.command('events <stack>'))
    .description("list a stack's past runs, or the events of one")
    .option('--run <id>', 'show the events of this run')
    .action(async (stack: string, _, self: Command) =>
      (await import('../actions/events')).events(stack, self.optsWithGlobals(), host),
    );
}
