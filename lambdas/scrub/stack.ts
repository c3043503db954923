import { CdkwaveError } from '../contract/errors';
import { isObject, mapValues, sameValue } from '../contract/json';
import { type Finding, finding, scrubRunKeys, scrubStateKeys } from '../contract/scrub';
import { recordName } from '../contract/address';
import { describeHolder, StackLock } from '../store/lock';
import { Conflict, getJson, putOnce, urlOf } from '../store/objects';
import { type Cancellation, CANCELLED } from './cancellation';
import type { Examination } from './examine';
import type { Examiner } from './examiner';
import { reportEntries } from './exports';
import { type JournalFile, readJournals, reportJournal } from './journals';
import { settleLeftovers } from './leftovers';
import { distinct } from './notebook';
import type { Outcome, Target } from './plan';
import { forgetPurge, owedPurge, owePurge, purge, type Purge } from './purge';
import { formattedLike, isChanged, keyOf, readRecord, type RecordFile } from './records';
import { nameOf, safeFailure, type ScrubServices } from './services';

/** One stack's scrub. It looks first, and takes the lock and looks again only if there is something to write. */
export class StackScrub {
  outcome: Outcome;
  /** It waits for a lock, so trying again may help. */
  isWaiting = false;
  private readonly services: ScrubServices;
  private repairs: Finding[] = [];

  constructor(
    private readonly examiner: Examiner,
    private readonly cancellation: Cancellation,
    private readonly place: number,
    private readonly target: Target,
  ) {
    this.services = examiner.services;
    this.outcome = { target: place, state: 'refused', findings: [], notes: [], purged: 0 };
  }

  start(): Promise<void> {
    return this.guarded(async () => {
      const { target, examiner, services } = this;
      const { dryRun, purgeHistory } = examiner.plan.options;
      if (this.cancellation.isSeen) return this.cancel();
      const [examination, journals] = await Promise.all([
        examiner.first(target),
        readJournals(services, target, target.journals),
      ]);
      await this.complete(examination, journals);
      const purgesHistory = purgeHistory && this.outcome.state === 'examined';
      if (dryRun) {
        if (purgesHistory) this.outcome.notes.push('A real run deletes the earlier S3 versions of its records.');
        for (const scope of target.purges) this.outcome.findings.push(this.history(scope));
        return;
      }
      if (examination.remember !== undefined) {
        if (await this.cancellation.check()) return this.cancel();
        await services.state.objects.put(scrubStateKeys.remembered(services.state.keys, target), examination.remember);
      }
      const [owed, earlier] = await Promise.all([
        this.owed(examination),
        getJson(services.runs, this.repairsKey, finding.array()),
      ]);
      this.repairs = earlier ?? [];
      if (owed.size > 0 || earlier || purgesHistory || [...examination.files.values()].some(isChanged))
        await this.write();
    });
  }

  retry(): Promise<void> {
    return this.guarded(() => this.write());
  }

  private get repairsKey(): string {
    return scrubRunKeys.repairs(this.examiner.runId, this.place);
  }

  /** One that the examination met, and that let the rest of the stack be scrubbed. */
  private get refusal(): Outcome['failure'] {
    return this.outcome.state === 'refused' ? this.outcome.failure : undefined;
  }

  private cancel(): void {
    this.outcome = { ...this.outcome, state: 'not-examined', failure: CANCELLED };
  }

  private async guarded(work: () => Promise<void>): Promise<void> {
    this.isWaiting = false;
    try {
      await work();
    } catch (error) {
      if (error instanceof Conflict) this.busy('Its record changed while it was being scrubbed. Scrub again.');
      else this.outcome = { ...this.outcome, state: 'refused', failure: this.refusal ?? safeFailure(error) };
    }
    this.outcome.findings = distinct([...this.outcome.findings, ...this.repairs]);
  }

  private busy(message: string): void {
    this.outcome = { ...this.outcome, state: 'busy', failure: { code: 'LOCK_TIMEOUT', message } };
  }

  /** What only the stack's own scrub needs, and not its consumers'. */
  private async complete(examination: Examination, journals: JournalFile[]): Promise<void> {
    const { examiner, target } = this;
    const { files, views, notebook, refusals, skipped } = examination;
    if (views.length > 0) {
      for (const file of files.values())
        if (!skipped.includes(file.scope)) await settleLeftovers(examiner, examination, file);
      for (const journal of journals) reportJournal(examination, journal);
      try {
        reportEntries(examination, await examiner.entriesIn(target.region), examiner.plan);
      } catch (error) {
        const message = `The exports index of ${target.region} could not be read (${nameOf(error)}). Repair it, or delete it so that it is rebuilt.`;
        refusals.push(new CdkwaveError('SCRUB_EXPORT_INDEX_INCOMPLETE', message));
      }
    }
    const { unlisted } = examiner.plan;
    if (unlisted) {
      const detail = `The state bucket could not be listed (${unlisted}), so only the records were examined. Let the scrub role list it.`;
      notebook.gap(target.name, 'kept files', detail);
    }
    const isEmpty = files.size === 0 && !journals.some(({ isForeign }) => isForeign);
    const state = refusals[0] ? 'refused' : views.length > 0 ? 'examined' : isEmpty ? 'not-deployed' : 'not-examined';
    const { findings, notes } = notebook;
    this.outcome = { ...this.outcome, state, failure: refusals[0] && safeFailure(refusals[0]), findings, notes };
  }

