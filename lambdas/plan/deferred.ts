import { enclosing, isWithin } from '../contract/address';
import { type Changes, KNOWN_AFTER_DEPLOY, type ResourceChange, type ValueChange } from '../contract/changes';
import { own, stringsIn } from '../contract/json';
import type { Policy } from '../contract/state';
import type { CompiledResource, Deferral } from '../template/compiled';
import { addressOf } from './disclose';
import type { Plan, Work } from './plan';
import { changeFor, keeps, type Loss } from './removals';

// A deferred nested stack needs a value that only the resources before it can give. Its part of the plan is a preview,
// which is never run: at its turn it is planned again, and the result takes the preview's place.

type Scopes = Record<string, { deferred?: Deferral }>;

export function deferredScopes({ scopes }: { scopes: Scopes }): string[] {
  return Object.keys(scopes).filter((scope) => scopes[scope]?.deferred);
}

/** Whether a scope is deferred, or lies inside one that is. */
export function isPreviewed(scope: string, scopes: Scopes): boolean {
  return [scope, ...enclosing(scope)].some((each) => own(scopes, each)?.deferred);
}

/** Whether the template may turn out to have a resource at this address, though none was compiled. */
export function mayAppear(address: string, scopes: Scopes): boolean {
  return enclosing(address).some((each) => own(scopes, each)?.deferred?.incomplete);
}

const LATER = "is decided at its nested stack's turn";

/** Adds to a resource's change what is not decided yet. `deferral` is for a nested stack's own row. */
export function withUndecided(
  change: ResourceChange,
  { undecided = [] }: CompiledResource,
  deferral: Deferral | undefined,
  recordedPolicy: Policy | undefined,
): ResourceChange {
  const notes = [
    ...undecided.map((part) =>
      part === 'Condition' ? `whether it exists ${LATER}` : `its ${part} attribute ${LATER}`,
    ),
    ...(deferral ? [`is planned at its turn, which decides ${listed(deferral.reasons)}`] : []),
  ];
  if (notes.length === 0) return change;
  const mayGo = change.action === 'update' && undecided.includes('Condition');
  return {
    ...change,
    decidedLater: true,
    possibleImpact: mayGo ? possibleLoss(recordedPolicy) : undefined,
    properties: change.properties.filter(({ name }) => !undecided.some((part) => part === name)),
    notes: [...(change.notes ?? []), ...notes],
  };
}

/** The line of a recorded resource of which `mayAppear` holds. */
export function undecidedLoss(stack: string, loss: Loss): ResourceChange {
  return {
    ...changeFor(stack, loss),
    action: 'update',
    impact: undefined,
    decidedLater: true,
    possibleImpact: possibleLoss(loss.policy),
    notes: [`whether it exists ${LATER}`],
  };
}

function possibleLoss(policy: Policy | undefined): ResourceChange['possibleImpact'] {
  return keeps(policy) ? 'may be orphaned' : 'may be destroyed';
}

const MOST_REASONS = 5;

export function listed(reasons: string[]): string {
  const more = reasons.length > MOST_REASONS ? [`${reasons.length - MOST_REASONS} more`] : [];
  return new Intl.ListFormat('en').format([...reasons.slice(0, MOST_REASONS), ...more]);
}

/** Those of a preview's changes that its turn cannot take back. */
export function certainPartOf(changes: Changes): Changes {
  const isCertain = ({ after }: ValueChange): boolean =>
    !stringsIn(after).some((text) => text.includes(KNOWN_AFTER_DEPLOY));
  const resources = changes.resources.flatMap((change): ResourceChange[] => {
    if (change.decidedLater) return [];
    if (change.action !== 'update') return [change];
    const properties = change.properties.filter(isCertain);
    const impact = change.impact === 'may be replaced' ? undefined : change.impact;
    return properties.length > 0 || impact ? [{ ...change, properties, impact }] : [];
  });
  return { ...changes, resources, outputs: changes.outputs.filter(isCertain) };
}

/** A plan in which a nested stack's preview has given way to `part`, the plan that was made at its turn. */
export function withPart(plan: Plan, scope: string, part: Work): Plan {
  const isOutside = (address: string): boolean => address !== scope && !isWithin(address, scope);
  const merged = <T>(whole: Record<string, T> = {}, inside: Record<string, T> = {}): Record<string, T> => ({
    ...Object.fromEntries(Object.entries(whole).filter(([address]) => isOutside(address))),
    ...inside,
  });
  const warnings = [...new Set([...(plan.changes.warnings ?? []), ...(part.changes.warnings ?? [])])];
  // An earlier approval may have covered the same code.
  const pins = Object.entries(part.pins ?? {}).filter(([address, { key }]) => own(plan.pins, address)?.key !== key);
  return {
    ...plan,
    steps: merged(plan.steps, part.steps),
    scopes: merged(plan.scopes, part.scopes),
    parameterReads: merged(plan.parameterReads, part.parameterReads),
    removals: [...plan.removals.filter(({ address }) => isOutside(address)), ...part.removals],
    exports: { ...plan.exports, ...part.exports, imports: { ...plan.exports.imports, ...part.exports.imports } },
    expected: { ...plan.expected, exports: part.expected.exports },
    seals: plan.seals || part.seals,
    source: plan.source && {
      ...plan.source,
      templates: merged(plan.source.templates, part.source?.templates),
    },
    // A question is named by its gate's place, so the earlier gates keep theirs.
    gates: [...(plan.gates ?? []), ...(part.gates ?? [])],
    pins: { ...plan.pins, ...Object.fromEntries(pins) },
    changes: {
      ...plan.changes,
      resources: [
        ...plan.changes.resources.filter((change) => isOutside(addressOf(plan, change))),
        ...part.changes.resources,
      ],
      warnings: warnings.length > 0 ? warnings : undefined,
    },
  };
}
