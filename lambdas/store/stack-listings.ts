import type { StackRef } from '../contract/keys';
import { SharedCall } from './shared-call';
import type { StateBucket } from './state-bucket';

/** A page of a listing costs as much as a read, and for this many stacks it takes the place of a dozen. */
const STACKS_PER_PAGE = 4;

/** The keys under a prefix. It says nothing of any other. */
export class Listing {
  private readonly keys: Set<string>;

  constructor(
    private readonly prefix: string,
    keys: string[],
  ) {
    this.keys = new Set(keys);
  }

  lacks(key: string): boolean {
    return key.startsWith(this.prefix) && !this.keys.has(key);
  }
}

/** Lists the files of stacks in the state bucket: of many in one call, if they ask together and the bucket is not too full. */
export class StackListings {
  private readonly shared: SharedCall<string, Listing | undefined>;
  private isTooFull = false;

  constructor(
    private readonly bucket: StateBucket,
    gather: () => Promise<void>,
  ) {
    this.shared = new SharedCall(async (prefixes) => {
      if (prefixes.length <= STACKS_PER_PAGE || this.isTooFull) return undefined;
      const listing = await this.list(commonStart(prefixes), Math.ceil(prefixes.length / STACKS_PER_PAGE));
      this.isTooFull = listing === undefined;
      return listing;
    }, gather);
  }

  /** A listing that began after this call. Undefined if the stack has too many files for one. */
  async of({ name }: StackRef): Promise<Listing | undefined> {
    const prefix = `${this.bucket.keys.prefix}/${name}/`;
    return (await this.shared.join(prefix)) ?? this.list(prefix, 1);
  }

  private async list(prefix: string, mostPages: number): Promise<Listing | undefined> {
    const keys = await this.bucket.objects.listSome?.(prefix, mostPages);
    return keys && new Listing(prefix, keys);
  }
}

function commonStart(texts: string[]): string {
  return texts.reduce((common, text) => {
    let length = 0;
    while (length < common.length && common[length] === text[length]) length++;
    return common.slice(0, length);
  });
}
