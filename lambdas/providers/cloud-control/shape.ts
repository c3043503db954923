import { isObject, type Json, type JsonObject, own, parseJson, valueAt } from '../../contract/json';
import type { TypeSchema } from './type-schema';

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** All that a JSON Schema allows in one place, whichever of its alternatives is taken. */
class Shape {
  private readonly parts = new Set<JsonObject>();

  constructor(
    private readonly root: JsonObject,
    nodes: (Json | undefined)[] = [root],
  ) {
    const gather = (node: Json | undefined): void => {
      if (!isObject(node) || this.parts.has(node)) return;
      this.parts.add(node);
      if (typeof node.$ref === 'string') gather(valueAt(root, node.$ref.split('/').slice(1)));
      for (const branch of branchesOf(node)) gather(branch);
    };
    for (const node of nodes) gather(node);
  }

  /** Empty where anything is allowed. */
  get types(): Json[] {
    return [...this.parts].flatMap(
      ({ type, properties, items }) => type ?? (properties ? 'object' : items ? 'array' : []),
    );
  }

  get item(): Shape {
    return new Shape(
      this.root,
      [...this.parts].map(({ items }) => items),
    );
  }

  /** It lists its keys, unlike a map or a policy document. */
  get closed(): boolean {
    const isOpen = (part: JsonObject): boolean =>
      Boolean(part.patternProperties ?? part.additionalProperties) ||
      (part.type === 'object' && !part.properties && !part.$ref && branchesOf(part).length === 0);
    const parts = [...this.parts];
    return (
      parts.some(({ properties }) => isObject(properties) && Object.keys(properties).length > 0) && !parts.some(isOpen)
    );
  }

  declares(key: string): boolean {
    return this.declarations(key).length > 0;
  }

  at(key: string): Shape {
    const others = [...this.parts].flatMap(({ patternProperties, additionalProperties }) => [
      additionalProperties,
      ...(isObject(patternProperties) ? Object.values(patternProperties) : []),
    ]);
    return new Shape(this.root, this.declares(key) ? this.declarations(key) : others);
  }

  private declarations(key: string): Json[] {
    return [...this.parts].flatMap(({ properties }) => (isObject(properties) ? (own(properties, key) ?? []) : []));
  }
}

function branchesOf({ oneOf, anyOf, allOf }: JsonObject): Json[] {
  return [oneOf, anyOf, allOf].flatMap((list) => (Array.isArray(list) ? list : []));
}

export function declares({ root }: TypeSchema, property: string): boolean {
  return new Shape(root).declares(property);
}

/** The properties, at any depth, that the type does not have. */
export function unknownProperties({ root }: TypeSchema, properties: JsonObject): string[] {
  const visit = (value: Json, shape: Shape, path: string[]): string[] => {
    if (Array.isArray(value)) return value.flatMap((item, index) => visit(item, shape.item, [...path, `${index}`]));
    return Object.entries(isObject(value) ? value : {}).flatMap(([key, inner]) =>
      shape.closed && !shape.declares(key) ? [[...path, key].join('.')] : visit(inner, shape.at(key), [...path, key]),
    );
  };
  return visit(properties, new Shape(root), []);
}

/** CloudFormation takes `"7"` for `7`, and JSON text for an object, and the reverse. Cloud Control does not. */
export function coerced({ root }: TypeSchema, properties: JsonObject): JsonObject {
  return coercedObject(properties, new Shape(root));
}

function coercedObject(value: JsonObject, shape: Shape): JsonObject {
  const entries = Object.entries(value).filter(([key, inner]) => inner !== null || !shape.declares(key));
  return Object.fromEntries(entries.map(([key, inner]) => [key, coerce(inner, shape.at(key))]));
}

function coerce(value: Json, shape: Shape): Json {
  const { types } = shape;
  if (value === null || types.length === 0) return value;
  if (typeof value === 'string') return types.includes('string') ? value : fromText(value, shape);
  const kind = Array.isArray(value) ? 'array' : typeof value;
  const fits = types.includes(kind) || (Number.isInteger(value) && types.includes('integer'));
  if (!fits && types.includes('string')) return JSON.stringify(value);
  if (Array.isArray(value)) return value.map((item) => coerce(item, shape.item));
  return isObject(value) ? coercedObject(value, shape) : value;
}

/** Text that is not what the schema wants stays as it is, for AWS to refuse. */
function fromText(text: string, shape: Shape): Json {
  const wants = (...types: string[]): boolean => types.some((type) => shape.types.includes(type));
  if (wants('boolean') && /^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  if (wants('integer', 'number') && NUMBER.test(text) && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER)
    return Number(text);
  if (!(wants('object') && /^\s*\{/.test(text)) && !(wants('array') && /^\s*\[/.test(text))) return text;
  try {
    return coerce(parseJson(text), shape);
  } catch {
    return text;
  }
}
