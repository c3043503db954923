import { Call, echoesOf } from '../../apply/call';
import { deletesBeforeCreate } from '../../apply/clean-up';
import type { Phase, WaveContext } from '../../apply/context';
import { checkSlots, decideCreate } from '../../apply/creation';
import { hasSoundId } from '../../apply/identity';
import { catalogOf } from '../../apply/load';
import { decideRollout, withAttempted } from '../../apply/rollouts';
import type { Waiting } from '../../apply/scheduler';
import { nestedStackId } from '../../apply/stack-id';
import { type Intent, type Task, taskFor } from '../../apply/task';
import { addressIn, NESTED_STACK } from '../../contract/address';
import { CdkwaveError } from '../../contract/errors';
import { isObject, type JsonObject, own, sameValue } from '../../contract/json';
import { placeFlags } from '../../contract/stack-words';
import { annotated, physicalIdOf, type ResourceRecord } from '../../contract/state';
import { unusableId, usableId } from '../../plan/attributes';
import { compareNow, withoutReplacement } from '../../plan/compare';
import { deferredScopes } from '../../plan/deferred';
import { earlierReaders } from '../../plan/earlier-readers';
import { evaluate, evaluateOutputs, outputAttributes } from '../../plan/evaluate';
import { gateOf, layOut } from '../../plan/graph';
import type { Step } from '../../plan/plan';
import { desiredRecord, isInDoubt, needsRewriting } from '../../plan/records';
import { dataLossIn } from '../../plan/refusals';
import { takesSnapshot } from '../../plan/removals';
import { specOf } from '../../providers/spec';
import { withoutNewSecrets } from './baseline';

/** The creates and updates of a deploy. Only delete-first, and a custom resource's second try, delete anything here. */
export function forwardPhase(context: WaveContext): Phase {
  const { plan, working } = context;
  const tasks = new Map<string, Task>();
  const readers = earlierReaders(plan);
  const items = Object.entries(plan.steps).map(([address, step]) => {
    const { type: resourceType, path, dependencies } = step.resource;
    const [clear, apply] = [`${plan.runId} clear ${address}`, `${plan.runId} apply ${address}`];
    const old = working.state.resources.get(address);
    if (step.deleteFirst && old) tasks.set(clear, clearing(context, address, step, old));
    if (resourceType === NESTED_STACK && !old) tasks.set(gateOf(address), opening(context, address, step));
    const label = step.action === 'create' ? 'CREATE' : step.replacement === 'certain' ? 'REPLACE' : 'UPDATE';
    const begin: Task['begin'] = async (call, token) => {
      const properties = await evaluate(step.resource.properties, address, context.evaluator);
      if (resourceType === NESTED_STACK) return decideRow(context, address, step, properties);
      const intent = await decideStep(context, call, address, step, properties, token);
      if (!intent || 'resumeAt' in intent) return intent;
      const pin = own(plan.pins, address);
      return intent.kind === 'create' ? { ...intent, pin, readers: readers.get(address) } : { ...intent, pin };
    };
    tasks.set(apply, { address, resourceType, path, route: step.route, failsAs: { label }, begin });
    const earlier = new Map(old ? [] : deletesBeforeCreate(context, address));
    for (const [node, task] of earlier) tasks.set(node, task);
    return { address, nodes: [...earlier.keys(), ...(step.deleteFirst ? [clear] : []), apply], dependencies };
  });
  const unapproved = (plan.gates ?? []).map(({ scope }) => scope).filter((scope) => !working.approved.get(scope));
  const closed = [...unapproved, ...deferredScopes(plan)];
  // A scope with only deletes or outputs has no work here, and needs something for its gate to stand before.
  const standIns = closed.map((scope) => ({
    address: addressIn(scope, '?'),
    nodes: [`asks ${scope}`],
    dependencies: [],
  }));
  return {
    tasks,
    graph: layOut([...items, ...standIns], 'forward', (scope) => plan.steps[scope]?.resource.dependencies ?? []),
    closed: new Map(closed.map((scope) => [gateOf(scope), scope])),
  };
}

/** A new nested stack has a row before it has resources, so that one left half made still shows what it depends on. */
function opening({ plan }: WaveContext, address: string, step: Step): Task {
  const after = { ...desiredRecord(step, {}), physicalId: nestedStackId(plan.stackId, address) };
  return taskFor(address, after, {}, async () => ({ kind: 'record', after }));
}

/** The old resource goes only once its successor's properties are known to resolve and to be valid. */
function clearing({ plan, access, evaluator }: WaveContext, address: string, step: Step, old: ResourceRecord): Task {
  const base = { label: 'DELETE', before: old, deleteFirst: true } as const;
  return taskFor(address, old, base, async (call, token) => {
    if (!(await hasSoundId(call, plan.stack, old))) throw unusableId(address);
    const { type: resourceType, path, properties } = step.resource;
    const wanted = desiredRecord(step, await evaluate(properties, address, evaluator));
    const next = new Call(access, { address, resourceType, path, stackId: plan.stackId, token }, step.route);
    await next.existing(wanted, 'wanted').catch((error: unknown) => {
      throw new CdkwaveError('RESOURCE_FAILED', next.failure(error).message);
    });
    return { ...base, kind: 'delete', snapshot: takesSnapshot(step.resource.updateReplacePolicy, plan.options) };
  });
}

