import type { ResourceRecord } from '../contract/state';
import { type Graph, type Item, layOut } from './graph';

/** One step of a rollback. Those at one address are given in the order in which they must run. */
export interface Undoing {
  node: string;
  address: string;
  /** The record as the failed run wanted it. */
  from: ResourceRecord;
  /** The earlier record that it puts back. Absent for a step that deletes, or makes again what was deleted. */
  restores?: ResourceRecord;
}

/**
 * Orders a rollback as a deploy of the old template: first the steps that restore, each after those that it used to
 * depend on, and then the rest, each before what the failed run made it depend on. A step that fails holds back only
 * the steps that need it.
 */
export function rollbackOrder(
  steps: Undoing[],
  resources: Map<string, ResourceRecord>,
  dependenciesOfRow: (scope: string) => string[],
): Graph {
  const restoring = steps.filter(({ restores }) => restores);
  const isRestoring = new Set(restoring.map(({ node }) => node));

  // A resource that did not change still passes an order on, from what it depends on to what depends on it.
  const old = new Map([
    ...resources,
    ...restoring.flatMap(({ address, restores }) => (restores ? [[address, restores] as const] : [])),
  ]);
  const forward = layOut(
    [...old].map(([address, record]) => ({
      address,
      nodes: [`was ${address}`, ...restoring.filter((step) => step.address === address).map(({ node }) => node)],
      dependencies: record.dependencies ?? [],
    })),
    'forward',
    (scope) => old.get(scope)?.dependencies ?? [],
  );

  // In the order of deletes, a stand-in waits for each restoring step, so that no such step waits for a delete.
  const items = new Map<string, Item>();
  for (const { node, address, from } of steps) {
    const { nodes = [], dependencies = [] } = items.get(address) ?? {};
    items.set(address, {
      address,
      nodes: [...nodes, isRestoring.has(node) ? `after ${node}` : node],
      dependencies: [...dependencies, ...(from.dependencies ?? [])],
    });
  }
  const graph = layOut([...items.values()], 'reverse', dependenciesOfRow);
  for (const node of isRestoring) graph.get(`after ${node}`)?.push(node);

  const named = (node: string): string => (isRestoring.has(node) ? node : `old ${node}`);
  for (const [node, after] of forward) graph.set(named(node), after.map(named));
  return graph;
}
