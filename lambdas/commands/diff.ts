import { FINISHED } from '../apply/context';
import { meets } from '../contract/changes';
import { warning } from '../contract/journal';
import type { CommandPhases, CommandRules } from './command';
import { securityOf } from './deploy/gates';
import { planApp } from './deploy/plan';
import { warnOfReaders } from './deploy/readers';
import { surveyMoves } from './deploy/survey';
import { withSkippedDeletes } from './deploy/unusable-ids';

export const rules: CommandRules = {
  readsApp: true,
  isPreview: () => true,
  isBlockedBy: () => false,
  verdict: ({ failOn }, stacks) => ({
    exitCode: failOn && stacks.some(({ changes }) => changes && meets(failOn, changes)) ? 1 : 0,
  }),
};

export const phases: CommandPhases = {
  survey: surveyMoves,
  // A diff runs nothing, so it also shows a plan that a deploy would refuse.
  async plan(context) {
    const planned = await planApp(context, 'warn');
    for (const { where, message } of planned.refusals ?? [])
      context.append(warning(`A deploy of ${context.job.stack.name} would be refused. ${where}: ${message}`));
    await warnOfReaders(context, planned);
    return withSkippedDeletes(context, { ...planned, refusals: [], idle: true });
  },
  async describe(context, planned, plan) {
    return { ...plan.changes, security: await securityOf(context, planned, plan) };
  },
  apply: async () => FINISHED,
};
