import type { Objects, Stored } from './objects';

const MOST_KEPT = 20;

/** Remembers objects that never change once they exist, so that the tasks of a warm Lambda read each only once. */
export class WrittenOnce {
  private readonly kept = new Map<string, Stored>();

  constructor(private readonly keys: RegExp) {}

  over(objects: Objects): Objects {
    return {
      bucket: objects.bucket,
      list: (prefix) => objects.list(prefix),
      delete: (key, expected) => objects.delete(key, expected),
      get: async (key) => this.kept.get(key) ?? this.keep(key, await objects.get(key)),
      put: async (key, body, expected) => {
        const etag = await objects.put(key, body, expected);
        this.keep(key, { body, etag });
        return etag;
      },
    };
  }

  private keep(key: string, stored: Stored | undefined): Stored | undefined {
    if (stored && this.keys.test(key)) this.kept.set(key, stored);
    for (const oldest of [...this.kept.keys()].slice(0, -MOST_KEPT)) this.kept.delete(oldest);
    return stored;
  }
}
