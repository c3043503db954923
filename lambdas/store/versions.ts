export interface Version {
  id: string;
  isLatest: boolean;
}

/** What scrub needs of a bucket besides `Objects`. */
export interface Versions {
  /** The current keys under a prefix, a page at a time. */
  keys(prefix: string): AsyncIterable<string[]>;
  /** One key's versions, newest first, without its delete markers. */
  of(key: string): Promise<Version[]>;
  /** Deletes versions for good, and returns the ids that S3 would not delete. */
  delete(key: string, ids: string[]): Promise<string[]>;
}
