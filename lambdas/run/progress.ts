import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { failure } from '../contract/errors';
import { jobKeys, pass } from '../contract/jobs';
import { stackResult } from '../contract/results';
import type { Objects } from '../store/objects';

export const stageAnswer = z.object({ stage: z.number(), failure: failure.optional() });

const startedJob = z.object({
  stack: z.number(),
  pass,
  /** The dispatcher's turn in which it was started, or cancelled. */
  turn: z.number(),
  /** Set if it was started inside the run's own execution. */
  startedAt: z.string().optional(),
  status: stackResult.shape.status.optional(),
  isAsking: z.boolean().optional(),
  /** The job's turn at which it was last approved, and that turn again once it has been given a place. */
  queuedAt: z.number().optional(),
  resumedAt: z.number().optional(),
  hasCommitted: z.boolean().optional(),
  readers: z.array(z.number()).optional(),
  /** Why it never began. */
  cancelled: z.object({ because: z.string(), failure: failure.optional() }).optional(),
});
export type StartedJob = z.infer<typeof startedJob>;

const progress = z.object({
  /** The last turn that has written this. */
  turn: z.number(),
  jobs: z.array(startedJob),
  answers: z.array(stageAnswer),
});
type Progress = z.infer<typeof progress>;

/**
 * How far a run has got. It is written ahead: a job is stored here before it starts. Every write is conditional, so of
 * two dispatchers only one goes on.
 */
export class RunProgress {
  readonly jobs: StartedJob[];
  readonly answers: Progress['answers'];
  /** The turn that had last written it when it was read. */
  readonly lastTurn?: number;
  /** It keeps the bodies of two dispatchers, and so their ETags, apart. */
  private readonly writer = randomUUID();
  private saved?: string;

  /** With no more than its first two arguments, that of a run which has only just been accepted. */
  constructor(
    private readonly runs: Objects,
    private readonly runId: string,
    private etag: string | null = null,
    stored?: Progress,
  ) {
    this.jobs = stored?.jobs ?? [];
    this.answers = stored?.answers ?? [];
    this.lastTurn = stored?.turn;
  }

  static async read(runs: Objects, runId: string): Promise<RunProgress> {
    const stored = await runs.get(jobKeys.progress(runId));
    return new RunProgress(runs, runId, stored?.etag, stored && progress.parse(JSON.parse(stored.body)));
  }

  /** The jobs that have started and not ended. */
  get open(): StartedJob[] {
    return this.jobs.filter(({ status }) => status === undefined);
  }

  /** Throws `Conflict` if another dispatcher has written since. */
  async save(turn: number): Promise<void> {
    const body = JSON.stringify({ turn, writer: this.writer, jobs: this.jobs, answers: this.answers });
    if (body === this.saved) return;
    this.etag = await this.runs.put(jobKeys.progress(this.runId), body, this.etag);
    this.saved = body;
  }
}
