import type { Operation, OperationOf } from '../contract/journal';
import { type ResourceRecord, type Route, routeOf } from '../contract/state';
import { Call } from './call';
import type { Waiting } from './scheduler';

/** What a task decides to do: an operation of one of these kinds, less what the runner fills in. */
export type Intent<Kind extends Operation['kind'] = Operation['kind']> = Kind extends unknown
  ? Omit<OperationOf<Kind>, 'id' | 'runId' | 'address' | 'resourceType' | 'path' | 'token' | 'stackId'>
  : never;

/** A node of a phase's graph: something to do about one resource. It becomes an operation once it has begun. */
export interface Task {
  address: string;
  resourceType: string;
  path: string;
  route: Route;
  /** How it is shown if it fails before it has an operation. */
  failsAs: Omit<Intent<'none'>, 'kind'>;
  /** What follows it goes on even if it fails. */
  mayFail?: boolean;
  /** Decides what to do, and may read but not change anything. Undefined when there is nothing to do. */
  begin(call: Call, token: string): Promise<Intent | Waiting | undefined>;
}

/** A task about `record`. It need not be the record that the task finds when it begins. */
export function taskFor(address: string, record: ResourceRecord, failsAs: Task['failsAs'], begin: Task['begin']): Task {
  return {
    address,
    resourceType: record.resourceType,
    path: record.cdkwave?.path ?? address,
    route: routeOf(record),
    failsAs,
    begin,
  };
}
