import { CdkwaveError } from '../contract/errors';
import { measure, type Optional } from './values';

const MB = 1024 * 1024;
/** How much larger evaluating may make a stack. Compiling has this much, and so has resolving. */
export const MAX_GROWTH_BYTES = 4 * MB;
/** For each byte that may be kept, this many may be built on the way. */
const WORK_PER_BYTE = 8;

/** Ends all evaluating of a stack, where any other failure ends only that of one value. */
export class TooLarge extends CdkwaveError {
  /** The resource or output that was being evaluated, if that is known. */
  where?: string;

  constructor(
    what = 'values grow too large. Functions and loops may add 4 MB to its templates, in all. Repeat less, or move the text into an asset',
  ) {
    super('TEMPLATE_INVALID', `The stack's ${what}.`);
  }
}

/**
 * Bounds what evaluating makes of a stack and its nested stacks. A few nested functions can multiply a short text
 * without end, so each result is counted as it is made, and not only what is left at the end.
 */
export class Budget {
  private built = 0;
  private kept = 0;
  private readonly accounts = new Map<string, Budget>();

  constructor(
    private readonly allowance = 0,
    private readonly whole?: Budget,
  ) {}

  /** Counts a value that a function gave or a name stood for, and hands it back. */
  build<T extends Optional>(value: T): T {
    this.buildBytes(measure(value).size);
    return value;
  }

  buildBytes(bytes: number): void {
    this.add(bytes, 0);
  }

  /** Counts what will be in the plan. */
  keepBytes(bytes: number): void {
    this.add(0, bytes);
  }

  /** A part of this budget for one resource or output. One that is evaluated again counts only once. */
  account(name: string): Budget {
    const earlier = this.accounts.get(name);
    this.built -= earlier?.built ?? 0;
    this.kept -= earlier?.kept ?? 0;
    const account = new Budget(Infinity, this);
    this.accounts.set(name, account);
    return account;
  }

  private add(built: number, kept: number): void {
    this.built += built;
    this.kept += kept;
    this.whole?.add(built, kept);
    const most = this.allowance + MAX_GROWTH_BYTES;
    if (this.kept > most || this.built > WORK_PER_BYTE * most) throw new TooLarge();
  }
}
