import { OutcomeUnknown } from '../aws/aws';
import { faultOf } from '../aws/faults';
import { CdkwaveError } from '../contract/errors';
import type { Operation, OperationOf, Progress, Resource } from '../contract/journal';
import { type JsonObject, mapStrings, mapValues, own, sameValue } from '../contract/json';
import { physicalIdOf, type ResourceRecord } from '../contract/state';
import { equivalent, replacingPaths } from '../plan/compare';
import { isInDoubt } from '../plan/records';
import { done, type Made, type Step, type UpdateRequest } from '../providers/provider';
import { isCustomResource } from '../providers/registry';
import { tagsIn } from '../providers/shared/tags';
import { apartFromSplices, sentProperties, spliceNoteOf } from '../secrets/heal';
import type { Call } from './call';
import { onlyChangesHandler, withNewHandler } from './moves/custom-resources';
import { overlaid, previousAsSeen, type Side } from './previous';
import { explainProtection, liftProtection } from './protection';
import { runRollout } from './rollouts';
import { asAttempted, type Slots } from './slots';
import { uuidFrom } from './stack-id';

/** One try at an operation. Its `progress` moves on as its stages finish. */
export interface Attempt {
  operation: Operation;
  progress: Progress;
  call: Call;
  slots: Slots;
  note(this: void, key: string, text: string, level?: 'NOTE' | 'WARNING'): void;
}

/** A part of an operation that is repeated until it is done. It returns the resource if it has learnt more of it. */
export type Stage = (attempt: Attempt) => Promise<Step<Resource | undefined>>;

/** The provider calls of an operation, in order. The journal stores a place in this list, so it must never vary. */
export function stagesOf(operation: Operation): Stage[] {
  return stagesByKind(operation).map((stage) => (attempt) => {
    const checkpoint = checkpointOf(attempt.call, attempt.progress);
    return stage({ ...attempt, progress: { ...attempt.progress, checkpoint } });
  });
}

/** The checkpoint as the provider gave it. One that repeated a secret was sealed on its way into the journal. */
export function checkpointOf({ access }: Call, { checkpoint }: Progress): Progress['checkpoint'] {
  return checkpoint && mapStrings(checkpoint, (text) => access.vault.open(text));
}

function stagesByKind(operation: Operation): Stage[] {
  switch (operation.kind) {
    case 'create':
      return [create(operation), complete(operation.after)];
    case 'adopt':
      return [...updates(operation), complete(operation.after)];
    case 'update':
      return operation.rollout
        ? [rollOut(operation, 'before'), ...updates(operation), rollOut(operation, 'after')]
        : updates(operation);
    case 'delete':
      // A resource whose snapshot fails stays, and so keeps its protection.
      return [
        ...(operation.snapshot ? [takeSnapshot(operation.before)] : []),
        ...(operation.unprotect ? [unprotect(operation.before)] : []),
        remove(operation.before),
        ...(operation.before.cdkwave?.attempted ? [clearAttempted(operation.before)] : []),
      ];
    default:
      return [];
  }
}

function updates({ before, after }: OperationOf<'update' | 'adopt'>): Stage[] {
  // After a failed update, AWS may have each setting as recorded or as attempted. So it is updated from both in turn.
  const mend = asAttempted(before);
  const same =
    sameValue(before.properties, after.properties) && sameValue(before.cdkwave?.stackTags, after.cdkwave?.stackTags);
  return [mend ?? [], mend && same ? [] : before].flat().map((previous) => update(previous, after));
}

const create =
  ({ after, name }: OperationOf<'create'>): Stage =>
  async ({ progress, call, slots }) => {
    const request = { ...(await call.creation(after, name)), checkpoint: progress.checkpoint };
    const step = await slots.exclusively(await slots.of(call, [after]), () =>
      call.provider.create(call.context, request),
    );
    return step.status === 'done' ? done(await call.storable(step.value, after)) : step;
  };

const complete =
  (after: ResourceRecord): Stage =>
  async ({ progress: { resource, checkpoint }, call }) => {
    if (!call.provider.complete || !resource) return done();
    const request = await call.creation(
      { ...after, physicalId: resource.physicalId, attributes: resource.attributes },
      undefined,
    );
    const step = await call.provider.complete(call.context, { ...request, checkpoint });
    return step.status === 'done' ? done(await merged(call, resource, { attributes: step.value }, after)) : step;
  };

const update =
  (previous: ResourceRecord, after: ResourceRecord): Stage =>
  async (attempt) => {
    const { operation, progress, call } = attempt;
    const current = progress.resource ?? resourceOf(previous);
    const start = withNewHandler(withSplicesToSend(attempt, previous, after), after);
    if (onlyChangesHandler(operation, call.access.vault) || (await sparesHandler(call, operation, start, after)))
      return done(current);
    const request = {
      ...(await call.existing({ ...after, physicalId: current.physicalId, attributes: current.attributes }, 'wanted')),
      ...(await previousFor(call, start, after)),
      ...previous.cdkwave?.origin,
      token: tokenFor(operation, progress.stage),
      checkpoint: progress.checkpoint,
    };
    const step = await releasing(attempt, previous, after, (keep) =>
      call.provider.update(call.context, { ...request, keep }),
    );
    if (step.status === 'pending') return step;
    const resource = await merged(call, current, step.value ?? {}, after);
    return done(isCustomResource(after.resourceType) ? withEarlierData(attempt, current, resource) : resource);
  };

