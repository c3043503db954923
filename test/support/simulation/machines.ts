import { randomBytes } from 'node:crypto';
import type { ResourceServices } from '../../../lambdas/apply/services';
import type { ControlServices } from '../../../lambdas/approval/services';
import type { Clock } from '../../../lambdas/contract/clock';
import {
  CONTRACT_VERSION,
  DEFAULT_APPROVAL_TIMEOUT_SECONDS,
  LOOK_AGAIN_SECONDS,
  type Settings,
} from '../../../lambdas/contract/control-plane';
import type { RunCursor, RunInput, StackCursor } from '../../../lambdas/contract/tasks';
import { answerTask, askTask } from '../../../lambdas/run/ask';
import { dispatchTask, orderTask } from '../../../lambdas/run/dispatch';
import { lockTask } from '../../../lambdas/run/lock';
import { tiersTask } from '../../../lambdas/run/order';
import { planTask } from '../../../lambdas/run/plan';
import { releaseTask } from '../../../lambdas/run/release';
import type { DispatchServices } from '../../../lambdas/run/run-services';
import { hearTask, waitTask } from '../../../lambdas/run/wait';
import { waveTask } from '../../../lambdas/run/wave';
import { endedTask, windUpTask } from '../../../lambdas/run/wind-up';
import type { ScrubServices } from '../../../lambdas/scrub/services';

export type AllServices = ControlServices & ResourceServices & ScrubServices & DispatchServices;
type Body<T> = (services: AllServices) => Promise<T>;
export type RunTask = <T>(name: string, body: Body<T>) => Promise<T | undefined>;
type Context = AllServices['execution'];
/** One invocation of a Lambda. Undefined when the machine gets no answer. */
type Invoke = <T>(task: string, runId: string, of: Context, body: Body<T>, stack?: number) => Promise<T | undefined>;

type Tokens = Map<string, (outcome: 'sent' | 'failed') => void>;

interface Execution {
  context: Context;
  runId: string;
  stack?: number;
  status: 'RUNNING' | 'SUCCEEDED' | 'FAILED' | 'ABORTED';
  stopping: AbortController;
  /** The seconds of each of its sleeps. */
  waits: number[];
  /** It has ended, and whoever EventBridge tells has been told. */
  settled?: Promise<void>;
}

const TASKS = { lock: lockTask, plan: planTask, wave: waveTask, ask: answerTask };
const TRIES = 6;

/** Step Functions: what statemachines/run.ts and stack.ts define, and the rule in infra/endings.ts. */
export class Machines {
  /** By name. */
  readonly executions = new Map<string, Execution>();
  /** The tokens on which stacks wait for a decision, and those on which runs wait. */
  readonly tokens: Tokens = new Map();
  private readonly alarms: Tokens = new Map();
  /** Runs begin as they did before there was a dispatcher. */
  runsTiers = false;
  /** EventBridge delivers nothing. */
  losesEvents = false;

  constructor(
    private readonly world: { clock: Clock; settings: Settings; redriveCount: number },
    private readonly invoke: Invoke,
  ) {}

  /** Ends once all of the run's executions have. */
  async run(runId: string, extraInput: object) {
    const input = { contract: CONTRACT_VERSION, runId };
    const machine = this.runsTiers ? this.tiersMachine.bind(this) : this.runMachine.bind(this);
    void this.start(runId, input, (execution) => machine(execution, { ...input, ...extraInput }));
    const own = () => [...this.executions.values()].filter((each) => each.runId === runId && 'settled' in each);
    for (let seen = 0; seen < own().length; seen++) await own()[seen]!.settled;
    return { waits: own().flatMap(({ waits }) => waits), aborted: own().some(({ status }) => status === 'ABORTED') };
  }

  async execute(Id: string, runId: string, machine: (task: RunTask) => Promise<void>) {
    const execution = this.begin(Id, { runId });
    await machine((name, body) => this.retrying(name, execution, body));
    execution.status = 'SUCCEEDED';
  }

  startStack(name: string, first: StackCursor) {
    if (!this.executions.has(name)) void this.start(name, first, (execution) => this.stackMachine(execution, first));
  }

  stop(name: string) {
    const execution = this.executions.get(name);
    if (execution?.status !== 'RUNNING') return;
    execution.status = 'ABORTED';
    execution.stopping.abort();
  }

  sendToken(token: string, outcome: 'sent' | 'failed') {
    (this.tokens.get(token) ?? this.alarms.get(token))?.(outcome);
  }

  statusOf(id: string) {
    return this.executions.get(id.replace(/.*:cdkwave-run:/, ''))?.status === 'RUNNING' ? 'running' : 'ended';
  }

  statusOfStack(name: string) {
    return this.executions.has(name) ? this.statusOf(name) : 'unknown';
  }

