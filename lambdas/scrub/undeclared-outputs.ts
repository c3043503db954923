import { isSameStack } from '../contract/accounts';
import { CdkwaveError } from '../contract/errors';
import { isObject, type Json, type JsonObject, own, stringsIn } from '../contract/json';
import { inParallel } from '../contract/parallel';
import { hasReference } from '../contract/references';
import { nameWithAccount } from '../contract/scrub';
import { MASK } from '../contract/sealing';
import { sectionOf } from '../template/shape';
import type { Examination } from './examine';
import type { Examiner } from './examiner';
import { outputExpressions } from './expectation';
import { idOf } from './plan';
import { readRecord, type RecordFile } from './records';
import { readsOf } from './survey';
import { findIn } from './text';

/** Decides on each output key that no template declares, and drops those that may go. */
export async function judgeUndeclaredOutputs(
  examiner: Examiner,
  examination: Examination,
  file: RecordFile,
): Promise<void> {
  const { known, log, views } = examination;
  const { edited, scope, name: stack } = file;
  const { outputs } = edited;
  // A nested stack that no template reaches has no declarations to hold its keys against.
  if (!isObject(outputs) || !own(views[0]?.compiled.scopes, scope)) return;
  // A postponed clean-up keeps a dropped export for its readers, and removes it itself.
  const kept = file.record.cdkwave?.droppedExports ?? [];
  const declared = new Set(
    views.flatMap(({ source, compiled }) => [
      ...Object.keys(sectionOf(own(source.templates, scope) ?? {}, 'Outputs')),
      ...Object.keys(outputExpressions(own(compiled.scopes, scope))),
    ]),
  );

  const candidates: string[] = [];
  for (const [key, value] of Object.entries(outputs).filter(([key]) => !declared.has(key) && !kept.includes(key))) {
    const inKey = findIn(key, known.needles).map(({ needle }) => needle);
    if (inKey.length > 0) {
      const shown = inKey.reduce((text, needle) => text.replaceAll(needle.text, MASK), key);
      log.add({
        stack,
        at: ['outputs', shown],
        kind: 'key',
        repairable: false,
        references: inKey.map((each) => each.reference),
      });
    } else if (!known.hasSecrets || !mayBePlaintext(value)) {
      continue;
    } else if (views[0]?.source.stale) {
      keep(examination, file, key, 'The template that was deployed may declare it. Scrub with the app.');
    } else if (mayBeExportName(examination, file, key)) {
      keep(
        examination,
        file,
        key,
        'It may be an export name that scrub could not work out. A deploy rewrites the outputs.',
      );
    } else {
      candidates.push(key);
    }
  }
  if (candidates.length > 0) await dropUnlessRead(examiner, examination, file, candidates);
}

function keep({ log }: Examination, { name: stack }: RecordFile, key: string, detail: string): void {
  log.add({ stack, at: ['outputs', key], kind: 'kept-output', repairable: false, detail });
}

/** Drops each of these keys that no other stack can be reading. */
async function dropUnlessRead(
  examiner: Examiner,
  examination: Examination,
  file: RecordFile,
  candidates: string[],
): Promise<void> {
  const { edited, name: stack } = file;
  const unknown = { reads: [], old: [], unreadable: ["the bucket's listing"] };
  const readers = examiner.plan.unlisted ? unknown : await readersOf(examiner, examination, file).catch(() => unknown);
  if (readers.unreadable.length > 0) {
    const message = `No output key was dropped from ${stack}, because its readers could not be checked: ${some(readers.unreadable)} could not be read. Repair that, then scrub again.`;
    examination.refusals.push(new CdkwaveError('SCRUB_DROPPED_OUTPUT_READERS_UNVERIFIED', message));
  }
  for (const key of candidates) {
    const names = readers.reads.filter((read) => read.key === key).map(({ reader }) => reader);
    if (readers.unreadable.length > 0) {
      keep(examination, file, key, 'Its readers could not be checked.');
    } else if (names.length > 0) {
      keep(
        examination,
        file,
        key,
        `${some(names)} still reads it. Stop that, or declare the output again; then deploy and scrub again.`,
      );
    } else if (readers.old.length > 0) {
      keep(
        examination,
        file,
        key,
        `The record of ${some(readers.old)} is too old to show what it reads. Deploy that stack, then scrub again.`,
      );
    } else {
      drop(edited, key);
      examination.log.add({ stack, at: ['outputs', key], kind: 'dropped-output', repairable: true });
    }
  }
}

/** A value with a reference or a mask in it has been identified, by this run or an earlier one. */
function mayBePlaintext(value: Json): boolean {
  const texts = stringsIn(value).filter((text) => text !== '');
  return texts.length > 0 && !texts.some((text) => text === MASK || hasReference(text));
}

/** True when a stored output is exported under a name that scrub cannot find in the record. */
function mayBeExportName({ views: [view] }: Examination, { scope, record }: RecordFile, key: string): boolean {
  if (!view || record.exportNames?.includes(key) === false) return false;
  const compiled = own(view.compiled.scopes, scope)?.outputs;
  return Object.entries(sectionOf(own(view.source.templates, scope) ?? {}, 'Outputs')).some(([name, output]) => {
    // A loop that could not be expanded may declare any name.
    if (!isObject(output)) return view.problems.length > 0;
    if (output.Export === undefined || !Object.hasOwn(record.outputs, name)) return false;
    const exportName = own(compiled, name)?.exportName;
    return exportName === undefined || !Object.hasOwn(record.outputs, exportName);
  });
}

async function readersOf(
  examiner: Examiner,
  { target }: Examination,
  { name }: RecordFile,
): Promise<{ reads: { reader: string; key: string }[]; old: string[]; unreadable: string[] }> {
  const { targets } = examiner.plan;
  const others = (await examiner.survey()).flatMap((entry) => {
    const stack = targets[entry.target];
    return stack && idOf(stack) !== idOf(target) ? [{ ...entry, stack }] : [];
  });
  const labelOf = (each: (typeof others)[number]): string => nameWithAccount({ ...each.stack, stack: each.name });
  const consumers = others.filter(({ producers }) => producers.includes(idOf(target)));
  const reads = await inParallel(
    consumers,
    async (consumer) => {
      const { stack, scope } = consumer;
      const { state, settings } = examiner.servicesOf(stack);
      const file = await readRecord(state, stack, scope);
      const all = file ? readsOf(file.record, stack, settings.account) : [];
      return all
        .filter((read) => isSameStack(read, { ...target, name }))
        .map(({ key }) => ({ reader: labelOf(consumer), key }));
    },
    10,
  );
  const inDoubt = (doubt: string): string[] => others.filter((each) => each.doubt === doubt).map(labelOf);
  return { reads: reads.flat(), old: inDoubt('old'), unreadable: inDoubt('unreadable') };
}

function drop(edited: JsonObject, key: string): void {
  if (isObject(edited.outputs)) delete edited.outputs[key];
  if (Array.isArray(edited.exportNames)) edited.exportNames = edited.exportNames.filter((name) => name !== key);
  const ours = edited.cdkwave;
  if (isObject(ours) && Array.isArray(ours.outputNames))
    ours.outputNames = ours.outputNames.filter((name) => name !== key);
}

function some(names: string[]): string {
  return names.length > 3 ? `${names.slice(0, 3).join(', ')} and ${names.length - 3} more` : names.join(', ');
}