const rollOut =
  (operation: OperationOf<'update'>, part: 'before' | 'after'): Stage =>
  async ({ progress, call, note }) => {
    const step = (await runRollout(call, operation, part, progress.checkpoint)) ?? done();
    if (step.status === 'pending' && step.news !== undefined) {
      const text = `${operation.path}: ${call.redacted(step.news)}`;
      note(`${operation.id} ${text}`, text);
    }
    return step;
  };

/**
 * The record that an update of a healed record starts from. A splice that was sent after a rotation is wrong in AWS,
 * so it is sent again wherever that can be done in place.
 */
function withSplicesToSend(
  { operation, call, note }: Attempt,
  before: ResourceRecord,
  after: ResourceRecord,
): ResourceRecord {
  // A record keeps its note through an update that is not a deploy's, such as `drift --revert`.
  if (!spliceNoteOf(before) || spliceNoteOf(after)) return before;
  const { provider, access } = call;
  const [sent, right] = [sentProperties(before), apartFromSplices(before, after.properties, access.vault)];
  const paths = replacingPaths(before.resourceType, sent, right, provider);
  const fixed = [...new Set(paths.map(([name = '']) => name))];
  if (fixed.length > 0) {
    const text = `An earlier release recorded a secret's reference in ${fixed.join(', ')} of ${operation.path}. The record is corrected, but AWS cannot change that in place. If the resource was made after that secret was rotated, it has a wrong value: check with "cdkwave drift".`;
    note(`${operation.id} spliced`, text, 'WARNING');
  }
  // A provider with slots would clear the slot that the splice names today, which is not ours.
  const stays = (name: string): boolean => provider.slots !== undefined || [...fixed, 'ServiceToken'].includes(name);
  return { ...before, properties: mapValues(sent, (value, name) => (stays(name) ? (right[name] ?? value) : value)) };
}

/** Whether a custom resource differs only by a splice that gives the right value. Its handler then gets no Update. */
async function sparesHandler(
  call: Call,
  { before, resourceType }: Operation,
  start: ResourceRecord,
  after: ResourceRecord,
): Promise<boolean> {
  if (!before || !isCustomResource(resourceType) || !spliceNoteOf(before) || isInDoubt(before)) return false;
  const { vault } = call.access;
  if (!equivalent(apartFromSplices(before, after.properties, vault), after.properties, vault)) return false;
  const [was, will] = await Promise.all([start, after].map(({ properties }) => call.resolve(properties, 'recorded')));
  return sameValue(was, will);
}

/** What an update is told of the record that it starts from. */
async function previousFor(
  call: Call,
  before: ResourceRecord,
  after: ResourceRecord,
): Promise<Pick<UpdateRequest<unknown>, 'previous' | 'previousTags'>> {
  const { provider, access } = call;
  const { properties, tags } = await call.existing(before, 'recorded');
  const sideOf = async ({ properties: stored }: ResourceRecord): Promise<Side> => ({
    stored,
    resolved: await call.resolve(stored, 'recorded'),
  });
  const [was, will] = await Promise.all([sideOf(before), sideOf(after)]);
  // A provider with slots writes them all in any case, and needs the real names of those that it gives up.
  const seen = provider.slots ? was.resolved : previousAsSeen(was, will, access.vault);
  if (sameValue(seen, was.resolved)) return { previous: properties, previousTags: tags };
  // Where a number or a document is expected, a reference's text does not pass the provider's schema.
  const parsed = provider.schema.safeParse(seen);
  return {
    previous: parsed.success ? parsed.data : overlaid(properties as JsonObject, was.resolved, seen),
    previousTags: { ...tags, ...tagsIn(own(seen, provider.tagProperty ?? '')) },
  };
}

/** Only its handler knows a custom resource's attributes, so one that an answer leaves out keeps its earlier value. */
function withEarlierData({ operation, note }: Attempt, earlier: Resource, answered: Resource): Resource {
  const missing = Object.keys(earlier.attributes).filter((name) => !Object.hasOwn(answered.attributes, name));
  if (missing.length === 0) return answered;
  note(
    `${operation.id} data`,
    `The handler of ${operation.path} answered an Update without ${missing.join(', ')} in its Data, so the earlier answer's value is kept, and may be out of date. Return the same keys from every Update.`,
    'WARNING',
  );
  return { ...answered, attributes: { ...earlier.attributes, ...answered.attributes } };
}

