import { isObject, type Json, type JsonObject, jsonObject, mapValues } from '../../contract/json';
import { hasReference } from '../../contract/references';

export const LONGEST_TIMEOUT_SECONDS = 3600;

const TYPE = /^(AWS::CloudFormation::CustomResource|Custom::[\w@-]{1,60})$/;
/** Lambda lets an ARN leave out `function:`. */
const FUNCTION = /^(arn:[\w-]+:lambda:([\w-]+):\d{12}):(?:function:)?([\w.-]+(?::[\w$.-]+)?)$/;
const TOPIC = /^arn:[\w-]+:sns:([\w-]+):\d{12}:[\w-]+$/;

/** Who is asked: what a `ServiceToken` names. */
export interface Handler {
  kind: 'function' | 'topic';
  arn: string;
  region: string;
}

export function handlerOf({ ServiceToken: arn }: JsonObject): Handler | undefined {
  if (typeof arn !== 'string') return undefined;
  const [, account, home, name] = FUNCTION.exec(arn) ?? [];
  if (home !== undefined) return { kind: 'function', arn: `${account}:function:${name}`, region: home };
  const region = TOPIC.exec(arn)?.[1];
  return region === undefined ? undefined : { kind: 'topic', arn, region };
}

export function timeoutSecondsOf({ ServiceTimeout }: JsonObject): number | undefined {
  const given = ServiceTimeout ?? LONGEST_TIMEOUT_SECONDS;
  const seconds = typeof given !== 'object' && /^\d+$/.test(String(given)) ? Number(given) : 0;
  return seconds >= 1 && seconds <= LONGEST_TIMEOUT_SECONDS ? seconds : undefined;
}

const RULES: { property: string; read: (properties: JsonObject) => unknown; demand: string }[] = [
  { property: 'ServiceToken', read: handlerOf, demand: 'must be the ARN of a Lambda function or a standard SNS topic' },
  {
    property: 'ServiceTimeout',
    read: timeoutSecondsOf,
    demand: `must be a whole number of seconds from 1 to ${LONGEST_TIMEOUT_SECONDS}`,
  },
];

/** Every other property is the handler's own business. */
export const schema = jsonObject.superRefine((properties, context) => {
  for (const { property, read, demand } of RULES) {
    if (read(properties) === undefined) context.addIssue({ code: 'custom', path: [property], message: demand });
  }
});

/** A value that is still unknown or secret is left to `schema`. */
export function refusalsOf(type: string, properties: JsonObject): string[] {
  const isDeferred = (value: Json | undefined): boolean => typeof value === 'string' && hasReference(value);
  const refusals = RULES.filter(
    ({ property, read }) => !isDeferred(properties[property]) && read(properties) === undefined,
  ).map(({ property, demand }) =>
    properties[property] === undefined
      ? `It has no ${property}, which ${demand}. Add it in the app.`
      : `Its ${property} ${demand}. Correct it in the app.`,
  );
  if (TYPE.test(type)) return refusals;
  return ['Its type must be "Custom::" and 1 to 60 letters, digits, "_", "@" or "-". Rename it.', ...refusals];
}

/** CloudFormation has no booleans or numbers, and handlers rely on that. */
export function stringified(values: JsonObject): JsonObject {
  const visit = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(visit);
    if (isObject(value)) return mapValues(value, visit);
    return value === null ? null : String(value);
  };
  return mapValues(values, visit);
}
