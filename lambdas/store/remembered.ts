import type { Objects, Stored } from './objects';

/**
 * A memory of what has been read and written of some keys of a bucket, for a caller who knows that nobody else changes
 * them. Writes always go through, on their own conditions. One that fails shows that the memory is not to be trusted.
 */
export class Remembered {
  private readonly known = new Map<string, Promise<Stored | undefined>>();
  private readonly written = new Set<string>();
  /** What was listed of these keys no longer holds. */
  private readonly doubted = new Set<string>();

  constructor(
    private readonly keeps: (key: string) => boolean,
    /** Whether a listing shows that the key is not there, which saves its first read. */
    private readonly isAbsent: (key: string) => Promise<boolean>,
  ) {}

  /** The bucket, with this memory in front of it. */
  over(objects: Objects): Objects {
    return {
      bucket: objects.bucket,
      versions: objects.versions,
      list: (prefix) => objects.list(prefix),
      get: (key) => (this.keeps(key) ? (this.known.get(key) ?? this.read(objects, key)) : objects.get(key)),
      put: async (key, body, expected) => {
        this.forget(key);
        const etag = await objects.put(key, body, expected);
        if (this.keeps(key)) {
          this.known.set(key, Promise.resolve({ body, etag }));
          this.written.add(key);
        }
        return etag;
      },
      delete: async (key, expected) => {
        this.forget(key);
        await objects.delete(key, expected);
        if (this.keeps(key)) this.known.set(key, Promise.resolve(undefined));
      },
    };
  }

  /** Whether what it knows of the key is what was written through it. */
  hasWritten(key: string): boolean {
    return this.written.has(key);
  }

  /** The next read of the key goes to the bucket. */
  forget(key: string): void {
    this.known.delete(key);
    this.written.delete(key);
    this.doubted.add(key);
  }

  private read(objects: Objects, key: string): Promise<Stored | undefined> {
    const reading = this.doubted.has(key)
      ? objects.get(key)
      : this.isAbsent(key).then((isAbsent) => (isAbsent ? undefined : objects.get(key)));
    this.known.set(key, reading);
    reading.catch(() => this.forget(key));
    return reading;
  }
}
