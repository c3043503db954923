import { isDeepStrictEqual } from 'node:util';
import { CLOUD_CONTROL_TYPES } from '../../support/simulation/cloud-control';
import { CUSTOM } from '../../support/simulation/handler';
import type { Turn } from '../commands';
import { SECRET_VALUES } from '../secrets';
import type { Stack } from '../steps';
import { exportName } from '../templates';
import { NOT_GRANTED, type Snapshot, type World } from '../world';

/** The rest of promise 5: each thing that a run says of itself is so. */
export function* truthful(world: World, turn: Turn) {
  for (const claim of [nothingChanged, rolledBack, noDrift, dryRunForesaw, exportsHold, noBug])
    yield* claim(world, turn);
}

const idsIn = ({ rows }: Snapshot) => [...rows].map(([address, row]) => `${address}=${row.physicalId}`).sort();

function* nothingChanged(_: World, { command, before, after, deeds, result, rehearsal, isMoving }: Turn) {
  const saysSo = ['diff', 'drift'].includes(command.do) || result?.status === 'cancelled' || result?.unchanged === true;
  const changed = deeds.find(({ settling }) => !settling || before.journal !== 'open');
  if (saysSo && changed) yield `changed after all: ${changed.action} ${changed.thing.id}`;
  // A stack that never begins may still have had a thing taken over.
  const mayHaveGiven = isMoving && result?.status === 'cancelled';
  if (saysSo && !mayHaveGiven && before.journal !== 'open' && !isDeepStrictEqual(idsIn(before), idsIn(after)))
    yield `state changed after all: from ${idsIn(before).join()} to ${idsIn(after).join()}`;
  if (rehearsal && (rehearsal.deeds.length > 0 || !isDeepStrictEqual(rehearsal.after, before)))
    yield 'dry run changed something: the stack differs after it';
}

function* rolledBack(
  world: World,
  { command, stack, before, after, result, ending, deeds, declarations, writes, isAlone, isMoving }: Turn,
) {
  if (isMoving) return;
  const { baseline, misled, disturbed } = world.stacks[stack];
  const isPlain = command.do === 'deploy' && before.journal === 'none' && !command.recreate && !command.meanwhile;
  const lacksGrant = ending.events.some(
    ({ eventType, error }) => eventType === 'ROLLBACK_RESOURCE_FAILED' && error?.message?.includes(NOT_GRANTED),
  );
  const imports = world.living(stack).some(({ imported }) => imported);
  if (isPlain && isAlone && lacksGrant && !disturbed && !imports)
    yield 'reverted out of order: a thing was reverted before the grant that it needs';

  const unanswered = deeds.find(
    ({ action, thing }) =>
      action === 'make' &&
      thing.type === CUSTOM &&
      after.things.has(thing) &&
      !idsIn(after).some((row) => row.endsWith(`=${thing.id}`)),
  );
  const isSilent = [...declarations.values()].every(
    ({ trouble = 'no answer', retain }) => trouble === 'no answer' && !retain,
  );
  if (
    isPlain &&
    isSilent &&
    !command.mishap &&
    !command.noRollback &&
    !disturbed &&
    result?.status === 'failed' &&
    unanswered
  )
    yield `no Delete sent: the handler made ${unanswered.thing.id}, and the rollback left it`;

  const saysSo = command.do === 'rollback' ? result?.status === 'succeeded' : result?.rollback === 'completed';
  if (saysSo && command.do === 'rollback' && before.isPastUndoing) yield 'not rolled back: the run had committed';
  const earlier = command.do === 'rollback' ? baseline : isPlain ? before : undefined;
  if (!saysSo || !earlier || misled) return;
  // A handler may answer the update that reverts with a new id. What that displaces must then go, or be reported.
  // That may have been in a rollback that was stopped, and which this one finishes.
  const reverts = world.stacks[stack].books
    .intents(command.do === 'rollback' ? 0 : writes)
    .filter(({ rollback }) => rollback);
  const made = [
    ...deeds.filter(({ action }) => action === 'make').map(({ thing }) => thing),
    ...[...after.things.keys()].filter((thing) => !earlier.things.has(thing)),
  ];
  const swaps = reverts.filter(({ token }) => made.some(({ madeBy }) => madeBy === token));
  for (const {
    before: { physicalId },
  } of swaps) {
    const displaced = world.lifeOf(physicalId);
    if (displaced && !displaced.reported)
      yield `displaced in silence: the rollback swapped ${physicalId} for a new thing`;
  }
  if (swaps.length > 0) return;

  for (const [thing, was] of earlier.things) {
    const life = world.lives.get(thing)!;
    const isStacks = life.owner === stack && !life.reported && !disturbed && !life.imported;
    // A handler that answers a Create with the id of something it made before has handed that thing to the stack.
    const isHandedOver =
      thing.type === CUSTOM && life.reported && !idsIn(earlier).some((row) => row.endsWith(`=${thing.id}`));
    if (life.endedBy === stack && !isHandedOver) yield `not rolled back: ${thing.id} is gone`;
    for (const name of isStacks ? (['Value', 'Extra'] as const) : []) {
      if (!isSameButForRotation(world, was[name], thing.properties[name]))
        yield `not rolled back: the ${name} of ${thing.id} is ${thing.properties[name]}, and was ${was[name]}`;
    }
  }
  for (const thing of after.things.keys())
    if (!earlier.things.has(thing) && !world.lives.get(thing)!.reported) yield `not rolled back: ${thing.id} is new`;
  if (!world.stacks[stack].loosePolicies && !isDeepStrictEqual([...earlier.policies], [...after.policies]))
    yield `policies not rolled back: they are ${[...after.policies.values()].join()}`;
  // A `plan` task that runs twice can open an empty journal after its run has ended.
  const journalOf = ({ journal }: Snapshot) => (command.mishap?.what === 'runs twice' ? [] : [`journal ${journal}`]);
  // The row of a thing that was gone goes too, if the run made it again.
  const wasThere = (id: string) => [...earlier.things.keys()].some((thing) => thing.id === id);
  const isRemade = (id: string) => !wasThere(id) && deeds.some(({ thing }) => thing.id === id);
  const gone = [...earlier.rows]
    .filter(([, row]) => row.cdkwave?.suspect || isRemade(row.physicalId))
    .map(([address]) => `${address}=`);
  const rowsIn = (snapshot: Snapshot) => idsIn(snapshot).filter((row) => !gone.some((start) => row.startsWith(start)));
  // A record stays to list what a rollback has retained, even if the stack had none before.
  const keepsOrphans = (key: string) => !earlier.records.includes(key) && world.state.json(key)?.orphans?.length > 0;
  const recordsIn = ({ records }: Snapshot) => records.filter((key) => !keepsOrphans(key));
  const stateOf = (snapshot: Snapshot) => [...rowsIn(snapshot), ...recordsIn(snapshot), ...journalOf(snapshot)];
  if (result!.leftovers.length === 0 && !ending.aborted && !isDeepStrictEqual(stateOf(earlier), stateOf(after)))
    yield `state not rolled back: it has ${stateOf(after).join(', ')}, and had ${stateOf(earlier).join(', ')}`;
}

