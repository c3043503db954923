import { withAttempted } from '../../apply/rollouts';
import { logicalIdOf, recordName, scopeOf } from '../../contract/address';
import type { Problem } from '../../contract/errors';
import { isObject } from '../../contract/json';
import { evaluate, type Evaluator } from '../../plan/evaluate';
import type { Work } from '../../plan/plan';
import { readPolicy } from '../../providers/rollouts';
import { UNKNOWN } from '../../template/compiled';
import type { Knowledge } from './compile';

/**
 * Checks each `UpdatePolicy` of a plan. It notes in `changes` what will be rolled out, and gives a warning for each
 * resource whose policy asks for something that is not applied.
 */
export async function reviewUpdatePolicies(
  stack: string,
  { steps, changes }: Pick<Work, 'steps' | 'changes'>,
  { state, sealer, ...known }: Knowledge,
): Promise<{ problems: Problem[]; warnings: string[] }> {
  const evaluator: Evaluator = {
    valueOf: () => Promise.resolve(UNKNOWN),
    parameter: (name) => known.parameter(name),
    sealer,
  };
  const problems: Problem[] = [];
  const warnings: string[] = [];
  for (const [address, { resource, replacement }] of Object.entries(steps)) {
    const { type, path, updatePolicy, undecided } = resource;
    if (updatePolicy === undefined || undecided) continue;
    const policy = await evaluate(updatePolicy, address, evaluator);
    if (!isObject(policy)) continue;
    const reading = readPolicy(type, policy);
    problems.push(...reading.problems.map((message) => ({ where: path, message })));
    if (reading.unapplied.length > 0) warnings.push(`${path}: ${notApplied(reading.unapplied)}`);

    const record = state.resources.get(address);
    const owner = recordName(stack, scopeOf(address));
    const change = changes.resources.find(
      (each) => each.stack === owner && each.logicalId === logicalIdOf(address) && each.action === 'update',
    );
    if (!record || !change || replacement === 'certain') continue;
    const changed = change.properties.map(({ name }) => name);
    const note = reading.describe(withAttempted(changed, record));
    if (note) change.notes = [...(change.notes ?? []), note];
  }
  return { problems, warnings };
}

function notApplied(paths: string[]): string {
  const names = paths.map((path) => path.split('.').at(-1)).join(', ');
  const signals = paths.some((path) => path.endsWith('WaitOnResourceSignals'))
    ? ' No cfn-signal is waited for: health checks and PauseTime decide when an instance is ready.'
    : '';
  return `UpdatePolicy's ${names} ${paths.length > 1 ? 'are' : 'is'} not applied.${signals}`;
}