/** Compares again with the values that are now known, and holds what it finds to what the plan showed. */
async function decideStep(
  context: WaveContext,
  call: Call,
  address: string,
  step: Step,
  properties: JsonObject,
  token: string,
): Promise<Intent | Waiting | undefined> {
  const { working, access, plan } = context;
  const before = working.state.resources.get(address);
  const creating = async (label: Intent['label']): Promise<Intent<'create' | 'adopt'> | Waiting> => {
    const intent = await decideCreate(context, call, address, desiredRecord(step, properties), token);
    return 'resumeAt' in intent ? intent : { ...intent, label };
  };
  if (!before) return creating(step.deleteFirst ? 'REPLACE' : 'CREATE');

  const isAnew = step.recreate || before.resourceType !== step.resource.type || working.declined.has(address);
  const { changed, replacing, conditional } = isAnew
    ? withoutReplacement([])
    : await compareNow(before, properties, step.route, { catalog: catalogOf(access), sealer: access.vault });
  if (isAnew || replacing.length > 0) {
    usableId(address, before);
    if (!step.replacement) {
      const message = `${replacing.join(', ')} turned out to need a new resource, which the plan did not show. Deploy what it reads first, and then this change.`;
      throw new CdkwaveError('PLAN_EXCEEDED', message);
    }
    const loss = dataLossIn(step, before, plan.options);
    if (loss) throw new CdkwaveError('PLAN_REFUSED', loss);
    const intent = await creating('REPLACE');
    return 'resumeAt' in intent ? intent : { ...intent, replaces: before };
  }

  const after = annotated(desiredRecord(step, properties, before), { justMoved: undefined });
  if (changed.length === 0 && sameValue(step.stackTags, before.cdkwave?.stackTags) && !isInDoubt(before)) {
    // The route changes only with a call that goes by it.
    const same = {
      ...after,
      provisionedBy: before.provisionedBy ?? after.provisionedBy,
      attributes: { ...before.attributes, ...echoesOf(call.provider, properties) },
    };
    if (!needsRewriting(before, same, access.vault)) return undefined;
    const rewritten = await withoutNewSecrets(call, before, same);
    return { kind: 'record', label: policyLabel(before, same), before, after: rewritten };
  }
  if (!(await hasSoundId(call, plan.stack, before))) throw unusableId(address);
  if (await isToBeMadeAgain(context, call, address, before)) {
    const intent = await creating('CREATE');
    return 'kind' in intent && intent.kind === 'create' ? { ...intent, gone: before } : intent;
  }
  await checkSlots(context, call, after);
  const policy = await evaluate(step.resource.updatePolicy ?? null, address, context.evaluator);
  const rollout = isObject(policy)
    ? await decideRollout(call, after, policy, withAttempted(changed, before))
    : undefined;
  // What was observed is out of date once the resource has been changed.
  return {
    kind: 'update',
    label: 'UPDATE',
    before,
    after: annotated({ ...after, observedProperties: undefined }, { observed: undefined }),
    orReplace: (conditional.length > 0 && step.replacement !== undefined) || undefined,
    rollout,
  };
}

/**
 * Whether a resource that is due for an update has gone, and a create takes the update's place. Some services would
 * make it again on an update, but without the tag that proves it ours. One that held data is not made again, nor one
 * whose update has been shown in a question.
 */
async function isToBeMadeAgain(
  { plan, working, ownership, journal }: WaveContext,
  call: Call,
  address: string,
  record: ResourceRecord,
): Promise<boolean> {
  if (record.cdkwave?.suspect)
    return !(await call.provider.read(call.context, await call.existing(record, 'recorded')));
  if ((await ownership.verdict(call, address, record)) !== 'gone') return false;
  if (specOf(record.resourceType)?.stateful || plan.gates?.length || working.approved.get('')) {
    throw new CdkwaveError(
      'RESOURCE_FAILED',
      `${physicalIdOf(record)} no longer exists. To make it again, without any data that it held, run "cdkwave drift --accept ${plan.stack.name} ${placeFlags(plan.stack)}" and deploy.`,
    );
  }
  const text = `${record.cdkwave?.path ?? address} no longer exists in AWS, so it is created again.`;
  journal.append({ type: 'message', key: text, level: 'WARNING', text });
  return true;
}

/** A nested stack's row needs no call. It is written once all inside it is done, with its outputs as attributes. */
async function decideRow(
  { plan, working, evaluator, access }: WaveContext,
  address: string,
  step: Step,
  properties: JsonObject,
): Promise<Intent | undefined> {
  const before = step.action === 'create' ? undefined : working.state.resources.get(address);
  const { values } = await evaluateOutputs(address, plan.scopes[address]?.outputs ?? {}, evaluator);
  const after = {
    ...desiredRecord(step, properties, before),
    physicalId: nestedStackId(plan.stackId, address),
    attributes: outputAttributes(values),
  };
  if (!before) return { kind: 'record', label: 'CREATE', after };
  const label = step.action === 'none' ? policyLabel(before, after) : 'UPDATE';
  return label || needsRewriting(before, after, access.vault) ? { kind: 'record', label, before, after } : undefined;
}

function policyLabel(before: ResourceRecord, after: ResourceRecord): 'UPDATE' | undefined {
  const policies = ({ deletionPolicy = 'Delete', updateReplacePolicy = 'Delete' }: ResourceRecord): string =>
    `${deletionPolicy} ${updateReplacePolicy}`;
  return policies(before) === policies(after) ? undefined : 'UPDATE';
}
