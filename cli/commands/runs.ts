import type { Command } from 'commander';
import type { Session } from '../configuration';
import type { Machine } from '../control-plane';
import { collect } from '../options';
import { withConfirmation, withJson, withOperations, withSnapshots, withStackRegion } from './flags';
import type { Handle, Printout } from './handler';
import { declareEvents, declareRuns } from './history';
import { runWith } from './run-printout';

const WHEN_CANCELLED: Record<Machine, string> = {
  run: 'It finishes what is in flight, then rolls back any deploy that has not committed, unless that has --no-rollback.',
  scrub: 'It finishes the stacks that it is writing, and leaves the rest as they are.',
  'drift-sweep': 'It finishes the hundred stacks that it is at, and reports the rest as not checked.',
};

/** The commands about runs that have been started. */
export function register(program: Command, handle: Handle): void {
  withSnapshots(withOperations(withConfirmation(withStackRegion(program.command('rollback')))))
    .description('undo what a failed or stopped deploy left; needs no app')
    .argument('[stack]', 'by default, the only stack that has a journal')
    .option('--orphan <id>', 'leave this resource as it is (repeatable)', collect)
    .option('--revert-failed', 'also revert the operation that failed')
    .action(handle(runWith(async () => (await import('../actions/from-state')).rollback)));

  declareRuns(program, handle);

  withJson(program.command('attach <run>'))
    .description('replay and follow a run, and exit as its command would')
    .option('-O, --outputs-file <file>', "write the stacks' outputs to this JSON file")
    .action(handle(runWith(async () => (await import('../actions/runs')).attach)));

  withJson(program.command('cancel <run>'))
    .description('stop a run: it finishes what is in flight, then rolls back')
    .action(handle(cancel));

  declareEvents(program, handle);
}

async function cancel(session: Session, _: unknown, runId: string): Promise<Printout> {
  const { cancelled, status, machine } = await (await import('../actions/runs')).cancel(session, runId);
  return {
    json: { runId, cancelled, status },
    lines: [
      cancelled
        ? `Run ${runId} was asked to stop. ${WHEN_CANCELLED[machine]}`
        : `Run ${runId} has already ended (${status}), so there is nothing to cancel.`,
      `To see it: cdkwave attach ${runId}${session.config.targetFlags}`,
    ],
  };
}
