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

/** Control characters other than tab and line feed, and the marks that reorder text. */
export const UNPRINTABLE = /(?![\t\n])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu;

export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(UNPRINTABLE, '');
}

/** Flattens a text, passing each of its strings through `leaf` in order. */
export function flatten(
  text: Text,
  paint: (style: Style, text: string) => string = (_, words) => words,
  leaf: (text: string) => string = printable,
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
    for (const character of printable(text).replace(/[\t\n]/g, ' ')) {
      // Anything past the narrow alphabets counts as wide: a line that wraps could not be erased.
      room -= character < '\u1100' ? 1 : 2;
      if (room < 0) break;
      kept += character;
    }
    return kept;
  };
}
