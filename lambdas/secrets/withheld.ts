import { isObject, type Json, type JsonObject, mapValues, own, sameValue, stringsIn } from '../contract/json';
import { hasReference } from '../contract/references';
import { MASK, masked } from '../contract/sealing';
import { outputsOf, type StackFacts } from '../contract/state';
import { UNKNOWN } from '../template/compiled';
import { piecesOf } from '../template/reference-syntax';
import { nameOf } from './live-values';
import { isAwsName } from './public';

// cdkd stored some secrets resolved, and a plan may read no secret to compare them with. So a recorded value is shown
// only as far as the template speaks for it.

/**
 * Which recorded values may be secrets, besides those in whose place the template has one.
 *
 * - `none`: we wrote the record.
 * - `unexplained`: those for which the template has no value, because it is removed or is not known yet.
 * - `changed`: all that the template does not repeat.
 */
export type Doubt = 'none' | 'unexplained' | 'changed';

/** An approver has to be able to read what a policy or a network rule allowed. */
export function isPolicyWord(key: string): boolean {
  return /^(Effect|Action|NotAction|Version|Service|IpProtocol|CidrIp|CidrIpv6)$/.test(key);
}

/** `recorded` with `***` wherever it may hold a secret. `wanted` is what the template has in its place. */
export function withheld(recorded: Json, wanted: Json | undefined, doubt: Doubt): Json {
  const repeated = new Set(stringsIn(wanted));
  /** With `isPaired`, `next` is at the very place of `node`. Otherwise it is the list or text that takes that place. */
  const visit = (node: Json, next: Json | undefined, key: string, isPaired: boolean): Json => {
    if (node === null || (isPaired && sameValue(node, next))) return node;
    if (Array.isArray(node)) {
      const items = isPaired && Array.isArray(next) ? next : [];
      // Where our own record already has a reference, the rest of its list is what a template spelled out.
      const around = doubt === 'none' && hasSecret(node) ? undefined : next;
      return node.map((item) => {
        const twin = items.find((each) => sameValue(each, item) || (nameOf(item) && nameOf(each) === nameOf(item)));
        return twin === undefined ? visit(item, around, key, false) : visit(item, twin, key, true);
      });
    }
    if (isObject(node)) {
      return mapValues(node, (item, name) =>
        isPaired && isObject(next) ? visit(item, own(next, name), name, true) : visit(item, next, name, false),
      );
    }
    const text = String(node);
    if (repeated.has(text) || (doubt === 'none' ? hasReference(text) : isOnlyReferences(text))) return node;
    const isPlain = typeof node !== 'string' || text === '' || text === '*' || isAwsName(text) || isPolicyWord(key);
    if (hasSecret(next)) return isPlain && !isPaired ? node : MASK;
    const isExplained = isPaired && typeof next !== 'object' && next !== undefined && !String(next).includes(UNKNOWN);
    return isPlain || doubt === 'none' || (doubt === 'unexplained' && isExplained) ? node : MASK;
  };
  return visit(recorded, wanted, '', true);
}

/** Whether a template's value holds a reference or a sealed value. */
export function hasSecret(value: Json | undefined): boolean {
  return stringsIn(value).some((text) => hasReference(text.replaceAll(UNKNOWN, '')));
}

/** Only a commit of ours names a record's outputs. */
export function hasOurOutputs(facts: StackFacts): boolean {
  return facts.cdkwave?.outputNames !== undefined;
}

/** A record's outputs as a result may show them. `expected` is what the run's template gives, if it has one. */
export function shownOutputs(facts: StackFacts, expected: JsonObject): JsonObject {
  const doubt = hasOurOutputs(facts) ? 'none' : 'changed';
  return masked(mapValues(outputsOf(facts), (value, name) => withheld(value, own(expected, name), doubt)));
}

function isOnlyReferences(text: string): boolean {
  return piecesOf(text).every(({ isReference }) => isReference);
}
