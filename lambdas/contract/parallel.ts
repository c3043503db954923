/** Like `Promise.all` over `map`, with at most `limit` at once. After a failure, no more are started. */
export async function inParallel<A, B>(
  items: A[],
  work: (item: A, place: number) => Promise<B>,
  limit = 16,
): Promise<B[]> {
  const results: B[] = [];
  const waiting = [...items.entries()];
  const worker = async (): Promise<void> => {
    for (let next = waiting.shift(); next; next = waiting.shift()) {
      const [place, item] = next;
      results[place] = await work(item, place).catch((error: unknown) => {
        waiting.length = 0;
        throw error;
      });
    }
  };
  await Promise.all(Array.from({ length: limit }, worker));
  return results;
}
