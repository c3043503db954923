import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { ANY_CHANGE, Office } from '../approval/support';
import type { MemoryBucket } from '../support/simulation/bucket';
import { after, before, bulky, PASSWORD, producer, reader, SECRET } from './apps';

// Not part of the suite: README.md says how to run it against a release.

const SCENARIOS: Record<string, (sim: Office) => Promise<unknown>> = {
  async deployed(sim) {
    sim.cloud.secrets.set('db', SECRET);
    await sim.deploy([{ ...producer(), parameters: { Password: await sim.seal(PASSWORD) } }, reader()]);
  },
  async failed(sim) {
    await sim.deploy(before);
    await sim.deploy(after({ Refuse: 'Configure' }), { rollback: false });
  },
  async stopped(sim) {
    let makes = 0;
    sim.faultAt = ({ name }) => name === 'aws Make' && ++makes === 3 && { die: 'after', abort: true };
    await sim.deploy(bulky);
  },
  async committed(sim) {
    await sim.deploy(before);
    sim.faultAt = ({ name }) => name === 'aws Drop' && { die: 'before', abort: true };
    await sim.deploy(after());
  },
  async asking(sim) {
    await sim.deploy(before);
    await sim.asking(after(), ANY_CHANGE);
  },
};

const bodiesOf = ({ objects }: MemoryBucket) => Object.fromEntries([...objects].map(([key, { body }]) => [key, body]));

test.each(Object.keys(SCENARIOS))('%s', async (name) => {
  const sim = new Office();
  await SCENARIOS[name]!(sim);
  const { things, policies, secrets, makes } = sim.cloud;
  const fixture = {
    now: sim.clock.now(),
    state: bodiesOf(sim.state),
    runs: bodiesOf(sim.runs),
    cloud: { things: [...things], policies: [...policies], secrets: [...secrets], makes },
  };
  writeFileSync(join(__dirname, 'fixtures', `${name}.json.gz`), gzipSync(JSON.stringify(fixture)));
});
