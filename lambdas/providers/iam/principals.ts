import {
  AttachGroupPolicyCommand,
  AttachRolePolicyCommand,
  AttachUserPolicyCommand,
  DeleteGroupPolicyCommand,
  DeleteRolePolicyCommand,
  DeleteUserPolicyCommand,
  DetachGroupPolicyCommand,
  DetachRolePolicyCommand,
  DetachUserPolicyCommand,
  GetGroupPolicyCommand,
  GetRolePolicyCommand,
  GetUserPolicyCommand,
  type IAMClient,
  paginateListGroupPolicies,
  paginateListRolePolicies,
  paginateListUserPolicies,
  PutGroupPolicyCommand,
  PutRolePolicyCommand,
  PutUserPolicyCommand,
} from '@aws-sdk/client-iam';
import * as z from 'zod';
import { CdkwaveError } from '../../contract/errors';
import { sameValue } from '../../contract/json';
import type { ReadRequest } from '../provider';
import { listAll } from '../shared/pages';
import { unlessEmpty } from '../shared/properties';
import { document, partial, text, textList } from '../shared/schema';
import type { Substep } from '../shared/steps';
import { decodeDocument, unlessMissing } from './api';

/** The calls that manage the policies of a role, a user or a group. */
export interface PrincipalKind {
  property: 'Roles' | 'Users' | 'Groups';
  slot: string;
  put(iam: IAMClient, principal: string, input: { PolicyName: string; PolicyDocument: string }): Promise<unknown>;
  get(iam: IAMClient, principal: string, PolicyName: string): Promise<{ PolicyDocument?: string }>;
  remove(iam: IAMClient, principal: string, PolicyName: string): Promise<unknown>;
  list(iam: IAMClient, principal: string): AsyncIterable<{ PolicyNames?: string[] }>;
  attach(iam: IAMClient, principal: string, PolicyArn: string): Promise<unknown>;
  detach(iam: IAMClient, principal: string, PolicyArn: string): Promise<unknown>;
}

export const ROLES: PrincipalKind = {
  property: 'Roles',
  slot: 'role-policy',
  put: (iam, RoleName, input) => iam.send(new PutRolePolicyCommand({ RoleName, ...input })),
  get: (iam, RoleName, PolicyName) => iam.send(new GetRolePolicyCommand({ RoleName, PolicyName })),
  remove: (iam, RoleName, PolicyName) => iam.send(new DeleteRolePolicyCommand({ RoleName, PolicyName })),
  list: (client, RoleName) => paginateListRolePolicies({ client }, { RoleName }),
  attach: (iam, RoleName, PolicyArn) => iam.send(new AttachRolePolicyCommand({ RoleName, PolicyArn })),
  detach: (iam, RoleName, PolicyArn) => iam.send(new DetachRolePolicyCommand({ RoleName, PolicyArn })),
};

export const USERS: PrincipalKind = {
  property: 'Users',
  slot: 'user-policy',
  put: (iam, UserName, input) => iam.send(new PutUserPolicyCommand({ UserName, ...input })),
  get: (iam, UserName, PolicyName) => iam.send(new GetUserPolicyCommand({ UserName, PolicyName })),
  remove: (iam, UserName, PolicyName) => iam.send(new DeleteUserPolicyCommand({ UserName, PolicyName })),
  list: (client, UserName) => paginateListUserPolicies({ client }, { UserName }),
  attach: (iam, UserName, PolicyArn) => iam.send(new AttachUserPolicyCommand({ UserName, PolicyArn })),
  detach: (iam, UserName, PolicyArn) => iam.send(new DetachUserPolicyCommand({ UserName, PolicyArn })),
};

export const GROUPS: PrincipalKind = {
  property: 'Groups',
  slot: 'group-policy',
  put: (iam, GroupName, input) => iam.send(new PutGroupPolicyCommand({ GroupName, ...input })),
  get: (iam, GroupName, PolicyName) => iam.send(new GetGroupPolicyCommand({ GroupName, PolicyName })),
  remove: (iam, GroupName, PolicyName) => iam.send(new DeleteGroupPolicyCommand({ GroupName, PolicyName })),
  list: (client, GroupName) => paginateListGroupPolicies({ client }, { GroupName }),
  attach: (iam, GroupName, PolicyArn) => iam.send(new AttachGroupPolicyCommand({ GroupName, PolicyArn })),
  detach: (iam, GroupName, PolicyArn) => iam.send(new DetachGroupPolicyCommand({ GroupName, PolicyArn })),
};

