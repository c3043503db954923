import { propertyNamedAfter, specOf } from '../../providers/catalog';
import { hashOf, isUnder, lineageOf } from './constructs';
import { type Deployed, idOf, type Inventory, type Wanted } from './inventory';
import { type Holes, type Leaves, propertyOf } from './patterns';

/** It looks like an id that the CDK has made unique with the hash of a path. */
const UNIQUE_ID = /(?<![\w-])[\w-]+[0-9A-F]{8}(?![A-Za-z0-9])/g;
/** A construct's `addr`, and the part of it with which a bucket deployment tags its bucket. */
const ADDR = /c8[0-9a-f]{40}|[0-9a-f]{8}$(?<=^aws-cdk:cr-owned:(?:.*:)?[0-9a-f]{8})/g;
const PROSE = /(Description|Comment)$/;

type Likeness = (recorded: string, old: Deployed) => boolean;

/**
 * The CDK writes a construct's id, its path or a hash of that into some properties, such as a default policy's name and
 * a subnet's `Name` tag. They change with a rename, and so do not tell one resource from another.
 */
export class DerivedNames {
  private hashes?: Set<string>;

  constructor(
    private readonly inventory: Inventory,
    private readonly holes: Holes,
  ) {}

  /** The pattern, with a hole for each such text that takes the like of it in a record. */
  loosened(next: Wanted, pattern: Leaves): Leaves {
    const { stateful, createOnly = [] } = specOf(next.type) ?? {};
    // A move must not be what loses data.
    const isFixed = (path: string): boolean =>
      stateful === true && createOnly.some(([property]) => property === propertyOf(path));
    return new Map([...pattern].map(([path, text]) => [path, isFixed(path) ? text : this.loosen(next, path, text)]));
  }

  private loosen(next: Wanted, path: string, text: string): string {
    const hole = (kind: string, now: string, isAlike: Likeness): string =>
      this.holes.mark(`${kind} ${now}`, (was, old) => was === now || (old !== undefined && isAlike(was, old)));
    const { property, after } = propertyNamedAfter(next.type) ?? {};
    const isNamed = path.endsWith(`\n.${property}`);
    if (isNamed && after === 'logical id' && text === idOf(next).slice(-128))
      return hole('logical id', text, (was, old) => was === idOf(old).slice(-128));
    if (isNamed && after === 'construct id' && next.path?.split('/').includes(text))
      return hole('construct id', text, isPartOfPath);
    const isLabel = path.includes('Tag') || PROSE.test(path);
    const quoted = lineageOf(isLabel ? (next.path ?? '') : '').find(
      (each) => each.includes('/') && text.includes(each),
    );
    if (quoted !== undefined)
      return text.replace(
        quoted,
        hole('path', quoted, (was, old) => was.includes('/') && isUnder(old.path ?? was, was)),
      );

    const hashed = (id: string): string => hole('hash', id, (was) => /^[\w-]*[0-9a-f]{8}$/i.test(was));
    const withoutIds = text
      .replace(ADDR, hashed)
      .replace(UNIQUE_ID, (id) => (this.isHashOfPath(id.slice(-8)) ? hashed(id) : id));
    if (!PROSE.test(path) || !text.includes(' ')) return withoutIds;
    const ids = new Set([next.stack, ...(next.path?.split('/') ?? [])]);
    return withoutIds.replace(/\S+/g, (word) => (ids.has(word) ? hole('construct id', word, isPartOfPath) : word));
  }

  private isHashOfPath(hash: string): boolean {
    if (!this.hashes) {
      const all = [...this.inventory.wanted.values()];
      const paths = new Set(all.flatMap(({ path }) => (path === undefined ? [] : lineageOf(path))));
      const ids = all.filter(({ path }) => path !== undefined).map((next) => idOf(next).slice(-8));
      this.hashes = new Set([...[...paths].map(hashOf), ...ids]);
    }
    return this.hashes.has(hash);
  }
}

/** Where a record has no path, its logical id still spells the constructs' ids. */
function isPartOfPath(text: string, old: Deployed): boolean {
  if (text === old.stack) return true;
  if (old.path !== undefined) return old.path.split('/').includes(text);
  return /^\S+$/.test(text) && idOf(old).includes(text.replace(/[^A-Za-z0-9]/g, '') || ' ');
}
