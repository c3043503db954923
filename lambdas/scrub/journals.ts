import { Journal } from '../apply/journal';
import { SHORTEST_MATCH } from '../apply/redaction';
import { recordName } from '../contract/address';
import { CdkwaveError } from '../contract/errors';
import { isObject, type Json, json, stringsIn } from '../contract/json';
import type { Examination } from './examine';
import type { Target } from './plan';
import type { ScrubServices } from './services';
import { findIn, sealedIn } from './text';

export interface JournalFile {
  stack: string;
  /** A run has not settled it, so it is the authority and the records are not. */
  isOpen: boolean;
  /** cdkd wrote it. */
  isForeign: boolean;
  /** Undefined when it is damaged. */
  content?: Json;
}

export async function readJournals(services: ScrubServices, target: Target, scopes: string[]): Promise<JournalFile[]> {
  const { state } = services;
  const read = async (name: string): Promise<JournalFile[]> => {
    const stack = { name, region: target.region };
    const key = state.keys.journal(stack);
    const stored = await state.objects.get(key);
    if (!stored) return [];
    try {
      const content = state.parse(key, stored.body, json);
      if (!isObject(content) || !content.cdkwave) return [{ stack: name, isOpen: false, isForeign: true, content }];
      const { entries } = await Journal.read(services, stack);
      const isOpen = entries.some(({ type }) => type === 'opened');
      return [{ stack: name, isOpen, isForeign: false, content: entries as unknown as Json }];
    } catch (error) {
      if (!(error instanceof CdkwaveError)) throw error;
      return [{ stack: name, isOpen: false, isForeign: true }];
    }
  };
  return (await Promise.all(scopes.map((scope) => read(recordName(target.name, scope))))).flat();
}

/** A journal is never rewritten: a rollback has to send exactly what it holds. */
export function reportJournal(examination: Examination, { stack, isForeign, content }: JournalFile): void {
  const { known, notebook, liveNeedles, literals, files } = examination;
  const place = 'rollback-journal.json';
  if (content === undefined)
    return notebook.gap(stack, place, 'It is damaged. Restore an earlier version, or delete it.');
  const stored = isForeign ? [...files.values()].flatMap(({ draft }) => stringsIn(draft)) : [];
  const noEcho = stored.flatMap((text) => sealedIn(text, known)).filter(({ text }) => text.length >= SHORTEST_MATCH);
  const names = physicalIdsIn(content).join('\n');
  const needles = [...liveNeedles, ...noEcho].filter(({ plaintext }) => !names.includes(plaintext));
  const found = stringsIn(content).flatMap((text) => (literals.has(text) ? [] : findIn(text, needles)));
  if (found.length === 0) return;
  notebook.add({
    stack,
    at: [place],
    kind: 'journal',
    repairable: false,
    references: found.map(({ needle }) => needle.reference),
  });
}

function physicalIdsIn(node: Json | undefined): string[] {
  if (typeof node !== 'object' || node === null) return [];
  return Object.entries(node).flatMap(([key, value]) =>
    key === 'physicalId' ? stringsIn(value) : physicalIdsIn(value),
  );
}
