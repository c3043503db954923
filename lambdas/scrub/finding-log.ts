import type { JsonPath } from '../contract/json';
import type { Finding, FindingKind, Variant } from '../contract/scrub';
import { type KnownSecrets, referencesInText } from './known';

export interface Entry {
  stack: string;
  at: JsonPath;
  kind: FindingKind;
  variant?: Variant;
  repairable: boolean;
  references?: string[];
  detail?: string;
}

/** Collects what is found in one stack. Everything that leaves it has been masked. */
export class FindingLog {
  private readonly entries: Entry[] = [];
  private readonly remarks: string[] = [];

  constructor(private readonly known: KnownSecrets) {}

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

  hasFound(kind: FindingKind, reference: string): boolean {
    return this.entries.some((each) => each.kind === kind && each.references?.includes(reference));
  }

  get leavesSplices(): boolean {
    return this.entries.some(({ variant, repairable }) => variant === 'splice' && !repairable);
  }

  /** Whether a plaintext was found, or what may be one. */
  get hasExposed(): boolean {
    return this.entries.some(
      ({ variant, repairable, references = [] }) => variant !== 'splice' && (repairable || references.length > 0),
    );
  }

  get findings(): Finding[] {
    return distinct(this.entries.map((entry) => this.findingOf(entry)));
  }

  findingOf({ stack, at, kind, variant, repairable, references = [], detail }: Entry): Finding {
    const shown = (text: string): string => this.known.shown(text);
    return {
      stack,
      place: shown(at.join('.')),
      kind,
      ...(variant && { variant }),
      repairable,
      repaired: false,
      rotate: [...new Set(references.flatMap(referencesInText).map(shown))],
      ...(detail === undefined ? {} : { detail: shown(detail) }),
    };
  }
}

/** Of two that differ only in whether they are repaired, the later is kept. */
export function distinct(findings: Finding[]): Finding[] {
  const keyOf = ({ stack, place, kind, rotate, detail }: Finding): string =>
    JSON.stringify([stack, place, kind, rotate, detail]);
  return [...new Map(findings.map((each) => [keyOf(each), each])).values()];
}
