import { faultOf } from '../aws/faults';
import { CdkwaveError } from '../contract/errors';
import { inParallel } from '../contract/parallel';
import type { ScrubRequest } from '../contract/scrub';
import { listEveryKey, listKeys, placeOf } from './inventory';
import type { Listings } from './kept/catalog';
import { nameOf, type ScrubServices } from './services';
import { probeKeys, servicesFor } from './unlisted';

export interface BucketListings extends Listings {
  /** Keys of the state bucket that may have nothing left but earlier versions. */
  deleted: string[];
  /** Why the state bucket could not be listed. */
  unlisted?: string;
}

export function coversBucket({ options, stacks }: ScrubRequest): boolean {
  return options.all && (options.fromState || stacks.length === 0);
}

export async function listBuckets(services: ScrubServices, request: ScrubRequest): Promise<BucketListings> {
  const listings: BucketListings = { state: [], runs: [], deleted: [] };
  // The runs bucket comes first: a journal is written before the response that it waits for, so both are seen.
  try {
    listings.runs = await services.runs.list('');
  } catch (error) {
    listings.runsUnlisted = nameOf(error);
  }
  try {
    listings.state = await listKeys(services);
  } catch (error) {
    const unlisted = nameOf(error);
    if (coversBucket(request)) throw faultOf(error) === 'refused' ? cannotList(unlisted) : error;
    const named = request.stacks.map(({ name, region = services.settings.region }) => ({ name, region }));
    return { ...listings, unlisted, state: await probeKeys(servicesFor(services, { unlisted }), named) };
  }
  const found = await inParallel(foldersOfTheGone(services, request, listings.state), (prefix) =>
    listEveryKey(services, prefix).catch((error: unknown) => {
      throw faultOf(error) === 'refused' ? cannotList(nameOf(error)) : error;
    }),
  );
  return { ...listings, deleted: found.flat() };
}

/** Where to look for stacks of which not one file is left. */
function foldersOfTheGone({ state: { keys } }: ScrubServices, request: ScrubRequest, current: string[]): string[] {
  if (coversBucket(request)) return request.options.purgeHistory ? [`${keys.prefix}/`] : [];
  const names = new Set(current.map((key) => placeOf(keys, key)?.name));
  const missing = request.stacks.filter(({ name, selected, uploaded }) => selected && !uploaded && !names.has(name));
  return missing.map(({ name }) => `${keys.prefix}/${name}/`);
}

export function cannotList(cause: string): CdkwaveError {
  return new CdkwaveError(
    'SCRUB_STACKS_FAILED',
    `The state bucket could not be listed (${cause}), so the stacks to scrub could not be found. Let the scrub role list it, or scrub with the app.`,
  );
}
