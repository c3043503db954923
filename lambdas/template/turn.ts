import { isWithin } from '../contract/address';
import type { Json } from '../contract/json';
import type { Need } from './compiled';
import { referencesIn } from './resolve';
import type { Scope } from './scope';
import { FAILED, isKnown, leavesOf, type Optional, type Pending, toExpression } from './values';

// A nested stack's turn comes when the resources before it are done. Most values in it can stay expressions until their
// resource is deployed. These functions are for the rest, which decide what the nested stack consists of.

/** A top-level stack has no resources before it, so it has nothing to wait for. */
export function canDefer({ address, compilation }: Scope): boolean {
  return address !== '' && compilation.input.answerTo !== undefined;
}

/** Notes that a nested stack must be compiled again at its turn, and gives the stand-in for the missing value. */
export function defer(scope: Scope, reason: string): Pending {
  const { reasons } = (scope.compiled.deferred ??= { reasons: [] });
  if (!reasons.includes(reason)) reasons.push(reason);
  return FAILED;
}

/** As `defer`, where even the names of the nested stack's resources and outputs are not known. */
export function deferAll(scope: Scope, reason: string): void {
  defer(scope, reason);
  scope.compiled.deferred = { reasons: [], ...scope.compiled.deferred, incomplete: true };
  scope.tentative = true;
}

export function answerTo({ compilation }: Scope, need: Need): Json | undefined {
  const answer = compilation.input.answerTo?.(need);
  if (answer === undefined) compilation.needs.push(need);
  return answer;
}

/**
 * What a value will be at a nested stack's turn. If that is not known yet, the nested stack is deferred and the result
 * is `FAILED`. A value that the turn would not settle either is given back as it is, for the caller to refuse.
 */
export function atTurn(scope: Scope, value: Optional, reason: string): Optional {
  return isKnown(value) ? value : resolvedAtTurn(scope, value, reason);
}

/** As `atTurn`, but also for a known value, whose plain SSM references are then read. */
export function resolvedAtTurn(scope: Scope, value: Optional, reason: string): Optional {
  if (!canDefer(scope)) return value;
  if (leavesOf(value).includes(FAILED)) return FAILED;
  const expression = toExpression(value);
  if (referencesIn(expression).some(({ address }) => isWithin(address, scope.address))) return value;
  const answer = answerTo(scope, { scope: scope.address, kind: 'value', expression });
  return answer === undefined ? defer(scope, reason) : (answer ?? undefined);
}

/** `A policy` as it reads inside a sentence. */
export function asReason(what: string): string {
  return what.charAt(0).toLowerCase() + what.slice(1);
}
