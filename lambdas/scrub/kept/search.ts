import { readChangesKey } from '../../contract/history';
import { type Json, stringsIn } from '../../contract/json';
import { inParallel } from '../../contract/parallel';
import { scrubStateKeys } from '../../contract/scrub';
import type { Examination } from '../examine';
import type { Examiner } from '../examiner';
import type { FindingLog } from '../finding-log';
import type { JournalFile } from '../journals';
import { type Needle, referencesInText } from '../known';
import { idOf, readsKeptFilesWhole } from '../plan';
import { isChanged, keyOf } from '../records';
import type { ScrubServices } from '../services';
import { findIn } from '../text';
import type { Catalog, StackRun } from './catalog';
import { type Leak, OutOfTime, type Search, whyUnread } from './leak';
import { maskFile, parsed, physicalIdsIn } from './mask';
import { noEchoValues } from './no-echo';
import { cleanRuns, noteCleanRuns, searchKeptDrift, searchResponses, searchRun } from './run-files';
import * as stateFiles from './state-files';

/** With fewer runs, remembering which are clean saves no calls. */
const RUNS_WORTH_NOTING = 5;
/** How many of a deleted record's last versions are read for the references in them. */
const LAST_VERSIONS = 3;
const RUNS_AT_ONCE = 4;

/** Searches all that is kept of one stack, besides its current records, for the secrets that it is known to use. */
export class KeptSearch implements Search {
  /** What is searched for. */
  needles: Needle[] = [];
  /** Earlier S3 versions have been read, of every file of the stack's history. */
  hasReadVersions = false;
  private readonly services: ScrubServices;
  private readonly kept: Catalog['stacks'][string];
  private readonly leaks: Leak[] = [];
  private versions?: Promise<stateFiles.EarlierVersion[]>;

  constructor(
    private readonly examiner: Examiner,
    private readonly catalog: Catalog,
    private readonly examination: Examination,
    private readonly journals: JournalFile[],
    private readonly log: FindingLog,
  ) {
    this.services = examiner.servicesOf(examination.target);
    this.kept = catalog.stacks[idOf(examination.target)] ?? { state: [], runs: [] };
  }

  /** A scrub was stopped while it masked the stack's history. */
  get wasCutShort(): boolean {
    return this.kept.state.includes(scrubStateKeys.masking(this.services.state.keys, this.examination.target));
  }

  find(body: string | undefined): Needle[] {
    if (this.examiner.isOutOfTime) throw new OutOfTime();
    return body === undefined ? [] : maskFile(body, this.needles, this.examination.target).found;
  }

  /** What it cannot read is noted as a gap, and stops nothing else. */
  async run(): Promise<Leak[]> {
    const { examiner, examination, catalog, log } = this;
    const { target, files } = examination;
    const gap = (detail: string): void => log.gap(target.name, 'kept files', detail);
    if (catalog.fault) gap(`The runs bucket could not be read (${catalog.fault}). Remove the cause, then scrub again.`);
    // Its record was there when the bucket was listed, and has moved or been destroyed since.
    if (files.size === 0 && target.scopes.length + target.purges.length > 0) return [];
    try {
      this.chooseNeedles(files.size === 0 ? await this.learnFromThePast() : []);
      this.leaks.push(...(await searchResponses(examiner, this, target, catalog, this.journals)));
      if (this.needles.length > 0) await this.searchAll();
    } catch (error) {
      gap(whyUnread(error));
    }
    return this.leaks;
  }

  /** A stack with no record has only its past to say which secrets it used. Returns what was read. */
  private async learnFromThePast(): Promise<Json[]> {
    const { services, examination } = this;
    const counts = new Map<string, number>();
    const last = (await this.earlier()).filter(({ key, file }) => {
      counts.set(key, (counts.get(key) ?? 0) + 1);
      return file === 'state.json' && (counts.get(key) ?? 0) <= LAST_VERSIONS;
    });
    const templates = this.kept.state.filter((key) => key.includes('/templates/'));
    const bodies = await Promise.all([
      inParallel(last, ({ key, id }) => services.versions.read(key, id)),
      inParallel(templates, async (key) => (await services.state.objects.get(key))?.body),
    ]);
    const past = [
      ...bodies.flat().map((body) => parsed(body ?? '') ?? null),
      ...this.journals.map(({ content = null }) => content),
    ];
    const references = [...new Set(stringsIn(past).flatMap(referencesInText))];
    const former = await this.examiner.formerReferences(examination.target);
    if (references.length + former.length === 0) return past;
    await Promise.all([services.vault.prepare(), services.vault.load(references)]);
    await examination.known.learn(references, this.examiner.readerFor(examination.target), {
      references: former,
      sources: [],
    });
    const names = physicalIdsIn(past).join('\n');
    examination.liveNeedles = examination.known.needlesBut(names);
    return past;
  }

