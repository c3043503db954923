import { WrittenOnce } from '../../lambdas/store/written-once';
import { MemoryBucket } from '../support/simulation/bucket';

test('only the newest objects that are written once are remembered, and never their absence', async () => {
  const reads: string[] = [];
  const bucket = new MemoryBucket('runs');
  const objects = new WrittenOnce(/^once/).over(
    bucket.over(async (name, effect) => (name.startsWith('get') && reads.push(name), effect())),
  );
  expect(await objects.get('once0')).toBeUndefined();
  for (const key of [...Array.from({ length: 21 }, (_, i) => `once${i}`), 'changing']) await objects.put(key, key);
  for (const key of ['once20', 'changing', 'once0', 'once0']) expect((await objects.get(key))?.body).toBe(key);
  expect(reads).toEqual(['get once0', 'get changing', 'get once0']);
});
