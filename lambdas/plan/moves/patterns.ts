import { isObject, type Json } from '../../contract/json';
import type { Sealer } from '../../contract/sealing';
import { UNKNOWN } from '../../template/compiled';
import { opened } from '../../template/secret-text';
import type { Deployed } from './inventory';

// A new resource's properties are compared with a record's as texts with holes in them. A hole stands for a value that
// cannot be spelled out, such as the ARN of a resource that may be one of several. Sealed values are compared opened,
// so none of these texts may be stored or shown.

/** The innermost values of some properties, by their paths, each step of which begins with a line break. */
export type Leaves = Map<string, string>;

export type Hole = (text: string, old?: Deployed) => boolean;

const MARK = /\uE000(\d+)\uE001/;

export const ANYTHING = '\uE0000\uE001';

/** Gives each hole a mark that can stand in a text. */
export class Holes {
  private readonly holes: Hole[] = [() => true];
  private readonly marks = new Map<string, string>();
  private readonly byMark = new Map<string, Hole>();

  /** Holes with one key have one mark, so that equal patterns are equal texts. */
  mark(key: string, hole: Hole): string {
    const mark = this.marks.get(key) ?? `\uE000${this.holes.push(hole) - 1}\uE001`;
    this.marks.set(key, mark);
    this.byMark.set(mark, hole);
    return mark;
  }

  /** What fills each of a pattern's marks so that it reads as `text`. Undefined if nothing does. */
  fill(pattern: string, text: string | undefined, old?: Deployed): [mark: string, value: string][] | undefined {
    if (text === undefined) return undefined;
    if (!hasHole(pattern)) return pattern === text ? [] : undefined;
    const whole = this.byMark.get(pattern);
    if (whole) return whole(text, old) ? [[pattern, text]] : undefined;
    const parts = pattern.split(MARK);
    const deadEnds = new Set<string>();
    const from = (part: number, at: number): [string, string][] | undefined => {
      const [literal = '', hole, following = ''] = parts.slice(part, part + 3);
      if (!text.startsWith(literal, at) || deadEnds.has(`${part} ${at}`)) return undefined;
      const start = at + literal.length;
      if (hole === undefined) return start === text.length ? [] : undefined;
      const isLast = part + 3 === parts.length;
      for (let end = isLast ? Math.max(start, text.length - following.length) : start; end <= text.length; end++) {
        if (!text.startsWith(following, end) || !this.holes[Number(hole)]?.(text.slice(start, end), old)) continue;
        const rest = from(part + 2, end);
        if (rest) return [[`\uE000${hole}\uE001`, text.slice(start, end)], ...rest];
      }
      deadEnds.add(`${part} ${at}`);
      return undefined;
    };
    return from(0, 0);
  }

  /** A leaf that is `ANYTHING` also stands for a list or an object. */
  fits(pattern: Leaves, leaves: Leaves, old: Deployed): boolean {
    let covered = 0;
    for (const [path, text] of pattern) {
      const inside = text === ANYTHING && !leaves.has(path) ? leavesUnder(leaves, path).length : 0;
      if (inside === 0 && !this.fill(text, leaves.get(path), old)) return false;
      covered += inside || 1;
    }
    return covered === leaves.size;
  }
}

export function hasHole(text: string): boolean {
  return text.includes('\uE000');
}

export function leavesUnder(leaves: Leaves, path: string): [string, string][] {
  return [...leaves].filter(([each]) => each.startsWith(`${path}\n`));
}

/** As CloudFormation has it, `7` and `"7"` are one value, and so are null and absent. */
export function leavesOf(value: Json, sealer: Sealer): Leaves {
  const leaves: Leaves = new Map();
  const textOf = (node: Json): string =>
    typeof node === 'string' ? opened(node.replaceAll(UNKNOWN, ANYTHING), sealer) : JSON.stringify(node);
  const visit = (node: Json, path: string): void => {
    if (Array.isArray(node)) {
      if (node.length === 0) leaves.set(path, '[]');
      // The CDK sorts a statement's resources and principals by logical id, and IAM takes them in any order.
      const isSet = path.includes('\n.Statement\n') && node.every((item) => typeof item === 'string');
      (isSet ? node.toSorted() : node).forEach((item, index) => visit(item, `${path}\n${index}`));
    } else if (isObject(node)) {
      if (path !== '' && Object.keys(node).length === 0) leaves.set(path, '{}');
      for (const [key, item] of Object.entries(node)) visit(item, `${path}\n.${key}`);
    } else if (node !== null) {
      leaves.set(path, textOf(node));
    }
  };
  visit(value, '');
  return leaves;
}

/** The top-level property that a leaf lies in. */
export function propertyOf(path: string): string {
  return path.split('\n', 2)[1]?.slice(1) ?? '';
}

export function only(leaves: Leaves, isWanted: (property: string) => boolean): Leaves {
  return new Map([...leaves].filter(([path]) => isWanted(propertyOf(path))));
}
