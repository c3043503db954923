import type { Place } from '../../contract/moves';
import { constructOf } from './constructs';
import type { Deployed, Inventory, Wanted } from './inventory';
import type { Pair } from './pairs';

/** One `--move OLD=NEW`, as it was typed. */
export interface Flag {
  from: string;
  to: string;
}

/** What one flag names in one region. */
export interface Named {
  flag: Flag;
  inventory: Inventory;
  /** The two constructs, and all that is in them. */
  from: string;
  to: string;
  olds: Deployed[];
  news: Wanted[];
  /** The constructs' own resources, where each has one. */
  own?: Pair;
  children: Pair[];
}

export function textOf({ from, to }: Flag): string {
  return `--move ${from}=${to}`;
}

/** A side of the form `Stack.LogicalId`. A diff shows a nested stack as `Stack~Child`, so that may stand before the dot too. */
export function placeIn(text: string): Place | undefined {
  const [, stack, scope = '', rest] = /^([A-Za-z][A-Za-z0-9-]*)((?:~\w+)*)\.([\w~]+)$/.exec(text) ?? [];
  return stack && rest ? { stack, address: `${scope}~${rest}`.slice(1) } : undefined;
}

/** A side that is a path, as the construct that it names. */
export function pathIn(text: string): string {
  return constructOf(text.replace(/^\/|\/$/g, ''));
}
