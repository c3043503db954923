import { type Held, resourcesOfOthers } from '../store/other-stacks';
import type { StateBucket } from '../store/state-bucket';
import type { Ledger } from './ledger';

/** Whose a resource is. */
export class Ownership {
  private others?: Promise<Held[]>;

  constructor(
    private readonly ledger: Ledger,
    private readonly bucket: StateBucket,
  ) {}

  /** What every other stack holds. That means reading all their records, so it is for rare cases only. */
  heldByOthers(): Promise<Held[]> {
    return (this.others ??= resourcesOfOthers(this.bucket, this.ledger.stack));
  }
}
