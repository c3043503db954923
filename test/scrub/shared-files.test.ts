import { runKeys } from '../../lambdas/contract/keys';
import { bundleKey } from '../../lambdas/contract/upload-bundle';
import { app, SECRET, World } from './support';

test.each([
  ['the bundle of uploads', bundleKey('run-1'), `{}\n${JSON.stringify({ templates: { '': { Value: SECRET } } })}`],
  [
    'a shared batch of events',
    `${runKeys.feed('run-1')}shared/1-a_0_1_.json`,
    JSON.stringify([{ message: `Bad ${SECRET}` }]),
  ],
])('a plaintext that only %s holds is found and removed, whichever stack reads the secret', async (_, key, body) => {
  const world = new World();
  await world.deploy([
    { ...app({}), name: 'Plain' },
    { ...app(), name: 'Reader' },
  ]);
  world.runs.write(key, body);
  expect([(await world.sweep()).statuses, world.holders()]).toEqual([{ Plain: 'clean', Reader: 'scrubbed' }, []]);
});
