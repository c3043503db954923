import type { ResourceServices, Services } from '../apply/services';
import type { StackCursor } from '../contract/tasks';
import type { ExecutionStatus } from '../store/lock';

/** The executions of the `stack` machine, by name. */
export interface StackExecutions {
  /** Does nothing if there is one of that name. */
  start(name: string, input: StackCursor): Promise<void>;
  /** Does nothing if there is none, or it has ended. */
  stop(name: string): Promise<void>;
  statusOf(name: string): Promise<ExecutionStatus>;
}

/** For the tasks of the `run` machine that start or stop jobs. */
export interface RunServices extends Services {
  stacks: StackExecutions;
}

/** For `order` and `dispatch`, which run in the wave function. */
export interface DispatchServices extends RunServices {
  statusOf(execution: string): Promise<ExecutionStatus>;
  /** Set where the account runs too few Lambdas at once for more stacks than this. */
  mostStacks?: number;
  /** How long the invocation may go on starting work. */
  budgetMs: number;
  /** Logs what one job has thrown, while the others go on. */
  logCrash(error: unknown): void;
  /** What a task has in a function of its own, with a new vault. Only `wave` gets the deploy role's clients. */
  servicesFor(task: StackCursor['next'], stack?: number): ResourceServices;
}
