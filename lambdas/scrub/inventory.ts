import { inParallel } from '../contract/parallel';
import { topLevelOf } from '../contract/address';
import { isObject, parseJson } from '../contract/json';
import type { StackRef } from '../contract/keys';
import { regionName } from '../contract/request';
import { REMEMBERED_FILE, scrubStateKeys } from '../contract/scrub';
import { idOf, scopeIn, type Target } from './plan';
import type { ScrubServices } from './services';

const RECORD = 'state.json';
const PURGE = scrubStateKeys.purge(RECORD);
const LISTS = new Map<string, 'scopes' | 'journals' | 'purges'>([
  [RECORD, 'scopes'],
  ['rollback-journal.json', 'journals'],
  [PURGE, 'purges'],
]);

export function emptyTarget({ name, region }: StackRef, legacy = false): Target {
  return { name, region, legacy, scopes: [], journals: [], purges: [], remembered: false, covered: false };
}

export async function listKeys({ state, versions }: ScrubServices): Promise<string[]> {
  const pages: string[][] = [];
  for await (const page of versions.keys(`${state.keys.prefix}/`)) pages.push(page);
  return pages.flat();
}

/** The stacks that these keys belong to. `regionOf` places a version 1 record that names no region. */
export async function takeInventory(
  services: ScrubServices,
  keys: string[],
  regionOf: (name: string) => string,
): Promise<Target[]> {
  const root = `${services.state.keys.prefix}/`;
  const regional = new Map<string, Target>();
  const legacy = new Map<string, Target>();
  for (const key of keys) {
    const [name = '', ...rest] = key.slice(root.length).split('/');
    const file = rest.at(-1) ?? '';
    const list = LISTS.get(file);
    const isLegacy = rest.length === 1 && (file === RECORD || file === PURGE);
    if (name === '_index' || (!isLegacy && rest.length !== 2) || (!list && file !== REMEMBERED_FILE)) continue;
    const stack = { name: topLevelOf(name), region: isLegacy ? regionOf(name) : (rest[0] ?? '') };
    const home = isLegacy ? legacy : regional;
    const target = home.get(idOf(stack)) ?? emptyTarget(stack, isLegacy);
    home.set(idOf(stack), target);
    if (list) target[list].push(scopeIn(name));
    else target.remembered = true;
  }
  await inParallel(
    [...legacy.values()],
    async (target) => {
      target.region = (await recordedRegion(services, target.name)) ?? target.region;
      target.remembered = regional.get(idOf(target))?.remembered ?? false;
    },
    20,
  );
  return [...regional.values(), ...legacy.values()].filter(
    ({ scopes, purges, journals }) => scopes.length + purges.length + journals.length > 0,
  );
}

/** A record that cannot be read is refused by its own batch. */
async function recordedRegion({ state }: ScrubServices, name: string): Promise<string | undefined> {
  try {
    const record = parseJson((await state.objects.get(state.keys.legacyState(name)))?.body ?? '{}');
    return isObject(record) ? regionName.safeParse(record.region).data : undefined;
  } catch {
    return undefined;
  }
}
