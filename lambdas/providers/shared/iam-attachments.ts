import { isObject, type Json, type JsonObject, own, stringsIn } from '../../contract/json';
import { physicalIdOf, type ResourceRecord } from '../../contract/state';

// A role, user or group lists all its policies and groups, whoever attached them: its own properties, another
// resource of any stack, or a person.

const LISTS: Record<string, { principals: string; principal: string; lists: string[] }> = {
  'AWS::IAM::Role': { principals: 'Roles', principal: 'RoleName', lists: ['Policies', 'ManagedPolicyArns'] },
  'AWS::IAM::User': { principals: 'Users', principal: 'UserName', lists: ['Policies', 'ManagedPolicyArns', 'Groups'] },
  'AWS::IAM::Group': { principals: 'Groups', principal: 'GroupName', lists: ['Policies', 'ManagedPolicyArns'] },
};

/** The properties of a type that others can add items to. */
export function attachmentListsOf(type: string): string[] {
  return own(LISTS, type)?.lists ?? [];
}

export function itemsOf(properties: JsonObject | undefined, list: string): Json[] {
  const items = own(properties, list);
  return Array.isArray(items) ? items : [];
}

/** What identifies an item: an inline policy's name, a managed policy's ARN or a group's name. IAM ignores case. */
export function keyOf(item: Json | undefined): string {
  const key = isObject(item) ? item.PolicyName : item;
  return typeof key === 'object' ? '' : String(key ?? '').toLowerCase();
}

/** The items that `known` has no item of the same key for. */
export function itemsBesides(items: Json[], known: Json[]): Json[] {
  const keys = new Set(known.map(keyOf));
  return items.filter((item) => !keys.has(keyOf(item)));
}

/** What another resource adds to one of a principal's lists. */
export function attachedBy(other: ResourceRecord, principal: ResourceRecord, list: string): Json[] {
  const { resourceType, properties } = other;
  const kind = own(LISTS, principal.resourceType);
  if (!kind) return [];
  const named = stringsIn([own(properties, kind.principals) ?? [], own(properties, kind.principal) ?? []]);
  if (!named.map(keyOf).includes(keyOf(physicalIdOf(principal)))) return [];
  if (list === 'Policies' && /^AWS::IAM::(Role|User|Group)?Policy$/.test(resourceType))
    return [properties.PolicyName ?? ''];
  if (list === 'ManagedPolicyArns' && resourceType === 'AWS::IAM::ManagedPolicy') return [physicalIdOf(other) ?? ''];
  if (list === 'Groups' && resourceType === 'AWS::IAM::UserToGroupAddition') return [properties.GroupName ?? ''];
  return [];
}
