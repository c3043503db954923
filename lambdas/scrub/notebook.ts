import type { JsonPath } from '../contract/json';
import type { Finding, FindingKind } from '../contract/scrub';
import { type Known, referencesInText } from './known';

export interface Entry {
  stack: string;
  at: JsonPath;
  kind: FindingKind;
  repairable: boolean;
  references?: string[];
  detail?: string;
}

/** Collects what is found in one stack. Everything that leaves it has been masked. */
export class Notebook {
  private readonly entries: Entry[] = [];
  private readonly remarks: string[] = [];

  constructor(private readonly known: Known) {}

  add(entry: Entry): void {
    this.entries.push(entry);
  }

  /** Something that kept scrub from seeing all of a stack. */
  gap(stack: string, place: string, detail: string): void {
    this.add({ stack, at: [place], kind: 'unexamined', repairable: false, detail });
  }

  note(text: string): void {
    this.remarks.push(text);
  }

  get notes(): string[] {
    return [...new Set(this.remarks.map((text) => this.known.shown(text)))];
  }

  get findings(): Finding[] {
    const shown = (text: string): string => this.known.shown(text);
    return distinct(
      this.entries.map(({ stack, at, kind, repairable, references = [], detail }) => ({
        stack,
        place: shown(at.join('.')),
        kind,
        repairable,
        repaired: false,
        rotate: [...new Set(references.flatMap(referencesInText).map(shown))],
        ...(detail === undefined ? {} : { detail: shown(detail) }),
      })),
    );
  }
}

/** Of two that differ only in whether they are repaired, the later stands. */
export function distinct(findings: Finding[]): Finding[] {
  const keyOf = ({ stack, place, kind, rotate, detail }: Finding): string =>
    JSON.stringify([stack, place, kind, rotate, detail]);
  return [...new Map(findings.map((each) => [keyOf(each), each])).values()];
}
