/** Where a resource that is leaving for another stack waits, if its own stack needs its address first. */
export function parkedAt(address: string): string {
  return `${address}Leaving`;
}
