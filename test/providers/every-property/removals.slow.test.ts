import { CdkwaveError } from '../../../lambdas/contract/errors';
import { valueAt } from '../../../lambdas/contract/json';
import { replacingPaths } from '../../../lambdas/plan/compare';
import { BY_OMISSION, WITHOUT_EFFECT } from './removals';
import { type Path, type Sample, samples, withValue } from './samples';
import { updating, type Write } from './stub';

/** Each call, and each value in it. */
function factsIn(writes: Write[]): string[] {
  const leaves = (value: any, at: string): string[] =>
    typeof value === 'object' && Object.keys(value).length > 0
      ? Object.entries(value).flatMap(([key, each]) => leaves(each, `${at}.${key}`))
      : [`${at} ${JSON.stringify(value)}`];
  return writes.flatMap(({ operation, input }) => leaves(JSON.parse(JSON.stringify(input)), operation));
}

/** What becomes of a property that is taken out of the template. */
async function fateOf({ provider, properties }: Omit<Sample, 'paths'>, path: Path) {
  const without = withValue(properties, path);
  if (!provider.schema.safeParse(without).success) return 'required';
  if (replacingPaths(provider.type, properties, without, provider).length > 0) return 'replaced';
  let removing: Write[];
  try {
    removing = await updating(provider, properties, without);
  } catch (error: any) {
    if (error instanceof CdkwaveError && !error.message.startsWith("AWS's answer")) return 'refused';
    throw new Error(`Removing ${path.join('.')} failed: ${error.stack}`);
  }
  // A reset says something that no update with the property says, be it a default, a blank or another call.
  const adding = await updating(provider, without, properties).catch(() => []);
  const known = new Set(factsIn([...adding, ...(await updating(provider, properties, properties))]));
  if (factsIn(removing).some((fact) => !known.has(fact))) return 'reset';
  const isWhole = ({ operation }: Write) => BY_OMISSION.some(([at]) => at.test(`${operation} ${path.join('.')}`));
  return removing.some(isWhole) ? 'reset' : `kept (${[...new Set(removing.map(({ operation }) => operation))].join()})`;
}

test.each(samples.map((sample) => [sample.provider.type, sample] as const))(
  'whatever is removed from an %s is reset, refused or replaced',
  async (type, sample) => {
    const { provider, properties, paths } = sample;
    await updating(provider, properties, properties);
    const kept: string[] = [];
    for (const path of paths) {
      let fate = await fateOf(sample, path);
      // Removing a flag that has its default needs no call.
      if (fate.startsWith('kept') && valueAt(properties, path) === true)
        fate = await fateOf({ provider, properties: withValue(properties, path, false) }, path);
      const name = `${type} ${path.join('.')}`;
      if (fate.startsWith('kept') && !WITHOUT_EFFECT.some(([at]) => at.test(name))) kept.push(`${name}: ${fate}`);
    }
    expect(kept).toEqual([]);
  },
);
