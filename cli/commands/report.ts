import type { Command } from 'commander';
import type { Host } from '../host';
import { withJson } from './flags';

export function register(program: Command, host: Host): void {
  withJson(program.command('report <run>'))
    .description('write a run as one HTML page: plan, approvals, timeline and failures')
    .option('--out <file>', 'the file, or a folder to put it in (default: cdkwave-RUN.html)')
    .action(async (run: string, _, self: Command) =>
      (await import('../report/write')).report(run, self.optsWithGlobals(), host),
    );
}
