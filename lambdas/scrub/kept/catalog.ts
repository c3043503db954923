import * as z from 'zod';
import { parseJson } from '../../contract/json';
import { runKeys } from '../../contract/keys';
import { inParallel } from '../../contract/parallel';
import { runResult } from '../../contract/results';
import { scrubResult, scrubRunKeys } from '../../contract/scrub';
import { runOutline } from '../../contract/stored-run';
import { bundleKey } from '../../contract/upload-bundle';
import { getJson, type Objects } from '../../store/objects';
import { placeOf } from '../inventory';
import { idOf, type ScrubPlan } from '../plan';
import { nameOf, type ScrubServices } from '../services';

// Which files of the two buckets belong to which stack. `list` works that out once, and gives each batch its share.

const run = z.object({
  isScrub: z.boolean(),
  hasResult: z.boolean(),
  /** Files that belong to no one stack, and only repeat what the others hold. */
  copies: z.array(z.string()),
});
export type Run = z.infer<typeof run>;

const stackRun = z.object({
  runId: z.string(),
  keys: z.array(z.string()),
  /** Its files hold nothing that the stack's records and kept templates do not. */
  addsNothing: z.boolean(),
});
export type StackRun = z.infer<typeof stackRun>;

const catalog = z.object({
  /** By `idOf`. `state` has its kept templates, journal pages and event logs. */
  stacks: z.record(z.string(), z.object({ state: z.array(z.string()), runs: z.array(stackRun) })),
  runs: z.record(z.string(), run),
  /** Custom resources' responses. */
  responses: z.array(z.string()),
  /** Why the runs bucket could not be listed, or one of its runs not be read. */
  fault: z.string().optional(),
});
export type Catalog = z.infer<typeof catalog>;

export interface Listings {
  state: string[];
  runs: string[];
  runsUnlisted?: string;
}

const OF_A_RUN = /^(?:uploads|runs|questions|decisions)\/([\w-]+)\/(.+)$/;
/** The stack's place in its run, in the rest of such a key. */
const OF_A_STACK = /^(?:(?:stacks|plans|results|feed|notices)\/)?(\d+)[./-]/;
/** A history's index has only ids and times. */
const KEPT = /^(?:templates\/|journal\/|deployments\/(?!index\.json$))/;

/** Whether a file holds something of each stack in its run: the bundle of uploads, or a batch of events that they share. */
export function isOfEveryStack(key: string): boolean {
  const [, runId = '', rest = ''] = OF_A_RUN.exec(key) ?? [];
  return key === bundleKey(runId) || rest.startsWith('feed/shared/');
}

export function readCatalog(runs: Objects, runId: string, batch: number): Promise<Catalog | undefined> {
  return getJson(runs, scrubRunKeys.catalog(runId, batch), catalog);
}

export async function writeCatalogs(
  { runs, state }: ScrubServices,
  ownRun: string,
  { targets, batches }: ScrubPlan,
  listings: Listings,
): Promise<void> {
  const stacks = new Map(
    targets
      .filter(({ covered }) => covered)
      .map((target): [string, Catalog['stacks'][string]] => [idOf(target), { state: [], runs: [] }]),
  );
  for (const key of listings.state) {
    const place = placeOf(state.keys, key);
    if (place?.region && KEPT.test(place.file)) stacks.get(idOf({ ...place, region: place.region }))?.state.push(key);
  }

  const keysByRun = new Map<string, string[]>();
  for (const key of listings.runs) {
    const [, runId = ownRun] = OF_A_RUN.exec(key) ?? [];
    if (runId !== ownRun) (keysByRun.get(runId) ?? keysByRun.set(runId, []).get(runId))?.push(key);
  }
  let fault = listings.runsUnlisted;
  const described = new Map<string, Run>();
  await inParallel(
    [...keysByRun],
    async ([runId, keys]) => {
      const found = await describe(runs, runId, keys, (id) => stacks.has(id)).catch((error: unknown) => {
        fault = nameOf(error);
      });
      if (!found) return;
      described.set(runId, found.run);
      for (const [id, files] of found.stacks) stacks.get(id)?.runs.push(files);
    },
    25,
  );

  const responses = listings.runs.filter((key) => key.startsWith('responses/'));
  await inParallel(batches, (places, batch) => {
    const share: Catalog = { stacks: {}, runs: {}, responses, fault };
    for (const id of places.flatMap((place) => (targets[place] ? idOf(targets[place]) : []))) {
      share.stacks[id] = stacks.get(id) ?? { state: [], runs: [] };
      for (const { runId } of share.stacks[id].runs) {
        const each = described.get(runId);
        if (each) share.runs[runId] = each;
      }
    }
    return runs.put(scrubRunKeys.catalog(ownRun, batch), JSON.stringify(share));
  });
}

