export interface Version {
  id: string;
  isLatest: boolean;
}

export interface KeyedVersion extends Version {
  key: string;
}

/** What scrub needs of a bucket besides `Objects`. */
export interface Versions {
  /** The current keys under a prefix, a page at a time. */
  keys(prefix: string): AsyncIterable<string[]>;
  /** One key's versions, newest first, without its delete markers. */
  of(key: string): Promise<Version[]>;
  /** The versions of every key under a prefix, deleted keys too, a page at a time. Each key's newest comes first. */
  under(prefix: string): AsyncIterable<KeyedVersion[]>;
  /** Undefined when that version has been deleted. */
  read(key: string, id: string): Promise<string | undefined>;
  /** Deletes versions for good, and returns the ids that S3 would not delete. */
  delete(key: string, ids: string[]): Promise<string[]>;
}
