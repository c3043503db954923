import type { WaveContext } from '../../apply/context';
import { CdkwaveError } from '../../contract/errors';
import { type Json, mapValues, own } from '../../contract/json';
import { isMasked, masked, type Sealer } from '../../contract/sealing';
import { shelved, type StackVersion, unshelved, VERSIONS_KEPT } from '../../contract/stack-versions';
import type { StackFacts } from '../../contract/state';
import { equivalent } from '../../plan/compare';
import type { Plan } from '../../plan/plan';
import { givenIn, listedVersions } from '../../plan/stack-versions';
import { sealLiterals } from '../../template/secret-text';
import { changesStack, hasApplied, movesOf, unfinishedMoves, unfinishedRuns } from './changed';

/** The plan with the stack's versions among the facts that its commit records, so that they take no write of their own. */
export async function withVersionKept(context: WaveContext): Promise<Plan> {
  const { plan, working, access } = context;
  const top = plan.scopes[''];
  // A plan that an earlier release stored has no part. The next run infers its version from the records.
  if (!top?.version || !top.facts.cdkwave) return plan;
  const { unlisted, stackTags, notificationArns } = top.version;
  // A nested stack that was planned at its turn has a part of its own, which is the later one.
  const parts = Object.entries(plan.scopes).sort(([a], [b]) => a.length - b.length);
  const byScope = new Map(
    parts.flatMap(([, { version }]) => version?.templates ?? []).map((each) => [each.scope, each]),
  );
  const source = {
    templates: [...byScope.values()],
    parameters: givenIn(top.facts),
    stackTags,
    notificationArns,
    resources: Object.keys(plan.steps).length,
  };

  const earlier = [...(unlisted ? [unlisted] : []), ...listedVersions(working.state)];
  const [latest] = earlier;
  const moves = [movesOf(context), ...unfinishedMoves(working, plan.runId)].filter(({ length }) => length > 0);
  const versions =
    latest && !(await isNewVersion(context, source, latest))
      ? [{ ...source, runId: latest.runId, startedAt: latest.startedAt, moves: latest.moves }, ...earlier.slice(1)]
      : [{ ...source, runId: plan.runId, startedAt: working.run?.startedAt, moves }, ...earlier];
  const kept = versions.slice(0, VERSIONS_KEPT).map((each) => shelved(withNoEchoOf(top.facts, each, access.vault)));
  const facts = { ...top.facts, cdkwave: { ...top.facts.cdkwave, versions: kept } };
  return { ...plan, scopes: { ...plan.scopes, '': { ...top, facts } } };
}

/** A run that only mends what a failed one left, or tries a delete again, makes no version. */
async function isNewVersion(context: WaveContext, next: StackVersion, latest: StackVersion): Promise<boolean> {
  const { plan, working, access } = context;
  // A resource that was orphaned leaves the template with no operation, and the earlier version still has it.
  if (!(await changesStack(context))) return (latest.resources ?? next.resources) !== next.resources;
  if (hasApplied(context) && unfinishedRuns(working, plan.runId).length === 0) return true;
  const [before, after] = [contentOf(latest), contentOf(next)];
  if (!equivalent(masked(before), masked(after), access.vault)) return true;
  try {
    await access.vault.load([before, after]);
    return !equivalent(before, after, access.vault);
  } catch (error) {
    // An earlier value whose key is gone must not stop this deploy.
    if (error instanceof CdkwaveError) return true;
    throw error;
  }
}

function contentOf({ templates, parameters, stackTags }: StackVersion): Json {
  const byScope = templates.map(({ scope, templateHash, sealed = [] }) => [scope, { templateHash, sealed }] as const);
  return unshelved({ templates: Object.fromEntries(byScope), parameters, stackTags });
}

/** Once a parameter is `NoEcho`, the values that it was given before are no longer left readable. */
function withNoEchoOf({ cdkwave }: StackFacts, version: StackVersion, sealer: Sealer): StackVersion {
  const parameters = mapValues(unshelved(version.parameters), (value, name) =>
    isMasked(own(cdkwave?.parameters, name) ?? '') ? (sealLiterals(value, sealer) as string) : value,
  );
  return { ...version, parameters };
}
