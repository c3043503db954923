import fc from 'fast-check';
import { anyMishap, anySecret, oneIn, pick } from './any-step';
import { ALL_KINDS, NAMED_KINDS } from './kinds';
import type { Command, Kind, Mishap, Place, Resource, Stack, Step } from './steps';

/**
 * Steps that are drawn one by one seldom meet: it takes five in a row for two stacks to want one name. So each sequence
 * follows the outline of a collision, with a cast that is drawn and with other steps strewn in. An outline says only
 * what is done. What must hold is up to the promises.
 */
export const cast = fc.record({
  stacks: pick<[Stack, Stack][]>(['A', 'B'], ['A', 'B'], ['B', 'P'], ['P', 'A']),
  at: pick<Place[]>('R0', 'R0', 'C0'),
  named: pick(...NAMED_KINDS),
  proven: pick<Kind[]>('thing', 'strict', 'marked', 'logGroup'),
  direct: pick<Kind[]>('thing', 'strict', 'marked', 'bare', 'tagged', 'tokened', 'blind'),
  kind: pick(...ALL_KINDS.filter((kind) => kind !== 'policy')),
  custom: pick<Kind[]>('custom', 'secretCustom'),
  name: oneIn(2, pick('x' as const)),
  secret: anySecret,
  mishap: anyMishap,
  /** How the stack next touches the resource. */
  touch: pick('update', 'remove', 'destroy', 'replace', 'revert'),
  /** The flags of a release. */
  release: fc.record({
    askOnce: oneIn(2, pick(true as const)),
    singly: oneIn(4, pick(true as const)),
    bake: oneIn(4, pick('quiet' as const)),
  }),
  as: pick<Place[]>('R0', 'R1', 'C0', 'C1'),
  refactor: pick('found' as const, 'named' as const),
  jitter: fc.nat(999),
});
/** `variant` goes from 0 to 3 with the rounds, so that a few of them take every branch of an outline. */
type Cast = (typeof cast extends fc.Arbitrary<infer T> ? T : never) & { variant: number };

const edit = (stack: Stack, at: Place, resource: Resource = {}): Step => ({ do: 'edit', stack, at, ...resource });
const run = (verb: Command['do'], stack: Stack, more?: Partial<Command>): Step => ({ do: verb, stack, ...more });
const deploy = (stack: Stack, more?: Partial<Command>) => run('deploy', stack, more);
const deployed = (stack: Stack, at: Place, resource?: Resource) => [edit(stack, at, resource), deploy(stack)];
const remove = (stack: Stack, at: Place): Step => ({ do: 'remove', stack, at });
const stopped = (when: 'before' | 'after', at: Mishap['at'], nth = 0) => ({
  mishap: { what: `stopped ${when}`, at, nth } as const,
});
const after = (at: Place): Place => (at === 'R0' ? 'R1' : 'C1');
const rotate: Step = { do: 'rotate' };

function touching(stack: Stack, { at, touch }: Cast, more?: Partial<Command>): Step[] {
  if (touch === 'destroy' || touch === 'revert') return [run(touch, stack, more)];
  const change =
    touch === 'remove' ? remove(stack, at) : edit(stack, at, touch === 'update' ? { value: 'b' } : { name: 'y' });
  return [change, deploy(stack, more)];
}

/** Each variant ends a run in another way: well, with a failure, with a mishap, or with a failure that is kept. */
function fate({ variant, mishap }: Cast): Partial<Command> {
  return [{}, { failing: true }, { mishap }, { failing: true, noRollback: true }][variant] as Partial<Command>;
}

/** `other` imports what `one` exports. */
const linked = (one: Stack, other: Stack, c: Cast): Step[] => [
  { do: 'export', stack: one },
  edit(one, 'R0', { kind: c.direct }),
  edit(other, c.at, { value: `import ${one}` }),
  deploy(one, { and: other }),
];

type Story = (one: Stack, other: Stack, cast: Cast) => Step[];

