import type { Call } from '../apply/call';
import type { Phase, WaveContext } from '../apply/context';
import { taskFor } from '../apply/deletion';
import type { Draft, Task } from '../apply/runner';
import { isDrift } from '../contract/drift';
import { isObject, type Json, type JsonObject, own, stringsIn, valueAt } from '../contract/json';
import { MASK } from '../contract/sealing';
import { annotated, type ResourceRecord } from '../contract/state';
import type { Tags } from '../providers/provider';
import { toTagList } from '../providers/shared/tags';
import { exceeds } from './changes';
import { isCodeHash } from './code';
import { type Difference, withValue } from './likeness';
import { holdsSecret } from './masking';
import { baselineOf, isSurveyed, nextBaseline, type Sighting, survey } from './survey';

type Visit = (call: Call, address: string, record: ResourceRecord) => Promise<Draft | undefined>;

/** Reads need no order. */
function visiting({ plan, ledger }: WaveContext, name: string, addresses: string[], visit: Visit): Phase {
  const tasks = new Map<string, Task>();
  for (const address of addresses) {
    const record = ledger.state.resources.get(address);
    if (record && isSurveyed(record))
      tasks.set(
        `${plan.runId} ${name} ${address}`,
        taskFor(address, record, {}, (call) => visit(call, address, record)),
      );
  }
  return { tasks, graph: new Map([...tasks.keys()].map((node) => [node, []])) };
}

/** After a deploy's commit: reads back what it changed, as the baseline for `drift`. A read that fails leaves none. */
export function observePhase(context: WaveContext): Phase {
  const { plan, ledger, journal } = context;
  const changed = new Map(
    [...ledger.operations.values()]
      .filter(({ operation: { kind }, status }) => status === 'done' && ['create', 'update', 'adopt'].includes(kind))
      .map(({ operation }) => [operation.address, operation.before]),
  );
  const unobserved = [...changed.keys()].filter((address) => !ledger.state.resources.get(address)?.cdkwave?.observed);
  return visiting(
    context,
    'observe',
    plan.options.captureObservedState ? unobserved : [],
    async (call, address, record) => {
      const before = changed.get(address);
      const { live, birthmark } = await survey(call, context, address, record, before === undefined);
      if (live)
        journal.append({
          type: 'observed',
          address,
          properties: nextBaseline(live, record, before, call.provider.tagProperty),
          birthmark,
        });
      return undefined;
    },
  );
}

/** Reads each resource for a question, and acts on nothing. */
export function previewPhase(context: WaveContext): Phase {
  const { ledger, journal } = context;
  const unseen = [...ledger.state.resources.keys()].filter((address) => !ledger.findings.has(address));
  return visiting(context, 'preview', unseen, async (call, address, record) => {
    const { finding } = await survey(call, context, address, record);
    journal.append({ type: 'surveyed', address, finding: { ...finding, preview: true } });
    return undefined;
  });
}

/** `drift --accept`, `--revert` and `state refresh-observed`: surveys each resource, and acts on what it finds. */
export function reconcilePhase(context: WaveContext): Phase {
  const { plan, ledger, journal } = context;
  const unseen = [...ledger.state.resources.keys()].filter(
    (address) => !ledger.findings.has(address) || ledger.findings.get(address)?.preview,
  );
  return visiting(context, 'reconcile', unseen, async (call, address, record) => {
    const sighting = await survey(call, context, address, record);
    const { finding, live } = sighting;
    if (exceeds(plan, address, finding)) {
      journal.append({ type: 'surveyed', address, finding: { ...finding, left: true } });
      if (isDrift(finding) || plan.options.driftAction === 'refresh') {
        const text = `${finding.path} is no longer as the plan showed it, so it was left as it is. Run the command again.`;
        journal.append({ type: 'message', key: `left ${address}`, level: 'WARNING', text });
      }
      return undefined;
    }
    journal.append({ type: 'surveyed', address, finding });
    if (plan.options.driftAction === 'refresh') {
      if (live) journal.append({ type: 'observed', address, properties: live });
      return undefined;
    }
    if (!isDrift(finding)) return undefined;
    const draft =
      plan.options.driftAction === 'accept' ? accepting(call, record, sighting) : reverting(call, record, sighting);
    return { ...draft, final: true };
  });
}

/** Reads again what was acted on. Only that shows whether its drift is gone. */
export function confirmPhase(context: WaveContext): Phase {
  const { plan, ledger, journal } = context;
  const resolution = plan.options.driftAction === 'revert' ? 'reverted' : 'accepted';
  const open = [...ledger.findings].filter(([, finding]) => isDrift(finding) && !finding.left);
  for (const [address, finding] of open) {
    if (!ledger.state.resources.has(address))
      journal.append({ type: 'surveyed', address, finding: { ...finding, resolution } });
  }
  const drifted = new Map(open.filter(([, { status }]) => status === 'drifted'));
  return visiting(context, 'confirm', [...drifted.keys()], async (call, address, record) => {
    const { finding } = await survey(call, context, address, record);
    const first = drifted.get(address) ?? finding;
    journal.append({
      type: 'surveyed',
      address,
      finding: finding.status === 'clean' ? { ...first, resolution } : finding,
    });
    return undefined;
  });
}

/** State takes AWS's values, so the next deploy applies the template's again. A place that holds a secret is left. */
function accepting(call: Call, record: ResourceRecord, { live, differences }: Sighting): Draft {
  if (!live) return { kind: 'record', before: record };
  const isSecret = ({ before, after }: Difference): boolean => holdsSecret(before) && stringsIn(after).includes(MASK);
  const observedProperties = differences
    .filter(isSecret)
    .reduce((all, { path, before }) => withValue(all, path, before), live);
  const declared = differences.filter(
    (each) => !isSecret(each) && valueAt(record.properties, each.path.slice(0, 1)) !== undefined,
  );
  const tags = call.provider.tagProperty;
  const properties = declared
    .filter((each) => each.path[0] !== tags && !isCodeHash(each))
    .reduce((all, { path, after }) => withValue(all, path, after), record.properties);
  // The hash of other code is no property. Like a failed update, it makes the next deploy send the template's code.
  const code = declared.find(isCodeHash);
  const attempted = code
    ? { properties: withValue(properties, code.path, code.after), stackTags: record.cdkwave?.stackTags }
    : record.cdkwave?.attempted;
  return {
    kind: 'record',
    before: record,
    after: annotated({ ...record, properties, observedProperties }, { observed: true, attempted }),
  };
}

/** An update from what AWS has to what is recorded. One that is gone is marked, so that the next deploy makes it again. */
function reverting(call: Call, record: ResourceRecord, { live, differences }: Sighting): Draft {
  if (!live) return { kind: 'record', before: record, after: annotated(record, { suspect: true }) };
  const { tagProperty } = call.provider;
  const drifted = new Set(differences.map(({ path: [key = ''] }) => key));
  const asDeclared = (key: string): Json | undefined => {
    const value = own(live, key);
    return key === tagProperty && isObject(value) && !isObject(own(record.properties, key))
      ? toTagList(value as Tags)
      : value;
  };
  const properties = [...drifted].reduce(
    (all: JsonObject, key) => withValue(all, [key], asDeclared(key)),
    record.properties,
  );
  const stackTags = drifted.has(tagProperty ?? '') ? undefined : record.cdkwave?.stackTags;
  const after = annotated({ ...record, observedProperties: baselineOf(record) }, { attempted: undefined });
  return {
    kind: 'update',
    label: 'UPDATE',
    before: annotated(record, { attempted: { properties, stackTags } }),
    after,
  };
}
