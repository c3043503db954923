import { accountOf } from '../apply/in-account';
import { logicalIdOf, recordName, scopeOf } from '../contract/address';
import { environmentOf } from '../contract/environment';
import { CdkwaveError } from '../contract/errors';
import { type Json, type JsonObject, own, stringsIn, valueAt } from '../contract/json';
import { reveal } from '../store/masking';
import { type Lookups, UNKNOWN } from '../template/compiled';
import { isWrittenByUs, keptChangesOf } from './attempted';
import { expectationOf, outputExpressions, type RowAt } from './expectation';
import { FindingLog } from './finding-log';
import { whyUnread } from './kept/leak';
import { KnownSecrets, type Needle, referencesInText } from './known';
import type { ScrubPlan, Target } from './plan';
import type { RecordFile } from './records';
import { Rewriter } from './rewrite';
import { PARAMETER_GONE, type SecretReader } from './secret-reader';
import type { ScrubServices } from './services';
import { type Source, sourcesOf } from './templates';
import { type View, viewOf } from './view';
import type { WalkContext } from './walk';

/** One stack, with the edited copies of its records scrubbed. Nothing has been written. */
export interface Examination extends WalkContext {
  target: Target;
  files: Map<string, RecordFile>;
  /** The main one first. None when there is no template. */
  views: View[];
  liveNeedles: Needle[];
  /** Refusals that leave the rest of the stack to be scrubbed. */
  refusals: CdkwaveError[];
  /** The scopes that could not be examined. */
  skipped: string[];
  remember?: string;
  asDeployed?: boolean;
}

export interface ExamineContext {
  /** For the stack's own account, as `reader` is. */
  services: ScrubServices;
  runId: string;
  plan: ScrubPlan;
  reader: SecretReader;
  /** The references that the stack's kept files name, which it may no longer have. */
  formerReferences(): Promise<string[]>;
  /** `doubt` is told why a producer's value may be a plaintext, or spliced, for all that scrub knows. */
  reads(doubt: (why: string) => void): Pick<Lookups, 'importValue' | 'stackOutput'>;
}

/** Compile messages that quote names alone. Any other might quote a value that came from another stack. */
const QUOTABLE = /^The parameter "\w+" has no value\.|^It uses a macro/;

export async function examine(
  context: ExamineContext,
  target: Target,
  files: Map<string, RecordFile>,
): Promise<Examination> {
  const { services, reader } = context;
  const { vault } = services;
  const known = new KnownSecrets(vault, environmentOf(accountOf(services), target.region), target.name);
  const log = new FindingLog(known);
  const examination: Examination = {
    target,
    files,
    known,
    log,
    views: [],
    sources: [],
    literals: new Set(),
    liveNeedles: [],
    refusals: [],
    skipped: [],
  };
  if (files.size === 0) return learnFromApp(context, examination);
  await Promise.all([vault.prepare(), vault.load([...files.values()].map(({ edited }) => edited))]);
  const { main, extra, remember, asDeployed } = await sourcesOf(services, context.runId, context.plan, target, files);
  if (!main) return examination;

  const views = await viewsOf(context, examination, main, extra);
  const sources = [...new Set(stringsIn([main.templates, main.parameters]))];
  Object.assign(examination, { views, remember, asDeployed, sources });
  const former = await context.formerReferences().catch((error: unknown) => {
    log.gap(target.name, 'kept files', whyUnread(error));
    return [];
  });
  await learn(examination, views[0], reader, former);
  reportGaps(examination, views[0]);
  return { ...examination, liveNeedles: rewriteRecords(examination, views[0], await keptChangesOf(services, target)) };
}

/** Compiles the main templates, and the app's if those differ. Throws if a read of another stack that it needs fails. */
async function viewsOf(
  context: ExamineContext,
  examination: Examination,
  main: Source,
  extra?: Source,
): Promise<[View, ...View[]]> {
  const { target, files, known, log } = examination;
  const { parameter } = context.reader;
  const around = {
    stackName: target.name,
    stackId: files.get('')?.record.cdkwave?.stackId,
    env: known.env,
    sealer: known.sealer,
    hasJournal: target.journals.length > 0,
    rowAt: rowsIn(files),
    hasRecord: (scope: string) => files.has(scope),
    notificationArns: stringsIn(valueAt(files.get('')?.edited, ['cdkwave', 'versions', 0, 'notificationArns'])),
  };
  const refusals: CdkwaveError[] = [];
  const noting =
    <A, R>(read: (argument: A) => Promise<R>) =>
    (argument: A): Promise<R> =>
      read(argument).catch((error: unknown) => {
        if (error instanceof CdkwaveError) refusals.push(error);
        throw error;
      });
  const reads = context.reads((why) => log.gap(target.name, 'imports', why));
  const lookups = { parameter, importValue: noting(reads.importValue), stackOutput: noting(reads.stackOutput) };
  const view = await viewOf(main, { ...around, lookups });
  // No deploy has committed these templates, so the stack imports nothing, and a producer was free to go since.
  const lapsed = refusals.filter(
    ({ code }) => main.origin === 'attempted' && code === 'SCRUB_CROSS_STACK_READ_UNRESOLVED',
  );
  view.problems = view.problems.filter((problem) => !lapsed.some(({ message }) => problem.message.includes(message)));
  const refusal = refusals.find((each) => !lapsed.includes(each) && !onlyOutputsNeed(each, view));
  if (refusal) throw refusal;
  return extra
    ? [view, await viewOf(extra, { ...around, lookups: { parameter, ...context.reads(() => undefined) } })]
    : [view];
}

