import { addressIn, enclosing, scopeOf } from '../contract/address';

/** For each node, the nodes that must finish before it starts. */
export type Graph = Map<string, string[]>;

/** Work on one resource. Its nodes run in the order given. */
export interface Item {
  address: string;
  nodes: string[];
  /** Logical ids in its own scope. */
  dependencies: string[];
}

/** The node that stands before everything in a scope. */
export const gateOf = (scope: string): string => `gate ${scope}`;
const wholeOf = (address: string): string => `whole ${address}`;

/**
 * Lays out work on a flattened stack. `forward` puts a resource after what it depends on, and `reverse` before it. A
 * nested stack counts as one resource to its neighbours, and the work on its own row comes last in both directions.
 *
 * The graph has nodes of its own besides the items', which do nothing but wait.
 */
export function layOut(
  items: Item[],
  direction: 'forward' | 'reverse',
  dependenciesOfRow: (scope: string) => string[],
): Graph {
  const graph: Graph = new Map();
  const add = (node: string, ...after: string[]): void => {
    for (const each of [node, ...after]) if (!graph.has(each)) graph.set(each, []);
    graph.get(node)?.push(...after);
  };
  // Each end is where the dependent side and the depended-on side of something attach: for a chain, two nodes.
  const needs = (dependent: string, dependency: string): void =>
    direction === 'forward' ? add(dependent, dependency) : add(dependency, dependent);
  const needsAll = (dependent: string, address: string, logicalIds: string[]): void => {
    for (const logicalId of logicalIds) needs(dependent, wholeOf(addressIn(scopeOf(address), logicalId)));
    needs(dependent, gateOf(scopeOf(address)));
  };

  const scopes = new Set(items.flatMap(({ address }) => enclosing(address)));
  const insideOf = (scope: string): string => (scope === '' ? wholeOf('') : `inside ${scope}`);
  for (const scope of scopes) {
    needsAll(gateOf(scope), scope, dependenciesOfRow(scope));
    needs(insideOf(scope), gateOf(scope));
    needs(wholeOf(scope), insideOf(scope));
    needs(insideOf(scopeOf(scope)), wholeOf(scope));
  }
  for (const { address, nodes, dependencies } of items) {
    const [first = '', last = ''] = [nodes[0], nodes.at(-1)];
    nodes.forEach((node, index) => add(node, ...nodes.slice(Math.max(0, index - 1), index)));
    const [inner, outer] = direction === 'forward' ? [first, last] : [last, first];
    needsAll(inner, address, dependencies);
    needs(wholeOf(address), outer);
    needs(insideOf(scopeOf(address)), wholeOf(address));
    if (scopes.has(address)) add(first, direction === 'forward' ? insideOf(address) : gateOf(address));
  }
  return withoutCycles(graph);
}

/** Templates are checked for cycles, but records from several deploys, or edited by hand, can still form one. */
function withoutCycles(graph: Graph): Graph {
  const kept: Graph = new Map();
  const onPath = new Set<string>();
  for (const root of graph.keys()) {
    const path = kept.has(root) ? [] : [{ node: root, next: 0 }];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      if (!kept.has(top.node)) kept.set(top.node, []);
      onPath.add(top.node);
      const before = graph.get(top.node)?.[top.next++];
      if (before === undefined) {
        onPath.delete(top.node);
        path.pop();
      } else if (!onPath.has(before)) {
        kept.get(top.node)?.push(before);
        if (!kept.has(before)) path.push({ node: before, next: 0 });
      }
    }
  }
  return kept;
}

export function followersIn(graph: Graph): Graph {
  const followers: Graph = new Map([...graph.keys()].map((node) => [node, []]));
  for (const [node, after] of graph) for (const before of after) followers.get(before)?.push(node);
  return followers;
}

/** For each node, the weight of the heaviest path that starts with it. */
export function remainingPaths(graph: Graph, weightOf: (node: string) => number): Map<string, number> {
  const followers = followersIn(graph);
  const waiting = new Map([...followers].map(([node, list]) => [node, list.length]));
  const paths = new Map<string, number>();
  const ready = [...waiting].filter(([, count]) => count === 0).map(([node]) => node);
  for (let node = ready.pop(); node !== undefined; node = ready.pop()) {
    const heaviest = (followers.get(node) ?? []).reduce((most, each) => Math.max(most, paths.get(each) ?? 0), 0);
    paths.set(node, weightOf(node) + heaviest);
    for (const before of graph.get(node) ?? []) {
      waiting.set(before, (waiting.get(before) ?? 0) - 1);
      if (waiting.get(before) === 0) ready.push(before);
    }
  }
  return paths;
}