  private async write(): Promise<void> {
    const { services, target, examiner } = this;
    if (await this.cancellation.check()) return this.cancel();
    const lock = new StackLock(services.state, target, services.execution.Id);
    const claimant = { runId: examiner.runId, requester: examiner.plan.requester, operation: 'scrub' };
    const holder = await lock.take(claimant, services.clock.now(), (execution) => services.statusOf(execution));
    if (holder) {
      this.isWaiting = true;
      return this.busy(`It is locked by ${describeHolder(holder)}. Scrub again when that has ended.`);
    }
    try {
      const journals = await readJournals(services, target, [...new Set(['', ...target.journals])]);
      if (journals.some(({ isOpen }) => isOpen)) {
        return this.busy(
          'A run left its journal open. Deploy or roll back the stack, which settles it, then scrub again.',
        );
      }
      const examination = await examiner.again({ ...target, journals: journals.length > 0 ? [''] : [] });
      await this.complete(examination, journals);
      await this.commit(examination);
    } finally {
      const etag = await lock.held();
      if (etag) await lock.release(etag);
    }
  }

  private async commit(examination: Examination): Promise<void> {
    const { services, examiner, target } = this;
    const owed = await this.owed(examination);
    const isWhole = this.outcome.state === 'examined';
    const repaired = (findings: Finding[]): Finding[] =>
      findings.map((each) => ({ ...each, repaired: isRewrite(each) }));
    const changed = [...examination.files.values()].filter(isChanged);
    for (const [scope, { findings }] of owed) {
      if (!changed.some((file) => file.scope === scope)) this.repairs.push(...repaired(findings));
    }
    for (const file of changed) {
      // A second attempt no longer finds a record that has moved, so all that is known of it goes into the marker.
      const own = this.outcome.findings.filter(
        (each) => target.legacy || (each.stack === file.name && isRewrite(each)),
      );
      const findings = distinct([...(owed.get(file.scope)?.findings ?? []), ...own]);
      owed.set(file.scope, await owePurge(services, file.key, findings));
      await this.store(file);
      this.repairs.push(...repaired(findings));
    }
    if (owed.size > 0) await services.runs.put(this.repairsKey, JSON.stringify(distinct(this.repairs)));

    const faults: unknown[] = [];
    for (const [scope, each] of owed) {
      try {
        this.outcome.purged += await purge(services, each.key, each.through);
        await forgetPurge(services, each);
      } catch (error) {
        faults.push(error);
        this.outcome.findings.push(this.history(scope));
      }
    }
    if (faults.length > 0) throw faults[0];
    for (const { key, name } of examiner.plan.options.purgeHistory && isWhole ? examination.files.values() : []) {
      const journal = services.state.keys.journal({ name, region: target.region });
      const legacy = name === target.name && !target.legacy ? [services.state.keys.legacyState(name)] : [];
      for (const each of [key, journal, ...legacy]) this.outcome.purged += await purge(services, each);
    }
  }

  /** A version 1 record moves to its region's key, unless a record of other resources is there. */
  private async store({ key, etag, body, draft }: RecordFile): Promise<void> {
    const { state } = this.services;
    const text = formattedLike(body, draft);
    const ids = (record: typeof draft | undefined): typeof draft =>
      mapValues(isObject(record?.resources) ? record.resources : {}, (row) =>
        isObject(row) ? (row.physicalId ?? null) : null,
      );
    const moved =
      this.target.legacy &&
      ((await putOnce(state.objects, state.keys.state(this.target), text)) ||
        sameValue(ids(draft), ids((await readRecord(state, { ...this.target, legacy: false }, ''))?.draft)));
    if (!moved) {
      await state.objects.put(key, text, etag);
      return;
    }
    await state.objects.delete(key, etag).catch((error: unknown) => {
      throw new CdkwaveError(
        'SCRUB_LEGACY_STATE_KEY_SURVIVES',
        `${this.target.name} was rewritten at its region's key, but ${urlOf(state.objects, key)} still holds the plaintext and could not be deleted (${nameOf(error)}). Remove the cause, then scrub again.`,
      );
    });
  }

  /** By scope. */
  private async owed({ files }: Examination): Promise<Map<string, Purge>> {
    const { services, target } = this;
    const scopes = [...new Set([...target.scopes, ...target.purges, ...files.keys()])];
    const found = await Promise.all(scopes.map((scope) => owedPurge(services, keyOf(services.state, target, scope))));
    return new Map(scopes.flatMap((scope, index) => (found[index] ? [[scope, found[index]]] : [])));
  }

  private history(scope: string): Finding {
    const stack = recordName(this.target.name, scope);
    return { stack, place: 'state.json', kind: 'history', repairable: true, repaired: false, rotate: [] };
  }
}

/** Writing the record puts it right. An entry of the exports index is for the `index` task. */
function isRewrite({ kind, repairable }: Finding): boolean {
  return repairable && kind !== 'index';
}
