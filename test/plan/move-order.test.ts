import { orderForMoves } from '../../lambdas/plan/move-order';

test.each<[string, number[][], number[], [number, number][], number[][]]>([
  ['the source goes first where the order is open', [[], []], [0, 0], [[1, 0]], [[0, 1]]],
  ['a source that reads the receiver stays after it', [[1], []], [0, 0], [[0, 1]], []],
  ['also through a third stack', [[2], [], [1]], [0, 0, 0], [[0, 1]], [[0, 1]]],
  ['a source of a later stage stays after the receiver', [[], []], [1, 0], [[0, 1]], [[0, 1]]],
  // prettier-ignore
  ['moves both ways make no circle', [[], []], [0, 0], [[0, 1], [1, 0]], [[1, 0]]],
  // prettier-ignore
  ['nor do moves round three stacks', [[], [], []], [0, 0, 0], [[0, 1], [1, 2], [2, 0]], [[1, 0], [2, 1], [2, 0]]],
])('%s', (_, after, stages, pairs, edges) => {
  expect(orderForMoves({ stacks: stages.map((stage) => ({ stage })), after }, pairs)).toEqual(edges);
});
