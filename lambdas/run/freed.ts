import { acceptedRun } from '../apply/stack-job';
import { runKeys, type StackRef } from '../contract/keys';
import { type Objects, update } from '../store/objects';
import type { Run } from './job-endings';

/** Adds to a run the stacks whose postponed clean-up one of its own has made possible. It can be done twice. */
export async function addFreed(runs: Objects, of: Run, freed: StackRef[]): Promise<void> {
  let latest = of.run;
  await update(runs, runKeys.run(of.runId), (body = '{}') => {
    const run = acceptedRun.parse(JSON.parse(body));
    const added = freed
      .filter(({ name, region }) => !run.stacks.some((each) => each.name === name && each.region === region))
      .map((stack) => ({ ...stack, dependencies: [], terminationProtection: false, onlyCleanUp: true }));
    latest = { ...run, stacks: [...run.stacks, ...added], after: [...run.after, ...added.map(() => [])] };
    return added.length > 0 ? JSON.stringify(latest) : undefined;
  });
  // Several jobs may end at once, and the list only grows.
  if (latest.stacks.length > of.run.stacks.length) of.run = latest;
}
