import type { Clients } from '../aws/clients';
import type { Clock } from '../contract/clock';
import type { Settings } from '../contract/control-plane';
import { CdkwaveError } from '../contract/errors';
import type { RunEvent } from '../contract/events';
import type { TaskEvent } from '../contract/tasks';
import type { Providers } from '../providers/registry';
import type { Objects } from '../store/objects';
import type { StateBucket } from '../store/state-bucket';
import type { Vault } from '../store/vault';

/** What every task works with, for one invocation. */
export interface Services {
  settings: Settings;
  clock: Clock;
  state: StateBucket;
  runs: Objects;
  execution: TaskEvent['execution'];
  /** Sends a task token. The `plan` task has nothing to tell the dispatcher, and cannot. */
  wake?(token: string): Promise<void>;
  /** Present for a task that runs inside the dispatcher's invocation. */
  dispatcher?: {
    /** Hears that the task's stack has committed. */
    committed(): void;
    /** The events of the stack at this place, if it has seen them all. */
    eventsOf(place: number): RunEvent[] | undefined;
  };
}

/** For the tasks that reach resources: `plan` to read them, and `wave` to change them. */
export interface ResourceServices extends Services {
  clients: Clients;
  providers: Providers;
  vault: Vault;
  /** How long a wave may go on starting work. */
  budgetMs: number;
}

/** A redriven execution lost its lock when it ended, so another run may have changed the stack since. */
export function refuseRedrive({ execution }: Services): void {
  if (execution.RedriveCount)
    throw new CdkwaveError('RUN_REDRIVEN', 'A run cannot be redriven. Run the command again.');
}
