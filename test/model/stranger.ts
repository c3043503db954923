import { INDEX, keyOf } from './books';
import { isNested } from './design';
import { chosenName, kindOf, KINDS } from './kinds';
import { EXPOSED, EXPOSED_REFERENCE, secretAt } from './secrets';
import { type Act, addressOf, type Place, type Stack, type Tampering } from './steps';
import { SHARED } from './templates';
import type { Life, World } from './world';

/** What a stack has at a place, if that is its own. */
function lifeAt(world: World, stack: Stack, place: Place) {
  const row = world.stacks[stack].books.rows().get(addressOf(place));
  const life = row?.resourceType === KINDS.policy.type ? undefined : world.lifeOf(row?.physicalId);
  return life?.owner === stack ? life : undefined;
}

/**
 * Nothing can tell a stranger's thing from an earlier one of a stack's that had the same id, if that one left no proof.
 * Nor does cdkwave ask who has a name that it generated. So no stranger takes such an id.
 */
function isDetectable(world: World, id: string) {
  const isProven = ({ thing, owner, imported }: Life) => {
    const { proof } = KINDS[kindOf(thing.type)];
    const isChosen = /^\w+-[xy]$/.test(id);
    return owner === 'a stranger' || (isChosen && (proof === 'birthmark' || (proof === 'tag' && !imported)));
  };
  return [...world.lives.values()].filter(({ thing }) => thing.id === id).every(isProven);
}

function disturb(world: World, stack: Stack) {
  Object.assign(world.stacks[stack], { disturbed: true, baseline: undefined });
}

export const ACTS: { [Verb in Act['do']]: (world: World, act: Act & { do: Verb }) => void } = {
  delete(world, { stack, at }) {
    const life = lifeAt(world, stack, at);
    if (!life) return;
    disturb(world, stack);
    life.endedBy = 'a stranger';
    world.cloud.things.delete(life.thing.id);
    world.cloud.policies.delete(life.thing.id);
  },

  're-create'(world, act) {
    const thing = lifeAt(world, act.stack, act.at)?.thing;
    ACTS.delete(world, { ...act, do: 'delete' });
    if (thing && isDetectable(world, thing.id)) world.addStrangers(thing.id, thing.type);
  },

  'change value'(world, { stack, at }) {
    const life = lifeAt(world, stack, at);
    if (!life) return;
    disturb(world, stack);
    life.stray = 'unnoticed';
    life.thing.properties = { ...life.thing.properties, Value: `meddled-${world.calls.length}` };
  },

  'clear policy'(world, { stack, at }) {
    const row = world.stacks[stack].books.rows().get(addressOf(at));
    const holder = world.lifeOf(row?.properties.On?.[0]);
    if (holder?.policyOwner !== stack) return;
    disturb(world, stack);
    world.stacks[stack].loosePolicies = true;
    holder.policyOwner = undefined;
    world.cloud.policies.delete(holder.thing.id);
  },

  'take name'(world, { kind, name }) {
    const id = chosenName(kind, name);
    if (!world.cloud.things.has(id) && isDetectable(world, id)) world.addStrangers(id, KINDS[kind].type);
  },

  /** A policy has no proof either, so only before any stack has wanted the place. */
  'take shared policy'(world) {
    if (world.state.written.some(({ body }) => body.includes(`"${SHARED}"`))) return;
    world.lifeOf(SHARED)!.policyOwner = 'a stranger';
    world.cloud.policies.set(SHARED, '{"Sid":"theirs"}');
  },

  'deploy with CloudFormation'(world, { stack }) {
    if (!world.state.written.some(({ key }) => key.startsWith(keyOf(stack, ''))))
      world.cloud.cloudFormationStacks.set(stack, {});
  },

  rotate(world) {
    world.cloud.secrets.set('db', JSON.stringify(secretAt(++world.secretVersion)));
  },
};

function editRow(world: World, stack: Stack, place: Place, edit: (row: any) => void) {
  disturb(world, stack);
  world.editRecord((record) => edit(record.resources[place]), isNested(place) ? `${stack}~Child` : stack);
}

/** Makes the newest version that differs from the present one the present one, and says whether there was one. */
function restore({ state }: World, key: string) {
  const now = state.objects.get(key)?.body;
  const earlier = state.versions().findLast((version) => version.key === key && version.body !== now);
  return earlier !== undefined && Boolean(state.write(key, earlier.body));
}

/** Records are edited only while no journal stands over them. */
const isAtRest = (world: World, stack: Stack) => world.stacks[stack].books.journal() === 'none';

export const TAMPERINGS: { [Verb in Tampering['do']]: (world: World, step: Tampering & { do: Verb }) => void } = {
  /** Only where the provider knows what an id looks like. */
  'garble id'(world, { stack, at }) {
    const life = lifeAt(world, stack, at);
    if (!life || !isAtRest(world, stack) || KINDS[kindOf(life.thing.type)].family !== 'direct') return;
    life.row = 'garbled';
    editRow(world, stack, at, (row) => (row.physicalId = 'garbage'));
  },

  'plant password'(world, { stack, at }) {
    const row = world.stacks[stack].books.rows().get(addressOf(at));
    if (row?.properties.Value !== EXPOSED_REFERENCE || !isAtRest(world, stack)) return;
    world.stacks[stack].planted = true;
    editRow(world, stack, at, ({ properties }) => (properties.Value = EXPOSED));
  },

  'copy record'(world, { stack, to }) {
    const body = world.state.objects.get(keyOf(stack))?.body;
    if (!body || world.stacks[to].books.records().length > 0 || !isAtRest(world, to)) return;
    disturb(world, to);
    world.stacks[to].misled = true;
    world.state.write(keyOf(to), body);
  },

  'delete nested record'(world, { stack }) {
    const lives = (['C0', 'C1'] as const).flatMap((place) => lifeAt(world, stack, place) ?? []);
    if (lives.length === 0 || !isAtRest(world, stack)) return;
    disturb(world, stack);
    world.stacks[stack].loosePolicies = true;
    for (const life of world.living(stack)) if (life.row === 'garbled') life.row = 'rewound';
    const before = world.living(stack).filter(({ thing }) => world.stacks[stack].books.name(thing));
    world.state.objects.delete(keyOf(`${stack}~Child`));
    for (const life of before) if (!world.stacks[stack].books.name(life.thing)) life.row = 'rewound';
    for (const life of lives) life.row = 'deleted with its record';
  },

  'restore record'(world, { stack }) {
    if (!isAtRest(world, stack) || !restore(world, keyOf(stack))) return;
    disturb(world, stack);
    Object.assign(world.stacks[stack], { misled: true, imports: [], exporting: false });
    for (const life of world.living(stack)) life.row = 'rewound';
  },

  'restore index'(world) {
    restore(world, INDEX);
  },

  'damage index'(world) {
    world.indexTampered = true;
    world.state.write(INDEX, '{"indexVersion":');
  },
};
