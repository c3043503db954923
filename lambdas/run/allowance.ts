/** A limit on the sum of the work that goes on at once. Work that exceeds it by itself goes on alone. */
export class Allowance {
  private spent = 0;
  private waiting: (() => void)[] = [];

  constructor(private readonly limit: number) {}

  hasRoomFor(amount: number): boolean {
    return this.spent === 0 || this.spent + amount <= this.limit;
  }

  /** Waits until there is room. */
  async spend<T>(amount: number, work: () => Promise<T>): Promise<T> {
    while (!this.hasRoomFor(amount)) await new Promise<void>((wake) => this.waiting.push(wake));
    this.spent += amount;
    try {
      return await work();
    } finally {
      this.spent -= amount;
      for (const wake of this.waiting.splice(0)) wake();
    }
  }
}
