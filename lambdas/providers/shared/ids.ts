import type { Environment } from '../../contract/environment';
import { type JsonObject, own } from '../../contract/json';
import { hasReference } from '../../contract/references';
import type { Made } from '../provider';
import { present } from './errors';

// An id is checked before it is used: AWS answers "not found" to most wrong ids, which a delete takes for success.

export type IdCheck = (physicalId: string, record?: { properties?: JsonObject; attributes?: JsonObject }) => boolean;

/** A name, or an id that has no prefix: anything but an ARN, a URL or a composite id. */
export const PLAIN = /^(?!arn:|https?:\/\/)[^|]+$/;

/** An ARN of this service, whose last part matches the pattern `resource`. */
export function arnPattern(service: string, resource: string): RegExp {
  return new RegExp(`^arn:[^:]+:${service}:[^:]*:[^:]+:${resource}$`);
}

/** An EC2 id such as `vpc-0a1b`. */
export function prefixed(prefix: string): RegExp {
  return new RegExp(`^${prefix}-[0-9a-z]+$`);
}

/**
 * Builds a provider's `isId`. The id must have one of these forms. It must also agree with `attribute`, the one that
 * repeats it or holds it, where the record has that: nothing else tells a wrong name from the right one.
 */
export function idLike(forms: RegExp | RegExp[], attribute?: string): IdCheck {
  return (physicalId, { attributes } = {}) =>
    [forms].flat().some((form) => form.test(physicalId)) &&
    (attribute === undefined || agrees(physicalId, own(attributes, attribute)));
}

/** Builds the `isId` of a type that has no attributes, and whose id is one of its properties. */
export function idFrom(property: string, form: RegExp): IdCheck {
  return (physicalId, { properties } = {}) => form.test(physicalId) && agrees(physicalId, own(properties, property));
}

/** For a type whose API takes the name in place of the id, so that an import may have recorded that. */
export function orNameIn(property: string, check: IdCheck): IdCheck {
  return (physicalId, record) => own(record?.properties, property) === physicalId || check(physicalId, record);
}

/** Whether a recorded value holds the id, or the end of a composite one. A value that is absent or hidden proves nothing. */
function agrees(physicalId: string, recorded: unknown): boolean {
  if (typeof recorded !== 'string' || recorded.includes('***') || hasReference(recorded)) return true;
  const id = physicalId.replace(/^.*\|(?=.)/, '').toLowerCase();
  const value = recorded.toLowerCase();
  return value.includes(id.replace(/^\//, '')) || id.endsWith(value);
}

export function arnOf(env: Environment, service: string, resource: string): string {
  return `arn:${env.partition}:${service}:${env.region}:${env.account}:${resource}`;
}

/** A creation time in the one spelling that birthmarks use. */
export function isoTime(time: Date | number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}

/** A resource whose only attribute repeats its physical id. */
export function withIdAttribute(attribute: string, id: string | undefined): Made {
  const physicalId = present(id, attribute);
  return { physicalId, attributes: { [attribute]: physicalId } };
}
