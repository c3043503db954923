import type { SchemaAttributeType as Attribute } from '@aws-sdk/client-cognito-identity-provider';
import { sameValue } from '../../contract/json';
import { asDeclared } from '../shared/as-declared';
import { updateNotSupported } from '../shared/errors';
import { pick, toJson } from '../shared/properties';

// A pool has every standard attribute from the start, and shows its own under a prefix. None can change or go.

const PREFIX = /^(dev:)?custom:|^dev:/;

function isCustom({ Name = '' }: Attribute): boolean {
  return PREFIX.test(Name);
}

function plainName({ Name = '' }: Attribute): string {
  return Name.replace(PREFIX, '');
}

function findAttribute(live: Attribute[], declared: Attribute): Attribute | undefined {
  const named = live.filter((each) => each.Name === declared.Name || plainName(each) === declared.Name);
  return named.find(isCustom) ?? named[0];
}

/** The fields of a live attribute that the template declares. */
function declaredFields(live: Attribute, declared: Attribute): Attribute {
  const fields = pick({ ...live, Name: declared.Name }, ...(Object.keys(declared) as (keyof Attribute)[]));
  return asDeclared(fields, declared, { DeveloperOnlyAttribute: [false], Required: [false] });
}

/** The attributes that the template has, and then any other custom ones. */
export function schemaOf(live: Attribute[] = [], declared: Attribute[] = []): Attribute[] {
  const pairs = declared.map((each) => [findAttribute(live, each), each] as const);
  const others = live.filter((each) => isCustom(each) && !pairs.some(([found]) => found === each));
  return [
    ...pairs.flatMap(([found, each]) => (found ? [declaredFields(found, each)] : [])),
    ...others.map((each) => ({ ...each, Name: plainName(each) })),
  ];
}

/** What must be added to get to `wanted`. Throws if it takes more than adding. */
export function attributesToAdd(
  live: Attribute[] = [],
  previous: Attribute[] = [],
  wanted: Attribute[] = [],
): Attribute[] {
  const altered = wanted.filter((each) => {
    const found = findAttribute(live, each);
    const isNew = !previous.some((old) => sameValue(toJson(old), toJson(each)));
    return isNew && found && !sameValue(toJson(declaredFields(found, each)), toJson(each));
  });
  const removed = previous.filter((each) => {
    const found = findAttribute(live, each);
    return found && (isCustom(found) || found.Required) && !wanted.some(({ Name }) => Name === each.Name);
  });
  const names = [...altered, ...removed].map(({ Name }) => Name);
  if (names.length === 0) return wanted.filter((each) => !findAttribute(live, each));
  throw updateNotSupported(
    `The user attribute ${names.join(', ')}`,
    'Cognito only adds attributes. Declare it as the pool has it, or give the pool a new logical id and move its users.',
  );
}
