import { randomUUID } from 'node:crypto';
import { decideTask } from '../../lambdas/approval/decisions';
import type { Question, Authority } from '../../lambdas/contract/approval';
import { approvalKeys } from '../../lambdas/contract/keys';
import type { Command, RunOptions } from '../../lambdas/contract/request';
import { child, type SimulatedStack, Simulation, thing } from '../support/simulation';

export const HOUR = 3_600_000;
export const ANY_CHANGE = { requireApproval: 'any-change', approvalVia: 'console' } as const;

/** A stack and its nested stack, which both change with `Value`. */
export const family = (Value: string, own = {}) => ({
  resources: { A: thing({ Value }), Child: child({}, { DependsOn: 'A' }), ...own },
  nested: { Child: { Resources: { Inner: thing({ Shape: Value }) } } },
});

/** A simulation with people in it. */
export class Office extends Simulation {
  questions(): Question[] {
    return [...this.runs.objects.keys()]
      .filter((key) => key.startsWith('questions/'))
      .map((key) => this.runs.json(key));
  }

  open() {
    return this.questions().filter((asked) => !this.runs.objects.has(approvalKeys.decision(asked)));
  }

  /** Starts a run, and lets a minute pass. */
  async asking(
    stack: SimulatedStack | SimulatedStack[],
    options: Partial<RunOptions> = ANY_CHANGE,
    command: Command = 'deploy',
  ) {
    const { runId, ending } = this.start(command, stack, options);
    await this.pass(60_000);
    return { runId, asked: this.open().at(-1)!, ended: () => this.clock.until(ending) };
  }

  pass(ms: number) {
    return this.clock.until(this.clock.sleep(ms));
  }

  /** What `cdkwave approve` does: it leaves a ballot, and calls the `decide` function up to three times. */
  async vote({ runId, question, planHash }: Question, decision: string, standing: Authority = 'self', edit = {}) {
    const ballot = randomUUID();
    const body = { runId, question, planHash, decision, by: 'arn:someone', channel: 'cli', ...edit };
    this.runs.write(approvalKeys.answer(standing, { runId, question }, ballot), JSON.stringify(body));
    for (let tries = 0; tries < 3; tries++) {
      const receipt = await this.call('decide', (desk) => decideTask(desk, { runId, question, standing, ballot }));
      if (receipt) return receipt.outcome;
    }
    return undefined;
  }

  answer(...args: Parameters<Office['vote']>) {
    return this.clock.until(this.vote(...args));
  }

  /** Runs a command, and answers each question as an approver the moment it is written. */
  async attended(
    stack: SimulatedStack | SimulatedStack[],
    options: Partial<RunOptions>,
    { command = 'deploy' as Command, reject = '' } = {},
  ) {
    const { runId, ending } = this.start(command, stack, { approvalVia: 'console', ...options });
    let over = false;
    const attend = async () => {
      for (; !over; await this.clock.sleep(50))
        for (const asked of this.open())
          await this.vote(asked, asked.stack === reject ? 'reject' : 'approve', 'approver');
    };
    const [result] = await this.clock.until(Promise.all([ending.finally(() => (over = true)), attend()]));
    const questions = this.questions().filter((asked) => asked.runId === runId);
    return { ...result, questions, askers: questions.map(({ stack }) => stack) };
  }

  /** Everything that a run could change, but for the stack's history and its kept templates. */
  snapshot() {
    const state = [...this.state.objects].filter(([key]) => !/\/(deployments|templates)\//.test(key));
    // A journal's head says which wave wrote it last, and each entry when.
    const stable = state.map(([key, { body }]) =>
      key.endsWith('journal.json')
        ? [key, JSON.parse(body).cdkwave.entries.map((entry: any) => ({ ...entry, at: 0 }))]
        : [key, body],
    );
    return structuredClone({ changes: this.cloud.changes, state: Object.fromEntries(stable) });
  }
}
