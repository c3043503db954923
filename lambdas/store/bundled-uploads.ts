import { runKeys } from '../contract/keys';
import { bundleKey } from '../contract/upload-bundle';
import type { Objects, Stored } from './objects';

const UPLOAD = /^uploads\/([^/]+)\/stacks\/(\d+)\.json$/;

/**
 * The runs bucket, as if each stack's upload were an object of its own. Make one for each invocation: it reads a run's
 * bundle once. It belongs beneath the secrets' boundary, which takes all that is read through it for public.
 */
export function unbundled(runs: Objects): Objects {
  const bundles = new Map<string, Promise<Stored[]>>();
  const read = async (runId: string): Promise<Stored[]> => {
    const stored = await runs.get(bundleKey(runId)).catch((error: unknown) => {
      bundles.delete(runId);
      throw error;
    });
    return stored?.body.split('\n').map((body) => ({ body, etag: stored.etag })) ?? [];
  };
  return {
    bucket: runs.bucket,
    list: (prefix) => runs.list(prefix),
    listSome: runs.listSome?.bind(runs),
    put: (key, body, expected) => runs.put(key, body, expected),
    delete: (key, expected) => runs.delete(key, expected),
    async get(key) {
      const [, runId, place] = UPLOAD.exec(key) ?? [];
      if (runId === undefined) return runs.get(key);
      if (!bundles.has(runId)) bundles.set(runId, read(runId));
      const line = (await bundles.get(runId))?.[Number(place)];
      return line?.body ? line : runs.get(runKeys.upload(runId, Number(place)));
    },
  };
}
