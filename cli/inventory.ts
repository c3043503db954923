import { CdkwaveError } from '../lambdas/contract/errors';
import type { StackRef } from '../lambdas/contract/keys';
import { regionName, stackName } from '../lambdas/contract/request';
import type { ControlPlane } from './control-plane';
import { checkStackName } from './names';
import { usage } from './options';

export const RECORD = 'state.json';
export const JOURNAL = 'rollback-journal.json';
export const HISTORY = 'deployments/index.json';
export const LOCK = 'lock.json';

export interface Stored extends StackRef {
  /** The names of the objects in its folder. */
  files: string[];
}

/** A first deploy that was killed has left a journal or a lock, and no record. */
export function exists({ files }: Stored): boolean {
  return [RECORD, JOURNAL, LOCK].some((file) => files.includes(file));
}

/** The stacks that have anything in the bucket, in one listing. `start` is how their keys begin. */
export async function inventory(plane: ControlPlane, region?: string, start = ''): Promise<Stored[]> {
  if (region !== undefined && !regionName.safeParse(region).success) {
    throw usage(`--stack-region takes a region such as us-east-1, not "${region}".`);
  }
  const { state } = plane;
  const root = `${state.keys.prefix}/`;
  const found = new Map<string, Stored>();
  for (const key of await state.objects.list(root + start)) {
    const [name = '', second = '', ...after] = key.slice(root.length).split('/');
    const [folder, rest] = second === RECORD ? [await legacyRegion(plane, name, region), [RECORD]] : [second, after];
    const wanted = region === undefined ? regionName.safeParse(folder).success : folder === region;
    if (!wanted || !stackName.safeParse(name).success) continue;
    const stack = found.get(`${name}/${folder}`) ?? { name, region: folder, files: [] };
    stack.files.push(rest.join('/'));
    found.set(`${name}/${folder}`, stack);
  }
  return [...found.values()];
}

/** The one stack of this name that passes `test`. It never guesses between regions. */
export async function findStack(
  plane: ControlPlane,
  name: string,
  region: string | undefined,
  test = exists,
): Promise<Stored> {
  checkStackName(name);
  const found = (await inventory(plane, region, `${name}/`)).filter(test);
  if (found.length > 1) {
    throw usage(
      `${name} is in several regions: ${found.map((stack) => stack.region).join(', ')}. Choose one with --stack-region.`,
    );
  }
  if (found[0]) return found[0];
  const where = region === undefined ? '' : ` in ${region}`;
  throw new CdkwaveError(
    'NOT_FOUND',
    `There is no state for a stack named ${name}${where}. "cdkwave state list" shows the stacks.`,
  );
}

/** A version 1 record's key has no region. One that is damaged or does not say is taken to be in the current one. */
async function legacyRegion({ state, aws }: ControlPlane, name: string, asked: string | undefined): Promise<string> {
  const stored = await state.legacyRecord(name).catch(() => undefined);
  return stored?.record.region ?? asked ?? aws.region;
}
