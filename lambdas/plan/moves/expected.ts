import { NESTED_STACK, outputNameIn } from '../../contract/address';
import { type Json, mapStrings, own, stringsIn } from '../../contract/json';
import type { Place } from '../../contract/moves';
import type { Reference } from '../../template/compiled';
import { evaluate } from '../evaluate';
import type { Deployed, Inventory, StackView, Wanted } from './inventory';

/** No record holds this, so a property that does equals none. */
export const NOTHING = '\uE003';

const READ = /\uE002([^\uE003]*)\uE003/g;

/** Stands in an export for a value of a resource that may turn out to be a moved one. */
export function readOf({ stack, address }: Place, attribute = ''): string {
  return `\uE002${stack} ${address} ${attribute}\uE003`;
}

/** What stands for `Ref` or an attribute of one of the app's resources. */
export type Substitute = (next: Wanted, attribute: string | undefined) => Promise<Json>;

/**
 * Finishes an expression of the app as it would have been finished before the moves. It follows the outputs of nested
 * stacks and the exports of the run's other stacks to the resources that they read.
 */
export async function expected(
  inventory: Inventory,
  view: StackView,
  expression: Json,
  substitute: Substitute,
): Promise<Json> {
  const valueIn = async (stack: string, { address, attribute }: Reference): Promise<Json> => {
    const next = inventory.wantedAt({ stack, address });
    if (!next) return NOTHING;
    if (next.type !== NESTED_STACK) return substitute(next, attribute);
    const scope = own(next.view.compiled.scopes, address);
    if (attribute === undefined) return scope?.stackId ?? NOTHING;
    const output = own(scope?.outputs, outputNameIn(attribute));
    return output ? expected(inventory, next.view, output.value, substitute) : NOTHING;
  };
  const value = await evaluate(expression, '', {
    valueOf: (reference) => valueIn(view.stack, reference),
    parameter: (name) => view.parameter(name),
    sealer: inventory.known.sealer,
  }).catch(() => NOTHING);

  const reads = new Map<string, string>();
  for (const [, read = ''] of stringsIn(value).flatMap((text) => [...text.matchAll(READ)])) {
    const [stack = '', address = '', attribute] = read.split(' ');
    reads.set(read, textOf(await valueIn(stack, { address, attribute: attribute || undefined })));
  }
  if (reads.size === 0) return value;
  return mapStrings(value, (text) => text.replace(READ, (_, read: string) => reads.get(read) ?? NOTHING));
}

export function valueOf({ view, address, record }: Deployed, attribute: string | undefined): Promise<Json> {
  return view.valueOf({ address, attribute }, record).catch(() => NOTHING);
}

export function textOf(value: Json): string {
  return typeof value === 'object' ? NOTHING : String(value);
}
