import { own } from '../contract/json';
import { refFormatOf } from './refs';
import { corrected } from './spec-corrections';
import { table } from './spec-table.generated';

/**
 * What this release knows of a resource type without asking AWS: the CDK's service spec, corrected by the registry.
 * Where a call can be made, Cloud Control's types take `createOnly` and `identifier` from the registry itself.
 */
export interface TypeSpec {
  properties: string[];
  attributes: string[];
  /** Where a change needs a new resource. `*` is any item of a list. */
  createOnly: string[][];
  /** The properties and attributes that make up Cloud Control's identifier, in its order. */
  identifier: string[];
  /** Those that make up `Ref`, where that differs. */
  ref?: string[];
  /** How they are put together, where that is not with bars. */
  refFormat?: string;
  /** It holds data that a replacement would lose. */
  stateful?: boolean;
  tags?: { property: string; variant: 'standard' | 'asg' | 'map' };
}

const parsed = new Map<string, TypeSpec>();

export function specOf(type: string): TypeSpec | undefined {
  const text = own(table, type);
  if (text !== undefined && !parsed.has(type))
    parsed.set(type, { ...corrected(type, JSON.parse(text) as TypeSpec), ...refFormatOf(type) });
  return parsed.get(type);
}