  private async runMachine(execution: Execution, input: RunInput) {
    let last: RunInput | RunCursor = input;
    let cursor = await this.retrying('order', execution, (services) => orderTask(services, input));
    while (cursor?.next === 'wait') {
      const waiting: RunCursor = cursor;
      last = waiting;
      if (waiting.turn > 1136) throw new Error("The run's history is full.");
      await this.sleep(execution, waiting.waitSeconds);
      await this.waitForToken('wait', execution, (services, token) => waitTask(services, waiting, token));
      const heard =
        waiting.stage === undefined || (await this.retrying('hear', execution, (each) => hearTask(each, waiting)));
      cursor = heard ? await this.retrying('dispatch', execution, (each) => dispatchTask(each, waiting)) : undefined;
    }
    if (cursor?.next === 'end') return cursor.succeeded;
    return (await this.retrying('summary', execution, (services) => windUpTask(services, cursor ?? last)))?.succeeded;
  }

  private async tiersMachine(execution: Execution, input: RunInput) {
    const { contract, runId } = input;
    const ordered = await this.retrying('order', execution, (services) => tiersTask(services, input));
    for (const tier of ordered?.waves ?? []) {
      const running = tier.map((stack) => {
        const first: StackCursor = { contract, runId, stack, next: 'lock', waitSeconds: 0, turn: 0 };
        return this.start(`${runId}-${stack}`, first, (child) => this.stackMachine(child, first));
      });
      await Promise.all(running);
    }
    return (await this.retrying('summary', execution, (services) => windUpTask(services, input)))?.succeeded;
  }

  private async stackMachine(execution: Execution, first: StackCursor) {
    let cursor = first;
    while (cursor.next !== 'release') {
      const [name, at] = [cursor.next, cursor];
      const woken =
        name === 'ask' && (await this.waitForToken('ask', execution, (each, token) => askTask(each, at, token)));
      const input = name === 'ask' ? { ...at, woken } : at;
      const next = await this.retrying(name === 'ask' ? 'answer' : name, execution, (each) => TASKS[name](each, input));
      if (!next) break;
      if (next.turn > 3000) throw new Error('The stack machine does not end.');
      await this.sleep(execution, next.waitSeconds);
      cursor = next;
    }
    return (await this.retrying('release', execution, (services) => releaseTask(services, cursor)))?.succeeded;
  }

  private start(Id: string, input: RunInput, machine: (execution: Execution) => Promise<boolean | undefined>) {
    const execution = this.begin(Id, input);
    execution.settled = machine(execution).then(async (succeeded) => {
      if (execution.status === 'RUNNING') execution.status = succeeded ? 'SUCCEEDED' : 'FAILED';
      if (execution.status === 'SUCCEEDED' || this.losesEvents) return;
      // Lambda tries an event three times.
      const { runId, context } = execution;
      for (let tries = 0; tries < 3; tries++) {
        if (await this.invoke('ended', runId, context, (services) => endedTask(services, input))) return;
        await this.world.clock.sleep(60_000);
      }
    });
    // `run` awaits it later.
    execution.settled.catch(() => undefined);
    return execution.settled;
  }

  private begin(Id: string, { runId, stack }: { runId: string; stack?: number }) {
    const { clock, redriveCount: RedriveCount } = this.world;
    const context = { Id, StartTime: new Date(clock.now()).toISOString(), RedriveCount };
    const execution: Execution = {
      context,
      runId,
      stack,
      status: 'RUNNING',
      stopping: new AbortController(),
      waits: [],
    };
    this.executions.set(Id, execution);
    return execution;
  }

  private async sleep(execution: Execution, seconds: number) {
    if (seconds > 0) execution.waits.push(seconds);
    await this.world.clock.sleep(seconds * 1000, execution.stopping.signal);
  }

  /** A state that waits for its token. True when that came back, and false when it timed out or kept crashing. */
  private async waitForToken(
    task: string,
    execution: Execution,
    body: (services: AllServices, token: string) => Promise<object>,
  ) {
    const { clock, settings } = this.world;
    const timeout = Math.min(LOOK_AGAIN_SECONDS, settings.approvalTimeoutSeconds ?? DEFAULT_APPROVAL_TIMEOUT_SECONDS);
    const tokens = task === 'ask' ? this.tokens : this.alarms;
    const { runId, context, stack, stopping } = execution;
    for (let tries = 0; tries < TRIES && execution.status === 'RUNNING'; tries++) {
      const token = `task-token-${randomBytes(8).toString('hex')}`;
      const timer = new AbortController();
      const outcome = await new Promise<string>((end) => {
        tokens.set(token, end);
        stopping.signal.addEventListener('abort', () => end('stopped'), { signal: timer.signal });
        void clock.sleep(timeout * 1000, timer.signal).then(() => end('timed out'));
        void this.invoke(task, runId, context, (services) => body(services, token), stack).then(
          (output) => output ?? end('failed'),
        );
      });
      timer.abort();
      tokens.delete(token);
      if (outcome !== 'failed') return outcome === 'sent';
      await clock.sleep(1000 * 2 ** tries);
    }
    return false;
  }

  private async retrying<T>(task: string, execution: Execution, body: Body<T>) {
    for (let tries = 0; tries < TRIES && execution.status === 'RUNNING'; tries++) {
      const output = await this.invoke(task, execution.runId, execution.context, body, execution.stack);
      if (output) return output;
      await this.world.clock.sleep(1000 * 2 ** tries);
    }
    return undefined;
  }
}
