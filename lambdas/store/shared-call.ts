/**
 * A call that many want made at about the same time. Each caller gets the answer of one that began after it asked, so
 * that is as fresh as a call of its own. Those who ask while one is under way share the next.
 */
export class SharedCall<Ask, Answer> {
  private next?: { asks: Ask[]; answer: Promise<Answer> };
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly call: (asks: Ask[]) => Promise<Answer>,
    /** Waits for more callers. */
    private readonly gather: () => Promise<void>,
  ) {}

  join(ask: Ask): Promise<Answer> {
    if (!this.next) {
      const asks: Ask[] = [];
      const answer = Promise.all([this.last, this.gather()]).then(() => {
        this.next = undefined;
        return this.call(asks);
      });
      this.last = answer.catch(() => undefined);
      this.next = { asks, answer };
    }
    this.next.asks.push(ask);
    return this.next.answer;
  }
}
