import { own, sameValue, type Json } from '../contract/json';
import { isMasked, type Sealer } from '../contract/sealing';
import { subnets } from './cidr';
import { base64Of, jsonTextOf, opened, sealLiterals, splitText } from './secret-text';
import {
  fail,
  FAILED,
  isKnown,
  isRecord,
  isScalar,
  leavesOf,
  mapLeaves,
  mayVanish,
  Pending,
  show,
  type Optional,
  type Value,
} from './values';

const MAX_TEXT_LENGTH = 4 * 1024 * 1024;
const MAX_LIST_ITEMS = 10_000;

/** Seals the value of a nested stack's `NoEcho` parameter. */
export const SEAL = 'Fn::Seal';
/** Splits the value of a list-typed parameter, whose items are trimmed. */
export const SPLIT_LIST = 'Fn::SplitList';

/** A function whose result follows from its arguments alone. Compiling and resolving both use this table. */
interface PureFunction {
  /** The fewest and the most arguments in its list. Absent when it takes one, with no list around it. */
  arity?: [number, number];
  /** Whether it can run though an argument waits on a resource. */
  ready?(args: Optional[]): boolean;
  mayVanish?(args: Optional[]): boolean;
  run(args: Optional[], sealer: Sealer): Optional;
}

const FUNCTIONS: Record<string, PureFunction> = {
  'Fn::Join': { arity: [2, 2], run: ([delimiter, items]) => join(textOf(delimiter), listOf(items).map(textOf)) },
  'Fn::Split': {
    arity: [2, 2],
    run: ([delimiter, text], sealer) => {
      const cut = opened(textOf(delimiter), sealer) || fail('the delimiter is empty. Give at least one character.');
      return split(textOf(text), cut, sealer);
    },
  },
  'Fn::Select': {
    arity: [2, 2],
    ready: ([index, items]) => isKnown(index) && hasKnownLength(items),
    run: ([index, items], sealer) => {
      const list = listOf(items);
      const item = list[wholeNumberOf(index, sealer)];
      if (item === undefined) fail(`index ${show(index)} is outside a list of ${list.length}. Indexes start at 0.`);
      return derived(item, [index], sealer);
    },
  },
  'Fn::Length': { ready: ([items]) => hasKnownLength(items), run: ([items]) => listOf(items).length },
  'Fn::Base64': { run: ([text]) => bounded(base64Of(textOf(text))) },
  'Fn::ToJsonString': {
    run: ([value]) =>
      Array.isArray(value) || isRecord(value) ? bounded(jsonTextOf(value)) : expected('an object or a list', value),
  },
  'Fn::Cidr': {
    arity: [3, 3],
    run: (args, sealer) => {
      const [block, count, bits] = args;
      const found = subnets(opened(textOf(block), sealer), wholeNumberOf(count, sealer), wholeNumberOf(bits, sealer));
      if ('reason' in found) fail(`with ${args.map(show).join(', ')}, ${found.reason}.`);
      return derived(found, args, sealer);
    },
  },
  // Compiling puts the mapping itself after its name, and unpacks the default.
  'Fn::FindInMap': {
    arity: [4, 5],
    ready: ([, , first, second]) => isKnown([first, second]),
    mayVanish: (args) => args.length === 5 && mayVanish(args[4]),
    run: (args, sealer) => {
      const [name, mapping, ...keys] = args.slice(0, 4);
      const member = (node: Optional, key: Optional): Optional =>
        isRecord(node) && key !== undefined ? own(node, opened(textOf(key), sealer)) : undefined;
      const found = keys.reduce(member, mapping);
      if (found !== undefined) return derived(found, [name, ...keys], sealer);
      if (args.length === 5) return args[4];
      return fail(`mapping ${show(name)} has no ${keys.map(show).join(' → ')}. Add it, or give a DefaultValue.`);
    },
  },
  'Fn::Equals': { arity: [2, 2], run: ([a, b], sealer) => equal(a, b, sealer) },
  'Fn::Not': { arity: [1, 1], run: ([condition], sealer) => !truthOf(condition, sealer) },
  'Fn::And': {
    arity: [1, 10],
    ready: (args) => args.includes(false),
    run: (args, sealer) => !args.includes(false) && args.every((condition) => truthOf(condition, sealer)),
  },
  'Fn::Or': {
    arity: [1, 10],
    ready: (args) => args.includes(true),
    run: (args, sealer) => args.includes(true) || args.some((condition) => truthOf(condition, sealer)),
  },
  'Fn::Contains': { arity: [2, 2], run: ([items, value], sealer) => contains(items, value, sealer) },
  'Fn::EachMemberEquals': {
    arity: [2, 2],
    run: ([items, value], sealer) => listOf(items).every((item) => equal(item, value, sealer)),
  },
  'Fn::EachMemberIn': {
    arity: [2, 2],
    run: ([items, allowed], sealer) => listOf(items).every((item) => contains(allowed, item, sealer)),
  },
  [SEAL]: {
    run: ([value], sealer) =>
      value === undefined ? value : sealLiterals(isScalar(value) ? String(value) : value, sealer),
    mayVanish: ([value]) => mayVanish(value),
  },
  [SPLIT_LIST]: { run: ([text], sealer) => split(textOf(text), ',', sealer, true) },
};

