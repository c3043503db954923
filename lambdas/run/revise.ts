import type { Journal } from '../apply/journal';
import { loadKeys } from '../apply/load';
import { phasesOf } from '../commands';
import type { PlanContext } from '../commands/command';
import { CdkwaveError, toFailure } from '../contract/errors';
import type { JsonObject } from '../contract/json';
import { runKeys } from '../contract/keys';
import type { StackCursor } from '../contract/tasks';
import type { Plan } from '../plan/plan';
import { putOnce, update } from '../store/objects';

/**
 * The `plan` task in the middle of a run: has the command plan the nested stacks that the wave stopped at, and stores
 * the next revision of the plan. It writes no journal, so it can be repeated. A refusal goes into the revision, and the
 * next wave then fails the run and rolls it back as for any other failure.
 */
export async function revisePlan(context: PlanContext & { journal: Journal }): Promise<void> {
  const { services, job, working, journal, notes } = context;
  const { revision: from, scopes: places = [] } = job.cursor.due ?? {};
  const plan = await job.plan();
  if (!plan || numberOf(plan) !== from) return;
  await Promise.all([loadKeys(services, working, journal, plan), plan.seals && services.vault.prepare()]);

  const scopes = Object.keys(plan.scopes).filter((_, place) => places.includes(place));
  const revision = { number: from + 1, notes };
  const phases = phasesOf(plan.command);
  if (!phases.planTurns) throw new Error('A command that defers nested stacks must have `planTurns`.');
  const revised = await phases.planTurns({ ...context, stackId: plan.stackId }, plan, scopes).then(
    async ({ plan: next, templates }): Promise<Plan> => {
      await keepTemplates(context, templates);
      return { ...next, revision };
    },
    (error: unknown): Plan => {
      if (!(error instanceof CdkwaveError)) throw error;
      return { ...plan, revision: { ...revision, failure: toFailure(error) } };
    },
  );

  const { runId, cursor } = job;
  // A question names the hash of the revision that it was asked of, so that one stays readable.
  if (plan.gates?.length)
    await putOnce(services.runs, runKeys.earlierPlan(runId, cursor.stack, from), JSON.stringify(plan));
  await update(services.runs, job.planKey, (body = '{}') =>
    numberOf(JSON.parse(body) as Plan) === from ? JSON.stringify(revised) : undefined,
  );
}

export async function keepTemplates({ services, job }: PlanContext, templates: Map<string, JsonObject>): Promise<void> {
  const { keys, objects } = services.state;
  await Promise.all(
    [...templates].map(([hash, template]) =>
      putOnce(objects, keys.template(job.stack, hash), JSON.stringify(template)),
    ),
  );
}

/** What a wave puts in its cursor to have these nested stacks planned. */
export function dueIn(plan: Plan, scopes: string[]): StackCursor['due'] {
  const all = Object.keys(plan.scopes);
  return { revision: numberOf(plan), scopes: scopes.map((scope) => all.indexOf(scope)) };
}

function numberOf({ revision }: Plan): number {
  return revision?.number ?? 0;
}