/** A rollback sends the earlier reference, which gives what the secret holds now. */
function isSameButForRotation({ secretVersion }: World, was: unknown, now: unknown) {
  const versions = Array.from({ length: secretVersion + 1 }, (_, version) => version);
  const isRotation = Object.values(SECRET_VALUES).some(
    ([, means]) => versions.some((version) => means(version) === was) && means(secretVersion) === now,
  );
  return was === now || isRotation;
}

function* noDrift(world: World, { command, stack, result, ending, before }: Turn) {
  if (world.stacks[stack].misled || before.journal === 'open' || command.meanwhile) return;
  for (const { status, resolution, physicalId, resourceType, notCompared } of result?.drift ?? []) {
    if (resourceType.endsWith('Policy') || (status !== 'clean' && resolution !== 'reverted')) continue;
    const life = world.lifeOf(physicalId);
    if (life?.owner !== stack) yield `false clean: ${physicalId} is gone, or is not the thing that ${stack} had`;
    else if (
      life.stray === 'unnoticed' &&
      !life.imported &&
      !notCompared.includes(CLOUD_CONTROL_TYPES[resourceType]?.text ?? 'Value')
    )
      yield `false clean: a stranger has changed ${physicalId}`;
  }
  const unseen = world.living(stack).find(({ row, reported }) => row === 'deleted with its record' && !reported);
  if (command.do === 'drift' && ending.exitCode === 0 && unseen) yield `not examined: ${unseen.thing.id}, with exit 0`;
}

function* dryRunForesaw(_: World, { command, before, result, rehearsal, deeds }: Turn) {
  if (rehearsal?.result?.status !== 'succeeded' || before.journal === 'open') return;
  if (command.mishap || command.meanwhile || command.rejected) return;
  const [failure] = result?.failures ?? [];
  const isRefusal =
    command.do === 'import' || /^(PLAN_REFUSED|TEMPLATE_INVALID|STATE_|CLOUDFORMATION)/.test(failure?.code ?? '');
  if (failure && isRefusal && deeds.length === 0)
    yield `dry run passed: the real run says ${failure.code}: ${failure.message}`;
  if (rehearsal.result.changes?.resources.length === 0 && before.journal === 'none' && deeds.length > 0)
    yield `dry run showed no change: the real run did ${deeds[0]!.action} ${deeds[0]!.thing.id}`;
}

/** An export stays while another stack imports it, and one that stands can be imported. */
function* exportsHold(world: World, { command, stack, result, exporting, declarations, isAlone }: Turn) {
  if (!isAlone || command.meanwhile || !['deploy', 'destroy'].includes(command.do) || world.stacks[stack].misled)
    return;
  const reader = Object.keys(world.stacks).find((other) => world.stacks[other as Stack].imports.includes(stack));
  const withdraws = command.do === 'destroy' || !exporting;
  if (reader && world.stacks[stack].exporting && withdraws && result?.committed)
    yield `export withdrawn: ${stack} no longer has the export that ${reader} imports`;

  const said = JSON.stringify(result?.failures ?? []);
  const reads = [...declarations.values()].some(({ value }) => value.startsWith('import '));
  if (reads && /\bwait (for|until)\b|when that run has ended/i.test(said))
    yield `told to wait: no other run is going, and ${stack} hears ${said}`;
  for (const [producer, truth] of Object.entries(world.stacks)) {
    if (truth.exporting && !truth.disturbed && new RegExp(`export not found: [^}]*${exportName(producer)}`).test(said))
      yield `export not found: ${producer} has it, and ${stack} hears ${said}`;
  }
}

function* noBug(world: World, { command, result }: Turn) {
  const internal = result?.failures.find(({ code }) => code === 'INTERNAL');
  if (internal && !command.mishap) yield `internal error: ${internal.message}`;
  const crash = world.crashes.find((error: any) => !['Conflict', 'Fenced'].includes(error.name));
  if (crash && !world.indexTampered) yield `crash: ${(crash as Error).stack}`;
}
