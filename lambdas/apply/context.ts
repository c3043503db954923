import type { Clock } from '../contract/clock';
import { Attributes } from '../plan/attributes';
import type { Evaluator } from '../plan/evaluate';
import type { Graph } from '../plan/graph';
import type { Plan } from '../plan/plan';
import { ExportsIndex } from '../store/exports-index';
import type { Access } from './call';
import { Journal } from './journal';
import { Ownership } from './ownership';
import type { Walked } from './scheduler';
import type { ResourceServices } from './services';
import { Slots } from './slots';
import type { StackJob } from './stack-job';
import type { Task } from './task';
import { WorkingState } from './working-state';

/** What a command's phases work with during one wave. */
export interface WaveContext {
  services: ResourceServices;
  job: StackJob;
  plan: Plan;
  working: WorkingState;
  journal: Journal;
  access: Access;
  slots: Slots;
  attributes: Attributes;
  evaluator: Evaluator;
  clock: Clock;
  ownership: Ownership;
  index: ExportsIndex;
  /** Runs a phase's tasks, each once those before it are done. None begins after `stopping` has turned true. */
  walk(phase: Phase, stopping?: () => boolean): Promise<Walked>;
  /** Stops the run if it has been cancelled and can still be stopped. */
  checkCancel(): Promise<void>;
}

/** One graph to walk. A task's key is its node, and the id of the operation that it becomes. */
export interface Phase {
  graph: Graph;
  tasks: Map<string, Task>;
  /** The scope of each gate that has not been approved, or whose nested stack is deferred, by its node. */
  closed?: Map<string, string>;
}

/** Why a wave has ended. What `walk` returns is one of these. */
export type WaveEnd =
  /** Nothing is left but to write the records, whether the run succeeded or not. */
  | { status: 'finished' }
  | { status: 'paused'; resumeAt: number }
  /** All that is left waits for the question of this scope. */
  | { status: 'asking'; scope: string }
  /** The turn of these deferred nested stacks has come, and the `plan` task is to plan them. */
  | { status: 'due'; scopes: string[] }
  /** The next wave goes on with this plan. */
  | { status: 'replanned'; plan: Plan };

export const FINISHED: WaveEnd = { status: 'finished' };