export const KINDS = [ROLES, USERS, GROUPS];

/** The properties in which a role or a user lists its own policies. */
export const ownPolicies = partial({
  ManagedPolicyArns: textList,
  Policies: z.array(z.strictObject({ PolicyName: text, PolicyDocument: document })),
});
export type Policies = z.infer<typeof ownPolicies>;

/** From one list of names to another. Removals come first, to stay inside IAM's quotas. */
export function membershipSubsteps(
  from: string[] | undefined,
  to: string[] | undefined,
  calls: { add(name: string): Promise<unknown>; remove(name: string): Promise<unknown> },
): Substep[] {
  return [
    ...(from ?? []).map((name): Substep => !to?.includes(name) && (() => unlessMissing(calls.remove(name)))),
    ...(to ?? []).map((name): Substep => !from?.includes(name) && (() => calls.add(name))),
  ];
}

/** Inline policies too are removed first, because IAM ignores case in their names. */
export function policySubsteps(
  kind: PrincipalKind,
  iam: IAMClient,
  principal: string,
  from: Policies,
  to: Policies,
): Substep[] {
  const [before, after] = [from.Policies ?? [], to.Policies ?? []];
  const remove = ({ PolicyName }: (typeof after)[number]): Substep =>
    !after.some((policy) => policy.PolicyName === PolicyName) &&
    (() => unlessMissing(kind.remove(iam, principal, PolicyName)));
  const put = (policy: (typeof after)[number]): Substep => {
    const input = { PolicyName: policy.PolicyName, PolicyDocument: JSON.stringify(policy.PolicyDocument) };
    return !before.some((old) => sameValue(old, policy)) && (() => kind.put(iam, principal, input));
  };
  const attachments = membershipSubsteps(from.ManagedPolicyArns, to.ManagedPolicyArns, {
    add: (arn) => kind.attach(iam, principal, arn),
    remove: (arn) => kind.detach(iam, principal, arn),
  });
  return [...attachments, ...before.map(remove), ...after.map(put)];
}

/** A substep that goes before all others, because a put would overwrite someone else's inline policy of the same name. */
export function refuseTakenNames(
  kind: PrincipalKind,
  iam: IAMClient,
  principal: string,
  from: Policies,
  to: Policies,
): Substep {
  const added = (to.Policies ?? []).filter(({ PolicyName }) => !declares(from, PolicyName));
  return async () => {
    for (const { PolicyName, PolicyDocument } of added) {
      const live = decodeDocument((await unlessMissing(kind.get(iam, principal, PolicyName)))?.PolicyDocument);
      // One with our document is from an earlier try.
      if (live === undefined || sameValue(live, PolicyDocument)) continue;
      throw new CdkwaveError(
        'NAME_TAKEN',
        `${principal} already has an inline policy ${PolicyName}, which was left alone. Choose another name, or delete that policy.`,
      );
    }
  };
}

function declares({ Policies = [] }: Policies, name: string): boolean {
  return Policies.some(({ PolicyName }) => PolicyName.toLowerCase() === name.toLowerCase());
}

export async function undeclaredPolicyNames(
  kind: PrincipalKind,
  iam: IAMClient,
  principal: string,
  declared: Policies,
): Promise<string[]> {
  const names = await listAll(kind.list(iam, principal), (page) => page.PolicyNames);
  return names.filter((name) => !declares(declared, name));
}

/** The declared inline policies, and then all others, unless this run created the principal and so attached them. */
export async function liveInlinePolicies(
  kind: PrincipalKind,
  iam: IAMClient,
  { physicalId: principal, properties, justMade }: ReadRequest<Policies>,
): Promise<object[] | undefined> {
  const declared = (properties.Policies ?? []).map(({ PolicyName }) => PolicyName);
  const others = justMade ? [] : await undeclaredPolicyNames(kind, iam, principal, properties);
  const found = [...declared, ...others].map(async (PolicyName) => {
    const answer = await unlessMissing(kind.get(iam, principal, PolicyName));
    return answer ? [{ PolicyName, PolicyDocument: decodeDocument(answer.PolicyDocument) }] : [];
  });
  return unlessEmpty((await Promise.all(found)).flat());
}
