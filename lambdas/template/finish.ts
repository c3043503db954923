import { isDeeperThan, type Json } from '../contract/json';
import type { Sealer } from '../contract/sealing';
import { Budget, TooLarge } from './budget';
import type { Lookups, Reference } from './compiled';
import { resolvePublic } from './dynamic-references';
import { resolve } from './resolve';
import { measure } from './values';

/** Deep enough for an attribute inside a template's value, and shallow enough to be stored and read again. */
const MAX_VALUE_DEPTH = 400;

/** One plan, or one wave of a deploy. */
interface Stage {
  /** An SSM parameter, as the resource or output at this address finds it. */
  parameter(name: string, reader: string): ReturnType<Lookups['parameter']>;
  sealer: Sealer;
}

const budgets = new WeakMap<Stage, Budget>();

/**
 * Resolves an expression and its plain SSM references. What those put in may be far longer than the references were, so
 * all that one stage finishes shares a budget. `reader` is the address of the resource or output.
 */
export async function finishWithinBudget<T extends Json>(
  expression: T,
  reader: string,
  valueOf: (reference: Reference) => Json,
  stage: Stage,
): Promise<T> {
  const whole = budgets.get(stage) ?? new Budget();
  budgets.set(stage, whole);
  const budget = whole.account(reader);
  const resolved = resolve(expression, valueOf, stage.sealer, budget) as T;
  const value = await resolvePublic(resolved, async (name) => {
    const found = await stage.parameter(name, reader);
    const uses = JSON.stringify(resolved).split(`{{resolve:ssm:${name}}}`).length - 1;
    if (found.type !== 'SecureString') budget.buildBytes(uses * found.value.length);
    return found;
  });
  budget.keepBytes(Math.max(0, measure(value).size - measure(expression).size));
  if (isDeeperThan(value, MAX_VALUE_DEPTH))
    throw new TooLarge(`values nest more than ${MAX_VALUE_DEPTH} levels deep. Flatten them`);
  return value;
}
