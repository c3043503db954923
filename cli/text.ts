import { stripVTControlCharacters } from 'node:util';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** Styles travel beside the words and never inside them, so that every string can be treated as untrusted. */
export type Text = string | { style: Style; text: Text } | Text[];

const styled =
  (style: Style) =>
  (text: Text): Text => ({ style, text });

export const bold = styled('bold');
export const dim = styled('dim');
export const red = styled('red');
export const green = styled('green');
export const yellow = styled('yellow');
export const cyan = styled('cyan');

/** Control characters other than tab and line feed, Unicode's own line breaks, and the marks that reorder text. */
export const UNPRINTABLE = /(?![\t\n])[\p{Cc}\u2028-\u202E\u2066-\u2069]/gu;

export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(UNPRINTABLE, '');
}

/** Printable, and with each line feed spelt out, so that no part of it can pass for a line of ours. */
export function onOneLine(text: string): string {
  return printable(text).replaceAll('\n', '\\n');
}

/** The second `#` of `##[error]`, `##vso[…]` and the like, which CI services obey wherever they stand in a line. */
export const CI_COMMAND_MARK = /(?<=#)#(?=\w*\[)/g;

/** Puts a backslash in the way of whatever a CI service would obey. GitHub takes `::` after any white space. */
export function withoutCiCommands(line: string): string {
  return line.replace(CI_COMMAND_MARK, '\\#').replace(/^([\s\p{Cf}]*)(?=:\p{Cf}*:)/u, '$1\\');
}

/** Flattens a text, passing each of its strings through `leaf` in order. */
export function flatten(
  text: Text,
  paint: (style: Style, text: string) => string = (_, words) => words,
  leaf: (text: string) => string = onOneLine,
): string {
  if (typeof text === 'string') return leaf(text);
  if (Array.isArray(text)) return text.map((part) => flatten(part, paint, leaf)).join('');
  return paint(text.style, flatten(text.text, paint, leaf));
}

/** Cuts the strings of one line so that together they fill at most `columns`. */
export function clipper(columns: number): (text: string) => string {
  let room = columns;
  return (text) => {
    let kept = '';
    for (const character of withoutCiCommands(printable(text).replace(/[\t\n]/g, ' '))) {
      // Anything past the narrow alphabets counts as wide: a line that wraps could not be erased.
      room -= character < '\u1100' ? 1 : 2;
      if (room < 0) break;
      kept += character;
    }
    return kept;
  };
}