  /**
   * A secret that the template or the stack's tags spell out is either a coincidence, or reported there. Its copies are
   * hunted once they have lost it.
   */
  private chooseNeedles(past: Json[]): void {
    const { target, views, files, log } = this.examination;
    const liveNeedles = [...this.examination.liveNeedles, ...noEchoValues(this.examination)];
    const spelledIn = (value: Json): Set<string> =>
      new Set(stringsIn(value).flatMap((text) => findIn(text, liveNeedles).map(({ needle }) => needle.plaintext)));
    const [main = new Set(), app = new Set()] = views.map(({ source }) =>
      spelledIn([source.templates, source.parameters]),
    );
    const rows = [...files.values()].flatMap(({ record }) => Object.values(record.resources));
    const tags = spelledIn(rows.map(({ cdkwave }) => cdkwave?.stackTags ?? null));
    const places = Object.entries({ template: main, "the stack's tags": tags, "the app's template": app });
    const isDeployed = (plaintext: string): boolean => main.has(plaintext) || tags.has(plaintext);
    const isReported = (reference: string): boolean => log.hasFound('literal', reference);
    for (const { plaintext, reference, isTelling } of liveNeedles) {
      const [place] = places.find(([, spelled]) => spelled.has(plaintext)) ?? [];
      if (!isTelling || isReported(reference) || place === undefined) continue;
      this.log.add({ stack: target.name, at: [place], kind: 'literal', repairable: false, references: [reference] });
    }
    const isBesideItsReference = ({ plaintext, reference }: Needle): boolean =>
      past.some((each) => stringsIn(each).some((text) => text.includes(reference)) && spelledIn(each).has(plaintext));
    this.needles = liveNeedles.filter((needle) =>
      needle.isTelling
        ? files.size === 0 || !isDeployed(needle.plaintext)
        : !isDeployed(needle.plaintext) && !isBesideItsReference(needle),
    );
  }

  private async searchAll(): Promise<void> {
    const { services, examination, examiner, kept, leaks } = this;
    const { target, files } = examination;
    const { targets } = examiner.plan;
    const isRecordLeaking = examination.log.hasExposed;
    const readsWhole = isRecordLeaking || readsKeptFilesWhole(examiner.plan);

    const isInUse = stateFiles.isInUse(services, examination, this.journals);
    const remembered = target.remembered ? [scrubStateKeys.remembered(services.state.keys, target)] : [];
    const keys = [...kept.state, ...remembered].filter((key) => !isInUse(key));
    const worthNoting = !readsWhole && kept.runs.filter((run) => !run.addsNothing).length >= RUNS_WORTH_NOTING;
    const clean = new Set(worthNoting ? await cleanRuns(services, target, this.needles) : []);
    const spared = new Set(readsWhole ? [] : kept.runs.filter((run) => run.addsNothing || clean.has(run.runId)));
    const sparedIds = new Set([...spared].map(({ runId }) => runId));
    const sparedLogs = new Set([
      ...[...sparedIds].map((runId) => services.state.keys.events(target, runId)),
      ...keys.filter((key) => readChangesKey(key)?.isPage === false && sparedIds.has(readChangesKey(key)?.runId ?? '')),
    ]);

    try {
      const logsAndTemplates = keys.filter((key) => !sparedLogs.has(key));
      leaks.push(...(await stateFiles.searchStateFiles(services, this, logsAndTemplates)));
      if (kept.hasDrift) leaks.push(...(await searchKeptDrift(examiner, this, target)));
      const runs = kept.runs.filter((run) => !spared.has(run));
      await this.searchRuns(runs, readsWhole, clean);
    } finally {
      // Also when time ran out, so that the next scrub gets further.
      const runIds = kept.runs.map(({ runId }) => runId).filter((runId) => clean.has(runId));
      if (worthNoting && leaks.length === 0) await noteCleanRuns(services, target, this.needles, runIds);
    }
    const isKeptLeaking = leaks.length > 0 || this.wasCutShort;
    if (isKeptLeaking) {
      const logs = keys.filter((key) => sparedLogs.has(key));
      leaks.push(...(await stateFiles.searchStateFiles(services, this, logs)));
      await this.searchRuns([...spared], true, clean);
    }
    if (!readsWhole && !isKeptLeaking && files.size > 0) return;

    // Writing a record purges its versions. Those of any other record that exists are looked at only for a reason.
    const purged = [
      ...[...files.values()].filter((file) => isChanged(file) && isRecordLeaking).map(({ key }) => key),
      ...targets
        .filter((each) => idOf(each) === idOf(target))
        .flatMap((each) => each.purges.map((scope) => keyOf(services.state, each, scope))),
    ];
    const suspects = (await this.earlier()).filter((version) => {
      if (purged.includes(version.key)) return false;
      if (isKeptLeaking || files.size === 0) return true;
      return stateFiles.isHistory(version) ? version.isDeleted && version.key.includes('~') : isRecordLeaking;
    });
    leaks.push(...(await stateFiles.searchVersions(services, this, suspects)));
    this.hasReadVersions = isKeptLeaking;
  }

  private async searchRuns(runs: StackRun[], withCopies: boolean, clean: Set<string>): Promise<void> {
    const { services, examiner, catalog, journals } = this;
    await inParallel(
      runs,
      async (files) => {
        const run = catalog.runs[files.runId];
        const leaks = run ? await searchRun(examiner, this, files, run, { services, journals, withCopies }) : [];
        this.leaks.push(...leaks);
        if (run?.hasResult && leaks.length === 0) clean.add(files.runId);
      },
      RUNS_AT_ONCE,
    );
  }

  private earlier(): Promise<stateFiles.EarlierVersion[]> {
    return (this.versions ??= stateFiles.earlierVersions(this.services, this.examination.target));
  }
}