async function describe(
  runs: Objects,
  runId: string,
  keys: string[],
  isWanted: (id: string) => boolean,
): Promise<{ run: Run; stacks: Map<string, StackRun> }> {
  const read = async (key: string): Promise<unknown> => {
    const stored = keys.includes(key) ? await runs.get(key) : undefined;
    try {
      return stored && parseJson(stored.body);
    } catch {
      return undefined;
    }
  };
  const resultKey = runKeys.result(runId);
  const outlineKey = keys.includes(runKeys.run(runId)) ? runKeys.run(runId) : runKeys.request(runId);
  const outline = runOutline.safeParse(await read(outlineKey)).data;
  const isScrub = outline ? outline.command === 'scrub' : keys.includes(scrubRunKeys.plan(runId));
  const hasResult = keys.includes(resultKey);
  const ids = (outline?.stacks ?? []).map(({ name, region = '' }) => idOf({ name, region }));

  const stacks = new Map<string, StackRun>();
  const filesOf = (id: string): StackRun => {
    const files = stacks.get(id) ?? { runId, keys: [], addsNothing: false };
    stacks.set(id, files);
    return files;
  };
  const copies: string[] = [];
  for (const key of keys) {
    const rest = OF_A_RUN.exec(key)?.[2] ?? '';
    const id = ids[Number(OF_A_STACK.exec(rest)?.[1])];
    if (id !== undefined) filesOf(id).keys.push(key);
    else if (isOfEveryStack(key) && ids.length > 0) for (const each of new Set(ids)) filesOf(each).keys.push(key);
    else if (key !== resultKey && !rest.startsWith('scrub/catalogs/')) copies.push(key);
  }
  const found = { run: { isScrub, hasResult, copies }, stacks };
  if (!isScrub && !ids.some(isWanted)) return found;

  const result = await read(resultKey);
  if (isScrub) {
    const { scrub, asDeployed = [] } = scrubResult.safeParse(result).data ?? {};
    for (const id of asDeployed) if (stacks.has(id)) filesOf(id).addsNothing = true;
    // A stack's first line quotes nothing. Only the others, and a failure, name places in its records.
    for (const { stack: name, region, lines, failure } of scrub?.stacks ?? []) {
      if (lines.length === 1 && !failure) continue;
      const files = filesOf(idOf({ name, region }));
      Object.assign(files, { keys: [...files.keys, resultKey], addsNothing: false });
    }
    return found;
  }
  for (const id of hasResult ? new Set(ids) : []) filesOf(id).keys.push(resultKey);
  const { command, stacks: ended = [] } = runResult.safeParse(result).data ?? {};
  for (const { stack: name, region, status, committed, counts } of command === 'deploy' ? ended : []) {
    // A deploy quotes earlier values when it changes something, and AWS when it fails.
    const isFirstOrIdle = counts.updated + counts.deleted === 0 && (counts.created === 0 || counts.unchanged === 0);
    filesOf(idOf({ name, region })).addsNothing = status === 'succeeded' && committed && isFirstOrIdle;
  }
  return found;
}
