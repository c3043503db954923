import type { PublicParameter } from '../contract/lookups';
import { hasReference } from '../contract/references';
import { physicalIdOf } from '../contract/state';
import { mayWriteAnything, parameterOf } from '../providers/catalog';
import { UNKNOWN } from '../template/compiled';
import type { Expectation } from './expectation';
import type { ParameterReads } from './plan';

// What a deploy does to the SSM parameters that its own templates read.

export const UNKNOWN_PARAMETER: PublicParameter = { type: 'String', value: UNKNOWN };

export function mayWriteParameters(type: string): boolean {
  return mayWriteAnything(type) || parameterOf(type, {}) !== undefined;
}

export function mayChange({ step }: Expectation): boolean {
  return step.action !== 'none' || step.resource.undecided !== undefined;
}

/** What deploying a resource leaves in the parameter that `name` reads. Undefined if it does not touch it. */
export function writtenBy(expectation: Expectation, name: string): PublicParameter | undefined {
  const { step, record, properties, difference } = expectation;
  const { type, undecided } = step.resource;
  if (!mayChange(expectation)) return undefined;
  if (mayWriteAnything(type)) return UNKNOWN_PARAMETER;
  const written = parameterOf(type, properties);
  // A new parameter with a generated name can only be read through its `Ref`, which is not known yet either.
  const target = written && (written.name ?? (record && physicalIdOf(record)));
  if (!written || target === undefined) return undefined;
  if (typeof target !== 'string' || hasReference(target)) return UNKNOWN_PARAMETER;
  const [, path = name, version] = /^(?:arn:[^/]*:parameter)?([^:]*)(?::(.+))?$/.exec(name) ?? [];
  if (withoutSlash(path) !== withoutSlash(target)) return undefined;

  const { value, isList } = written;
  const isSent = !record || step.replacement === 'certain' || difference.changed.includes(written.valueProperty);
  const isPlain = typeof value === 'string' && !hasReference(value);
  return isSent && isPlain && !undecided && version === undefined
    ? { type: isList ? 'StringList' : 'String', value }
    : UNKNOWN_PARAMETER;
}

function withoutSlash(name: string): string {
  return name.replace(/^\//, '');
}

/** A warning for each parameter that is read as it is now, although the deploy writes it without coming first. */
export function unorderedWrites(reads: ParameterReads, all: Expectation[]): string[] {
  const writers = all.filter((each) => mayChange(each) && parameterOf(each.step.resource.type, {}));
  const pathOf = (reader: string): string =>
    all.find(({ address }) => address === reader)?.step.resource.path ?? reader;
  return Object.entries(reads).flatMap(([reader, parameters]) =>
    Object.keys(parameters).flatMap((name) =>
      writers
        .filter(
          (writer) => writer.address !== reader && (writtenBy(writer, name) ?? UNKNOWN_PARAMETER) !== UNKNOWN_PARAMETER,
        )
        .map(
          ({ step }) =>
            `${pathOf(reader)} reads the SSM parameter that ${step.resource.path} writes, but does not depend on it, so it gets the value from before this deploy. Add a dependency to get the new one.`,
        ),
    ),
  );
}
