import { logicalIdOf, recordName, scopeOf } from '../contract/address';
import type { Failure } from '../contract/errors';
import type { OperationOf, PendingDelete } from '../contract/journal';
import type { StackRef } from '../contract/keys';
import type { Leftover } from '../contract/results';
import { accountFlag, placeFlags } from '../contract/stack-words';
import { labelsOf, physicalIdOf, type ResourceRecord } from '../contract/state';

/** What a report is about. */
export interface Subject {
  address: string;
  record: ResourceRecord;
  /** Absent for a live record. */
  kind?: PendingDelete['kind'];
}

const BY_HAND = 'Delete it by hand if it is not in use.';

/** Words the report of each resource that a run leaves in AWS. */
export class LeftoverReports {
  constructor(private readonly stack: StackRef) {}

  retained(subject: Subject, reason: string): Leftover {
    if (subject.kind !== 'predecessor') return this.report('retained', subject, reason, `was left in AWS (${reason}).`);
    return this.report(
      'predecessor',
      subject,
      reason,
      `was replaced, and the old resource was kept (${reason}). ${BY_HAND}`,
    );
  }

  undeleted(subject: Subject, reason: string, inRollback: boolean): Leftover {
    const cause = `was not deleted: ${reason.replace(/\.?$/, '.')}`;
    if (subject.kind === 'predecessor') {
      return this.report(
        'predecessor',
        subject,
        reason,
        `was replaced, and the old resource ${cause} Nothing will try again. ${BY_HAND}`,
      );
    }
    const retry = inRollback
      ? `"cdkwave rollback ${this.stack.name}${accountFlag(this.stack)}" tries again.`
      : 'The next deploy or destroy tries again.';
    const giveUp = `To give up, delete it by hand and run: ${this.giveUpCommand(subject)}`;
    return this.report('skipped', subject, reason, `${cause} ${retry} ${giveUp}`);
  }

  /** The row of a nested stack that cannot be deleted. What the child holds has a record of its own. */
  unreachableRow(subject: Subject, reason: string): Leftover {
    const child = `'${recordName(this.stack.name, subject.address)}'`;
    const remedy = `To give up, delete the resources that "cdkwave state show ${child} --show-nested${accountFlag(this.stack)}" lists, and run: ${this.orphanCommand(subject.address)}`;
    return this.report(
      'skipped',
      subject,
      reason,
      `was not deleted: ${reason}. The next deploy or destroy tries again. ${remedy}`,
    );
  }

  /** Something that we made, or may have, and will not delete. */
  givenUp(subject: Subject, reason: string): Leftover {
    return this.report('skipped', subject, reason, `was not deleted: ${reason}. Nothing will try again. ${BY_HAND}`);
  }

  /** The resource that now has the record's id is not, or may not be, the one that the stack made. */
  notOurs(subject: Subject, { reason, unproven }: { reason: string; unproven?: boolean }): Leftover {
    if (unproven) return this.givenUp(subject, reason);
    return this.report('skipped', subject, reason, `was not deleted: ${reason}. This stack no longer tracks it.`);
  }

  notReverted(subject: Subject, reason: string): Leftover {
    return this.report('skipped', subject, reason, `was not reverted: ${reason}. "cdkwave drift" shows how it stands.`);
  }

  /** The message of a change that was refused. */
  notOwned(address: string, reason: string): string {
    const forget = `${this.orphanCommand(scopeOf(address))} --resource ${logicalIdOf(address)}`;
    return `It was left alone: ${reason}. Give that resource another name in the app. Or, to take over what is there, forget the old one with "${forget}" and adopt it with "cdkwave import".`;
  }

  mayExist({ address, after, resourceType, name }: OperationOf<'create'>, failure: Failure): Leftover {
    const subject = { address, record: { ...after, resourceType, physicalId: name } };
    const remedy = `Look for it in AWS, and delete it by hand if it is there and not in use.`;
    return this.report(
      'skipped',
      subject,
      'it may exist',
      `may have been created, and is not in state: ${causeOf(failure)} ${remedy}`,
    );
  }

  /** What a failed run left may share its address with a live resource, which `state orphan` would forget as well. */
  private giveUpCommand({ address, kind }: Subject): string {
    return kind === 'leftover'
      ? `cdkwave rollback ${this.stack.name} ${placeFlags(this.stack)} --orphan ${address}`
      : `${this.orphanCommand(scopeOf(address))} --resource ${logicalIdOf(address)}`;
  }

  private orphanCommand(scope: string): string {
    const name = scope === '' ? this.stack.name : `'${recordName(this.stack.name, scope)}'`;
    return `cdkwave state orphan ${name} ${placeFlags(this.stack)}`;
  }

  private report(kind: Leftover['kind'], { address, record }: Subject, reason: string, sentence: string): Leftover {
    const labels = labelsOf(this.stack.name, address, record);
    const physicalId = physicalIdOf(record);
    const message = `${labels.path} (${[record.resourceType, physicalId ?? []].flat().join(' ')}) ${sentence}`;
    return { kind, ...labels, physicalId, reason, message };
  }
}

export function causeOf({ message, requestId }: Failure): string {
  return `${message.replace(/\.$/, '')}${requestId ? ` (request id ${requestId})` : ''}.`;
}
