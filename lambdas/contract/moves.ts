import * as z from 'zod';

/** Where a resource is kept: a top-level stack's name, and an address in it. A move never leaves its region. */
export const place = z.object({ stack: z.string(), address: z.string() });
export type Place = z.infer<typeof place>;

/** A resource that is to belong to another address, and stay what it is. */
export const move = z.object({ from: place, to: place });
export type Move = z.infer<typeof move>;

export function isBetweenStacks({ from, to }: Move): boolean {
  return from.stack !== to.stack;
}
