import { NESTED_STACK } from '../contract/address';
import { type PendingDelete, warning } from '../contract/journal';
import { sameValue } from '../contract/json';
import type { Policy, ResourceRecord } from '../contract/state';
import { type Item, layOut } from '../plan/graph';
import { policyOf } from '../plan/removals';
import { isCustomResource } from '../providers/registry';
import type { Phase, WaveContext, WaveEnd } from './context';
import { asDeletion, decideDelete, type Target } from './deletion';
import { type Task, taskFor } from './task';
import { reportKey } from './working-state';

/**
 * Follows a commit: deletes removed resources, replaced ones, and what failed runs left behind. The tasks of `alongside`
 * run in the same walk, and no delete begins once `stopping` is true. If the commit has postponed the clean-up, only
 * what failed runs left goes. The pass that `resumes` it deletes the rest, and only that.
 */
export async function cleanUp(
  context: WaveContext,
  { alongside, stopping, resumes = false }: { alongside?: Phase; stopping?: () => boolean; resumes?: boolean },
): Promise<WaveEnd> {
  const isPostponed = context.working.state.facts.get('')?.cdkwave?.postponed !== undefined;
  const deletes = cleanUpPhase(
    isPostponed ? { ...context, plan: { ...context.plan, removals: [] } } : context,
    ({ kind }) => (kind === 'predecessor' ? !isPostponed : !resumes),
  );
  const graph = new Map([...deletes.graph, ...(alongside?.graph ?? [])]);
  const tasks = new Map([...deletes.tasks, ...(alongside?.tasks ?? [])]);
  const walked = await context.walk({ graph, tasks }, stopping);
  if (walked.status === 'finished' && !stopping?.()) reportUnreached(context, deletes, walked.unreached);
  return walked;
}

function cleanUpPhase(context: WaveContext, isDue: (pendingDelete: PendingDelete) => boolean): Phase {
  const { plan, working } = context;
  warnOfSharedSlots(context);
  const targets: [Target, Policy][] = [
    ...plan.removals.flatMap(({ address, policy }): [Target, Policy][] => {
      const record = working.state.resources.get(address);
      return record ? [[{ address, record }, policy]] : [];
    }),
    ...[...working.owned.pendingDeletes.values()]
      .filter(isDue)
      .map((discard): [Target, Policy] => [discard, policyOf(discard)]),
  ];
  return inReverse(
    context,
    targets.map(([target, policy]) => [target, (call) => decideDelete(context, call, target, policy)]),
  );
}

/** CloudFormation lets two policies of one stack overwrite each other, so that is not refused. It is said. */
function warnOfSharedSlots({ plan, working, journal }: WaveContext): void {
  const holders = new Map<string, ResourceRecord>();
  for (const [address, record] of working.state.resources) {
    for (const claim of Object.hasOwn(plan.steps, address) ? (record.cdkwave?.claims ?? []) : []) {
      const other = holders.get(claim);
      holders.set(claim, record);
      if (!other || sameValue(other.properties, record.properties)) continue;
      const text = `${other.cdkwave?.path} and ${record.cdkwave?.path} take the same place in AWS, so only the one that was written last applies. Merge them.`;
      journal.append(warning(text));
    }
  }
}

function deleteNode(runId: string, { address, key }: Target): string {
  return `${runId} delete ${reportKey({ address, discard: key })}`;
}

/**
 * The deletes of what a custom resource's failed creates left at this address. They cannot wait for the clean-up, when
 * the handler might take its next resource for them. They have the clean-up's nodes, so it does not send them again.
 */
export function deletesBeforeCreate(context: WaveContext, address: string): [string, Task][] {
  return [...context.working.owned.pendingDeletes.values()]
    .filter((each) => each.address === address && each.unfinished && isCustomResource(each.record.resourceType))
    .filter((each) => each.runId !== context.plan.runId)
    .map((target) => {
      const begin: Task['begin'] = (call) => decideDelete(context, call, target, policyOf(target));
      const task = taskFor(address, target.record, asDeletion(target), begin);
      return [deleteNode(context.plan.runId, target), { ...task, mayFail: true }];
    });
}

/** A phase in which each resource goes before those that it depends on. */
export function inReverse({ plan, working }: WaveContext, work: [Target, Task['begin']][]): Phase {
  const tasks = new Map<string, Task>();
  const items = work.map(([target, begin]): Item => {
    const { address, record } = target;
    const node = deleteNode(plan.runId, target);
    tasks.set(node, taskFor(address, record, asDeletion(target), begin));
    return { address, nodes: [node], dependencies: record.dependencies ?? [] };
  });
  // What a nested stack used to hold depends on what its row used to depend on.
  const dependenciesOfRow = (scope: string): string[] =>
    [
      working.state.resources.get(scope),
      working.operations.get(`${plan.runId} apply ${scope}`)?.operation.before,
    ].flatMap((row) => row?.dependencies ?? []);
  return { tasks, graph: layOut(items, 'reverse', dependenciesOfRow) };
}

/** Reports the deletes that never began because something that needs the resource is still there. */
export function reportUnreached({ working, journal }: WaveContext, { tasks }: Phase, unreached: string[]): void {
  const reason = 'a resource that depends on it is still there';
  for (const { address, failsAs } of unreached.flatMap((node) => tasks.get(node) ?? [])) {
    const { before: record, discard, label, rollback = false } = failsAs;
    if (!record || label !== 'DELETE' || record.resourceType === NESTED_STACK) continue;
    const kind = working.owned.pendingDeletes.get(discard ?? '')?.kind;
    if (discard !== undefined && kind === undefined) continue;
    journal.append({
      type: 'leftover',
      key: reportKey({ address, discard }),
      leftover: working.reports.undeleted({ address, record, kind }, reason, rollback),
    });
  }
}
