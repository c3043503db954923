import { own } from '../contract/json';
import { table } from './spec-table.generated';

/** What CloudFormation's service spec says of a resource type. */
export interface TypeSpec {
  properties: string[];
  attributes: string[];
  /** Where a change needs a new resource. `*` is any item of a list. */
  createOnly: string[][];
  /** The properties and attributes that make up Cloud Control's identifier, in its order. */
  identifier: string[];
  /** Those that make up `Ref`, where that differs. */
  ref?: string[];
  /** It holds data that a replacement would lose. */
  stateful?: boolean;
  tags?: { property: string; variant: 'standard' | 'asg' | 'map' };
}

const parsed = new Map<string, TypeSpec>();

export function specOf(type: string): TypeSpec | undefined {
  const text = own(table, type);
  if (text !== undefined && !parsed.has(type)) parsed.set(type, JSON.parse(text) as TypeSpec);
  return parsed.get(type);
}
