import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { Simulation } from '../support/simulation';

/** Gives a new simulation the buckets, the account and the time that a release left. No execution is running. */
export async function load<T extends Simulation>(sim: T, name: string) {
  const file = readFileSync(join(__dirname, 'fixtures', `${name}.json.gz`));
  const { now, state, runs, cloud } = JSON.parse(gunzipSync(file).toString());
  for (const [key, body] of Object.entries<string>(state)) sim.state.write(key, body);
  for (const [key, body] of Object.entries<string>(runs)) sim.runs.write(key, body);
  for (const [id, thing] of cloud.things) sim.cloud.things.set(id, thing);
  for (const [id, policy] of cloud.policies) sim.cloud.policies.set(id, policy);
  for (const [id, secret] of cloud.secrets) sim.cloud.secrets.set(id, secret);
  sim.cloud.makes.push(...cloud.makes);
  // New runs must not take the ids of the fixture's.
  Object.assign(sim, { runCount: 100 });
  await sim.clock.until(sim.clock.sleep(now - sim.clock.now() + 1000));
  return sim;
}
