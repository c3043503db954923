/**
 * Orders nodes so that each comes after those it points to, and finds cycles, each with its first node again at its end.
 * No two of the cycles share a node. Edges to anything that is not a node are ignored.
 */
export function sortGraph(edges: Map<string, readonly string[]>): { order: string[]; cycles: string[][] } {
  const order: string[] = [];
  const cycles: string[][] = [];
  const seen = new Set<string>();
  const inCycle = new Set<string>();
  const path: { node: string; next: number }[] = [];
  const positions = new Map<string, number>();

  const enter = (node: string): void => {
    const position = positions.get(node);
    if (position !== undefined && !inCycle.has(node) && !inCycle.has(path.at(-1)?.node ?? node)) {
      const cycle = path.slice(position).map((step) => step.node);
      if (cycle.some((member) => inCycle.has(member))) return;
      for (const member of cycle) inCycle.add(member);
      cycles.push([...cycle, node]);
    } else if (!seen.has(node) && edges.has(node)) {
      seen.add(node);
      positions.set(node, path.length);
      path.push({ node, next: 0 });
    }
  };

  for (const root of edges.keys()) {
    enter(root);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const target = edges.get(step.node)?.[step.next++];
      if (target !== undefined) {
        enter(target);
      } else {
        path.pop();
        positions.delete(step.node);
        order.push(step.node);
      }
    }
  }
  return { order, cycles };
}