const takeSnapshot =
  (before: ResourceRecord): Stage =>
  async (attempt) => {
    const { operation, progress, call } = attempt;
    if (!call.provider.snapshot)
      throw new CdkwaveError('RESOURCE_FAILED', 'Its policy is Snapshot, and cdkwave cannot take one of this type.');
    const step = await call.provider.snapshot(call.context, {
      ...(await call.existing(before, 'recorded')),
      checkpoint: progress.checkpoint,
    });
    if (step.status === 'pending') return step;
    attempt.note(`${operation.id} snapshot`, `Took snapshot ${step.value} of ${operation.path}.`);
    return done();
  };

const unprotect =
  (before: ResourceRecord): Stage =>
  async ({ operation, progress, call, note }) => {
    // The delete that follows uses the operation's own token.
    const token = uuidFrom(`${operation.token} unprotect`);
    const step = await liftProtection(call, before, { token, checkpoint: progress.checkpoint });
    if (step.status === 'pending') return step;
    if (step.value) note(`${operation.id} protection`, `Removed the deletion protection of ${operation.path}.`);
    return done();
  };

const remove =
  (before: ResourceRecord): Stage =>
  async (attempt) => {
    const { progress, call } = attempt;
    const recorded = await call.existing(before, 'recorded');
    const request = { ...recorded, ...before.cdkwave?.origin, checkpoint: progress.checkpoint };
    return releasing(attempt, before, undefined, (keep) =>
      call.provider.delete(call.context, { ...request, keep }).catch((error: unknown) => {
        throw explainProtection(before.resourceType, error);
      }),
    );
  };

/**
 * Clears the further slots that a failed update may have filled. One of them may be the very thing that AWS refused, so
 * a refusal must not keep the resource from being deleted.
 */
const clearAttempted =
  (before: ResourceRecord): Stage =>
  async (attempt) => {
    const { operation, call, slots, note } = attempt;
    const attempted = asAttempted(before);
    // Any other type is deleted by its id, whichever slot it is in.
    if (!attempted || !call.provider.sharedIds) return done();
    const [had, tried] = await Promise.all([slots.of(call, [before]), slots.of(call, [attempted])]);
    const further = tried.filter((slot) => !had.includes(slot));
    if (further.length === 0) return done();
    return remove(attempted)(attempt).catch((error: unknown) => {
      if (error instanceof OutcomeUnknown || faultOf(error) !== 'refused') throw error;
      const text = `A failed update of ${operation.path} may have left it at ${call.redacted(further.join(', '))}. Look there, because that could not be cleared: ${call.failure(error).message}`;
      note(`${operation.id} attempted`, text, 'WARNING');
      return done();
    });
  };

/** Runs a step that may give up slots. One that another resource of the stack shares is kept, and gets that one's content. */
async function releasing<T>(
  { operation, progress, call, slots }: Attempt,
  before: ResourceRecord,
  after: ResourceRecord | undefined,
  step: (keep: ReadonlySet<string>) => Promise<Step<T>>,
): Promise<Step<T>> {
  if (!call.provider.slots) return step(new Set());
  const [had, has] = await Promise.all([slots.of(call, [before]), slots.of(call, [after])]);
  return slots.exclusively([...had, ...has], async () => {
    const { steady, changing } = slots.neighbours(operation);
    const held = [...(await slots.of(call, [...steady, ...changing])), ...(operation.foreignSlots ?? [])];
    const keep = new Set(had.filter((slot) => held.includes(slot) && !has.includes(slot)));
    const result = await step(keep);
    for (const neighbour of result.status === 'done' && keep.size > 0 ? steady : []) {
      if (!(await slots.of(call, [neighbour])).some((slot) => keep.has(slot))) continue;
      const request = await call.existing(neighbour, 'wanted');
      const again = { ...request, previous: request.properties, previousTags: request.tags, keep };
      const rewritten = await call.provider.update(call.context, again);
      if (rewritten.status === 'pending') return { ...rewritten, checkpoint: progress.checkpoint };
    }
    return result;
  });
}

async function merged(call: Call, current: Resource, news: Partial<Made>, record: ResourceRecord): Promise<Resource> {
  const physicalId = news.physicalId ?? current.physicalId;
  const fresh = await call.storable(
    { ...news, physicalId, attributes: news.attributes ?? {} },
    { ...record, attributes: current.attributes },
  );
  const { volatile } = call.provider;
  const isStale = (name: string): boolean =>
    news.attributes !== undefined && (volatile === 'all' || (volatile?.includes(name) ?? false));
  const kept = Object.fromEntries(Object.entries(current.attributes).filter(([name]) => !isStale(name)));
  return {
    physicalId,
    attributes: { ...kept, ...fresh.attributes },
    ref: fresh.ref ?? current.ref,
    pretended: current.pretended,
    birthmark: fresh.birthmark ?? current.birthmark,
  };
}

function resourceOf(record: ResourceRecord): Resource {
  const { ref, pretended, birthmark } = record.cdkwave ?? {};
  return { physicalId: physicalIdOf(record) ?? '', attributes: record.attributes ?? {}, ref, pretended, birthmark };
}

/** Two updates in one operation are two requests, and need a token each. */
export function tokenFor({ token }: Operation, stage: number): string {
  return stage === 0 ? token : uuidFrom(`${token} ${stage}`);
}
