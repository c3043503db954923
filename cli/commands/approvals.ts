import type { Command } from 'commander';
import { actionOf, oneLine, reasonFor, subjectOf } from '../../lambdas/contract/approval';
import type { DecideOptions } from '../actions/approvals';
import type { Session } from '../configuration';
import { table } from '../render/format';
import { howToAnswer, questionLines } from '../render/questions';
import { bold } from '../text';
import { withJson, withStackRegion } from './flags';
import type { Handle, Printout } from './handler';

export function register(program: Command, handle: Handle): void {
  withJson(program.command('approvals [run]'))
    .description('list the open questions, or show the plans that one run is asking about')
    .action(handle(approvals));

  for (const decision of ['approve', 'reject'] as const) {
    withStackRegion(program.command(`${decision} <run>`))
      .description(`${decision} the plan that a run is asking about`)
      .option('--stack <name>', 'which question, if the run has several open')
      .option('--plan <hash>', 'only if the question is about this plan')
      .option('--reason <text>', 'why, for the record')
      .action(handle((session, flags: DecideOptions, runId: string) => decide(session, decision, runId, flags)));
  }
}

async function approvals(session: Session, _: unknown, runId?: string): Promise<Printout> {
  const { open, info } = await (await import('../actions/approvals')).approvals(session, runId);
  const flags = session.config.targetFlags;
  if (open.length === 0)
    return { json: open, notes: [`There are no open questions${runId ? ` in run ${runId}` : ''}.`] };
  if (runId === undefined) {
    const cells = open.map((each) => [
      each.runId,
      subjectOf(each),
      actionOf(each),
      `${each.level}${each.protected ? ', protected' : ''}`,
      each.requester.split(':').at(-1) ?? '',
      each.expiresAt,
    ]);
    const lines = table(['RUN', 'STACK', 'COMMAND', 'LEVEL', 'BY', 'EXPIRES'], cells);
    return { json: open, lines, notes: [`For a plan: cdkwave approvals RUN${flags}`] };
  }
  const lines = open.flatMap((each) => [
    bold(
      `${each.release ? 'One question for' : 'Stack'} ${subjectOf(each)}: ${actionOf(each)}, requested by ${oneLine(each.requester)}`,
    ),
    ...questionLines(each),
    reasonFor(each),
    `Plan ${each.planHash}, open until ${each.expiresAt}.`,
    ...howToAnswer(each, info, flags),
  ]);
  return { json: open, lines };
}

async function decide(
  session: Session,
  decision: 'approve' | 'reject',
  runId: string,
  flags: DecideOptions,
): Promise<Printout> {
  const asked = await (await import('../actions/approvals')).decide(session, decision, runId, flags);
  const { stack, region, planHash } = asked;
  const verdict = decision === 'approve' ? 'approved' : 'rejected';
  return {
    json: { runId, stack, region, planHash, verdict, stacks: asked.release?.stacks.map((each) => each.stack) },
    lines: [
      ...questionLines(asked),
      `The ${actionOf(asked)} of ${stack} is ${verdict} (plan ${planHash.slice(0, 12)}).`,
      `To see the run: cdkwave attach ${runId}${session.config.targetFlags}`,
    ],
  };
}
