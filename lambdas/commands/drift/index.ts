import type { WaveContext, WaveEnd } from '../../apply/context';
import { WorkingState } from '../../apply/working-state';
import { NESTED_STACK } from '../../contract/address';
import { type DriftFinding, isDrift, keptDriftKey } from '../../contract/drift';
import type { RunOptions } from '../../contract/request';
import type { StackResult } from '../../contract/results';
import { labelsOf } from '../../contract/state';
import { noWork, type Plan } from '../../plan/plan';
import type { CommandPhases, CommandRules, PlanContext, Planned } from '../command';
import { noState, refuseMissingRecords } from '../missing-records';
import { withSurvey } from './changes';
import { keepDrift } from './keep';
import { confirmPhase, previewPhase, reconcilePhase } from './phases';
import { reportDrift } from './report';

// Plain `drift` only reports. `--accept`, `--revert` and `state refresh-observed` hold the lock, and act.

export const rules: CommandRules = {
  isPreview: ({ driftAction }) => driftAction === 'report',
  previewsInWave: true,
  result,
  verdict: (options, stacks) => ({
    exitCode: exitCodeOf(
      options,
      stacks.flatMap(({ drift = [] }) => drift),
    ),
  }),
};

export const phases: CommandPhases = { preview: reportDrift, plan, beforeAsking, apply };

/** Masking what AWS gives back takes the secrets themselves, which the plan Lambda may not read. So the waves look. */
async function plan({ job, working, exists }: PlanContext): Promise<Planned> {
  refuseMissingRecords(working);
  if (!exists) throw noState(job.stack);
  return { work: noWork(), total: 0 };
}

/** Reads every resource, so that the question can show what would change. */
async function beforeAsking(context: WaveContext): Promise<WaveEnd | undefined> {
  const { plan, working } = context;
  if (plan.survey) return undefined;
  const walked = await context.walk(previewPhase(context));
  return walked.status === 'paused' ? walked : { status: 'replanned', plan: withSurvey(plan, working.findings) };
}

/** Act on each resource's drift → read again what was acted on. */
async function apply(context: WaveContext): Promise<WaveEnd> {
  const { services, job, plan, working } = context;
  const walked = await context.walk(reconcilePhase(context));
  if (walked.status === 'paused') return walked;
  if (plan.options.driftAction === 'refresh') {
    // What was found was compared with a baseline that is now gone.
    await services.runs.delete(keptDriftKey(job.stack));
    return walked;
  }
  const confirmed = await context.walk(confirmPhase(context));
  if (confirmed.status !== 'paused') await keepDrift(services, job, findingsOf(working));
  return confirmed;
}

/** A run that could not read, accept or revert a resource has done only a part of its work. Finding drift is no failure. */
function result(general: StackResult, { options }: Plan, working: WorkingState): StackResult {
  const drift = findingsOf(working);
  const isPartial = general.status === 'succeeded' && exitCodeOf(options, drift) === 2;
  return { ...general, drift, status: isPartial ? 'partial' : general.status };
}

/** A resource that the run never reached is not clean, and one that was only read for a question was left as it is. */
function findingsOf({ stack, state, findings }: WorkingState): DriftFinding[] {
  const unread = [...state.resources]
    .filter(([address, record]) => record.resourceType !== NESTED_STACK && !findings.has(address))
    .map(([address, record]): DriftFinding => ({
      ...labelsOf(stack.name, address, record),
      status: 'unreadable',
      reason: 'the run ended first',
      differences: [],
      notCompared: [],
    }));
  // In the order of the records, and not in that in which AWS answered.
  const read = [...new Set([...state.resources.keys(), ...findings.keys()])]
    .flatMap((address) => findings.get(address) ?? [])
    .map(({ preview, ...finding }) => (preview ? { ...finding, left: true } : finding));
  return [...read, ...unread];
}

/** 1 for drift that was only reported, and 2 for what could not be read, accepted or reverted. */
function exitCodeOf({ driftAction, dryRun }: RunOptions, findings: DriftFinding[]): 0 | 1 | 2 {
  const left = findings.filter(
    (finding) => isDrift(finding) && (driftAction !== 'refresh' || finding.status === 'deleted' || finding.left),
  );
  if (left.length > 0 && (driftAction === 'report' || dryRun)) return 1;
  return left.length > 0 || findings.some(({ status }) => status === 'unreadable') ? 2 : 0;
}
