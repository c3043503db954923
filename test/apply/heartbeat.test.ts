import { Heartbeat } from '../../lambdas/apply/heartbeat';
import { Journal } from '../../lambdas/apply/journal';
import { WorkingState } from '../../lambdas/apply/working-state';
import { StateBucket } from '../../lambdas/store/state-bucket';
import { MemoryBucket } from '../support/simulation/bucket';
import { VirtualClock } from '../support/simulation/clock';

test('an entry that nobody flushes is left for a write of the work, and stored within a second if none comes', async () => {
  const [clock, bucket, stack] = [new VirtualClock(), new MemoryBucket('state'), { name: 'App', region: 'us-east-1' }];
  const home = { clock, state: new StateBucket(bucket.over(), 'cdkd'), settings: { callTimeoutSeconds: 30 } };
  const journal = await Journal.read(home, stack);
  const working = new WorkingState(stack, { resources: new Map(), orphans: [], facts: new Map() }, []);
  const writesAfter = async (ms: number) => (await clock.sleep(ms), bucket.written.length);
  const work = async () => {
    await clock.sleep(300);
    journal.append({ type: 'closing' });
    return [await writesAfter(300), await writesAfter(600), await writesAfter(5000)];
  };
  const heartbeat = new Heartbeat({ clock, journal, working, publish: async () => undefined });
  expect(await clock.until(heartbeat.during(work))).toEqual([0, 1, 1]);
});
