import { NESTED_STACK } from '../contract/address';
import { sameValue } from '../contract/json';
import type { Policy, ResourceRecord } from '../contract/state';
import { type Item, layOut } from '../plan/graph';
import { policyOf } from '../plan/removals';
import { isOrphaned } from '../plan/teardown';
import type { Phase, WaveContext } from './context';
import { asDeletion, draftDeletion, type Target, taskFor } from './deletion';
import { orphanKey } from './holdings';
import { reportKey } from './ledger';
import type { Task } from './runner';

/** What follows a commit: the deletes of removed resources, of replaced ones, and of what failed runs left behind. */
export function cleanUpPhase(context: WaveContext): Phase {
  const { plan, ledger } = context;
  warnOfSharedSlots(context);
  const targets: [Target, Policy][] = [
    ...plan.removals.flatMap(({ address, policy }): [Target, Policy][] => {
      const record = ledger.state.resources.get(address);
      return record ? [[{ address, record }, policy]] : [];
    }),
    ...[...ledger.holdings.discards.values()].map((discard): [Target, Policy] => [discard, policyOf(discard)]),
  ];
  return inReverse(
    context,
    targets.map(([target, policy]) => [target, (call) => draftDeletion(context, call, target, policy)]),
  );
}

/** CloudFormation lets two policies of one stack overwrite each other, so that is not refused. It is said. */
function warnOfSharedSlots({ plan, ledger, journal }: WaveContext): void {
  const holders = new Map<string, ResourceRecord>();
  for (const [address, record] of ledger.state.resources) {
    for (const claim of Object.hasOwn(plan.steps, address) ? (record.cdkwave?.claims ?? []) : []) {
      const other = holders.get(claim);
      holders.set(claim, record);
      if (!other || sameValue(other.properties, record.properties)) continue;
      const text = `${other.cdkwave?.path} and ${record.cdkwave?.path} take the same place in AWS, so only the one that was written last applies. Merge them.`;
      journal.append({ type: 'message', key: text, level: 'WARNING', text });
    }
  }
}

/** `state orphan`: drops records, and makes no call. */
export function orphanPhase(context: WaveContext): Phase {
  const { plan, ledger } = context;
  const targets: Target[] = [
    ...[...ledger.state.resources].map(([address, record]) => ({ address, record })),
    ...[...ledger.holdings.discards.values()].map(({ address, record, key }) => ({ address, record, key })),
    ...ledger.state.orphans.map((orphan) => ({
      address: orphan.logicalId,
      record: orphan.state,
      key: orphanKey(orphan),
    })),
  ];
  return inReverse(
    context,
    targets
      .filter(({ address }) => isOrphaned(address, plan.options.orphan))
      .map((target) => {
        const report =
          target.record.resourceType === NESTED_STACK
            ? undefined
            : ledger.wording.retained(target, 'it is no longer tracked');
        return [target, async () => ({ ...asDeletion(target), kind: 'retain', report })];
      }),
  );
}

function inReverse({ plan, ledger }: WaveContext, work: [Target, Task['begin']][]): Phase {
  const tasks = new Map<string, Task>();
  const items = work.map(([target, begin]): Item => {
    const { address, record, key } = target;
    const node = `${plan.runId} delete ${reportKey({ address, discard: key })}`;
    tasks.set(node, taskFor(address, record, asDeletion(target), begin));
    return { address, nodes: [node], dependencies: record.dependencies ?? [] };
  });
  // What a nested stack used to hold depends on what its row used to depend on.
  const dependenciesOfRow = (scope: string): string[] =>
    [
      ledger.state.resources.get(scope),
      ledger.operations.get(`${plan.runId} apply ${scope}`)?.operation.before,
    ].flatMap((row) => row?.dependencies ?? []);
  return { tasks, graph: layOut(items, 'reverse', dependenciesOfRow) };
}

/** Reports the deletes that never began because something that needs the resource is still there. */
export function reportUnreached(
  { ledger, journal }: WaveContext,
  { tasks }: Phase,
  unreached: string[],
  reason: string,
): void {
  for (const { address, failsAs } of unreached.flatMap((node) => tasks.get(node) ?? [])) {
    const { before: record, discard, label, rollback = false } = failsAs;
    if (!record || label !== 'DELETE' || record.resourceType === NESTED_STACK) continue;
    const kind = ledger.holdings.discards.get(discard ?? '')?.kind;
    if (discard !== undefined && kind === undefined) continue;
    journal.append({
      type: 'leftover',
      key: reportKey({ address, discard }),
      leftover: ledger.wording.undeleted({ address, record, kind }, reason, rollback),
    });
  }
}
