import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { World } from '../scrub/support';
import { addProviders, Gadgets } from './gadgets';
import { consumer, FAILING, LATE, producer, secretWith, UNRELATED } from './spliced-apps';

// Not part of the suite. It wrote `spliced.json.gz`, in a checkout of commit dbe01cb with a copy of this folder:
//
//     npx jest --selectProjects unit --testMatch '**/write-spliced.ts'

const SCENARIOS: Record<string, (sim: World) => Promise<unknown>> = {
  deployed: async () => undefined,
  async misled(sim) {
    sim.secrets.get('db')!.push(secretWith('eu-west-1'));
    await sim.deploy(producer(LATE));
  },
  scrubbed: (sim) => sim.scrub(),
  failed: (sim) => sim.deploy(producer(FAILING), { rollback: false }),
  orphaned: (sim) => sim.deploy(producer(FAILING)),
};

test('writes them', async () => {
  const fixtures: Record<string, object> = {};
  for (const [name, go] of Object.entries(SCENARIOS)) {
    const [sim, gadgets] = [new World(), new Gadgets()];
    addProviders(gadgets.provider);
    sim.secrets.set('db', [secretWith('us-east-1')]);
    expect((await sim.deploy([producer(name === 'scrubbed' ? UNRELATED : {}), consumer()])).exitCode).toBe(0);
    await go(sim);
    fixtures[name] = {
      now: sim.clock.now(),
      state: [...sim.state.objects].map(([key, { body }]) => [key, body]),
      things: [...sim.cloud.things],
      gadgets: [...gadgets.live],
    };
    jest.restoreAllMocks();
  }
  writeFileSync(join(__dirname, 'spliced.json.gz'), gzipSync(JSON.stringify(fixtures)));
});
