import { logicalIdOf, NESTED_STACK, scopeOf } from '../../contract/address';
import type { OperationOf } from '../../contract/journal';
import type { StackRef } from '../../contract/keys';
import type { Move, Place } from '../../contract/moves';
import { annotated, physicalIdOf, type ResourceRecord, type StackFacts } from '../../contract/state';
import { isCustomResource } from '../../providers/registry';
import { signed, wasEdited } from '../identity';
import { nestedStackId } from '../stack-id';

// What a move does to a record, and how it is written to a journal.

export type MoveOperation = OperationOf<'move'>;

/** A move's operation has this id in the journals of both stacks. */
export function moveId(runId: string, { stack, address }: Place): string {
  return `${runId} move ${stack}.${address}`;
}

export interface Carried {
  id: string;
  move: Move;
  before: ResourceRecord;
  after: ResourceRecord;
  /** Those of a nested stack's scope, which go with its row. */
  facts?: StackFacts;
  undoes?: string;
  /** Its construct path where it goes, if that is not the one in `after`. */
  path?: string;
}

/** A move as one stack's journal has it. On the stack that it leaves, it has no `after`. */
export function operationOn(
  stack: string,
  { id, move, before, after, facts, undoes, path }: Carried,
  rest: Pick<MoveOperation, 'runId' | 'stackId' | 'token' | 'label' | 'final' | 'rollback'>,
): MoveOperation {
  const arrives = move.to.stack === stack;
  const { address } = arrives ? move.to : move.from;
  return {
    ...rest,
    kind: 'move',
    id,
    move,
    address,
    resourceType: before.resourceType,
    path: (arrives ? (path ?? after.cdkwave?.path) : before.cdkwave?.path) ?? address,
    before,
    after: arrives ? after : undefined,
    facts: facts && { [move.to.address]: facts },
    undoes,
  };
}

/** A record's digest is of its stack. One that did not fit there must not come to fit here. */
export function signedOver(record: ResourceRecord, region: string, { from, to }: Move): ResourceRecord {
  const stackOf = ({ stack }: Place): StackRef => ({ name: stack, region });
  const isSound = record.cdkwave?.madeAs !== undefined && !wasEdited(stackOf(from), record);
  return isSound ? signed(stackOf(to), record) : record;
}

/**
 * A handler may have built names, or the physical id, from the stack's id and the logical id. With other ones it would
 * miss what it made, or answer with a new id and so have the old resource deleted. So it goes on being told the first.
 */
export function rememberingOrigin(record: ResourceRecord, stackId: string, { address }: Place): ResourceRecord {
  if (!isCustomResource(record.resourceType)) return record;
  const origin = { stackId: nestedStackId(stackId, scopeOf(address)), logicalId: logicalIdOf(address) };
  return annotated(record, { origin: record.cdkwave?.origin ?? origin, justMoved: true });
}

/** Whether two records of a moved resource are of one resource. A nested stack's id follows its address. */
export function isStillThe(record: ResourceRecord | undefined, earlier: ResourceRecord): record is ResourceRecord {
  if (record?.resourceType !== earlier.resourceType) return false;
  return record.resourceType === NESTED_STACK || physicalIdOf(record) === physicalIdOf(earlier);
}
