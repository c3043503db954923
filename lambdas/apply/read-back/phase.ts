import type { ResourceRecord } from '../../contract/state';
import { Call } from '../call';
import type { Phase, WaveContext } from '../context';
import { type Intent, type Task, taskFor } from '../task';
import { canDrift } from './check';

type Visit = (call: Call, address: string, record: ResourceRecord) => Promise<Intent | undefined>;

/** A phase that visits each of these resources that can drift. Reads need no order, so its graph has no edges. */
export function readingPhase({ plan, working }: WaveContext, name: string, addresses: string[], visit: Visit): Phase {
  const tasks = new Map<string, Task>();
  for (const address of addresses) {
    const record = working.state.resources.get(address);
    if (record && canDrift(record))
      tasks.set(
        `${plan.runId} ${name} ${address}`,
        taskFor(address, record, {}, (call) => visit(call, address, record)),
      );
  }
  return { tasks, graph: new Map([...tasks.keys()].map((node) => [node, []])) };
}
