import {
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  mapValues,
  own,
  sameValue,
  stringsIn,
} from '../contract/json';
import { hasReference } from '../contract/references';
import { isMasked, MASK } from '../contract/sealing';
import type { SealedLeaves } from '../contract/state';
import { readsAws } from '../template/secret-text';
import type { Entry, FindingLog } from './finding-log';
import type { KnownSecrets, Needle } from './known';
import { byPosition, byValue, findIn, type Hit, type Unknown } from './text';

/** What all the walks over one stack share. */
export interface WalkContext {
  known: KnownSecrets;
  log: FindingLog;
  /** The strings of its templates and parameters. */
  sources: string[];
  /** Stored texts that are just what the template puts there. Rewriting one would make the next deploy see a change. */
  literals: Set<string>;
}

export interface Rules {
  needles: Needle[];
  unknown: Unknown;
  /** AWS may have reordered its lists. */
  unordered?: boolean;
  /** A value that is part of this stays, even where a reference is expected. */
  name?: string;
  /** Public text stays, even where a reference is expected. */
  keepsPublic?: boolean;
  /**
   * For what no deploy compares: only a text that the template spells out in this very place is spared, and a match
   * becomes its reference.
   */
  thorough?: boolean;
}

/** Scrubs the parts of one object that has a `cdkwave.sealed` of its own: a resource's record, or a whole state file. */
export class Walk {
  readonly hits: Hit[] = [];
  /** The texts that became a reference which gives another value today. */
  readonly outdated: { at: JsonPath; text: string }[] = [];

  constructor(
    private readonly context: WalkContext,
    private readonly stack: string,
    private readonly holder: JsonObject,
    /** Where the holder lies in its file. */
    private readonly base: JsonPath,
    /** What a `cdkwave` key that has to be added begins with. */
    private readonly ours: JsonObject = {},
  ) {}

  /** Returns the value as it is to be stored. */
  scrub(stored: Json, expected: Json | undefined, at: JsonPath, rules: Rules): Json {
    if (stored === null) return stored;
    if (typeof stored !== 'object') return this.leaf(stored, expected, at, rules);
    // AWS hands some texts back parsed.
    const inherited = typeof expected === 'string' && isMasked(expected) && !readsAws(expected) ? expected : undefined;
    if (Array.isArray(stored)) {
      const { partners, guessed } = pair(stored, Array.isArray(expected) ? expected : []);
      const wary: Rules =
        guessed && rules.unordered && rules.unknown === 'replace' ? { ...rules, unknown: 'seal' } : rules;
      return stored.map((item, index) => this.scrub(item, partners[index] ?? inherited, [...at, index], wary));
    }
    return mapValues(stored, (item, key) => {
      const partner = isObject(expected) ? own(expected, key) : inherited;
      const inKey = findIn(key, rules.needles).filter(({ needle }) => needle.isTelling);
      if (inKey.length > 0)
        this.report(
          [...at, key],
          'key',
          inKey.map(({ needle }) => needle),
        );
      return this.scrub(item, partner, [...at, key], rules);
    });
  }

  /** Adds a finding at a place within the holder. */
  note(entry: Omit<Entry, 'stack'>): void {
    this.context.log.add({ ...entry, stack: this.stack, at: [...this.base, ...entry.at] });
  }

  /** Stores a text that may hold sealed values as deploys do. */
  conceal(text: string, at: JsonPath): string {
    if (!isMasked(text)) return text;
    const ours = isObject(this.holder.cdkwave) ? this.holder.cdkwave : { ...this.ours };
    const others = ((ours.sealed ?? []) as SealedLeaves).filter((leaf) => !sameValue(leaf.at, at));
    ours.sealed = [...others, { at, value: text }];
    this.holder.cdkwave = ours;
    return MASK;
  }

  private leaf(stored: string | number | boolean, expected: Json | undefined, at: JsonPath, rules: Rules): Json {
    const { known, literals, sources } = this.context;
    const text = String(stored);
    if (text === MASK || text === '' || rules.name?.includes(text)) return stored;
    if (rules.keepsPublic && known.isPublic(text)) return stored;
    const frame = typeof expected === 'string' && hasReference(expected) ? expected : undefined;
    if (frame === undefined) {
      if (typeof stored !== 'string') return stored;
      if (sameValue(stored, expected) && (!rules.thorough || sources.includes(stored))) {
        literals.add(stored);
        const spelled = findIn(stored, rules.needles)
          .map(({ needle }) => needle)
          .filter((needle) => needle.isTelling && sources.some((each) => each.includes(needle.text)));
        if (spelled.length > 0) this.report(at, 'literal', spelled);
        return stored;
      }
      if (literals.has(stored) && !rules.thorough) return stored;
    }
    const scrubbed =
      frame === undefined
        ? byValue(text, rules.needles, known, rules.thorough)
        : byPosition(text, frame, rules.unknown, rules.needles, known);
    if (scrubbed.hits.length === 0) return stored;
    this.hits.push(...scrubbed.hits);
    if (scrubbed.hits.some(({ isOutdated }) => isOutdated)) this.outdated.push({ at, text });
    for (const { kind, reference } of scrubbed.hits) {
      const references = kind === 'no-echo' ? [] : [reference];
      this.note({ at, kind, repairable: true, references });
    }
    return this.conceal(scrubbed.text, at);
  }

  private report(at: JsonPath, kind: 'key' | 'literal', needles: Needle[]): void {
    const references = needles.map(({ reference }) => reference);
    const masked = at.map((part) => needles.reduce((text, needle) => text.replaceAll(needle.text, MASK), String(part)));
    this.note({ at: masked, kind, repairable: false, references });
  }
}

/** Pairs elements by their `Name` or `Key`. Those with neither pair with their equal, and the rest in order. */
function pair(stored: Json[], expected: Json[]): { partners: (Json | undefined)[]; guessed: boolean } {
  const byLabel = new Map<string, Json[]>();
  for (const item of expected) byLabel.set(labelOf(item), [...(byLabel.get(labelOf(item)) ?? []), item]);
  const partners = stored.map((item) => byLabel.get(labelOf(item))?.shift());
  const isLoose = (item: Json): boolean => nameOf(item) === undefined || stringsIn(nameOf(item)).some(hasReference);
  const spare = expected.filter((item) => isLoose(item) && byLabel.get(labelOf(item))?.includes(item));
  const allSealed = spare.length > 0 && spare.every((item) => typeof item === 'string' && isMasked(item));
  const open = partners.flatMap((partner, index) => (partner === undefined ? [index] : []));
  if (open.length === spare.length || allSealed)
    open.forEach((index, nth) => (partners[index] = spare[nth] ?? spare[0]));
  return { partners, guessed: open.length > 1 };
}

function nameOf(item: Json): Json | undefined {
  return isObject(item) ? (own(item, 'Name') ?? own(item, 'Key')) : undefined;
}

function labelOf(item: Json): string {
  return JSON.stringify(nameOf(item) === undefined ? ['whole', item] : ['name', nameOf(item)]);
}
