import { type Json, type JsonObject, sameValue, stringsIn } from '../contract/json';
import { physicalIdOf, type ResourceRecord } from '../contract/state';

// Which resources change what a role may do, whichever provider manages them.

/** Properties that name the roles, users or groups to which a policy or a membership applies. */
const HOLDERS = ['Roles', 'RoleName', 'Users', 'UserName', 'Groups', 'GroupName'];

export function isIamType(type: string): boolean {
  return type.startsWith('AWS::IAM::');
}

/** The names of the IAM entities that behave differently once this record has been applied. */
export function entitiesOf(record: ResourceRecord): string[] {
  // A profile names its role, and does not change it.
  const holders = record.resourceType === 'AWS::IAM::InstanceProfile' ? [] : HOLDERS;
  return [physicalIdOf(record) ?? [], ...holders.map((name) => stringsIn(record.properties[name]))].flat();
}

/** Whether an update changes no more than tags and a description. */
export function onlyRelabels(before: ResourceRecord, after: ResourceRecord): boolean {
  const rest = ({ properties }: ResourceRecord): JsonObject => ({ ...properties, Tags: null, Description: null });
  const labels = ({ properties: { Tags = null, Description = null }, cdkwave }: ResourceRecord): Json => [
    Tags,
    Description,
    cdkwave?.stackTags ?? null,
  ];
  // An update between equal records mends one that failed, and may change anything.
  return sameValue(rest(before), rest(after)) && !sameValue(labels(before), labels(after));
}

/** The id of the resource whose work this one passes on, though that one does not refer to it. */
export function servedBy({ resourceType, properties: { TopicArn } }: ResourceRecord): string | undefined {
  return resourceType === 'AWS::SNS::Subscription' && typeof TopicArn === 'string' ? TopicArn : undefined;
}

/** Whether an ARN is that of a role or a profile in an account, or of something that runs as a role. */
export function leadsToRole(arn: string): boolean {
  return /^arn:[^:]+:(iam|lambda|sns|states):[^:]*:\d{12}:/.test(arn);
}

/** Whether a message says that someone was not allowed to do something. */
export function namesAccess(message: string): boolean {
  return /access.{0,12}denied|(not |un)authori[sz]ed|forbidden|\b403\b|permission|\bassume|security token/i.test(
    message,
  );
}
