import { CANARY, REGION_REFERENCE, TEXT_WITH_REFERENCE } from '../secrets';
import type { World } from '../world';

/** The canary as it is, which escaping leaves alone, and its hex and base64 wherever it falls in a longer text. */
const SPELLINGS = [
  CANARY,
  Buffer.from(CANARY).toString('hex'),
  ...['', ' ', '  '].map((lead) =>
    Buffer.from(lead + CANARY)
      .toString('base64url')
      .slice(lead.length && lead.length + 1, -1),
  ),
];

/** Promise 3. It remembers how far it has read, so that each text is searched once. */
export class Secrecy {
  private readonly read = new Map<unknown[], number>();

  constructor(private readonly world: World) {}

  *check() {
    const { state, runs, notices, slack, taskOutputs, crashes } = this.world;
    const written = this.unread(state.written);
    const texts = [
      ...written.map(({ key, body }) => [key, key + body]),
      // A handler's response is readable until it has been sealed.
      ...this.unread(runs.written).map(({ key, body }) => [key, key.startsWith('responses/') ? key : key + body]),
      ['a notice', JSON.stringify(this.unread(notices))],
      ['Slack', JSON.stringify([...slack.messages.values(), slack.whispers])],
      ["a task's output", JSON.stringify(this.unread(taskOutputs))],
      ["a task's log", this.unread(crashes).map(String).join()],
    ];
    for (const [where, text] of texts) {
      const at = SPELLINGS.map((spelling) => text!.indexOf(spelling)).find((place) => place >= 0);
      if (at !== undefined) yield `secret written: in ${where}: …${text!.slice(Math.max(0, at - 120), at + 30)}…`;
    }
    const isExtraSecret = runs.written.some(
      ({ key, body }) => key.startsWith('uploads/') && body.includes(`"Extra":"${REGION_REFERENCE}"`),
    );
    for (const { key, body } of written.filter((each) => each.key.endsWith('/state.json')))
      for (const place of splices(JSON.parse(body), [], isExtraSecret))
        yield `reference spliced: in ${key} at ${place}`;
  }

  private unread<T>(list: T[]) {
    const from = this.read.get(list) ?? 0;
    this.read.set(list, list.length);
    return list.slice(from);
  }
}

/** The templates put a reference in one longer text only. `Extra` mostly has the region's name, and not its reference. */
function* splices(value: unknown, path: string[], isExtraSecret: boolean): Generator<string> {
  if (typeof value === 'object' && value !== null)
    for (const [key, inner] of Object.entries(value)) yield* splices(inner, [...path, key], isExtraSecret);
  if (typeof value !== 'string' || !value.includes('{{resolve:secretsmanager:')) return;
  const isWhole = /^\{\{[^{}]*\}\}$/.test(value) || value === TEXT_WITH_REFERENCE;
  if (!isWhole || (value === REGION_REFERENCE && path.at(-1) === 'Extra' && !isExtraSecret))
    yield `${path.join('.')}: ${value}`;
}
