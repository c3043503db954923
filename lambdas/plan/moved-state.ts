import { addressIn, logicalIdOf, scopeOf } from '../contract/address';
import type { Move, Place } from '../contract/moves';
import type { ResourceRecord, StackFacts, StackState } from '../contract/state';

/** What comes with a move from another stack. A nested stack's row brings the facts of its scope. */
export interface Arrival {
  record: ResourceRecord;
  facts?: StackFacts;
}

export interface Moving {
  /** Those within a stack, into it and out of it. They all happen at once, so two resources can swap addresses. */
  moves: Move[];
  /** For each move from another stack, by the address that it comes to. */
  arrivals: Record<string, Arrival>;
}

/** A stack's state as it would be after its moves. `state` is left as it is. */
export function stateAfter(
  stack: string,
  state: StackState,
  { moves = [], arrivals = {} }: Partial<Moving>,
): StackState {
  if (moves.length === 0) return state;
  const keyOf = (place: Place): string => `${place.stack} ${place.address}`;
  const destinations = new Map(moves.map(({ from, to }) => [keyOf(from), to]));
  const destinationOf = (place: Place): Place => destinations.get(keyOf(place)) ?? place;

  const held = [...state.resources].map(([address, record]) => ({
    from: { stack, address },
    record,
    facts: state.facts.get(address),
  }));
  const arriving = moves.flatMap(({ from, to }) => {
    const arrival = from.stack !== stack && to.stack === stack ? arrivals[to.address] : undefined;
    return arrival ? [{ from, ...arrival }] : [];
  });

  const resources = new Map<string, ResourceRecord>();
  const facts = new Map([...state.facts].filter(([address]) => !destinations.has(keyOf({ stack, address }))));
  const withoutPolicies = new Set<string>();
  for (const each of [...held, ...arriving]) {
    const to = destinationOf(each.from);
    if (to.stack !== stack) continue;
    resources.set(to.address, withDependenciesMoved(each.record, each.from, destinationOf));
    if (each.facts) facts.set(to.address, each.facts);
    if (each.from.stack === stack && state.withoutPolicies?.has(each.from.address)) withoutPolicies.add(to.address);
  }
  return { ...state, resources, facts, withoutPolicies };
}

/** A record names only dependencies in its own template, so one that ends up elsewhere is dropped. */
function withDependenciesMoved(
  record: ResourceRecord,
  from: Place,
  destinationOf: (place: Place) => Place,
): ResourceRecord {
  if (!record.dependencies) return record;
  const to = destinationOf(from);
  const dependencies = record.dependencies
    .map((logicalId) => destinationOf({ stack: from.stack, address: addressIn(scopeOf(from.address), logicalId) }))
    .filter(({ stack, address }) => stack === to.stack && scopeOf(address) === scopeOf(to.address))
    .map(({ address }) => logicalIdOf(address));
  return { ...record, dependencies: dependencies.length > 0 ? dependencies : undefined };
}
