import fc from 'fast-check';
import { ALL_KINDS, NAMED_KINDS } from './kinds';
import { SECRET_VALUES } from './secrets';
import {
  type Act,
  type Command,
  type Kind,
  type Mishap,
  type Place,
  PLACES,
  type Stack,
  STACKS,
  type Step,
  type Value,
} from './steps';

// Steps that are drawn with no regard for what came before.

export const pick = fc.constantFrom;

export const weighted = <T>(...choices: [weight: number, arbitrary: fc.Arbitrary<T>][]) =>
  fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));

/** One time in `n`, and otherwise undefined. */
export const oneIn = <T>(n: number, arbitrary: fc.Arbitrary<T>) =>
  weighted<T | undefined>([n - 1, pick(undefined)], [1, arbitrary]);

const flag = (n: number) => oneIn(n, pick(true as const));

export const anyStack = pick(...STACKS);
const anyPlace = pick<Place[]>('R0', 'R0', 'R1', ...PLACES);
export const anySecret = pick(...(Object.keys(SECRET_VALUES) as Value[]));

const anyValue = weighted<Value>(
  [4, pick('a', 'b', 'b')],
  [3, anySecret],
  [3, pick('R0.Arn', 'R0.Value', 'R0.Ref', 'R0.Notes', 'R0.Password', 'R1.Value', 'C0.Arn', 'C0.Value')],
  [2, pick('nested output', 'granted', 'exposed', 'import A', 'import B', 'import P')],
);

export const anyMishap: fc.Arbitrary<Mishap> = fc
  .tuple(
    pick<Mishap['what'][]>(
      'dies before',
      'dies after',
      'stopped before',
      'stopped after',
      'stopped after',
      'answer lost',
      'runs twice',
      'cancelled',
    ),
    weighted<Omit<Mishap, 'what'>>(
      [3, fc.record({ at: pick('change'), nth: fc.nat(2) })],
      [2, fc.record({ at: pick('write'), nth: fc.nat(9) })],
      [2, fc.record({ at: pick('call'), nth: fc.nat(70) })],
      [2, fc.record({ at: pick('commit'), nth: fc.nat(20) })],
      [1, fc.record({ at: pick('mail'), nth: fc.nat(4) })],
    ),
  )
  .map(([what, where]) => ({ what, ...where }));

/** One to three steps that concern a stack, such as an edit and its deploy. They favour the kind and place in play. */
export function anySteps(stack: Stack, kind: Kind, place: Place): fc.Arbitrary<Step[]> {
  const at = weighted([1, pick(place)], [2, anyPlace]);
  const edit = fc.record({
    do: pick('edit'),
    stack: pick(stack),
    at,
    kind: oneIn(2, weighted([2, pick(kind)], [1, pick<Kind[]>('policy')], [4, pick(...ALL_KINDS)])),
    name: oneIn(3, pick('x', 'x', 'y')),
    value: oneIn(2, anyValue),
    extra: oneIn(6, pick<Value[]>('b', 'region', 'secret password', 'no echo', 'R0.Arn')),
    shape: oneIn(6, pick('square', 'flat')),
    needs: oneIn(5, pick<Place[]>('R0', 'R1', 'C0')),
    on: oneIn(2, pick<Place[]>('R0', 'R0', 'R1', 'C0')),
    retain: flag(10),
    trouble: oneIn(8, pick('refused', 'half made', 'no answer', 'quotes', 'no data', 'undeletable')),
    unset: oneIn(4, pick('trouble', 'trouble', 'name', 'shape', 'retain', 'extra')),
  });
  const act = weighted<Act>(
    [
      6,
      fc.record({
        do: pick('delete', 're-create', 're-create', 'change value', 'clear policy'),
        stack: pick(stack),
        at,
      }),
    ],
    [2, fc.record({ do: pick('take name'), kind: pick(kind, ...NAMED_KINDS), name: pick('x', 'x', 'y') })],
    [3, fc.record({ do: pick('rotate', 'rotate', 'rotate', 'take shared policy') })],
  );
  const bystander = pick<Stack[]>('A', 'B');
  const meanwhile = weighted<unknown>(
    [3, act],
    [2, fc.record({ do: pick('deploy', 'deploy', 'destroy', 'import'), stack: bystander, at, from: anyStack })],
    [1, fc.record({ do: pick('scrub'), purge: flag(2) })],
  );
  const command = (verbs: Command['do'][], more: Record<string, fc.Arbitrary<unknown>> = {}) =>
    fc.record({
      do: pick(...verbs),
      stack: pick(stack),
      mishap: oneIn(3, anyMishap),
      jitter: oneIn(2, fc.nat(999)),
      ...(stack === 'P' && { rejected: flag(10), meanwhile: oneIn(3, meanwhile) }),
      ...more,
    });
  const and = oneIn(4, anyStack);
  const deploy = command(['deploy'], {
    and,
    failing: flag(4),
    noRollback: flag(3),
    rehearsed: flag(8),
    recreate: oneIn(12, at),
    all: flag(8),
    askOnce: flag(8),
    staged: flag(8),
    singly: flag(8),
    bake: oneIn(10, pick('quiet', 'alarm')),
    refactor: oneIn(10, pick('found', 'named')),
  });
  const move = fc.record({
    do: pick('move'),
    stack: pick(stack),
    at,
    to: weighted([1, pick(stack)], [2, anyStack]),
    as: anyPlace,
  });
  const change = weighted<unknown>(
    [10, edit],
    [2, fc.record({ do: pick('remove'), stack: pick(stack), at })],
    [1, fc.record({ do: pick('export', 'export', 'unexport'), stack: pick(stack) })],
  );
  const tampering = fc.oneof(
    fc.record({ do: pick('garble id', 'plant password'), stack: pick(stack), at }),
    fc.record({ do: pick('delete nested record', 'restore record'), stack: pick(stack) }),
    fc.record({ do: pick('restore index') }),
  );
  const drift = command(['drift', 'accept', 'revert', 'refresh']);
  return weighted<unknown[]>(
    [10, fc.tuple(change, deploy)],
    [8, fc.tuple(change, change, deploy)],
    [4, fc.tuple(change, deploy, command(['rollback']))],
    [2, fc.tuple(deploy)],
    [
      3,
      fc.tuple(
        move,
        fc.tuple(deploy, pick('found', 'named')).map(([run, refactor]) => ({ ...run, refactor })),
      ),
    ],
    [2, fc.tuple(command(['deploy'], { back: pick('last', 'named'), bake: oneIn(6, pick('quiet', 'alarm')) }))],
    [3, fc.tuple(command(['destroy', 'destroy', 'destroy', 'diff'], { and }))],
    [1, fc.tuple(command(['rollback']))],
    [2, fc.tuple(command(['import'], { at, from: anyStack, rehearsed: flag(2) }))],
    [2, fc.tuple(command(['orphan'], { at: weighted([3, at], [1, pick(undefined)]) }))],
    [3, fc.tuple(act, drift)],
    [1, fc.tuple(drift)],
    [2, fc.tuple(fc.record({ do: pick('scrub'), purge: flag(2) }))],
    [6, fc.tuple(act)],
    [1, fc.tuple(tampering)],
  ) as fc.Arbitrary<Step[]>;
}
