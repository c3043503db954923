import { isDeeperThan, type Json, stringsIn } from '../contract/json';
import { type Sealer, unwrap } from '../contract/sealing';
import { Budget, TooLarge } from './budget';
import type { Lookups, Reference } from './compiled';
import { resolvePublic } from './dynamic-references';
import { MAX_LOOKUPS } from './lookup-cache';
import { isSealed, piecesOf } from './reference-syntax';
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

/** What each stage has used so far: of its budget, and the distinct dynamic references, each of which is a call to AWS. */
const usage = new WeakMap<Stage, { whole: Budget; references: Set<string> }>();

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
  const { whole, references } = usage.get(stage) ?? { whole: new Budget(), references: new Set<string>() };
  usage.set(stage, { whole, references });
  const budget = whole.account(reader);
  const resolved = resolve(expression, valueOf, stage.sealer, budget) as T;
  const uses = usesIn(resolved);
  for (const reference of uses.keys()) references.add(reference);
  if (references.size > MAX_LOOKUPS && uses.size > 0)
    throw new TooLarge(`templates have more than ${MAX_LOOKUPS} dynamic references. Read fewer, or split the stack`);
  const value = await resolvePublic(resolved, async (name) => {
    const found = await stage.parameter(name, reader);
    if (found.type !== 'SecureString')
      budget.buildBytes((uses.get(`{{resolve:ssm:${name}}}`) ?? 0) * found.value.length);
    return found;
  });
  budget.keepBytes(Math.max(0, measure(value).size - measure(expression).size));
  if (isDeeperThan(value, MAX_VALUE_DEPTH))
    throw new TooLarge(`values nest more than ${MAX_VALUE_DEPTH} levels deep. Flatten them`);
  return value;
}

/** How often a value has each reference that is read from AWS, also inside one that encodes or cuts it. */
function usesIn(value: Json, uses = new Map<string, number>()): Map<string, number> {
  for (const { text, isReference } of stringsIn(value).flatMap(piecesOf)) {
    const wrapped = isReference ? unwrap(text) : undefined;
    if (wrapped) usesIn(wrapped.text, uses);
    else if (isReference && !isSealed(text)) uses.set(text, (uses.get(text) ?? 0) + 1);
  }
  return uses;
}
