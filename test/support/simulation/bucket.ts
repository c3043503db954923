import { createHash } from 'node:crypto';
import { Conflict, type Expected, type Objects, type Stored } from '../../../lambdas/store/objects';
import type { Versions } from '../../../lambdas/store/versions';

/** Carries one outside call: it may delay it, lose it, or never return. */
export type Wire = <T>(name: string, effect: () => T) => Promise<T>;

export const direct: Wire = async (_, effect) => effect();

/** A bucket with S3's conditional writes. Equal bodies have equal ETags, as there. */
export class MemoryBucket {
  readonly objects = new Map<string, Stored>();
  /** Every body that was ever written. */
  readonly written: { key: string; body: string }[] = [];
  /** The ids of the versions that were deleted for good. An id is a place in `written`. */
  private readonly purged = new Set<string>();
  onWrite: (key: string, body: string) => void = () => undefined;

  constructor(readonly name: string) {}

  json(key: string) {
    const stored = this.objects.get(key);
    return stored && JSON.parse(stored.body);
  }

  write(key: string, body: string, expected?: Expected) {
    if (expected !== undefined && (this.objects.get(key)?.etag ?? null) !== expected) throw new Conflict(key);
    const etag = createHash('md5').update(body).digest('hex');
    this.objects.set(key, { body, etag });
    this.written.push({ key, body });
    this.onWrite(key, body);
    return etag;
  }

  /** What a bucket with versioning still holds, oldest first. */
  versions() {
    return this.written.map((each, place) => ({ ...each, id: `${place}` })).filter(({ id }) => !this.purged.has(id));
  }

  versionsOver(wire: Wire = direct): Versions {
    const { objects } = this;
    const versions = () => this.versions();
    return {
      async *keys(prefix) {
        yield await wire(`list ${prefix}`, () => [...objects.keys()].filter((key) => key.startsWith(prefix)).sort());
      },
      of: (key) =>
        wire(`list versions ${key}`, () =>
          this.versions()
            .filter((each) => each.key === key)
            .reverse()
            .map(({ id }, age) => ({ id, isLatest: age === 0 && objects.has(key) })),
        ),
      async *under(prefix) {
        yield await wire(`list versions ${prefix}`, () => {
          const all = versions().filter(({ key }) => key.startsWith(prefix));
          const newest = new Map(all.map(({ key, id }) => [key, id]));
          return all
            .reverse()
            .map(({ key, id }) => ({ key, id, isLatest: newest.get(key) === id && objects.has(key) }));
        });
      },
      read: (key, id) => wire(`get version ${key}`, () => versions().find((each) => each.id === id)?.body),
      delete: (key, ids) => wire(`delete versions ${key}`, () => (ids.forEach((id) => this.purged.add(id)), [])),
    };
  }

  over(wire: Wire = direct): Objects {
    return {
      bucket: this.name,
      get: (key) => wire(`get ${key}`, () => this.objects.get(key)),
      put: (key, body, expected) => wire(`put ${key}`, () => this.write(key, body, expected)),
      list: (prefix) =>
        wire(`list ${prefix}`, () => [...this.objects.keys()].filter((key) => key.startsWith(prefix)).sort()),
      listSome: (prefix, mostPages) =>
        wire(`list ${prefix}`, () => {
          const keys = [...this.objects.keys()].filter((key) => key.startsWith(prefix)).sort();
          return keys.length > mostPages * 1000 ? undefined : keys;
        }),
      delete: (key, expected) =>
        wire(`delete ${key}`, () => {
          const etag = this.objects.get(key)?.etag;
          if (etag !== undefined && expected !== undefined && etag !== expected) throw new Conflict(key);
          this.objects.delete(key);
        }),
    };
  }
}
