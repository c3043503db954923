import type { Command } from 'commander';
import { withJson } from './flags';
import type { Handle } from './handler';

export function register(program: Command, handle: Handle): void {
  withJson(program.command('report <run>'))
    .description('write a run as one HTML page: plan, approvals, timeline and failures')
    .option('--out <file>', 'the file, or a folder to put it in (default: cdkwave-RUN.html)')
    .action(
      handle(async (session, flags: { out?: string; output?: string }, runId: string) => {
        const { report } = await import('../report/write');
        // Nothing is synthesized here, so the global --output can only mean the page.
        const written = await report(session, runId, flags.out ?? flags.output ?? '.');
        if (!session.host.jsonMode) session.host.say(`Wrote the report of run ${runId} (${written.outcome}).`);
        return { json: written, lines: [written.file] };
      }),
    );
}
