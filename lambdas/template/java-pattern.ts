import { runInNewContext } from 'node:vm';
import { own } from '../contract/json';
import { TooLarge } from './budget';

const POSIX_CLASSES: Record<string, string> = {
  Lower: 'a-z',
  Upper: 'A-Z',
  Alpha: 'a-zA-Z',
  Digit: '0-9',
  Alnum: 'a-zA-Z0-9',
  XDigit: '0-9a-fA-F',
  ASCII: String.raw`\x00-\x7f`,
  Punct: String.raw`\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e`,
  Graph: String.raw`\x21-\x7e`,
  Print: String.raw`\x20-\x7e`,
  Cntrl: String.raw`\x00-\x1f\x7f`,
  Blank: String.raw` \t`,
  Space: String.raw`\s`,
};

const ANCHORS: Record<string, string> = { '\\A': '^', '\\z': '$', '\\Z': '$' };
const TOKEN = /\\Q.*?(?:\\E|$)|\\[pPu]\{\w*\}|\\.|\{\d+(?:,\d*)?\}|&&|./gsu;

/** Checks the `AllowedPattern`s of one stack. A short pattern can backtrack for years, so their time is limited. */
export class Patterns {
  private readonly verdicts = new Map<string, boolean | undefined>();
  private spentMs = 0;

  constructor(private readonly limitsMs = { each: 1000, all: 10_000 }) {}

  /** As `matchesJavaPattern`. A compilation makes several passes, and only the first one takes any time. */
  match(pattern: string, texts: string[]): boolean | undefined {
    const key = JSON.stringify([pattern, texts]);
    if (this.verdicts.has(key)) return this.verdicts.get(key);
    if (this.spentMs > this.limitsMs.all) throw new TooLarge('AllowedPatterns take too long to check. Simplify them');
    const start = performance.now();
    const verdict = matchesJavaPattern(pattern, texts, this.limitsMs.each);
    this.spentMs += performance.now() - start;
    this.verdicts.set(key, verdict);
    return verdict;
  }
}

/**
 * Whether a Java regular expression matches the whole of each text. Gives `undefined` when that cannot be told: the
 * pattern has no JavaScript equal, or it backtracks for too long.
 */
function matchesJavaPattern(pattern: string, texts: string[], timeout: number): boolean | undefined {
  const [prefix = '', flags = ''] = /^\^?\(\?([ims]+)\)/.exec(pattern) ?? [];
  const source = translate(pattern.slice(prefix.length));
  if (source === undefined) return undefined;
  try {
    // Lookarounds, because `^` and `$` stop at a line's end under `(?m)`.
    const whole = new RegExp(`(?<![^])(?:${source})(?![^])`, `${flags}u`);
    return runInNewContext('texts.every((text) => whole.test(text))', { whole, texts }, { timeout }) === true;
  } catch {
    return undefined;
  }
}

function translate(pattern: string): string | undefined {
  let source = '';
  let inClass = false;
  let previous = '';
  for (const token of pattern.match(TOKEN) ?? []) {
    if (inClass && (token === '[' || token === '&&')) return undefined;
    const afterSet = inClass && /^\\[dDsSwWpP]/.test(previous);
    if (token === '-' && afterSet) source += literal(token);
    else if (token === ']' && !inClass) source += literal(token);
    else source += translateToken(token, inClass);
    if (token === '[' || token === ']') inClass = token === '[';
    previous = token;
  }
  return source;
}

function translateToken(token: string, inClass: boolean): string {
  if (token.startsWith('\\Q')) return literal(token.slice(2).replace(/\\E$/, ''));
  if (/^\\[^a-zA-Z0-9]$/u.test(token)) return literal(token.slice(1));
  if (token === '{' || token === '}') return literal(token);
  const [, letter, name = ''] = /^\\([pP])\{(\w*)\}$/.exec(token) ?? [];
  const ranges = own(POSIX_CLASSES, name);
  if (ranges === undefined) return own(ANCHORS, token) ?? token;
  if (inClass) return letter === 'p' ? ranges : String.raw`\p{}`;
  return letter === 'p' ? `[${ranges}]` : `[^${ranges}]`;
}

function literal(text: string): string {
  return text.replace(/./gsu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}