/** Scrubs each record that can be examined, and refuses the others. Gives the texts that it searched live resources for. */
function rewriteRecords(examination: Examination, view: View, keptChanges: Map<string, JsonObject>): Needle[] {
  const { target, files } = examination;
  // A failed deploy can leave a nested stack that the deployed template does not have. Its own references serve.
  const examinable = new Map([...files].filter(([, file]) => isWorkedOut(view, file.scope) || isWrittenByUs(file)));
  const rewriter = new Rewriter(examination, examinable, view, keptChanges);
  for (const file of examinable.values()) rewriter.rewrite(file);
  for (const [scope, { name }] of files) {
    if (examinable.has(scope)) continue;
    examination.skipped.push(scope);
    const message = `${name} has a record, but its template or its parameters cannot be worked out. Pass --parameters, scrub with the app that was deployed, or deploy ${target.name}.`;
    examination.refusals.push(new CdkwaveError('SCRUB_NESTED_CHILD_UNRESOLVABLE', message));
  }
  return rewriter.liveNeedles;
}

/** For a stack with no record, a template can only say which secrets to look for in what is left of it. */
async function learnFromApp(
  { services, runId, plan, reader }: ExamineContext,
  examination: Examination,
): Promise<Examination> {
  const { target, files, known } = examination;
  const { main } = target.malformedTree ? { main: undefined } : await sourcesOf(services, runId, plan, target, files);
  if (!main) return examination;
  await services.vault.prepare();
  const unread = (): never => {
    throw new CdkwaveError('REFERENCE_UNRESOLVED', 'Other stacks are not read for one that is not deployed.');
  };
  const view = await viewOf(main, {
    stackName: target.name,
    stackId: undefined,
    env: known.env,
    sealer: services.vault,
    hasJournal: false,
    lookups: { parameter: reader.parameter, importValue: async () => unread(), stackOutput: async () => unread() },
  });
  examination.views = [view];
  await learn(examination, view, reader);
  return { ...examination, liveNeedles: known.needlesBut('') };
}

/** A deploy skips an output whose read finds nothing, and so does scrub. */
function onlyOutputsNeed({ code, message }: CdkwaveError, { problems }: View): boolean {
  const isNeeded = problems.some((each) => each.message.includes(message) && !each.where.includes('/Outputs/'));
  return code === 'SCRUB_CROSS_STACK_READ_UNRESOLVED' && !isNeeded;
}

function unresolvedOutputs({ compiled }: View): { scope: string; name: string }[] {
  return Object.entries(compiled.scopes).flatMap(([scope, { outputs }]) =>
    Object.entries(outputs).flatMap(([name, { unresolved }]) => (unresolved === undefined ? [] : [{ scope, name }])),
  );
}

function isWorkedOut({ compiled, problems }: View, scope: string): boolean {
  if (scope === '') return true;
  const given = own(compiled.resources, scope)?.properties.Parameters;
  const lacksParameter = problems.some(({ where }) => where.includes(`~${scope}/Parameters/`));
  return Object.hasOwn(compiled.scopes, scope) && !lacksParameter && !stringsIn(given).includes(UNKNOWN);
}

/** A resource or an output of a template, with the texts that a deploy would store for it. */
interface Site {
  stack: string;
  at: string[];
  texts: string[];
  isDeployed: boolean;
}

