import * as z from 'zod';
import { moveChange } from './changes';
import type { Json } from './json';
import type { RunOptions } from './request';

/** Where a resource is kept: a top-level stack's name, and an address in it. A move never leaves its region. */
export const place = z.object({ stack: z.string(), address: z.string() });
export type Place = z.infer<typeof place>;

/** A resource that is to belong to another address, and stay what it is. */
export const move = z.object({ from: place, to: place });
export type Move = z.infer<typeof move>;

export function isBetweenStacks({ from, to }: Move): boolean {
  return from.stack !== to.stack;
}

/** A place as `--move` takes it: `Stack.LogicalId`, or `Stack.Child~LogicalId`. */
export function nameOf({ stack, address }: Place): string {
  return `${stack}.${address}`;
}

const foundMove = move.extend({
  /** Tells at a stack's turn whether this is still the resource that was meant. */
  physicalId: z.string().optional(),
  /** Its new address had a resource too. */
  displaces: z.boolean().optional(),
  change: moveChange,
});
export type FoundMove = z.infer<typeof foundMove>;

/** What comparing the stacks of a run has found for one of them. */
export const finding = z.object({
  moves: z.array(foundMove),
  /** What `--refactor` would move besides. */
  possibleMoves: z.array(moveChange),
  warnings: z.array(z.string()),
  /** By address, why a resource must not be changed: a `--move` may mean it, and cannot move it. */
  frozen: z.record(z.string(), z.string()).optional(),
  /** The addresses that a `--move` names as old and the app still has, each with the flag's new construct. */
  successors: z.record(z.string(), z.string()).optional(),
});
export type Finding = z.infer<typeof finding>;

/** A run, with what its survey has found for each stack, by the stack's place in it. */
interface Surveyed {
  stacks: { name: string }[];
  findings?: Record<string, Json>;
}

export function findingOf({ findings }: Surveyed, stack: number): Finding | undefined {
  return finding.safeParse(findings?.[stack]).data;
}

/** The other stacks that a stack of the run gives resources to, or gets some from. They are in its region. */
export function movePartnersOf(run: Surveyed, stack: number): string[] {
  const ends = (findingOf(run, stack)?.moves ?? []).flatMap(({ from, to }) => [from.stack, to.stack]);
  return [...new Set(ends)].filter((name) => name !== run.stacks[stack]?.name).sort();
}

export function wantsMoves({ refactor = false, moves = [] }: Pick<RunOptions, 'refactor' | 'moves'>): boolean {
  return refactor || moves.length > 0;
}

/** Where a resource that is leaving for another stack waits, if its own stack needs its address first. */
export function parkedAt(address: string): string {
  return `${address}Leaving`;
}
