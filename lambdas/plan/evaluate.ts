import { addressIn, recordName } from '../contract/address';
import { messageOf } from '../contract/errors';
import { type Json, type JsonObject, mapValues } from '../contract/json';
import type { PublicParameter } from '../contract/lookups';
import type { Sealer } from '../contract/sealing';
import type { StackFacts } from '../contract/state';
import type { CompiledOutput, Reference } from '../template/compiled';
import { finishWithinBudget } from '../template/finish';
import { referencesIn } from '../template/resolve';
import type { PlannedScope } from './plan';

/** Finishes expressions, for a plan or for a deploy. What it returns is what state stores: secrets stay references. */
export interface Evaluator {
  valueOf(reference: Reference, reader: string): Promise<Json>;
  parameter(name: string, reader: string): Promise<PublicParameter>;
  sealer: Sealer;
}

export async function evaluate<T extends Json>(expression: T, reader: string, evaluator: Evaluator): Promise<T> {
  const keyOf = ({ address, attribute }: Reference): string => `${address} ${attribute ?? ''}`;
  const values = new Map(
    await Promise.all(
      referencesIn(expression).map(
        async (reference) => [keyOf(reference), await evaluator.valueOf(reference, reader)] as const,
      ),
    ),
  );
  return finishWithinBudget(expression, reader, (reference) => values.get(keyOf(reference)) ?? null, evaluator);
}

export interface Outputs {
  values: JsonObject;
  /** Why each of the others has no value. */
  unresolved: Record<string, string>;
}

export async function evaluateOutputs(
  scope: string,
  outputs: Record<string, CompiledOutput>,
  evaluator: Evaluator,
): Promise<Outputs> {
  const results = await Promise.all(
    Object.entries(outputs).map(async ([name, output]) => {
      try {
        if (output.unresolved !== undefined) return { name, reason: output.unresolved };
        const value = await evaluate(output.value, addressIn(scope, `Outputs.${name}`), evaluator);
        return { name, value: typeof value === 'number' || typeof value === 'boolean' ? String(value) : value };
      } catch (error) {
        return { name, reason: messageOf(error) };
      }
    }),
  );
  return {
    values: Object.fromEntries(results.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value]]))),
    unresolved: Object.fromEntries(
      results.flatMap(({ name, reason }) => (reason === undefined ? [] : [[name, reason]])),
    ),
  };
}

export function describeUnresolved(stack: string, scope: string, { unresolved }: Outputs): string[] {
  return Object.values(
    mapValues(
      unresolved,
      (reason, name) => `Output ${name} of ${recordName(stack, scope)} cannot be resolved. ${reason}`,
    ),
  );
}

/** A scope's facts with its outputs' values, each under its own name and under its export name. */
export function factsWith({ outputs, facts }: PlannedScope, values: JsonObject): StackFacts {
  const exported = Object.entries(values).flatMap(([name, value]) => {
    const exportName = outputs[name]?.exportName;
    return exportName === undefined ? [] : [[exportName, value] as const];
  });
  return {
    ...facts,
    outputs: { ...values, ...Object.fromEntries(exported) },
    exportNames: exported.map(([name]) => name),
    cdkwave: facts.cdkwave && { ...facts.cdkwave, outputNames: Object.keys(values) },
  };
}

/** A nested stack's outputs, as the attributes of its row. */
export function outputAttributes(values: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [`Outputs.${name}`, value]));
}
