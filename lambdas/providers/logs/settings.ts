import {
  AssociateKmsKeyCommand,
  type CloudWatchLogsClient,
  DeleteDataProtectionPolicyCommand,
  DeleteIndexPolicyCommand,
  DeleteResourcePolicyCommand,
  DeleteRetentionPolicyCommand,
  DescribeIndexPoliciesCommand,
  DescribeResourcePoliciesCommand,
  DisassociateKmsKeyCommand,
  GetDataProtectionPolicyCommand,
  type LogGroupClass,
  PutBearerTokenAuthenticationCommand,
  PutDataProtectionPolicyCommand,
  PutIndexPolicyCommand,
  PutLogGroupDeletionProtectionCommand,
  PutResourcePolicyCommand,
  PutRetentionPolicyCommand,
  type ResourcePolicy,
} from '@aws-sdk/client-cloudwatch-logs';
import * as z from 'zod';
import { type JsonObject, sameValue } from '../../contract/json';
import { ignoring } from '../shared/errors';
import { toJson } from '../shared/properties';
import { document, flag, number, oneOf, partial, tagList, text } from '../shared/schema';
import type { Substep } from '../shared/steps';

export const schema = partial({
  LogGroupName: text,
  LogGroupClass: oneOf<LogGroupClass>(),
  BearerTokenAuthenticationEnabled: flag,
  DataProtectionPolicy: document,
  DeletionProtectionEnabled: flag,
  FieldIndexPolicies: z.array(document).max(1),
  KmsKeyId: text,
  ResourcePolicyDocument: document,
  RetentionInDays: number,
  Tags: tagList,
});
export type Properties = z.infer<typeof schema>;

export interface Group {
  logs: CloudWatchLogsClient;
  name: string;
  /** Without the `:*` that the Arn attribute ends in. */
  arn: string;
}

export const NOT_FOUND = ['ResourceNotFoundException'];

type Setting = (group: Group, previous: Properties, desired: Properties) => Promise<unknown>;

/** A property that has calls of its own. A removal may find nothing, when it reverts a write that failed. */
function setting<T extends JsonObject[string]>(
  pick: (properties: Properties) => T | undefined,
  put: (group: Group, value: T) => Promise<unknown>,
  remove: (group: Group) => Promise<unknown>,
): Setting {
  return async (group, previous, desired) => {
    const value = pick(desired);
    if (sameValue(pick(previous), value)) return undefined;
    return value === undefined ? ignoring(NOT_FOUND, remove(group)) : put(group, value);
  };
}

function toggle(
  pick: (properties: Properties) => boolean | undefined,
  put: (group: Group, on: boolean) => Promise<unknown>,
): Setting {
  return setting(
    (properties) => pick(properties) || undefined,
    put,
    (group) => put(group, false),
  );
}

const SETTINGS: Setting[] = [
  setting(
    ({ RetentionInDays }) => RetentionInDays,
    ({ logs, name }, retentionInDays) =>
      logs.send(new PutRetentionPolicyCommand({ logGroupName: name, retentionInDays })),
    ({ logs, name }) => logs.send(new DeleteRetentionPolicyCommand({ logGroupName: name })),
  ),
  setting(
    ({ KmsKeyId }) => KmsKeyId || undefined,
    ({ logs, name }, kmsKeyId) => logs.send(new AssociateKmsKeyCommand({ logGroupName: name, kmsKeyId })),
    ({ logs, name }) => logs.send(new DisassociateKmsKeyCommand({ logGroupName: name })),
  ),
  setting(
    ({ DataProtectionPolicy }) => DataProtectionPolicy,
    ({ logs, name }, policy) =>
      logs.send(
        new PutDataProtectionPolicyCommand({ logGroupIdentifier: name, policyDocument: JSON.stringify(policy) }),
      ),
    ({ logs, name }) => logs.send(new DeleteDataProtectionPolicyCommand({ logGroupIdentifier: name })),
  ),
  setting(
    ({ FieldIndexPolicies }) => FieldIndexPolicies?.[0],
    ({ logs, name }, policy) =>
      logs.send(new PutIndexPolicyCommand({ logGroupIdentifier: name, policyDocument: JSON.stringify(policy) })),
    ({ logs, name }) => logs.send(new DeleteIndexPolicyCommand({ logGroupIdentifier: name })),
  ),
  setting(
    ({ ResourcePolicyDocument }) => ResourcePolicyDocument,
    async (group, policy) => {
      const expectedRevisionId = (await resourcePolicyOf(group))?.revisionId;
      const input = { resourceArn: group.arn, policyDocument: JSON.stringify(policy), expectedRevisionId };
      await group.logs.send(new PutResourcePolicyCommand(input));
    },
    async (group) => {
      const live = await resourcePolicyOf(group);
      const input = { resourceArn: group.arn, expectedRevisionId: live?.revisionId };
      if (live) await group.logs.send(new DeleteResourcePolicyCommand(input));
    },
  ),
  toggle(
    ({ BearerTokenAuthenticationEnabled }) => BearerTokenAuthenticationEnabled,
    ({ logs, name }, on) =>
      logs.send(
        new PutBearerTokenAuthenticationCommand({ logGroupIdentifier: name, bearerTokenAuthenticationEnabled: on }),
      ),
  ),
  toggle(
    ({ DeletionProtectionEnabled }) => DeletionProtectionEnabled,
    ({ logs, name }, on) =>
      logs.send(new PutLogGroupDeletionProtectionCommand({ logGroupIdentifier: name, deletionProtectionEnabled: on })),
  ),
];

export function settingSubsteps(group: Group, previous: Properties, desired: Properties): Substep[] {
  return SETTINGS.map((apply) => () => apply(group, previous, desired));
}

/** Each policy costs a call that some log classes refuse, so only the declared ones are read. */
export async function readPolicies(group: Group, declared: Properties): Promise<JsonObject> {
  const { logs, name, arn } = group;
  const live: Properties = {};
  if (declared.DataProtectionPolicy) {
    const answer = await ignoring(
      NOT_FOUND,
      logs.send(new GetDataProtectionPolicyCommand({ logGroupIdentifier: name })),
    );
    live.DataProtectionPolicy = document.safeParse(answer?.policyDocument).data;
  }
  if (declared.FieldIndexPolicies?.length) {
    const { indexPolicies = [] } = await logs.send(new DescribeIndexPoliciesCommand({ logGroupIdentifiers: [arn] }));
    const ours = indexPolicies.filter(({ source }) => source !== 'ACCOUNT');
    live.FieldIndexPolicies = ours.map(({ policyDocument }) => document.parse(policyDocument));
  }
  if (declared.ResourcePolicyDocument) {
    live.ResourcePolicyDocument = document.safeParse((await resourcePolicyOf(group))?.policyDocument).data;
  }
  return toJson(live);
}

async function resourcePolicyOf({ logs, arn }: Group): Promise<ResourcePolicy | undefined> {
  const command = new DescribeResourcePoliciesCommand({ resourceArn: arn, policyScope: 'RESOURCE' });
  return (await ignoring(NOT_FOUND, logs.send(command)))?.resourcePolicies?.[0];
}