export function isPure(name: string): boolean {
  return Object.hasOwn(FUNCTIONS, name);
}

/** The nodes that a pure function takes as its arguments. */
export function argumentsOf(name: string, node: Json): Json[] {
  const arity = own(FUNCTIONS, name)?.arity;
  return arity ? argumentList(name, node, ...arity) : [node];
}

export function argumentList(name: string, node: Json, fewest: number, most = fewest): Json[] {
  if (Array.isArray(node) && node.length >= fewest && node.length <= most) return node;
  return fail(`${name} takes a list of ${fewest === most ? most : `${fewest} to ${most}`}. Correct its arguments.`);
}

/** Gives the result, or the call itself while it must wait. `label` names the function that the user wrote. */
export function apply(name: string, args: Optional[], sealer: Sealer, label = name): Optional {
  const definition = own(FUNCTIONS, name) ?? fail(`${show(name)} is not a function. Correct its name.`);
  if (!definition.ready?.(args) && !isKnown(args)) {
    if (leavesOf(args).includes(FAILED)) return FAILED;
    return new Pending(name, definition.arity ? args : args[0], definition.mayVanish?.(args));
  }
  try {
    return definition.run(args, sealer);
  } catch (error) {
    if (error instanceof Error) error.message = `${label}: ${error.message}`;
    throw error;
  }
}

/** `Fn::If`. A branch is evaluated only when it is taken, or when the condition waits on a resource. */
export function choose(condition: Optional, branch: (index: 1 | 2) => Optional, sealer: Sealer): Optional {
  if (condition === FAILED) return FAILED;
  if (!(condition instanceof Pending)) return branch(truthOf(condition, sealer) ? 1 : 2);
  const branches = [branch(1), branch(2)];
  return new Pending('Fn::If', [condition, ...branches], branches.some(mayVanish));
}

export function truthOf(value: Optional, sealer: Sealer): boolean {
  const text = isScalar(value) ? opened(String(value), sealer) : '';
  return text === 'true' || text === 'false' ? text === 'true' : expected('true or false', value);
}

function expected(what: string, value: Optional): never {
  return fail(`expected ${what}, but got ${show(value)}. Correct the value.`);
}

function textOf(value: Optional): string {
  if (Array.isArray(value)) fail('expected text, but got a list. Use Fn::Join or Fn::Select on it.');
  return isScalar(value) ? String(value) : expected('text', value);
}

function listOf(value: Optional): Value[] {
  return Array.isArray(value) ? value : expected('a list', value);
}

function wholeNumberOf(value: Optional, sealer: Sealer): number {
  const text = isScalar(value) ? opened(String(value), sealer) : '';
  return /^\d+$/.test(text) ? Number(text) : expected('a whole number from 0', value);
}

function hasKnownLength(items: Optional): boolean {
  return Array.isArray(items) && !items.some((item) => item === FAILED || mayVanish(item));
}

function tooLong(): never {
  return fail('the result is longer than 4 MB. Move the text into an asset.');
}

function bounded(text: string): string {
  return text.length > MAX_TEXT_LENGTH ? tooLong() : text;
}

function join(delimiter: string, items: string[]): string {
  const length = items.reduce((sum, item) => sum + item.length + delimiter.length, 0);
  return length > MAX_TEXT_LENGTH ? tooLong() : items.join(delimiter);
}

function split(text: string, delimiter: string, sealer: Sealer, trim = false): string[] {
  // Counted first, because each part of a sealed text is sealed again.
  if (opened(text, sealer).split(delimiter, MAX_LIST_ITEMS + 1).length > MAX_LIST_ITEMS)
    fail(`the list would have more than ${MAX_LIST_ITEMS} items. Split a shorter text.`);
  return splitText(text, delimiter, sealer, trim);
}

function equal(a: Optional, b: Optional, sealer: Sealer): boolean {
  const open = (value: Optional): Json =>
    mapLeaves(value ?? null, (leaf) => (typeof leaf === 'string' ? opened(leaf, sealer) : leaf)) as Json;
  return sameValue(open(a), open(b));
}

function contains(items: Optional, value: Optional, sealer: Sealer): boolean {
  return listOf(items).some((item) => equal(item, value, sealer));
}

/** A result that a secret chose or produced would give the secret away. */
function derived(result: Value, sources: Optional[], sealer: Sealer): Value {
  if (!sources.some((source) => typeof source === 'string' && isMasked(source))) return result;
  return mapLeaves(sealLiterals(result, sealer), (leaf) => (leaf instanceof Pending ? new Pending(SEAL, leaf) : leaf));
}
