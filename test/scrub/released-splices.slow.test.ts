import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { addProviders, Gadgets } from '../secrets/gadgets';
import { consumer, producer, REGION, secretWith, UNRELATED } from '../secrets/spliced-apps';
import { Simulation } from '../support/simulation';
import { runScrub } from '../support/simulation/scrub';

// Each test starts from records that the released commit wrote: see test/secrets/write-spliced.ts.

const FIXTURES = JSON.parse(gunzipSync(readFileSync(join(__dirname, '../secrets/spliced.json.gz'))).toString());
afterEach(() => jest.restoreAllMocks());

async function start(fixture: string, regions: string[]) {
  const [sim, gadgets] = [new Simulation(), new Gadgets()];
  jest.restoreAllMocks();
  addProviders(gadgets.provider);
  const { now, state, things, gadgets: live } = structuredClone(FIXTURES[fixture]);
  for (const [key, body] of state) sim.state.write(key, body);
  for (const [id, thing] of things) sim.cloud.things.set(id, thing);
  for (const [id, properties] of live) gadgets.live.set(id, properties);
  for (const region of regions) sim.cloud.secrets.set('db', secretWith(region));
  Object.assign(sim, { runCount: 100 });
  await sim.clock.until(sim.clock.sleep(now - sim.clock.now() + 1000));
  return { sim, gadgets };
}

test.each([
  ['deployed', ['us-east-1'], {}],
  ['misled', ['us-east-1', 'eu-west-1'], {}],
  ['scrubbed', ['us-east-1', 'eu-west-1'], UNRELATED],
])(
  'the %s records, with the versions %j, are not called clean, and a scrub spoils nothing for the deploy that heals them',
  async (fixture, regions, more) => {
    const outcomeOf = async (scrubs: boolean) => {
      const { sim, gadgets } = await start(fixture, regions);
      const scrub = async () => (await runScrub(sim))!.scrub.stacks;
      const first = scrubs ? await scrub() : [];
      const { exitCode } = await sim.deploy([producer(more), consumer()]);
      const records = ['App', 'Consumer'].map((name) => JSON.stringify(sim.record(name)).split(REGION).length);
      const after = { exitCode, records, live: gadgets.live, last: (await scrub()).map(({ status }) => status) };
      return { first: first.map(({ status }) => status), after };
    };
    const [scrubbed, untouched] = [await outcomeOf(true), await outcomeOf(false)];
    expect(scrubbed.first).toEqual(Array(2).fill(expect.stringMatching(/^(scrubbed|findings|not-fully-examined)$/)));
    expect(scrubbed.after).toEqual({ ...untouched.after, exitCode: 0, last: ['clean', 'clean'] });
  },
);
