import { logicalIdOf, recordName, scopeOf } from '../contract/address';
import { environmentOf } from '../contract/environment';
import { CdkwaveError } from '../contract/errors';
import { type Json, own, stringsIn, valueAt } from '../contract/json';
import { reveal } from '../store/masking';
import { type Lookups, UNKNOWN } from '../template/compiled';
import { isWrittenByUs, keptChangesOf } from './attempted';
import { expectationOf, outputExpressions, type RowAt } from './expectation';
import { Known, type Needle, referencesInText } from './known';
import { Notebook } from './notebook';
import type { ScrubPlan, Target } from './plan';
import type { RecordFile } from './records';
import { Rewriter } from './rewrite';
import type { SecretReader } from './secret-reader';
import type { ScrubServices } from './services';
import { sourcesOf } from './templates';
import { type View, viewOf } from './view';
import type { Ground } from './walk';

/** One stack, with its records' drafts scrubbed. Nothing has been written. */
export interface Examination extends Ground {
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

export interface Bench {
  services: ScrubServices;
  runId: string;
  plan: ScrubPlan;
  reader: SecretReader;
  /** `doubt` is told why a producer's value may be a plaintext, or spliced, for all that scrub knows. */
  reads(doubt: (why: string) => void): Pick<Lookups, 'importValue' | 'stackOutput'>;
}

/** Compile messages that quote names alone. Any other might quote a value that came from another stack. */
const QUOTABLE = /^The parameter "\w+" has no value\.|^It uses a macro/;

export async function examine(bench: Bench, target: Target, files: Map<string, RecordFile>): Promise<Examination> {
  const { services, reader } = bench;
  const { vault } = services;
  const known = new Known(vault, environmentOf(services.settings.account, target.region), target.name);
  const notebook = new Notebook(known);
  const examination: Examination = {
    target,
    files,
    known,
    notebook,
    views: [],
    sources: [],
    literals: new Set(),
    liveNeedles: [],
    refusals: [],
    skipped: [],
  };
  if (files.size === 0) return learnFromApp(bench, examination);
  await Promise.all([vault.prepare(), vault.load([...files.values()].map(({ draft }) => draft))]);
  const { main, extra, remember, asDeployed } = await sourcesOf(services, bench.runId, bench.plan, target, files);
  if (!main) return examination;

  const around = {
    stackName: target.name,
    stackId: files.get('')?.record.cdkwave?.stackId,
    env: known.env,
    sealer: vault,
    hasJournal: target.journals.length > 0,
  };
  const refusals: CdkwaveError[] = [];
  const noting =
    <A, R>(read: (argument: A) => Promise<R>) =>
    (argument: A): Promise<R> =>
      read(argument).catch((error: unknown) => {
        if (error instanceof CdkwaveError) refusals.push(error);
        throw error;
      });
  const reads = bench.reads((why) => notebook.gap(target.name, 'imports', why));
  const lookups = {
    parameter: reader.parameter,
    importValue: noting(reads.importValue),
    stackOutput: noting(reads.stackOutput),
  };
  const view = await viewOf(main, { ...around, lookups });
  const refusal = refusals.find((each) => !onlyOutputsNeed(each, view));
  if (refusal) throw refusal;
  const appLookups = { parameter: reader.parameter, ...bench.reads(() => undefined) };
  const views = [view, ...(extra ? [await viewOf(extra, { ...around, lookups: appLookups })] : [])];
  const sources = [...new Set(stringsIn([main.templates, main.parameters]))];
  Object.assign(examination, { views, remember, asDeployed, sources });

  await learn(examination, view, reader);
  reportGaps(examination, view);
  // A failed deploy can leave a nested stack that the deployed template does not have. Its own references serve.
  const canExamine = (file: RecordFile): boolean => isWorkedOut(view, file.scope) || isWrittenByUs(file);
  const examinable = new Map([...files].filter(([, file]) => canExamine(file)));
  const rewriter = new Rewriter(examination, examinable, view, await keptChangesOf(services, target));
  for (const file of files.values()) {
    if (canExamine(file)) {
      rewriter.rewrite(file);
      continue;
    }
    examination.skipped.push(file.scope);
    const message = `${file.name} has a record, but its template or its parameters cannot be worked out. Pass --parameters, scrub with the app that was deployed, or deploy ${target.name}.`;
    examination.refusals.push(new CdkwaveError('SCRUB_NESTED_CHILD_UNRESOLVABLE', message));
  }
  return { ...examination, liveNeedles: rewriter.liveNeedles };
}

/** For a stack with no record, a template can only say which secrets to look for in what is left of it. */
async function learnFromApp({ services, runId, plan, reader }: Bench, examination: Examination): Promise<Examination> {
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

/** Looks up what the templates and the records name. Only a reference that is deployed has to resolve. */
async function learn(
  { target, files, views, known, notebook }: Examination,
  main: View,
  reader: SecretReader,
): Promise<void> {
  const rowAt: RowAt = (address) => {
    const row = own(files.get(scopeOf(address))?.record.resources, logicalIdOf(address));
    return row && reveal(row);
  };
  const sites = views.flatMap((view) => {
    const site = (
      scope: string,
      at: string[],
      expression: Json,
    ): { stack: string; at: string[]; texts: string[]; isDeployed: boolean } => ({
      stack: recordName(target.name, scope),
      at,
      texts: stringsIn(expectationOf(expression, rowAt, known.sealer)),
      isDeployed: view === main && valueAt(files.get(scope)?.draft, at) !== undefined,
    });
    const { resources, scopes } = view.compiled;
    return [
      ...Object.entries(resources).map(([address, { properties }]) =>
        site(scopeOf(address), ['resources', logicalIdOf(address)], Object.values(properties)),
      ),
      ...Object.entries(scopes).flatMap(([scope, compiled]) =>
        Object.entries(outputExpressions(compiled)).map(([key, value]) => site(scope, ['outputs', key], value)),
      ),
    ];
  });
  const texts = [
    ...sites.filter(({ isDeployed }) => isDeployed).flatMap((site) => site.texts),
    ...[...files.values()].flatMap(({ draft }) => stringsIn(draft)),
    ...sites.flatMap((site) => site.texts),
    // What did not compile, such as an export name made from a secret, still names its secrets.
    ...views.flatMap((view) => {
      const { problems, source, compiled } = view;
      const isWhole = Object.keys(source.templates).every((scope) => Object.hasOwn(compiled.scopes, scope));
      return isWhole && problems.length + unresolvedOutputs(view).length === 0 ? [] : stringsIn(source.templates);
    }),
  ];
  await known.learn(texts, reader);

  for (const { stack, at, texts: expected } of sites.filter(({ isDeployed }) => isDeployed)) {
    for (const reference of new Set(expected.flatMap(referencesInText))) {
      const reading = known.readings.get(reference);
      if (!reading) {
        notebook.gap(
          stack,
          at.join('.'),
          'A reference is built from a value that scrub cannot fill in; keeping placeholder.',
        );
      } else if (
        reading.fault &&
        reading.current === undefined &&
        (reading.region ?? target.region) !== target.region
      ) {
        throw new CdkwaveError(
          'SCRUB_CROSS_REGION_SECRET_UNRESOLVED',
          `${known.shown(reference)} could not be read in its own region (${reading.fault}). Check that it exists there, and that the scrub role may read it.`,
        );
      } else if (reading.fault) {
        const what = reading.current === undefined ? reference : `The earlier versions of ${reference}`;
        const detail = `${what} could not be read (${reading.fault}). Check that it exists, and that the scrub role may read it.`;
        notebook.add({ stack, at, kind: 'unresolved', repairable: false, detail });
      }
    }
  }
  for (const [reference, { fault, publicValue }] of known.readings) {
    if (publicValue === undefined && !fault) notebook.note(`Looked up ${reference}.`);
  }
  const unread = [...new Set(sites.flatMap((site) => site.texts).flatMap(referencesInText))].filter(
    (each) => known.readings.get(each)?.fault,
  );
  for (const reference of unread) notebook.note(`Could not look up ${reference}.`);
}

function reportGaps({ target, notebook, files }: Examination, view: View): void {
  const { source, problems, compiled } = view;
  const origin = {
    deployed: 'the deployed template',
    attempted: 'the template of its last deploy, which did not commit',
    app: "the app's template",
    remembered: 'the remembered template',
  };
  notebook.note(`Examined against ${origin[source.origin]}.`);
  if (source.stale) {
    notebook.gap(
      target.name,
      'template',
      'The stack was deployed after its template was remembered. Scrub it with its app again.',
    );
  }
  for (const { where, message } of problems) {
    const cause = QUOTABLE.exec(message)
      ? message
      : 'Scrub could not work this part of the template out; "cdkwave diff" says why.';
    notebook.gap(target.name, where, `${cause} A reference here is not looked up; keeping placeholder.`);
  }
  for (const { scope, name } of source.origin === 'deployed' ? [] : unresolvedOutputs(view)) {
    if (own(files.get(scope)?.record.outputs, name) === undefined) continue;
    const detail = 'It holds a value from another stack, which cannot be read now. Deploy that stack, or this one.';
    notebook.gap(recordName(target.name, scope), `outputs.${name}`, detail);
  }
  for (const warning of compiled.warnings) if (warning.includes('keeping placeholder')) notebook.note(warning);
}
