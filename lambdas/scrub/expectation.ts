import { isObject, type Json, type JsonObject, mapStrings, mapValues, own, stringsIn, valueAt } from '../contract/json';
import type { Sealer } from '../contract/sealing';
import { physicalIdOf, type ResourceRecord } from '../contract/state';
import { type CompiledScope, type Expression, type Reference, UNKNOWN } from '../template/compiled';
import { piecesOf } from '../template/reference-syntax';
import { resolve } from '../template/resolve';
import { callIn } from '../template/values';
import { HOLE } from './known';

export type RowAt = (address: string) => ResourceRecord | undefined;

/** What a deploy would store for an expression, from the records alone. A part that they cannot tell is a `HOLE`. */
export function expectationOf(expression: Expression, rowAt: RowAt, sealer: Sealer): Json {
  const valueOf = ({ address, attribute }: Reference): Json => {
    const row = rowAt(address);
    if (!row) return HOLE;
    if (attribute === undefined) return row.cdkwave?.ref ?? physicalIdOf(row) ?? HOLE;
    return own(row.attributes, attribute) ?? valueAt(row.attributes, attribute.split('.')) ?? HOLE;
  };
  const visit = (node: Json): Json => {
    try {
      return resolve(node, valueOf, sealer);
    } catch {
      if (Array.isArray(node)) return node.map(visit);
      if (isObject(node) && !callIn(node)) return mapValues(node, visit);
      // The function failed on a hole. Its references are still worth looking up.
      const pieces = stringsIn(node).flatMap(piecesOf);
      const kept = pieces.filter(({ text }) => text.includes('{{resolve:'));
      return ['', ...kept.map(({ text, isReference }) => (isReference ? text : `{{resolve:${HOLE}}}`)), ''].join(HOLE);
    }
  };
  return mapStrings(visit(expression), (text) => text.replaceAll(UNKNOWN, HOLE));
}

/** A scope's outputs, under their own names and their export names. */
export function outputExpressions(scope: CompiledScope | undefined): JsonObject {
  return Object.fromEntries(
    Object.entries(scope?.outputs ?? {}).flatMap(([name, { value, exportName }]) =>
      [name, ...(exportName === undefined ? [] : [exportName])].map((key) => [key, value]),
    ),
  );
}
