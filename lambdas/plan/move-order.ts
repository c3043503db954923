/** The part of a run that decides which stack comes first. */
interface Ordering {
  stacks: { stage?: number }[];
  after: number[][];
}

/**
 * The two stacks of a move never run side by side, and the second is cancelled if the first fails. Where the app leaves
 * the order open the source goes first, because nothing has then left it if either fails. Stacks are given by their places.
 */
export function orderForMoves(
  { stacks, after }: Ordering,
  pairs: [source: number, receiver: number][],
): [later: number, earlier: number][] {
  const needs = stacks.map((_, place) => new Set(after[place]));
  const stageOf = (place: number): number => stacks[place]?.stage ?? 0;
  const follows = (later: number, earlier: number): boolean => {
    const reached = new Set([later]);
    for (const place of reached) for (const next of needs[place] ?? []) reached.add(next);
    return reached.has(earlier) || stageOf(later) > stageOf(earlier);
  };
  return pairs.flatMap(([source, receiver]) => {
    const [later, earlier] = follows(source, receiver) ? [source, receiver] : [receiver, source];
    if (needs[later]?.has(earlier)) return [];
    needs[later]?.add(earlier);
    return [[later, earlier]];
  });
}
