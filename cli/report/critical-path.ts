import { addressIn, enclosing, scopeOf } from '../../lambdas/contract/address';
import { groupBy } from '../../lambdas/contract/groups';
import type { PlanOutline } from '../../lambdas/contract/stored-run';
import { PHASES, type Span } from './spans';

export interface CriticalPath {
  /** First to last. */
  spans: Span[];
  /** The plan does not say what some of these resources depend on, so their order in time stands in for it. */
  inferred: boolean;
}

/**
 * The operations that decided how long a stack took. In each phase it starts from the one that ended last, and goes
 * back to whichever of those that it had to wait for ended last. Deletes and rollbacks wait for their dependents.
 */
export function criticalPath(spans: Span[], plan: PlanOutline | undefined): CriticalPath {
  const dependencies = dependenciesIn(plan);
  const path: CriticalPath = { spans: [], inferred: false };
  for (const phase of PHASES) {
    const own = spans.filter((span) => span.phase === phase);
    const known = own.every(({ address }) => dependencies.has(address));
    const blockerOf = known
      ? byDependencies(own, phase === 'forward' ? dependencies : inverted(dependencies))
      : ({ start }: Span): Span | undefined => latest(own.filter((each) => each.end <= start && each.start < start));
    const chain = new Set<Span>();
    for (let span = latest(own); span && !chain.has(span); span = blockerOf(span)) chain.add(span);
    path.spans.push(...[...chain].reverse());
    path.inferred ||= !known && own.length > 1;
  }
  return path;
}

/** For each address, the addresses that it waits for. */
type Needs = Map<string, string[]>;

function dependenciesIn(plan: PlanOutline | undefined): Needs {
  const steps = Object.entries(plan?.steps ?? {}).map(([address, { resource }]) => ({ address, ...resource }));
  return new Map(
    [...(plan?.removals ?? []), ...steps].flatMap(({ address, dependencies }) =>
      dependencies ? [[address, dependencies.map((logicalId) => addressIn(scopeOf(address), logicalId))]] : [],
    ),
  );
}

function inverted(needs: Needs): Needs {
  const links = [...needs].flatMap(([address, list]) => list.map((needed) => ({ address, needed })));
  const byNeeded = groupBy(links, ({ needed }) => needed);
  return new Map([...byNeeded].map(([needed, group]) => [needed, group.map(({ address }) => address)]));
}

/** As the scheduler has it: a nested stack is one resource to its neighbours, and its own row comes last. */
function byDependencies(spans: Span[], needs: Needs): (span: Span) => Span | undefined {
  const spansAt = groupBy(spans, ({ address }) => address);
  const addresses = new Set([...spansAt.keys()].flatMap((address) => [address, ...enclosing(address)]));
  const inside = groupBy(addresses, scopeOf);
  const waitedFor = new Map<string, Span | undefined>();

  // A resource with no work of its own passes on the wait for what it depends on.
  const lastOf = (address: string): Span | undefined => latest(spansAt.get(address) ?? []) ?? before(address);
  const before = (address: string): Span | undefined => {
    if (!waitedFor.has(address)) {
      // Set first, because dependencies from several deploys can form a cycle.
      waitedFor.set(address, undefined);
      const needed = [address, ...enclosing(address)].flatMap((each) => needs.get(each) ?? []);
      waitedFor.set(address, latest([...needed, ...(inside.get(address) ?? [])].map(lastOf)));
    }
    return waitedFor.get(address);
  };
  return (span) => {
    const siblings = spansAt.get(span.address) ?? [];
    return siblings[siblings.indexOf(span) - 1] ?? before(span.address);
  };
}

/** The operation that ended last. Of two that end together, the later in the list. */
function latest(spans: (Span | undefined)[]): Span | undefined {
  return spans.reduce((last, span) => (span && (!last || span.end >= last.end) ? span : last), undefined);
}