export const STORIES: Record<string, Story> = {
  'a stranger re-creates a thing': (one, _, c) => [
    ...deployed(one, c.at, { kind: c.proven, name: 'x' }),
    { do: 're-create', stack: one, at: c.at },
    run('drift', one),
    ...touching(one, c),
  ],
  "another stack takes a deleted thing's name": (one, other, c) => [
    ...deployed(one, c.at, { kind: c.named, name: 'x' }),
    { do: 'delete', stack: one, at: c.at },
    ...deployed(other, 'R0', { kind: c.named, name: 'x' }),
    ...touching(one, c),
  ],
  'a thing changes hands while a stopped run means to change it': (one, _, c) => [
    ...deployed(one, c.at, { kind: c.proven, name: 'x' }),
    ...touching(one, c, stopped('before', 'change')),
    { do: 're-create', stack: one, at: c.at },
    run(c.variant ? 'deploy' : 'rollback', one),
  ],
  'a thing changes hands before a rollback': (one, _, c) => [
    ...(c.variant % 2 ? deployed(one, c.at, { kind: c.proven, name: 'x' }) : []),
    edit(one, c.at, { kind: c.proven, name: 'x', value: 'b' }),
    deploy(one, { failing: true, noRollback: true }),
    { do: 're-create', stack: one, at: c.at },
    run('rollback', one),
  ],
  "a policy's holder changes hands": (one, other, c) => [
    edit(one, c.at, { kind: c.proven, name: 'x' }),
    ...deployed(one, after(c.at), { kind: 'policy', on: c.at }),
    { do: c.variant % 2 ? 'delete' : 're-create', stack: one, at: c.at },
    edit(other, 'R0', { kind: c.proven, name: 'x' }),
    ...deployed(other, 'R1', { kind: 'policy', on: 'R0' }),
    ...touching(one, { ...c, at: after(c.at) }),
  ],
  'two stacks want one name at once': (_, __, c) => [
    ...(['A', 'B'] as const).map((stack) =>
      edit(stack, c.at, { kind: c.variant ? c.named : 'thing', name: 'x', extra: 'b' }),
    ),
    deploy('A', { and: 'B', jitter: c.variant % 2 ? c.jitter : undefined }),
    ...touching('B', c),
  ],
  'two stacks want one policy at once': (_, __, c) => [
    ...(['A', 'B'] as const).map((stack) => edit(stack, c.at, { kind: 'policy' })),
    deploy('A', { and: 'B', jitter: c.variant ? undefined : c.jitter }),
    ...touching('B', c),
  ],
  "another stack takes a cleared policy's place": (one, other, c) => [
    ...deployed(one, c.at, { kind: 'policy' }),
    { do: 'clear policy', stack: one, at: c.at },
    ...deployed(other, 'R0', { kind: 'policy' }),
    ...touching(one, c),
  ],
  "a stack imports another's thing": (one, other, c) => [
    ...deployed(one, c.at, { kind: c.kind, name: c.name }),
    ...(c.variant === 0 ? [run('orphan', one, { at: c.at })] : []),
    edit(other, c.at, { kind: c.kind, name: c.name }),
    run('import', other, { at: c.at, from: one, rehearsed: true }),
    ...touching(one, c),
    ...touching(other, c),
  ],
  'a stack imports what a failed run left': (one, other, c) => [
    edit(one, c.at, { kind: c.named, name: 'x', ...(c.variant % 2 ? { trouble: 'half made' } : { retain: true }) }),
    deploy(one, { failing: true, noRollback: c.variant % 2 ? true : undefined }),
    edit(other, 'R0', { kind: c.named, name: 'x' }),
    run('import', other, { at: 'R0' }),
    { do: 'edit', stack: one, at: c.at, unset: 'trouble' },
    ...touching(one, c),
  ],
  "a stack imports a stranger's thing, or none": (one, _, c) => [
    { do: 'take name', kind: c.named, name: c.variant % 2 ? 'x' : 'y' },
    edit(one, c.at, { kind: c.named, name: 'x' }),
    run('import', one, { at: c.at, rehearsed: true }),
    ...(c.variant === 1 ? [{ do: 're-create', stack: one, at: c.at } as const] : []),
    ...touching(one, c),
  ],
  'a record is copied': (one, other, c) => [
    ...deployed(one, 'R0', { kind: c.kind, name: c.name }),
    { do: 'copy record', stack: one, to: other },
    run(c.variant ? 'destroy' : 'deploy', other),
  ],
  'an earlier record is restored': (one, other, c) => [
    ...deployed(one, 'R0', { kind: c.named, name: 'x' }),
    ...deployed(one, 'R0', { name: 'y' }),
    ...deployed(other, 'R0', { kind: c.named, name: 'x' }),
    { do: 'restore record', stack: one },
    ...touching(one, { ...c, at: 'R0' }),
  ],
  'CloudFormation has the stack': (one, _, c) => [
    { do: 'deploy with CloudFormation', stack: one },
    edit(one, c.at, { kind: c.kind }),
    deploy(one, { rehearsed: true }),
  ],
  'a custom resource changes its type': (one, _, c) => [
    ...deployed(one, c.at, { kind: 'custom', name: 'x' }),
    ...deployed(one, c.at, { kind: 'secretCustom' }),
  ],
  'a create goes wrong after it took effect': (one, _, c) => [
    edit(one, c.at, {
      kind: c.variant % 2 ? c.direct : c.kind,
      name: c.name,
      trouble: c.variant ? 'no answer' : 'half made',
    }),
    deploy(one),
    { do: 'edit', stack: one, at: c.at, unset: 'trouble' },
    deploy(one),
  ],
  'a handler never answers': (one, _, c) => [
    ...deployed(one, c.at, { kind: c.custom, trouble: 'no answer' }),
    run('destroy', one),
  ],
  "a Lambda dies over a handler's answer": (one, _, c) => [
    edit(one, c.at, { kind: c.custom }),
    deploy(one, {
      mishap: { what: c.variant % 2 ? 'dies after' : 'stopped after', at: 'mail', nth: c.variant ? 3 : 2 },
    }),
    deploy(one),
  ],
  'a run meets a mishap': (one, _, c) => [
    edit(one, c.at, { kind: c.kind, name: c.name }),
    ...deployed(one, after(c.at), { kind: c.direct, needs: c.at }),
    edit(one, c.at, { shape: 'square', value: c.secret, name: c.name && 'y' }),
    deploy(one, { mishap: c.mishap, failing: c.variant === 0 ? true : undefined }),
    run(c.variant % 2 ? 'rollback' : 'destroy', one),
  ],
  'a run is stopped near its end': (one, _, c) => [
    ...deployed(one, c.at, { kind: c.kind, name: c.name }),
    ...touching(one, { ...c, touch: c.variant % 2 ? 'destroy' : c.touch }, stopped('before', 'commit', c.jitter % 16)),
    deploy(one),
  ],
  'a nested record is missing': (one, _, c) => [
    ...deployed(one, 'C0', { kind: c.kind }),
    { do: 'delete nested record', stack: one },
    run((['deploy', 'deploy', 'destroy', 'drift'] as const)[c.variant]!, one),
  ],
  'an id is garbage': (one, _, c) => [
    ...deployed(one, c.at, { kind: c.direct, name: c.name }),
    { do: 'garble id', stack: one, at: c.at },
    ...touching(one, { ...c, touch: c.variant ? 'remove' : c.touch }),
  ],
  'a grant and its use are removed, and the deploy fails': (one, _, c) => [
    edit(one, 'R0', { kind: c.direct }),
    ...deployed(one, 'R1', { value: 'granted' }),
    edit(one, 'R1', { value: 'b', needs: c.variant % 2 ? 'R0' : undefined }),
    deploy(one, { failing: true }),
  ],
  'a nested stack is added, and the deploy fails': (one, _, c) => [
    ...deployed(one, 'R0'),
    edit(one, 'C0', { kind: c.kind }),
    deploy(one, { failing: true, noRollback: c.variant ? undefined : true }),
    run('rollback', one),
  ],
  'a deploy is stopped after its commit': (one, _, c) => [
    ...deployed(one, c.at, { kind: c.direct }),
    edit(one, c.at, { value: 'b', shape: c.variant % 2 ? 'square' : undefined }),
    deploy(one, stopped('before', 'commit')),
    run('rollback', one),
  ],
  'a protected stack drifts': (_, __, c) => [
    edit('P', 'R2'),
    ...deployed('P', c.at, { kind: c.variant % 2 ? c.direct : c.named }),
    { do: c.touch === 'remove' ? 'delete' : 'change value', stack: 'P', at: c.at },
    run(c.variant ? 'revert' : 'accept', 'P', { meanwhile: c.name && { do: 'change value', stack: 'P', at: 'R2' } }),
    run('drift', 'P'),
  ],
  'a protected stack cleans up after a failed run': (_, __, c) => [
    ...deployed('P', c.at, { kind: c.kind }),
    edit('P', c.at, { shape: 'square' }),
    edit('P', 'R2', { kind: c.direct, trouble: 'half made' }),
    deploy('P', { noRollback: true }),
    remove('P', 'R2'),
    run((['deploy', 'deploy', 'rollback', 'destroy'] as const)[c.variant]!, 'P'),
  ],
  'another stack moves in while a question is open': (_, __, c) => [
    ...(c.variant % 2
      ? [...deployed('P', c.at, { kind: c.named, name: 'x' }), { do: 'delete', stack: 'P', at: c.at } as const]
      : []),
    edit('P', c.at, { kind: c.named, name: 'x', value: 'b' }),
    edit('A', 'R0', { kind: c.named, name: 'x' }),
    run(c.variant === 3 ? 'destroy' : 'deploy', 'P', { meanwhile: deploy('A') }),
  ],
  'two stacks import one thing': (_, __, c) => [
    { do: 'take name', kind: c.named, name: 'x' },
    ...(['P', 'A', 'B'] as const).map((stack) => edit(stack, 'R0', { kind: c.named, name: 'x' })),
    c.variant % 2 ? run('import', 'A', { at: 'R0', mishap: c.mishap }) : rotate,
    c.variant === 2
      ? run('import', 'A', { at: 'R0', and: 'B', jitter: c.jitter })
      : run('import', 'P', { at: 'R0', meanwhile: run('import', 'A', { at: 'R0' }) }),
    ...touching('A', { ...c, at: 'R0' }),
  ],
  'a rotated secret is pinned': (one, _, c) => [
    ...deployed(one, c.at, { kind: c.variant % 2 ? c.kind : 'logGroup', value: 'secret password' }),
    rotate,
    ...deployed(one, c.at, { value: 'secret version 2' }),
  ],
  'an update is answered without data': (one, _, c) => [
    edit(one, c.at, { kind: c.custom }),
    ...deployed(one, after(c.at), { value: `${c.at}.Value` }),
    ...deployed(one, c.at, { value: 'b', trouble: 'no data' }),
  ],
  'the exports index is damaged': (one, _, c) => [
    { do: 'export', stack: one },
    edit(one, 'R1'),
    ...deployed(one, 'R0'),
    { do: 'damage index' },
    c.variant ? run('orphan', one, { at: 'R1' }) : run('destroy', one),
  ],
  'an earlier exports index is restored': (one, other, c) => [
    { do: 'export', stack: one },
    ...deployed(one, 'R0'),
    ...(c.variant === 2 ? [{ do: 'restore index' } as const] : []),
    ...deployed(other, c.at, { value: `import ${one}` }),
    { do: 'restore index' },
    { do: 'unexport', stack: one },
    run(c.variant % 2 ? 'destroy' : 'deploy', one),
  ],
  "a producer's run is stopped": (one, other, c) => [
    { do: 'export', stack: one },
    ...deployed(one, 'R0'),
    edit(one, 'R0', { shape: 'square' }),
    deploy(one, stopped('before', 'change', c.variant % 2)),
    ...deployed(other, c.at, { value: `import ${one}` }),
    deploy(one),
  ],
  "a secret holds the region's name": (one, _, c) => [
    edit(one, c.at, { kind: c.variant % 2 ? c.direct : c.custom, value: 'secret region', extra: 'region' }),
    ...deployed(one, after(c.at), { value: `${c.at}.Arn` }),
    { do: 'scrub' },
    rotate,
    ...deployed(one, after(c.at), { extra: 'b' }),
  ],
  'a secret is rotated, and drift looks': (one, _, c) => [
    ...deployed(one, c.at, {
      ...(c.variant ? { kind: c.kind, value: c.secret } : { kind: 'tokened' }),
      extra: 'secret password',
    }),
    rotate,
    ...(c.variant ? [] : deployed(one, c.at, { value: 'b' })),
    run('drift', one),
    run((['refresh', 'accept', 'revert', 'refresh'] as const)[c.variant]!, one),
  ],
  'a failure quotes a secret': (one, _, c) => [
    ...(c.name ? deployed(one, c.at, { kind: c.variant ? c.custom : c.direct }) : []),
    edit(one, c.at, { kind: c.variant ? c.custom : c.direct, value: c.variant % 2 ? 'secret whole' : c.secret }),
    ...deployed(one, c.at, { extra: c.secret, trouble: 'quotes' }),
  ],
  'an attribute repeats a secret': (one, _, c) => [
    ...deployed(one, c.at, { kind: c.variant ? c.direct : c.custom, value: c.secret, extra: 'secret password' }),
    ...(c.name ? [rotate] : []),
    edit(one, after(c.at), { value: `${c.at}.${c.variant ? 'Notes' : 'Value'}` }),
    deploy(one, { rehearsed: true }),
  ],
  'a literal password becomes a reference': (one, _, c) => [
    ...deployed(one, c.at, { kind: c.kind, value: 'exposed' }),
    ...deployed(one, c.at, { value: 'exposed secret' }),
    { do: 'scrub', purge: true },
  ],
  'a record holds a password': (one, _, c) => [
    ...deployed(one, c.at, { kind: c.direct, value: 'exposed secret' }),
    { do: 'plant password', stack: one, at: c.at },
    ...(c.variant ? [run('destroy', one)] : []),
    { do: 'scrub', purge: true },
  ],
  'an export and its import are dropped together': (one, other, c) => [
    ...linked(one, other, c),
    remove(one, 'R0'),
    edit(other, c.at, { value: 'b' }),
    deploy(other, { and: one, ...c.release, ...fate(c) }),
    run(c.touch === 'destroy' ? 'destroy' : 'deploy', c.name ? one : other),
    deploy(one, { and: other }),
  ],
  'what is exported is replaced': (one, other, c) => [
    ...linked(one, other, c),
    edit(one, 'R0', { shape: 'square' }),
    deploy(other, { and: one, ...c.release, ...fate(c) }),
    run(c.touch === 'revert' ? 'rollback' : 'deploy', c.name ? one : other),
    deploy(one, { and: other }),
  ],
  'a dependency is turned round': (one, other, c) => [
    ...linked(one, other, c),
    { do: 'unexport', stack: one },
    { do: 'export', stack: other },
    edit(other, c.at, { value: 'b' }),
    edit(other, 'R0'),
    edit(one, 'R1', { value: `import ${other}` }),
    deploy(one, { and: other, ...c.release, ...fate(c) }),
    deploy(one, { and: other }),
  ],
  'a release has stages': (one, other, c) => [
    ...(c.name ? linked(one, other, c) : []),
    edit(one, 'R0', { value: c.secret, shape: 'square' }),
    edit(other, c.as, { kind: c.kind }),
    deploy(one, { all: true, staged: true, ...c.release, ...fate(c) }),
    deploy(one, { all: true, staged: true, ...c.release }),
  ],
  'the world changes while a release is asked about': (one, other, c) => [
    edit(one, c.at, { kind: c.proven, name: 'x' }),
    edit(other, 'R0', { kind: c.kind }),
    deploy(one, { all: true }),
    edit(one, c.at, { value: 'b' }),
    remove(other, 'R0'),
    deploy(one, {
      all: true,
      askOnce: true,
      rejected: c.variant === 3 || undefined,
      mishap: c.variant === 2 ? c.mishap : undefined,
      meanwhile: { do: c.variant ? 'delete' : 're-create', stack: one, at: c.at },
    }),
  ],
  'an alarm fires in a bake': (one, other, c) => [
    ...linked(one, other, c),
    edit(one, 'R0', c.name ? { shape: 'square' } : { value: 'b' }),
    deploy(one, {
      and: other,
      ...c.release,
      bake: c.variant === 1 ? 'quiet' : 'alarm',
      mishap: c.variant > 1 ? c.mishap : undefined,
    }),
    deploy(one, { and: other, bake: 'alarm' }),
  ],
  'a release is taken back': (one, _, c) => [
    ...deployed(one, c.at, { kind: c.kind, value: c.secret }),
    edit(one, c.as, { kind: c.direct, value: 'b' }),
    ...touching(one, { ...c, touch: c.name ? 'remove' : 'update' }),
    deploy(one, c.variant === 1 ? { failing: true } : {}),
    deploy(one, { back: c.variant === 3 ? 'named' : 'last', mishap: c.variant === 2 ? c.mishap : undefined }),
    deploy(one, { back: 'last' }),
  ],
  'a thing is renamed': (one, _, c) => [
    edit(one, c.at, { kind: c.kind, name: c.name, value: c.secret }),
    ...deployed(one, after(c.at), c.jitter % 2 ? { kind: 'policy', on: c.at } : { value: `${c.at}.Ref` }),
    { do: 'move', stack: one, at: c.at, to: one, as: c.at === 'R0' ? 'C0' : 'R0' },
    deploy(one, { refactor: c.refactor, ...fate(c) }),
    c.touch === 'revert' ? run('rollback', one) : deploy(one, { refactor: c.refactor }),
    c.touch === 'update' ? deploy(one, { back: 'named' }) : run('destroy', one),
  ],
  'a thing moves to another stack': (one, other, c) => [
    edit(one, 'R2'),
    ...deployed(one, c.at, { kind: c.kind, name: c.name, value: c.secret }),
    { do: 'move', stack: one, at: c.at, to: other, as: c.as },
    deploy(c.jitter % 2 ? one : other, { refactor: c.refactor, ...c.release, ...fate(c) }),
    run(
      c.touch === 'revert' ? 'rollback' : c.touch === 'destroy' ? 'destroy' : 'deploy',
      c.jitter % 4 < 2 ? one : other,
      { refactor: c.refactor },
    ),
    ...(c.touch === 'remove' ? [{ do: 'restore record', stack: one } as const] : []),
    run('destroy', one),
    run('drift', other),
  ],
  'a thing moves away from its reader, who then imports it': (one, other, c) => [
    edit(one, 'R1', { value: 'R0.Ref' }),
    ...deployed(one, 'R0', { kind: c.kind, name: c.name, value: 'b' }),
    { do: 'move', stack: one, at: 'R0', to: other, as: 'R0' },
    { do: 'export', stack: other },
    edit(one, 'R1', { value: `import ${other}` }),
    deploy(c.jitter % 2 ? one : other, { refactor: c.refactor, ...c.release, ...fate(c) }),
    deploy(one, { and: other, refactor: c.refactor }),
    run('destroy', one),
  ],
};
