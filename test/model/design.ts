import { chosenName, KINDS } from './kinds';
import {
  type Attribute,
  type Edit,
  type Kind,
  type Place,
  PLACES,
  type Resource,
  type Stack,
  type Value,
} from './steps';

/** A resource as the template has it: it has a kind and a value, and reads only what is there. */
export interface Declared extends Resource {
  kind: Kind;
  value: Value;
  /** The id that the template chooses for it. */
  id?: string;
}

export type Declarations = Map<Place, Declared>;

export const isNested = (place: Place) => place.startsWith('C');

export function attributeIn(value: Value) {
  const [place, attribute] = value.split('.');
  return attribute === undefined ? undefined : { place: place as Place, attribute: attribute as Attribute };
}

/** One stack of the app, as its author has edited it so far. */
export class Design {
  exports = false;
  private readonly resources = new Map<Place, Resource>();
  /** The places that resources have moved from. A custom resource that comes there must not name the one that left. */
  private readonly vacated: Place[] = [];

  constructor(private readonly stack: Stack) {}

  /** False if there is nothing to move, or the place is taken. Its readers follow it within the stack. */
  move(from: Place, into: Design, to: Place) {
    const resource = this.resources.get(from);
    if (!resource || resource.kind === 'policy' || into.resources.has(to)) return false;
    this.resources.delete(from);
    this.vacated.push(from);
    for (const reader of into === this ? this.resources.values() : []) {
      if (reader.needs === from) reader.needs = to;
      if (reader.on === from) reader.on = to;
      reader.value &&= reader.value.replace(`${from}.`, `${to}.`) as Value;
    }
    return Boolean(into.resources.set(to, resource));
  }

  apply(edit: Exclude<Edit, { do: 'move' }>) {
    if (edit.do === 'remove') this.resources.delete(edit.at);
    else if (edit.do !== 'edit') this.exports = edit.do === 'export';
    else {
      const resource = { ...this.resources.get(edit.at), ...edit };
      if (edit.unset) delete resource[edit.unset];
      this.resources.set(edit.at, resource);
    }
  }

  /** Leaves out whatever would make the template invalid, so that no edit depends on an earlier one. */
  declarations(): Declarations {
    const all: Declarations = new Map();
    for (const place of PLACES) {
      const resource = this.resources.get(place);
      if (!resource) continue;
      const declared = this.declare(place, resource, all);
      const isTwin = ({ kind, on }: Declared) => kind === 'policy' && on === declared.on;
      if (declared.kind !== 'policy' || ![...all.values()].some(isTwin)) all.set(place, declared);
    }
    if ([...all.values()].some(({ value }) => value === 'granted')) all.get('R0')!.value = 'grant';
    return all;
  }

  private declare(place: Place, resource: Resource, earlier: Declarations): Declared {
    const { kind = 'thing', shape, retain, trouble } = resource;
    const { family, named } = KINDS[kind];
    const traitsAt = (other?: Place) =>
      other && earlier.has(other) && isNested(other) === isNested(place) ? KINDS[earlier.get(other)!.kind] : undefined;
    const ifReadable = (other?: Place) => (traitsAt(other)?.attributes.includes('Ref') ? other : undefined);
    const isPossible = (value: Value) => {
      const read = attributeIn(value);
      if (read) return traitsAt(read.place)?.attributes.includes(read.attribute);
      if (value === 'granted') return family === 'direct' && traitsAt('R0')?.family === 'direct';
      if (value === 'nested output') return place === 'R2' && earlier.has('C0') && earlier.get('C0')!.kind !== 'policy';
      return value !== `import ${this.stack}`;
    };
    const value = resource.value && isPossible(resource.value) ? resource.value : 'a';
    if (family === 'policy') return { kind, value: value === 'a' ? 'a' : 'b', on: ifReadable(resource.on), retain };

    const name = resource.name ?? (kind === 'workGroup' ? 'x' : undefined);
    const tenant = this.vacated.filter((each) => each === place).length;
    const ownId = `custom-${this.stack}-${place}-${shape ?? 'round'}${tenant || ''}`;
    const id = name && (named ? chosenName(kind, name) : family === 'custom' ? ownId : undefined);
    const extra = family === 'direct' && resource.extra && isPossible(resource.extra) ? resource.extra : undefined;
    const needs = value === 'granted' ? 'R0' : ifReadable(resource.needs);
    return { kind, id, value, extra, shape, needs, retain, trouble };
  }
}
