import { type AcceptedRun, acceptedRun } from '../apply/stack-job';
import { phasesOf, rulesOf } from '../commands';
import type { PlanContext } from '../commands/command';
import { CdkwaveError } from '../contract/errors';
import { runKeys } from '../contract/keys';
import { stackUpload } from '../contract/request';
import { dependenciesAmong } from '../plan/stack-order';
import { guarded } from '../secrets/boundary';
import { readUpload } from '../store/upload';
import { firstCursor, type Run } from './job-endings';
import type { Surveyor } from './order';
import { loadForPlanning } from './plan';
import type { DispatchServices } from './run-services';
import { jobOf } from './stack-task';

/** Has the command look at all of a run's stacks before any starts, and adds what it finds to the run. */
export async function survey(dispatch: DispatchServices, { runId, run }: Run): ReturnType<Surveyor> {
  const phases = phasesOf(run.command);
  if (!phases.survey || run.stacks.length < 2 || !rulesOf(run.command).readsApp) return { run, runs: dispatch.runs };
  const bare = dispatch.servicesFor('plan');
  const services = { ...bare, ...guarded(bare, bare.vault) };
  const { findings, after = [] } = await phases.survey({
    services,
    runId,
    run,
    upload: once((place) => readUpload(services.runs, runKeys.upload(runId, place), stackUpload)),
    open: once(async (stack): Promise<PlanContext> => {
      const job = jobOf(services, firstCursor({ runId, run }, { stack, pass: 'preview' }), run);
      const context = await loadForPlanning(services, job);
      if (typeof context === 'string') throw new CdkwaveError('INTERNAL', 'The run has begun since this survey did.');
      return context;
    }),
  });
  return { run: acceptedRun.parse({ ...run, findings, after: orderedBy(run, after) }), runs: services.runs };
}

/** Throws if the order has become a circle. */
function orderedBy({ stacks, after }: AcceptedRun, edges: [number, number][]): number[][] {
  if (edges.length === 0) return after;
  const needs = after.map((own, place) => [
    ...new Set([...own, ...edges.filter(([later]) => later === place).map(([, earlier]) => earlier)]),
  ]);
  return dependenciesAmong(
    stacks.map((stack, place) => ({ ...stack, dependencies: needs[place] ?? [] })),
    [],
  );
}

function once<T>(read: (place: number) => Promise<T>): (place: number) => Promise<T> {
  const known = new Map<number, Promise<T>>();
  return (place) => {
    const reading = known.get(place) ?? read(place);
    known.set(place, reading);
    return reading;
  };
}
