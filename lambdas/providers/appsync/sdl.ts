// AppSync gives a schema back in its own layout and order, without its comments. This tells whether two texts in
// GraphQL's schema language say the same. It checks no syntax: AppSync does that.

const TOKEN = /"""[\s\S]*?(?<!\\)"""|"(?:\\.|[^"\\\n])*"|#.*|-?\w+(?:\.\w+)?|[^\s,]/g;
const KEYWORDS = ['schema', 'directive', 'scalar', 'type', 'interface', 'union', 'enum', 'input', 'extend'];
const CLOSERS: Record<string, string> = { '{': '}', '(': ')', '[': ']' };
/** After one of these, a name goes on with the definition or field that is being read. */
const CONTINUES = ['@', ':', '=', '|', '&', 'implements', 'on', 'extend'];
const USUAL_ROOTS = ['query : Query', 'mutation : Mutation', 'subscription : Subscription'];

/** A word or a sign, or else the contents of a pair of brackets. */
type Part = string | { opener: string; parts: Part[] };

export function sameSchema(a: string, b: string): boolean {
  return factsOf(a) === factsOf(b);
}

/** The definitions in one order and spelling, less those that AppSync adds or leaves out as it likes. */
function factsOf(sdl: string): string {
  const tokens = (sdl.match(TOKEN) ?? []).filter((token) => !token.startsWith('#'));
  return split(nest(tokens.values()), (word) => KEYWORDS.includes(word))
    .flatMap((definition) => {
      const [keyword] = definition;
      if (keyword === 'directive' || keyword === 'scalar') return [];
      if (keyword !== 'schema') return [spell(definition)];
      const roots = definition.flatMap((part) => (typeof part === 'string' ? [] : membersOf(part.parts)));
      return roots.filter((root) => !USUAL_ROOTS.includes(root));
    })
    .toSorted()
    .join('\n');
}

function nest(tokens: Iterator<string>, closer?: string): Part[] {
  const parts: Part[] = [];
  for (let next = tokens.next(); !next.done && next.value !== closer; next = tokens.next()) {
    const token = next.value;
    parts.push(Object.hasOwn(CLOSERS, token) ? { opener: token, parts: nest(tokens, CLOSERS[token]) } : token);
  }
  return parts;
}

/** Cuts before each word that `starts` something new, and drops descriptions. */
function split(parts: Part[], starts: (word: string) => boolean): Part[][] {
  const pieces: Part[][] = [];
  for (const part of parts) {
    const piece = pieces.at(-1) ?? [];
    // A field may be called `on`, and is then the only part of its piece.
    const last = piece.length === 1 && piece[0] !== 'extend' ? undefined : piece.at(-1);
    const isFresh = typeof part === 'string' && !(typeof last === 'string' && CONTINUES.includes(last));
    if (isFresh && part.startsWith('"')) continue;
    if (pieces.length === 0 || (isFresh && starts(part))) pieces.push([part]);
    else piece.push(part);
  }
  return pieces;
}

/** The fields, arguments or enum values between a pair of brackets. */
function membersOf(parts: Part[]): string[] {
  return split(parts, (word) => /^\w/.test(word))
    .map(spell)
    .toSorted();
}

function spell(parts: Part[]): string {
  const inside = ({ opener, parts: inner }: Exclude<Part, string>): string =>
    `${opener}${opener === '[' ? spell(inner) : membersOf(inner).join(', ')}${CLOSERS[opener]}`;
  return parts.map((part) => (typeof part === 'string' ? part : inside(part))).join(' ');
}
