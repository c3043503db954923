import {
  CreateRoleCommand,
  DeleteRoleCommand,
  DeleteRolePermissionsBoundaryCommand,
  GetRoleCommand,
  IAMClient,
  paginateListAttachedRolePolicies,
  paginateListInstanceProfilesForRole,
  PutRolePermissionsBoundaryCommand,
  type Role,
  TagRoleCommand,
  UntagRoleCommand,
  UpdateAssumeRolePolicyCommand,
  UpdateRoleCommand,
} from '@aws-sdk/client-iam';
import * as z from 'zod';
import type { Made, Provider } from '../provider';
import { inDeclaredOrder } from '../shared/as-declared';
import { present } from '../shared/errors';
import { idLike, PLAIN } from '../shared/ids';
import { listAll } from '../shared/pages';
import { changed, pick, toJson, unlessEmpty } from '../shared/properties';
import { document, number, tagList, text } from '../shared/schema';
import { retrying, runSubsteps } from '../shared/steps';
import { fromTagList, tagSubsteps, tagListOrNone, toTagList } from '../shared/tags';
import { decodeDocument, DELETE_RETRY, deleteUnlessInUse, IAM_RETRY, unlessMissing } from './api';
import {
  liveInlinePolicies,
  ownPolicies,
  type Policies,
  policySubsteps,
  refuseTakenNames,
  ROLES,
  undeclaredPolicyNames,
} from './principals';

const schema = z.strictObject({
  RoleName: text.optional(),
  Path: text.optional(),
  AssumeRolePolicyDocument: document,
  Description: text.optional(),
  MaxSessionDuration: number.optional(),
  PermissionsBoundary: text.optional(),
  ...ownPolicies.shape,
  Tags: tagList.optional(),
});
type Properties = z.infer<typeof schema>;

export const role: Provider<Properties> = {
  type: 'AWS::IAM::Role',
  schema,
  recovery: 'name',
  naming: { property: 'RoleName', maxLength: 64 },
  tagProperty: 'Tags',
  isId: idLike(PLAIN, 'Arn'),

  async find({ aws }, { name }) {
    const live = await getRole(aws.client(IAMClient), name);
    return live && { ...madeOf(live), tags: async () => fromTagList(live.Tags) };
  },

  create: ({ aws, now }, { name, properties, tags, checkpoint }) =>
    retrying(now, IAM_RETRY.transient, checkpoint, async () => {
      const command = new CreateRoleCommand({
        ...pick(properties, 'Path', 'Description', 'MaxSessionDuration'),
        RoleName: name,
        AssumeRolePolicyDocument: JSON.stringify(properties.AssumeRolePolicyDocument),
        PermissionsBoundary: properties.PermissionsBoundary || undefined,
        Tags: tagListOrNone(tags),
      });
      return madeOf(present((await aws.client(IAMClient).send(command)).Role, 'role'));
    }),

  complete: ({ aws, now }, { physicalId, properties, checkpoint }) =>
    runSubsteps(now, IAM_RETRY, checkpoint, policySubsteps(ROLES, aws.client(IAMClient), physicalId, {}, properties)),

  update({ aws, now }, request) {
    const iam = aws.client(IAMClient);
    const { physicalId: RoleName, previous, properties } = request;
    const { PermissionsBoundary, Description = '', MaxSessionDuration = 3600 } = properties;
    const PolicyDocument = JSON.stringify(properties.AssumeRolePolicyDocument);
    return runSubsteps(now, IAM_RETRY, request.checkpoint, [
      refuseTakenNames(ROLES, iam, RoleName, previous, properties),
      changed(request, 'AssumeRolePolicyDocument') &&
        (() => iam.send(new UpdateAssumeRolePolicyCommand({ RoleName, PolicyDocument }))),
      changed(request, 'Description', 'MaxSessionDuration') &&
        (() => iam.send(new UpdateRoleCommand({ RoleName, Description, MaxSessionDuration }))),
      changed(request, 'PermissionsBoundary') &&
        (() =>
          PermissionsBoundary
            ? iam.send(new PutRolePermissionsBoundaryCommand({ RoleName, PermissionsBoundary }))
            : unlessMissing(iam.send(new DeleteRolePermissionsBoundaryCommand({ RoleName })))),
      ...policySubsteps(ROLES, iam, RoleName, previous, properties),
      ...tagSubsteps(request, {
        add: (tags) => iam.send(new TagRoleCommand({ RoleName, Tags: toTagList(tags) })),
        remove: (TagKeys) => iam.send(new UntagRoleCommand({ RoleName, TagKeys })),
      }),
    ]);
  },

  delete({ aws, now }, { physicalId, properties, checkpoint }) {
    const iam = aws.client(IAMClient);
    return runSubsteps(now, DELETE_RETRY, checkpoint, [
      ...policySubsteps(ROLES, iam, physicalId, properties, {}),
      deleteUnlessInUse(
        `Role ${physicalId}`,
        () => iam.send(new DeleteRoleCommand({ RoleName: physicalId })),
        () => foreignAttachments(iam, physicalId, properties),
      ),
    ]);
  },

  async read({ aws }, request) {
    const { physicalId: RoleName, properties } = request;
    const iam = aws.client(IAMClient);
    const live = await getRole(iam, RoleName);
    if (!live) return undefined;
    const [managed, inline] = await Promise.all([
      managedPolicies(iam, RoleName),
      liveInlinePolicies(ROLES, iam, request),
    ]);
    return {
      ...pick(madeOf(live), 'attributes', 'birthmark'),
      properties: toJson({
        ...pick(live, 'RoleName', 'Path', 'MaxSessionDuration'),
        Description: live.Description || undefined,
        AssumeRolePolicyDocument: decodeDocument(live.AssumeRolePolicyDocument),
        PermissionsBoundary: live.PermissionsBoundary?.PermissionsBoundaryArn,
        ManagedPolicyArns: inDeclaredOrder(managed, properties.ManagedPolicyArns),
        Policies: inline,
        Tags: unlessEmpty(live.Tags ?? []),
      }),
    };
  },
};

async function getRole(iam: IAMClient, RoleName: string): Promise<Role | undefined> {
  return (await unlessMissing(iam.send(new GetRoleCommand({ RoleName }))))?.Role;
}

function madeOf({ RoleName, Arn, RoleId }: Role): Made {
  return { physicalId: present(RoleName, 'role name'), attributes: toJson({ Arn, RoleId }), birthmark: RoleId };
}

async function foreignAttachments(client: IAMClient, RoleName: string, ours: Policies): Promise<string[]> {
  const arns = (await managedPolicies(client, RoleName)).filter((arn) => !ours.ManagedPolicyArns?.includes(arn));
  const found = arns.map((arn) => `managed policy ${arn}`);
  found.push(...(await undeclaredPolicyNames(ROLES, client, RoleName, ours)).map((name) => `inline policy ${name}`));
  for await (const { InstanceProfiles = [] } of paginateListInstanceProfilesForRole({ client }, { RoleName })) {
    found.push(...InstanceProfiles.map((profile) => `instance profile ${profile.InstanceProfileName}`));
  }
  return found;
}

function managedPolicies(client: IAMClient, RoleName: string): Promise<string[]> {
  const pages = paginateListAttachedRolePolicies({ client }, { RoleName });
  return listAll(pages, (page) => page.AttachedPolicies?.flatMap(({ PolicyArn }) => PolicyArn ?? []));
}
