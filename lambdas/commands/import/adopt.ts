import { randomUUID } from 'node:crypto';
import { Call } from '../../apply/call';
import type { WaveContext } from '../../apply/context';
import { isSameResource } from '../../apply/identity';
import { orphanKey } from '../../apply/owned-resources';
import { CdkwaveError } from '../../contract/errors';
import { inParallel } from '../../contract/parallel';
import { annotated, type ResourceRecord, routeOf } from '../../contract/state';
import { Adopter } from './adopter';

/** Reads and claims the resources of an import. Either all of them enter the journal, or none does. */
export async function adopt(context: WaveContext): Promise<void> {
  const { plan, journal } = context;
  const { runId, stackId } = plan;
  const adopter = new Adopter(context);
  const read = await adopter.all();
  const { failures } = adopter;
  const operations = await inParallel(failures.length === 0 ? read : [], async ([address, record]) => {
    const [resourceType, path] = [record.resourceType, record.cdkwave?.path ?? address];
    const subject = {
      id: `${runId} import ${address}`,
      runId,
      stackId,
      address,
      path,
      resourceType,
      token: randomUUID(),
    };
    const call = new Call(context.access, subject, routeOf(record));
    const after = await claimed(context, call, record).catch((error: unknown) => {
      if (!(error instanceof CdkwaveError)) throw error;
      failures.push(call.failure(error));
      return record;
    });
    // What a rollback retained is no orphan once it is in the stack again.
    const orphan = context.working.state.orphans.find(({ state }) => isSameResource(call.provider, record, state));
    return { ...subject, after, discard: orphan && orphanKey(orphan) };
  });
  for (const failure of failures) journal.append({ type: 'stopped', failure });
  for (const operation of failures.length === 0 ? operations : []) {
    journal.append({ type: 'intent', operation: { ...operation, kind: 'record', label: 'IMPORT', final: true } });
    journal.append({ type: 'done', id: operation.id });
  }
}

/** Two imports of one resource may both have found it free. Only one gets its claims. */
async function claimed(
  { ownership: { claims } }: WaveContext,
  call: Call,
  record: ResourceRecord,
): Promise<ResourceRecord> {
  const all = await claims.ofImport(call, record);
  if (all.length === 0) return record;
  await claims.takeToImport(all);
  if (record.cdkwave?.imported && !call.provider.slots) await claims.markImported(claims.ofId(call, record));
  return annotated(record, { claims: all.map(({ digest }) => digest) });
}
