import { refuseRedrive } from '../apply/services';
import { type AcceptedRun, acceptedRun } from '../apply/stack-job';
import { rulesOf } from '../commands';
import { CdkwaveError } from '../contract/errors';
import { executionName, jobKeys, jobName } from '../contract/jobs';
import { runKeys } from '../contract/keys';
import { inParallel } from '../contract/parallel';
import type { RunCursor, RunInput } from '../contract/tasks';
import { getJson } from '../store/objects';
import { signalsOf } from '../store/signals';
import { type Agenda, agendaOf } from './agenda';
import { addFreed } from './freed';
import { endCancelled, endingOf, firstCursor, type Run } from './job-endings';
import { accept } from './order';
import { RunProgress, stageAnswer, type StartedJob } from './progress';
import type { DispatchServices } from './run-services';
import { survey } from './survey';

/** Without `--stack-concurrency`. */
const STACKS_AT_ONCE = 50;

// A turn adds at most 22 events to the run's history, which holds 25,000: that is 1,136 turns. From `FREE_TURNS` on the
// run sleeps ever longer between two, so that it takes more than a week to get there.
const FREE_TURNS = 600;
export const pauseAfter = (turn: number): number => Math.ceil(Math.max(0, turn - FREE_TURNS) ** 2 / 60);

/** The `order` task: accepts a request or refuses it, and takes the dispatcher's first turn. */
export async function orderTask(services: DispatchServices, input: RunInput): Promise<RunCursor> {
  const { contract, runId } = input;
  const first: RunCursor = { contract, runId, next: 'summary', signals: 0, waitSeconds: 0, turn: 0 };
  const accepted = await accept(services, input, (run) => survey(services, { runId, run }));
  if (!accepted) return first;
  const progress = accepted.isNew
    ? new RunProgress(services.runs, runId)
    : await RunProgress.read(services.runs, runId);
  return new Dispatcher(services, { runId, run: accepted.run }, first, progress).takeTurn();
}

/** The `dispatch` task: the run has been woken, or has waited for long enough to look for itself. */
export async function dispatchTask(services: DispatchServices, cursor: RunCursor): Promise<RunCursor> {
  const { runs } = services;
  const { runId, stage } = cursor;
  refuseRedrive(services);
  const [run, progress, answer] = await Promise.all([
    getJson(runs, runKeys.run(runId), acceptedRun),
    RunProgress.read(runs, runId),
    stage === undefined ? undefined : getJson(runs, jobKeys.answer(runId, stage), stageAnswer),
  ]);
  if (!run) throw new CdkwaveError('REQUEST_INVALID', 'No run of this id has been accepted.');
  if (answer && !progress.answers.some((each) => each.stage === stage)) progress.answers.push(answer);
  return new Dispatcher(services, { runId, run }, cursor, progress).takeTurn();
}

/** One turn: finds out how the jobs stand, does what the agenda then says, and tells the machine what comes next. */
class Dispatcher {
  private signals: number;

  constructor(
    private readonly services: DispatchServices,
    private readonly of: Run,
    private readonly cursor: RunCursor,
    private readonly progress: RunProgress,
  ) {
    this.signals = cursor.signals;
  }

  async takeTurn(): Promise<RunCursor> {
    const { cursor, progress } = this;
    // The machine gave this invocation up long ago.
    if ((progress.lastTurn ?? 0) > cursor.turn) return cursor;
    if (progress.lastTurn === cursor.turn) await this.takeOver();
    const [isCancelled] = await Promise.all([this.isCancelled(), this.listen()]);
    if (this.signals === cursor.signals) await this.lookForTheSilent();
    const agenda = await this.follow(isCancelled);
    if (!agenda.isDone) await progress.save(cursor.turn);
    return this.next(agenda);
  }

  /** This turn has run before. What it set out to do is done again, which does no harm to what it did. */
  private async takeOver(): Promise<void> {
    const { turn } = this.cursor;
    await this.progress.save(turn);
    await this.carryOut(this.progress.jobs.filter((job) => job.turn === turn));
  }

  private async listen(): Promise<void> {
    const open = new Map(this.progress.open.map((job) => [jobName(job), job]));
    if (open.size === 0) return;
    const signals = await signalsOf(this.services.runs, this.of.runId);
    this.signals = signals.length;
    const ended = new Set<StartedJob>();
    for (const { job: name, news } of signals) {
      const job = open.get(name);
      if (!job) continue;
      if (news === 'ended') ended.add(job);
      else if (news === 'committed') job.hasCommitted = true;
      else job.isAsking = news === 'asking';
    }
    await inParallel([...ended], (job) => this.end(job));
  }

  /** EventBridge tells of an execution that was stopped or has failed, but does not promise to. */
  private async lookForTheSilent(): Promise<void> {
    const earlier = this.progress.open.filter(({ turn }) => turn < this.cursor.turn);
    await inParallel(earlier, async (job) => {
      // Step Functions answers few of these calls a second, and the next turn asks again.
      const status = await this.services.stacks.statusOf(executionName(this.of.runId, job)).catch(() => 'running');
      if (status === 'ended') await this.end(job);
      if (status === 'unknown') await this.startExecution(job);
    });
  }

  private async follow(isCancelled: boolean): Promise<Agenda> {
    const { jobs, answers } = this.progress;
    const { turn } = this.cursor;
    const agenda = agendaOf(this.limited(), rulesOf(this.of.run.command), { jobs, answers, isCancelled });
    const added = [
      ...agenda.cancel.map(({ stack, ...cancelled }): StartedJob => ({
        stack,
        pass: 'apply',
        turn,
        status: 'cancelled',
        cancelled,
      })),
      ...agenda.start.map((job): StartedJob => ({ ...job, turn })),
    ];
    if (added.length === 0) return agenda;
    jobs.push(...added);
    await this.progress.save(turn);
    await this.carryOut(added);
    return agenda;
  }

  private async carryOut(jobs: StartedJob[]): Promise<void> {
    await inParallel(jobs, async (job) => {
      if (job.cancelled) await endCancelled(this.services, this.of, job.stack, job.cancelled);
      else if (job.status === undefined) await this.startExecution(job);
    });
  }

  private startExecution(job: StartedJob): Promise<void> {
    return this.services.stacks.start(executionName(this.of.runId, job), firstCursor(this.of, job));
  }

  private async end(job: StartedJob): Promise<void> {
    const { result, readers } = await endingOf(this.services, this.of, job);
    if (result.frees) await addFreed(this.services.runs, this.of, result.frees);
    Object.assign(job, { status: result.status, readers });
  }

  private async isCancelled(): Promise<boolean> {
    return (await this.services.runs.get(runKeys.cancel(this.of.runId))) !== undefined;
  }

  private limited(): AcceptedRun {
    const { run } = this.of;
    const { mostStacks = Infinity } = this.services;
    const stackConcurrency = Math.min(run.options.stackConcurrency ?? STACKS_AT_ONCE, mostStacks);
    return { ...run, options: { ...run.options, stackConcurrency } };
  }

  private next({ isDone, ask }: Agenda): RunCursor {
    const { contract, runId, turn } = this.cursor;
    const cursor = { contract, runId, signals: this.signals, waitSeconds: pauseAfter(turn), turn: turn + 1 };
    return isDone ? { ...cursor, next: 'summary' } : { ...cursor, next: 'wait', stage: ask };
  }
}
