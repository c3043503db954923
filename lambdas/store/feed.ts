import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { type RunEvent, runEvent } from '../contract/events';
import { runKeys } from '../contract/keys';
import { type RunResult, runResult } from '../contract/results';
import { getJson, type Objects } from './objects';

const batch = z.array(runEvent);

/** Adds events to a run's feed. Each needs an `id`, because a task that runs twice publishes twice. */
export async function publish(runs: Objects, runId: string, stack: number, events: RunEvent[]): Promise<void> {
  if (events.length === 0) return;
  const key = `${runKeys.feed(runId)}${stack}/${Date.now()}-${randomUUID().slice(0, 8)}.json`;
  await runs.put(key, JSON.stringify(events));
}

/** Reads a run's feed from its start. Each `poll` is one listing, and a read of each batch that is new. */
export class FeedReader {
  private readonly seenKeys = new Set<string>();
  private readonly seenEvents = new Set<string | undefined>();
  private readonly prefix: string;

  /** With `stack`, only that stack's events are read, and never the result. */
  constructor(
    private readonly runs: Objects,
    private readonly runId: string,
    stack?: number,
  ) {
    this.prefix = runKeys.feed(runId) + (stack === undefined ? '' : `${stack}/`);
  }

  /** The events not yet returned, oldest first. When there is a result, they are the last. */
  async poll(): Promise<{ events: RunEvent[]; result?: RunResult }> {
    const resultKey = runKeys.result(this.runId);
    const keys = await this.runs.list(this.prefix);
    const fresh = keys.filter((key) => key !== resultKey && !this.seenKeys.has(key));
    const [result, batches] = await Promise.all([
      keys.includes(resultKey) ? getJson(this.runs, resultKey, runResult) : undefined,
      Promise.all(fresh.map((key) => getJson(this.runs, key, batch))),
    ]);
    for (const key of fresh) this.seenKeys.add(key);
    const events = batches
      .flatMap((events) => events ?? [])
      .filter(({ id }) => !this.seenEvents.has(id) && this.seenEvents.add(id));
    return { events: events.sort((a, b) => a.timestamp.localeCompare(b.timestamp)), result };
  }
}
