import type { Command } from 'commander';
import type { Host } from '../host';
import { withJson, withStackRegion } from './flags';

export function register(program: Command, host: Host): void {
  withJson(program.command('approvals [run]'))
    .description('list the open questions, or show the plans that one run is asking about')
    .action(async (run: string | undefined, _, self: Command) =>
      (await import('../actions/approvals')).approvals(run, self.optsWithGlobals(), host),
    );

  for (const decision of ['approve', 'reject'] as const) {
    withStackRegion(program.command(`${decision} <run>`))
      .description(`${decision} the plan that a run is asking about`)
      .option('--stack <name>', 'which question, if the run has several open')
      .option('--plan <hash>', 'only if the question is about this plan')
      .option('--reason <text>', 'why, for the record')
      .action(async (run: string, _, self: Command) =>
        (await import('../actions/approvals')).decide(decision, run, self.optsWithGlobals(), host),
      );
  }
}
