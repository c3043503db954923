import type { Ending, Simulation } from '.';
import { BLIND, POLICY } from './cloud';

export function recordsIn(sim: Simulation) {
  return [...sim.state.objects.keys()].filter((key) => key.endsWith('/state.json')).map((key) => sim.state.json(key));
}

/** Promise 1, once no run is open: what exists is what is recorded or reported, as it is recorded, and nothing twice. */
export function expectNothingLost(sim: Simulation, endings: Ending[]) {
  const records = recordsIn(sim);
  const rows = records.flatMap((record) => Object.values<any>(record.resources));
  const things = rows.filter(({ resourceType }) => resourceType.endsWith('::Thing'));
  const entries = sim.journal()?.cdkwave.entries ?? [];
  const leftovers = endings.flatMap(({ stacks }) => stacks ?? []).flatMap((stack) => stack.leftovers);
  leftovers.push(...entries.flatMap((entry: any) => entry.leftover ?? []));
  // The result of a run that was stopped is never shown, but its events are.
  const history = [...sim.state.objects]
    .filter(([key]) => key.endsWith('.jsonl'))
    .flatMap(([, { body }]) =>
      body
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    );
  leftovers.push(...history.filter(({ eventType }) => eventType === 'RESOURCE_LEFT'));
  const named = [
    ...rows.filter(({ resourceType }) => resourceType !== POLICY),
    ...records.flatMap(({ orphans = [] }) => orphans.map((orphan: any) => orphan.state)),
    ...entries.flatMap((entry: any) => entry.discard?.record ?? []),
    ...leftovers,
  ].map(({ physicalId }) => physicalId);

  const unnamed = sim.cloud.ours().filter(({ id }) => !named.includes(id));
  expect(unnamed.filter(({ type }) => type !== BLIND)).toEqual([]);
  expect(unnamed.length).toBeLessThanOrEqual(
    leftovers.filter(({ message }) => message.includes('may have been created')).length,
  );
  expect(sim.cloud.makes).toEqual([...new Set(sim.cloud.makes)]);
  for (const { physicalId, properties, cdkwave } of things) {
    const live = sim.cloud.things.get(physicalId);
    expect({ physicalId, ours: live?.madeBy !== undefined }).toEqual({ physicalId, ours: true });
    const settings = ({ Value, Extra, Shape, Needs }: any) => ({ physicalId, Value, Extra, Shape, Needs });
    if (!cdkwave.attempted) expect(settings(live!.properties)).toEqual(settings(properties));
  }
  const policies = rows.filter(
    ({ resourceType, cdkwave }) => resourceType === POLICY && !cdkwave.attempted && !cdkwave.suspect,
  );
  for (const { properties } of policies)
    for (const holder of properties.On) expect([...sim.cloud.policies.keys()]).toContain(holder);
}
