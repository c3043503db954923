import { passwordOf } from '../../support/simulation/handler';
import { keyOf } from '../books';
import type { Turn } from '../commands';
import { attributeIn, type Declared } from '../design';
import { KINDS } from '../kinds';
import { SECRET_VALUES } from '../secrets';
import { addressOf, type Place, type Stack, type Value } from '../steps';
import { CLOUD_CONTROL_TROUBLES, exportName, literalOf, policyName, SHARED } from '../templates';
import type { World } from '../world';

/** Part of promise 5: after a deploy that says it committed, or a destroy that says it is done, AWS is as the app says. */
export function* asDeclared(world: World, turn: Turn) {
  const { command, stack, result, declarations } = turn;
  const truth = world.stacks[stack];
  if (!result?.committed || truth.misled || truth.books.journal() === 'open') return;
  if (command.do !== 'deploy' && command.do !== 'destroy') return;
  const says = (words: string) => turn.isMoving && result.warnings?.some((text) => text.includes(words));
  if (says('has taken back')) return;
  const wanted = command.do === 'deploy' ? declarations : new Map<Place, Declared>();
  for (const [place, declared] of wanted) {
    yield* declared.kind === 'policy' ? policyAsDeclared(world, turn, declared) : thingAsDeclared(world, turn, place);
  }

  if (result.status !== 'succeeded' || result.postponed || says('is not finished')) return;
  const ids = [...wanted.keys()].map((place) => idAt(turn, place));
  for (const { thing, reported, row } of world.living(stack)) {
    const isWanted = ids.includes(thing.id) || (row === 'garbled' && ids.includes('garbage'));
    if (!isWanted && !reported && row !== 'rewound')
      yield `silently left: ${thing.id} is still there, and no run of ${stack} has said so`;
  }
  const holders = [...wanted.values()].filter(({ kind }) => kind === 'policy').map((each) => holderOf(turn, each));
  for (const { id } of truth.loosePolicies ? [] : turn.after.policies.keys())
    if (!holders.includes(id)) yield `policy silently left: on ${id}, by ${stack}`;
}

const idAt = ({ after }: Turn, place: Place) => after.rows.get(addressOf(place))?.physicalId;
const holderOf = (turn: Turn, { on }: Declared) => (on ? idAt(turn, on) : SHARED);

/** A deploy does not look at what it has no change for, so it need not notice what a stranger has deleted. */
function wasTakenAway(world: World, { stack, after }: Turn, id: string | undefined) {
  const namesakes = [...world.lives.values()].filter(
    ({ thing, owner, movedBy, endedBy }) => thing.id === id && (owner === stack || (endedBy && movedBy?.has(stack))),
  );
  // A later one may be another stack's, which never came here.
  const tokens = [...after.rows.values()].flatMap(({ cdkwave }) => cdkwave?.token ?? []);
  const last = namesakes.findLast(({ thing }) => tokens.includes(thing.madeBy)) ?? namesakes.at(-1);
  return last?.endedBy === 'a stranger' || id === 'garbage';
}

function* policyAsDeclared(world: World, turn: Turn, declared: Declared) {
  const { stack } = turn;
  const holder = holderOf(turn, declared);
  const live = world.cloud.policies.get(holder!);
  const isExcused = wasTakenAway(world, turn, holder) || world.stacks[stack].loosePolicies;
  if (!isExcused && live !== JSON.stringify({ Sid: policyName(stack, declared) }))
    yield `policy not applied: ${holder} has ${live}, which is not what ${stack} declares`;
}

function* thingAsDeclared(world: World, turn: Turn, place: Place) {
  const { stack } = turn;
  const declared = turn.declarations.get(place)!;
  const id = idAt(turn, place);
  const life = world.lifeOf(id);
  if (wasTakenAway(world, turn, id)) return;
  if (life?.owner !== stack) return yield `not there: ${stack} has ${id} for ${place}, and owns no such thing`;
  if (life.stray && life.stray !== 'accepted') return;

  const { family } = KINDS[declared.kind];
  const { Value, Extra, Shape } = life.thing.properties;
  const failsWith = family === 'cloud control' ? CLOUD_CONTROL_TROUBLES[declared.trouble!] : undefined;
  const meanings = (value: Value) => meaningsOf(world, turn, value, life.secretVersion);
  const comparisons: [string, unknown, unknown[] | undefined][] = [
    ['Value', Value, failsWith ? [failsWith] : meanings(declared.value)],
    ['id', id, declared.id === undefined ? undefined : [declared.id]],
    ['Extra', Extra, life.imported ? undefined : declared.extra ? meanings(declared.extra) : [undefined]],
    ['Shape', Shape, life.imported || family === 'cloud control' ? undefined : [declared.shape]],
  ];
  const read = attributeIn(declared.value);
  if (read?.attribute === 'Value' && Value === idAt(turn, read.place))
    yield `value lost: ${place} in ${stack} was given the id of ${read.place} for a value that its handler once gave`;
  for (const [name, live, allowed] of comparisons) {
    if (allowed && !allowed.includes(live))
      yield `not applied: the ${name} of ${place} in ${stack} is ${String(live)}, and not ${allowed.join(' or ')}`;
  }
}

/**
 * What a value may have come to, or undefined if it may be anything. A rotation alone deploys nothing, so a secret may
 * be as it was at any time since the thing was made.
 */
function meaningsOf(world: World, turn: Turn, value: Value, since: number): unknown[] | undefined {
  const secret = SECRET_VALUES[value];
  if (secret) return Array.from({ length: world.secretVersion - since + 1 }, (_, nth) => secret[1](since + nth));
  if (value === 'nested output') return [idAt(turn, 'C0')];
  if (value.startsWith('import ')) {
    const producer = value.slice('import '.length) as Stack;
    const exported = world.state.json(keyOf(producer))?.outputs[exportName(producer)];
    return world.stacks[producer].exporting ? [exported] : undefined;
  }
  const read = attributeIn(value);
  if (!read) return [literalOf(value)];
  const id = idAt(turn, read.place)!;
  if (id === 'garbage' || read.attribute === 'Notes') return undefined;
  if (read.attribute === 'Ref') return [id];
  if (read.attribute === 'Arn') return [world.cloud.arnOf(id)];
  if (read.attribute === 'Password') return [passwordOf(id)];
  return world.unanswered.has(id) ? undefined : meaningsOf(world, turn, turn.declarations.get(read.place)!.value, 0);
}
