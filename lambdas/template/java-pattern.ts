import { runInNewContext } from 'node:vm';
import { own } from '../contract/json';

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
const TIMEOUT_MS = 1000;

/**
 * Whether a Java regular expression matches the whole text. Gives `undefined` when that cannot be told: the pattern has
 * no JavaScript equal, or it backtracks for too long.
 */
export function matchesJavaPattern(pattern: string, text: string): boolean | undefined {
  const [prefix = '', flags = ''] = /^\^?\(\?([ims]+)\)/.exec(pattern) ?? [];
  const source = translate(pattern.slice(prefix.length));
  if (source === undefined) return undefined;
  try {
    // Lookarounds, because `^` and `$` stop at a line's end under `(?m)`.
    const whole = new RegExp(`(?<![^])(?:${source})(?![^])`, `${flags}u`);
    return runInNewContext('whole.test(text)', { whole, text }, { timeout: TIMEOUT_MS }) === true;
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
