import { oneLine } from '../contract/approval';

// Block Kit, within Slack's limits, and with other people's text kept as text.

const SECTION_CHARACTERS = 3000;
const LONGEST_LINE = 300;
const ROOM_FOR_THE_REST = 40;

export interface SlackMessage {
  /** What a notification shows. It is not escaped, so it must hold nothing that a user chose freely. */
  text: string;
  /** At most 50. */
  blocks: object[];
}

/** `verbatim` stops Slack from making a mention of `@channel`, or a link of an address. */
export function section(text: string): object {
  return { type: 'section', text: { type: 'mrkdwn', text, verbatim: true } };
}

/** Any text as inline code, of about `most` characters at most. */
export function literal(text: string, most = LONGEST_LINE): string {
  return `\`${escaped(text, most)}\``;
}

/** One section that holds as many of the lines as fit, and says how many did not. */
export function listing(heading: string, lines: string[]): object {
  let text = `*${heading}* (${lines.length})\n\`\`\``;
  let shown = 0;
  for (const line of lines) {
    const longer = `${text}\n${escaped(line, LONGEST_LINE)}`;
    if (longer.length > SECTION_CHARACTERS - ROOM_FOR_THE_REST) break;
    [text, shown] = [longer, shown + 1];
  }
  return section(`${text}\n\`\`\`${shown < lines.length ? `\nand ${lines.length - shown} more` : ''}`);
}

/** A backtick has no escape, and would end the code that the text stands in. */
const ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '`': "'" };

function escaped(text: string, most: number): string {
  let kept = '';
  for (const character of oneLine(text)) {
    if (kept.length >= most) return `${kept}…`;
    kept += ESCAPES[character] ?? character;
  }
  return kept;
}
