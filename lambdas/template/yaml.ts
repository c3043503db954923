import { parseDocument } from 'yaml';
import { Alias, type Node, Pair, Scalar, YAMLMap, YAMLSeq } from 'yaml/types';
import type { Json } from '../contract/json';

/** A YAML template as JSON, with short forms such as `!Ref` written out. Throws if it is not valid. */
export function parseYamlTemplate(text: string): Json {
  const { contents, errors } = parseDocument(text, { schema: 'core', keepCstNodes: false });
  if (errors[0]) throw errors[0];
  return jsonOf(contents);
}

function jsonOf(node: Node | null): Json {
  // CloudFormation has no aliases, and a few of them can stand for gigabytes.
  if (node instanceof Alias) throw new Error('A template cannot have aliases.');
  const value = untagged(node);
  const name = /^!(\w+)$/.exec(node?.tag ?? '')?.[1];
  if (name === undefined) return value;
  return { [name === 'Ref' || name === 'Condition' ? name : `Fn::${name}`]: value ?? '' };
}

function untagged(node: Node | null): Json {
  if (node instanceof YAMLSeq) return (node.items as Node[]).map(jsonOf);
  if (node instanceof YAMLMap) return Object.fromEntries(node.items.map(entryOf));
  if (node instanceof Pair) return Object.fromEntries([entryOf(node)]);
  return node instanceof Scalar ? (node.value as Json) : null;
}

function entryOf({ key, value }: Pair): [string, Json] {
  return [String((key as Scalar).value), jsonOf(value as Node | null)];
}
