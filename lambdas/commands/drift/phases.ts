import type { Call } from '../../apply/call';
import type { Phase, WaveContext } from '../../apply/context';
import { baselineOf, checkDrift, type ReadBack } from '../../apply/read-back/check';
import { readingPhase } from '../../apply/read-back/phase';
import type { Intent } from '../../apply/task';
import { isDrift } from '../../contract/drift';
import { warning } from '../../contract/journal';
import { isObject, type Json, type JsonObject, own } from '../../contract/json';
import { withValue } from '../../contract/likeness';
import { annotated, type ResourceRecord } from '../../contract/state';
import type { Tags } from '../../providers/provider';
import { toTagList } from '../../providers/shared/tags';
import { accepting } from './accept';
import { exceeds } from './changes';

/** Reads each resource for a question, and acts on nothing. */
export function previewPhase(context: WaveContext): Phase {
  const { working, journal } = context;
  const unseen = [...working.state.resources.keys()].filter((address) => !working.findings.has(address));
  return readingPhase(context, 'preview', unseen, async (call, address, record) => {
    const { finding } = await checkDrift(call, context, address, record);
    journal.append({ type: 'surveyed', address, finding: { ...finding, preview: true } });
    return undefined;
  });
}

/** `drift --accept`, `--revert` and `state refresh-observed`: reads each resource, and acts on what it finds. */
export function reconcilePhase(context: WaveContext): Phase {
  const { plan, working, journal } = context;
  const unseen = [...working.state.resources.keys()].filter(
    (address) => !working.findings.has(address) || working.findings.get(address)?.preview,
  );
  return readingPhase(context, 'reconcile', unseen, async (call, address, record) => {
    const readBack = await checkDrift(call, context, address, record);
    const { finding, live } = readBack;
    if (exceeds(plan, address, finding)) {
      journal.append({ type: 'surveyed', address, finding: { ...finding, left: true } });
      if (isDrift(finding) || plan.options.driftAction === 'refresh') {
        const text = `${finding.path} is no longer as the plan showed it, so it was left as it is. Run the command again.`;
        journal.append(warning(text, `left ${address}`));
      }
      return undefined;
    }
    journal.append({ type: 'surveyed', address, finding });
    if (plan.options.driftAction === 'refresh') {
      if (live) journal.append({ type: 'observed', address, properties: live });
      return undefined;
    }
    if (!isDrift(finding)) return undefined;
    const intent =
      plan.options.driftAction === 'accept' ? accepting(call, record, readBack) : reverting(call, record, readBack);
    return { ...intent, final: true };
  });
}

/** Reads again what was acted on. Only that shows whether its drift is gone. */
export function confirmPhase(context: WaveContext): Phase {
  const { plan, working, journal } = context;
  const resolution = plan.options.driftAction === 'revert' ? 'reverted' : 'accepted';
  const open = [...working.findings].filter(([, finding]) => isDrift(finding) && !finding.left);
  for (const [address, finding] of open) {
    if (!working.state.resources.has(address))
      journal.append({ type: 'surveyed', address, finding: { ...finding, resolution } });
  }
  const drifted = new Map(open.filter(([, { status }]) => status === 'drifted'));
  return readingPhase(context, 'confirm', [...drifted.keys()], async (call, address, record) => {
    const { finding } = await checkDrift(call, context, address, record);
    const first = drifted.get(address) ?? finding;
    journal.append({
      type: 'surveyed',
      address,
      finding: finding.status === 'clean' ? { ...first, resolution } : finding,
    });
    return undefined;
  });
}

/** An update from what AWS has to what is recorded. One that is gone is marked, so that the next deploy makes it again. */
function reverting(call: Call, record: ResourceRecord, { live, differences }: ReadBack): Intent {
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
