import { identify } from '../contract/change-text';
import { type Changes, KNOWN_AFTER_DEPLOY, type ResourceChange, type ValueChange } from '../contract/changes';
import { isObject, type Json, own, sameValue } from '../contract/json';
import { isUnknown } from './compare';
import type { Plan } from './plan';

// The approval of a release is an upper bound: at its turn a stack may do less than its preview showed, and no more.

export interface Bound {
  /** What the approver saw of the whole stack. */
  shown: Changes;
  /**
   * Whether the templates, and all that they read from outside, are as they were. A value that the preview could not
   * know then follows from what it showed, and may be anything. Otherwise it might hide what has changed.
   */
  trustsUnknown: boolean;
}

type Inputs = Pick<Plan, 'inputs' | 'parameterReads'>;

/** `plans` are those of the stack's turn, and of a nested stack's. */
export function boundOf(preview: Plan, plans: Inputs[]): Bound {
  const earlier = inputsOf(preview);
  const isAsBefore = ([name, value]: [string, string]): boolean => (earlier.get(name) ?? value) === value;
  return { shown: preview.changes, trustsUnknown: plans.every((plan) => [...inputsOf(plan)].every(isAsBefore)) };
}

function inputsOf({ inputs = {}, parameterReads = {} }: Inputs): Map<string, string> {
  const reads = Object.entries(parameterReads).flatMap(([reader, all]) =>
    Object.entries(all).flatMap(([name, found]) =>
      isUnknown(found) ? [] : [[`${reader} ${name}`, JSON.stringify(found)] as const],
    ),
  );
  return new Map([...Object.entries(inputs), ...reads]);
}

/** What these changes would do that the preview did not show, a line for each. */
export function beyond(bound: Bound, changes: Changes): string[] {
  const { shown } = bound;
  const unmatched = [...shown.resources];
  const resources = changes.resources.flatMap((change) => {
    // An address can be listed more than once, when earlier runs have left resources there.
    const place = unmatched.findIndex((each) => isSame(each, change) && !excessOf(bound, each, change));
    if (place >= 0) {
      unmatched.splice(place, 1);
      return [];
    }
    const nearest = unmatched.find((each) => isSame(each, change));
    return [`${change.stack}: ${identify(change)} ${(nearest && excessOf(bound, nearest, change)) ?? fateOf(change)}`];
  });
  const broadened = (each: Changes): string[] =>
    (each.security ?? []).filter((it) => it.broadens).map((it) => it.stack);
  return [
    ...resources,
    ...changedOtherwise(bound, shown.outputs, changes.outputs).map((name) => `The output ${name} changes`),
    ...(changes.moves ?? [])
      .filter((move) => !shown.moves?.some((each) => sameValue(each, move)))
      .map(({ from, to }) => `${from.stack}.${from.logicalId} moves to ${to.stack}.${to.logicalId}`),
    ...(changes.effects ?? []).filter((text) => !shown.effects?.includes(text)),
    ...broadened(changes)
      .filter((stack) => !broadened(shown).includes(stack))
      .map((stack) => `${stack} widens a permission or a network rule`),
  ];
}

function isSame(a: ResourceChange, b: ResourceChange): boolean {
  return a.stack === b.stack && a.logicalId === b.logicalId && a.resourceType === b.resourceType;
}

const FATES = { create: 'will be created', update: 'will be updated', delete: 'will go', import: 'will be imported' };

function fateOf({ action, impact }: ResourceChange): string {
  return impact ?? FATES[action];
}

const MAY_COME_TRUE = { 'may be destroyed': 'will be destroyed', 'may be orphaned': 'will be orphaned' };

/** How a change exceeds the one that was shown for its resource. Undefined if it does not. */
function excessOf(bound: Bound, shown: ResourceChange, change: ResourceChange): string | undefined {
  const { action, impact, notes = [] } = change;
  const isForeseenLoss = action === 'delete' && shown.possibleImpact && impact === MAY_COME_TRUE[shown.possibleImpact];
  const mayReplace = action === 'update' && shown.impact !== undefined;
  const isWithin = action === shown.action && (impact === undefined || impact === shown.impact || mayReplace);
  // What was shown as routine may have been passed over, by a person or by a rule.
  const isNoLongerRoutine = shown.superseded && impact !== undefined && !change.superseded;
  if (!(isWithin || isForeseenLoss) || isNoLongerRoutine) return fateOf(change);

  const names = changedOtherwise(bound, shown.properties, change.properties);
  if (names.length > 0) {
    const since = bound.trustsUnknown ? '' : ', or may: something that the stack reads has changed since';
    return `changes ${names.join(', ')} otherwise than was shown${since}`;
  }
  // A note can tell of something more that is done, such as deleting the resource first.
  return change.decidedLater ? undefined : notes.find((note) => !shown.notes?.includes(note));
}

/** The names of the values that do not go from what was shown to what was shown. */
function changedOtherwise({ trustsUnknown }: Bound, shown: ValueChange[], values: ValueChange[]): string[] {
  return values
    .filter(({ name, before, after }) => {
      const seen = shown.find((each) => each.name === name);
      return !seen || !sameValue(seen.before, before) || !fits(seen.after, after, trustsUnknown);
    })
    .map(({ name }) => name);
}

/** Whether a value is the one that was shown, in every part of it that was known. */
function fits(shown: Json | undefined, value: Json | undefined, trustsUnknown: boolean): boolean {
  if (typeof shown === 'string' && shown.includes(KNOWN_AFTER_DEPLOY)) return trustsUnknown;
  if (Array.isArray(shown) && Array.isArray(value))
    return shown.length === value.length && shown.every((item, at) => fits(item, value[at], trustsUnknown));
  if (!isObject(shown) || !isObject(value)) return sameValue(shown, value);
  return Object.keys({ ...shown, ...value }).every((key) => fits(own(shown, key), own(value, key), trustsUnknown));
}
