import type { ControlPlane } from '../../cli/control-plane';
import { submit } from '../../cli/run/start';
import { runKeys } from '../../lambdas/contract/keys';
import { runOptions, type StackUpload } from '../../lambdas/contract/request';
import { unbundled } from '../../lambdas/store/bundled-uploads';
import { MemoryBucket, type Wire } from '../support/simulation/bucket';

const upload = (Description: string): StackUpload => ({
  templates: { '': { Description } },
  paths: {},
  parameters: {},
  tags: {},
  notificationArns: [],
});

/** Submits the uploads as the CLI does, and reads each back as a task does. */
async function roundTrip(uploads: StackUpload[], info: object) {
  const runs = new MemoryBucket('runs');
  const plane = { info, runs: runs.over(), aws: { identity: async () => ({ arn: 'me' }) } } as unknown as ControlPlane;
  const stacks = uploads.map((_, place) => ({
    name: `S${place}`,
    region: 'us-east-1',
    dependencies: [],
    terminationProtection: false,
  }));
  const { runId } = await submit(plane, { command: 'deploy', options: runOptions.parse({}), stacks, uploads });
  let reads = 0;
  const counting: Wire = async (_, effect) => (reads++, effect());
  const objects = unbundled(runs.over(counting));
  const read = await Promise.all(uploads.map((_, place) => objects.get(runKeys.upload(runId, place))));
  expect(read.map((each) => JSON.parse(each!.body))).toEqual(uploads);
  return { files: [...runs.objects.keys()].map((key) => key.replace(`uploads/${runId}/`, '')), reads };
}

test('fifty stacks are written with one call beside the request, and read with one', async () => {
  const uploads = Array.from({ length: 50 }, (_, place) => upload(`line\nbreak ${place}`));
  expect(await roundTrip(uploads, { readsBundles: true })).toEqual({
    files: ['request.json', 'stacks/all.jsonl'],
    reads: 1,
  });
});

test('an upload that does not fit in the bundle is stored by itself, and later ones still fit', async () => {
  const uploads = [upload('a'.repeat(1_500_000)), upload('b'.repeat(1_500_000)), upload('c')];
  const { files } = await roundTrip(uploads, { readsBundles: true });
  expect(files).toEqual(['request.json', 'stacks/all.jsonl', 'stacks/1.json']);
});

test('an older control plane is sent one object for each stack, and that layout is still read', async () => {
  const { files } = await roundTrip([upload('a'), upload('b')], {});
  expect(files).toEqual(['request.json', 'stacks/0.json', 'stacks/1.json']);
});

test('a read of the bundle that failed is made again', async () => {
  const runs = new MemoryBucket('runs');
  runs.write('uploads/r/stacks/all.jsonl', '{"a":1}');
  let calls = 0;
  const objects = unbundled(
    runs.over(async (_, effect) => (calls++ === 0 ? Promise.reject(new Error('503')) : effect())),
  );
  await expect(objects.get(runKeys.upload('r', 0))).rejects.toThrow('503');
  expect((await objects.get(runKeys.upload('r', 0)))?.body).toBe('{"a":1}');
});
