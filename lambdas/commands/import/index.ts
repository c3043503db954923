import { commit } from '../../apply/commit';
import { FINISHED, type WaveContext, type WaveEnd } from '../../apply/context';
import { reserveExports } from '../../apply/reserve-exports';
import type { CommandPhases, CommandRules } from '../command';
import { markOf } from '../handover-mark';
import { adopt } from './adopt';
import { planImport } from './plan';
import { retire } from './retire';
import { planTakeBack, takeBack } from './take-back';
import { stopIfSourceChanged } from './unchanged-source';

export const rules: CommandRules = {
  readsApp: true,
  leaves: 'a record',
  result(result, { runId }, { operations }) {
    const done = [...operations.values()].filter(
      ({ operation, status }) => operation.runId === runId && status === 'done',
    );
    return { ...result, counts: { ...result.counts, imported: done.length } };
  },
};

// What an import records is taken for the truth, so it guesses nothing.
export const phases: CommandPhases = {
  plan: (context) => (markOf(context.working.state) ? planTakeBack(context) : planImport(context)),
  apply: (context) => (markOf(context.working.state) ? takeBack(context) : apply(context)),
  neverGuesses: true,
};

/** Adopt the resources → commit, if they are all of the stack → retire CloudFormation's stack, if that was asked for. */
async function apply(context: WaveContext): Promise<WaveEnd> {
  const { plan, working } = context;
  await stopIfSourceChanged(context);
  await reserveExports(context);
  if (!working.hasFailed && working.operations.size === 0) await adopt(context);
  if (!working.hasFailed && working.phase === 'forward' && plan.adoption?.whole) await commit(context);
  const resumeAt = working.hasFailed ? undefined : await retire(context);
  return resumeAt === undefined ? FINISHED : { status: 'paused', resumeAt };
}