/** Looks up what the templates and the records name. Only a reference that is deployed has to resolve. */
async function learn(examination: Examination, main: View, reader: SecretReader, former: string[] = []): Promise<void> {
  const { files, views, known, log } = examination;
  const sites = views.flatMap((view) => sitesIn(examination, view, view === main));
  const texts = [
    ...sites.filter(({ isDeployed }) => isDeployed).flatMap((site) => site.texts),
    ...[...files.values()].flatMap(({ edited }) => stringsIn(edited)),
    ...sites.flatMap((site) => site.texts),
    // What did not compile, such as an export name made from a secret, still names its secrets.
    ...views.flatMap((view) => {
      const { problems, source, compiled } = view;
      const isWhole = Object.keys(source.templates).every((scope) => Object.hasOwn(compiled.scopes, scope));
      return isWhole && problems.length + unresolvedOutputs(view).length === 0 ? [] : stringsIn(source.templates);
    }),
  ];
  await known.learn(texts, reader, { references: former, sources: examination.sources });

  for (const site of sites.filter(({ isDeployed }) => isDeployed)) {
    for (const reference of new Set(site.texts.flatMap(referencesInText)))
      if (!wasPublic(examination, main, reference)) reportIfUnread(examination, site, reference);
  }
  for (const [reference, { fault, publicValue }] of known.readings) {
    if (publicValue === undefined && !fault) log.note(`Looked up ${reference}.`);
  }
  const unread = [...new Set(sites.flatMap((site) => site.texts).flatMap(referencesInText))].filter(
    (each) => known.readings.get(each)?.fault,
  );
  for (const reference of unread) log.note(`Could not look up ${reference}.`);
}

function sitesIn({ target, files, known }: Examination, { compiled }: View, isMain: boolean): Site[] {
  const rowAt = rowsIn(files);
  const site = (scope: string, at: string[], expression: Json): Site => ({
    stack: recordName(target.name, scope),
    at,
    texts: stringsIn(expectationOf(expression, rowAt, known.sealer)),
    isDeployed: isMain && valueAt(files.get(scope)?.edited, at) !== undefined,
  });
  return [
    ...Object.entries(compiled.resources).map(([address, { properties }]) =>
      site(scopeOf(address), ['resources', logicalIdOf(address)], Object.values(properties)),
    ),
    ...Object.entries(compiled.scopes).flatMap(([scope, each]) =>
      Object.entries(outputExpressions(each)).map(([key, value]) => site(scope, ['outputs', key], value)),
    ),
  ];
}

/** A deleted parameter no longer says what type it had. Had it been a `SecureString`, our deploy would have stored its reference. */
function wasPublic({ files, known }: Examination, { source }: View, reference: string): boolean {
  const isDeleted = reference.startsWith('{{resolve:ssm:') && known.readings.get(reference)?.fault === PARAMETER_GONE;
  const holdsIt = ({ edited }: RecordFile): boolean => stringsIn(edited).flatMap(referencesInText).includes(reference);
  return (
    isDeleted &&
    source.origin === 'deployed' &&
    [...files.values()].every((file) => isWrittenByUs(file) && !holdsIt(file))
  );
}

function reportIfUnread({ target, known, log }: Examination, { stack, at }: Site, reference: string): void {
  const reading = known.readings.get(reference);
  if (!reading)
    return log.gap(
      stack,
      at.join('.'),
      'A reference is built from a value that scrub cannot fill in; keeping placeholder.',
    );
  const { fault, current, region = target.region } = reading;
  if (!fault) return;
  if (current === undefined && region !== target.region) {
    throw new CdkwaveError(
      'SCRUB_CROSS_REGION_SECRET_UNRESOLVED',
      `${known.shown(reference)} could not be read in its own region (${fault}). Check that it exists there, and that the scrub role may read it.`,
    );
  }
  const what = current === undefined ? reference : `The earlier versions of ${reference}`;
  const detail = `${what} could not be read (${fault}). Check that it exists, and that the scrub role may read it.`;
  log.add({ stack, at, kind: 'unresolved', repairable: false, detail });
}

function reportGaps({ target, log, files }: Examination, view: View): void {
  const { source, problems, compiled } = view;
  const origin = {
    deployed: 'the deployed template',
    attempted: 'the template of its last deploy, which did not commit',
    app: "the app's template",
    remembered: 'the remembered template',
  };
  log.note(`Examined against ${origin[source.origin]}.`);
  if (source.stale) {
    log.gap(
      target.name,
      'template',
      'The stack was deployed after its template was remembered. Scrub it with its app again.',
    );
  }
  for (const { where, message } of problems) {
    const cause = QUOTABLE.exec(message)
      ? message
      : 'Scrub could not work this part of the template out; "cdkwave diff" says why.';
    log.gap(target.name, where, `${cause} A reference here is not looked up; keeping placeholder.`);
  }
  for (const { scope, name } of source.origin === 'deployed' ? [] : unresolvedOutputs(view)) {
    if (own(files.get(scope)?.record.outputs, name) === undefined) continue;
    const detail = 'It holds a value from another stack, which cannot be read now. Deploy that stack, or this one.';
    log.gap(recordName(target.name, scope), `outputs.${name}`, detail);
  }
  for (const warning of compiled.warnings) if (warning.includes('keeping placeholder')) log.note(warning);
}

function rowsIn(files: Map<string, RecordFile>): RowAt {
  return (address) => {
    const row = own(files.get(scopeOf(address))?.record.resources, logicalIdOf(address));
    return row && reveal(row);
  };
}
