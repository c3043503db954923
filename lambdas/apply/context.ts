import type { Attributes } from '../plan/attributes';
import type { Evaluator } from '../plan/evaluate';
import type { Graph } from '../plan/graph';
import type { Plan } from '../plan/plan';
import type { Access } from './call';
import type { Journal } from './journal';
import type { Ledger } from './ledger';
import type { Ownership } from './ownership';
import type { Task } from './runner';
import type { Slots } from './slots';
import type { Clock } from '../contract/clock';

/** What the tasks of one wave decide by. */
export interface WaveContext {
  plan: Plan;
  ledger: Ledger;
  journal: Journal;
  access: Access;
  slots: Slots;
  attributes: Attributes;
  evaluator: Evaluator;
  clock: Clock;
  ownership: Ownership;
}

/** One graph to walk. A task's key is its node, and the id of the operation that it becomes. */
export interface Phase {
  graph: Graph;
  tasks: Map<string, Task>;
  /** The scope of each gate that has not been approved, by its node. */
  closed?: Map<string, string>;
}
