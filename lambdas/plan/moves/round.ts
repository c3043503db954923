import { groupBy } from '../../contract/groups';
import { type Json, own } from '../../contract/json';
import { isCustomResource, renewalOf } from '../../providers/catalog';
import { UNKNOWN } from '../../template/compiled';
import { opened } from '../../template/secret-text';
import { saltOf } from './constructs';
import { DerivedNames } from './derived-names';
import { expected, NOTHING, type Substitute, textOf, valueOf } from './expected';
import { type Deployed, idOf, type Wanted } from './inventory';
import { isRenewal, type Pairs } from './pairs';
import { ANYTHING, hasHole, Holes, type Leaves, leavesOf, only } from './patterns';

/** The records whose properties equal a new resource's. Twins share one of these. */
export interface Fits {
  olds: Deployed[];
  /** They are equal in every value, those that are named after the construct included. */
  isExact: boolean;
  id: number;
}

/** Finds the records that new resources could be, given the pairs that were settled when it began. */
export class Round {
  readonly holes = new Holes();
  readonly names: DerivedNames;
  private readonly open: Set<Wanted>;
  private readonly byType: Map<string, Deployed[]>;
  /** By type, path and text. */
  private readonly byLeaf = new Map<string, Deployed[]>();
  private readonly byPattern = new Map<string, Fits>();
  private readonly fits = new Map<Wanted, Promise<Fits>>();
  private readonly values = new Map<string, Promise<Map<string, Deployed[]>>>();
  /** The types of which a record has a logical id that the CDK changes on purpose. */
  private readonly salted: Set<string>;
  private count = 0;

  constructor(
    readonly pairs: Pairs,
    fresh: Wanted[],
    gone: Deployed[],
  ) {
    this.names = new DerivedNames(pairs.inventory, this.holes);
    this.open = new Set(fresh);
    this.byType = groupBy(gone, ({ type }) => type);
    this.salted = new Set(gone.filter((old) => saltOf(idOf(old))).map(({ type }) => type));
    const types = new Set(fresh.map(({ type }) => type));
    for (const old of gone.filter(({ type }) => types.has(type))) {
      for (const [path, text] of pairs.leavesOf(old)) {
        const key = `${old.type}${path} ${text}`;
        const olds = this.byLeaf.get(key) ?? [];
        this.byLeaf.set(key, olds);
        olds.push(old);
      }
    }
  }

  fitsOf(next: Wanted): Promise<Fits> {
    // Starting on a fresh stack keeps a long chain of references from overflowing this one.
    const fits = this.fits.get(next) ?? Promise.resolve().then(() => this.findFits(next));
    this.fits.set(next, fits);
    return fits;
  }

  /** A resource's properties as its record would have them, with a hole for each value of a twin. */
  async patternOf(next: Wanted, substitute = this.substitute): Promise<Leaves> {
    const { inventory } = this.pairs;
    const isKnown = !next.view.isBroken && !next.resource.undecided?.includes('Properties');
    const value = isKnown ? await expected(inventory, next.view, next.resource.properties, substitute) : NOTHING;
    return leavesOf(value, inventory.known.sealer);
  }

  readonly substitute: Substitute = async (next, attribute) => {
    const settled = this.pairs.recordOf(next);
    if (settled) return valueOf(settled, attribute);
    const fits = await this.fitsOf(next);
    const [first = this.pairs.stayingAt(next), second] = fits.olds;
    if (first && !second) return valueOf(first, attribute);
    // What reads a resource that is made anew on purpose is pointed at the new one, moved or not.
    if (!first) return renewalOf(next.type) || saltOf(idOf(next)) ? ANYTHING : NOTHING;
    const values = await this.valuesOf(fits, attribute);
    return this.holes.mark(`${fits.id} ${attribute}`, (text) => values.has(text) || values.has(UNKNOWN));
  };

  /** The records among `fits`, by their value of an attribute. */
  valuesOf({ id, olds }: Fits, attribute: string | undefined): Promise<Map<string, Deployed[]>> {
    const find = async (): Promise<Map<string, Deployed[]>> => {
      const values = await Promise.all(olds.map((old) => valueOf(old, attribute)));
      return groupBy(olds, (_, place) => opened(textOf(values[place] ?? null), this.pairs.inventory.known.sealer));
    };
    const values = this.values.get(`${id} ${attribute}`) ?? find();
    this.values.set(`${id} ${attribute}`, values);
    return values;
  }

  private async findFits(next: Wanted): Promise<Fits> {
    if (!this.open.has(next) || !this.byType.has(next.type) || renewalOf(next.type)) return this.fitting([], true);
    const pattern = await this.patternOf(next);
    const plain = this.search(next, pattern, ![...pattern.values()].some((text) => text.includes(ANYTHING)));
    if (plain.olds.length > 0) return plain;
    const loose = this.names.loosened(next, pattern);
    if (isCustomResource(next.type)) await this.acceptCopiesOfHandler(next, loose);
    return this.search(next, loose, false);
  }

  /** The CDK gives each stack its own copy of a handler, under one logical id. Any of them serves a custom resource. */
  private async acceptCopiesOfHandler({ view, resource }: Wanted, pattern: Leaves): Promise<void> {
    const { inventory } = this.pairs;
    const [path, token] = ['\n.ServiceToken', own(resource.properties, 'ServiceToken') ?? null];
    const now = pattern.get(path);
    if (now === undefined) return;
    const copies: Json[] = [];
    await expected(inventory, view, token, async (handler, attribute) => {
      for (const old of inventory.deployedWithId(idOf(handler))) copies.push(await valueOf(old, attribute));
      return NOTHING;
    });
    const key = `handler ${now} ${JSON.stringify(copies)}`;
    pattern.set(
      path,
      this.holes.mark(key, (text, old) => copies.includes(text) || this.holes.fill(now, text, old) !== undefined),
    );
  }

  private search(next: Wanted, pattern: Leaves, isExact: boolean): Fits {
    const key = JSON.stringify([next.type, isExact, [...pattern]]);
    const fits = this.byPattern.get(key) ?? this.fitting(this.equalTo(next.type, pattern), isExact);
    this.byPattern.set(key, fits);
    if (!this.pairs.inventory.deployedAt(next) && !saltOf(idOf(next)) && !this.salted.has(next.type)) return fits;
    const olds = fits.olds.filter((old) => !isRenewal(next, old));
    return olds.length === fits.olds.length ? fits : this.fitting(olds, isExact);
  }

  private equalTo(type: string, pattern: Leaves): Deployed[] {
    let fewest = this.byType.get(type) ?? [];
    for (const [path, text] of pattern) {
      const olds = hasHole(text) ? fewest : (this.byLeaf.get(`${type}${path} ${text}`) ?? []);
      if (olds.length < fewest.length) fewest = olds;
    }
    return fewest.filter((old) => this.holes.fits(pattern, this.pairs.leavesOf(old), old));
  }

  private fitting(olds: Deployed[], isExact: boolean): Fits {
    return { olds, isExact, id: this.count++ };
  }

  /** Whether some properties of a resource equal those of a record. */
  isAlike(pattern: Leaves, old: Deployed, isCompared: (property: string) => boolean): boolean {
    return this.holes.fits(only(pattern, isCompared), only(this.pairs.leavesOf(old), isCompared), old);
  }
}
