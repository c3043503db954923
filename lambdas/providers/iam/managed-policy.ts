import {
  CreatePolicyCommand,
  CreatePolicyVersionCommand,
  DeletePolicyCommand,
  DeletePolicyVersionCommand,
  GetPolicyCommand,
  GetPolicyVersionCommand,
  IAMClient,
  ListPolicyVersionsCommand,
  paginateListEntitiesForPolicy,
  type Policy,
} from '@aws-sdk/client-iam';
import * as z from 'zod';
import { type Context, done, type Existing, type Made, type Provider, type Step } from '../provider';
import { present } from '../shared/errors';
import { arnPattern, idLike } from '../shared/ids';
import { changed, pick, toJson, unlessEmpty } from '../shared/properties';
import { document, partial, text, textList } from '../shared/schema';
import { runSubstep, runSubsteps, runSubstepsThen, type Substep } from '../shared/steps';
import { decodeDocument, DELETE_RETRY, deleteUnlessInUse, IAM_RETRY, unlessMissing } from './api';
import { KINDS, membershipSubsteps } from './principals';

const schema = partial({
  ManagedPolicyName: text,
  Path: text,
  Description: text,
  Roles: textList,
  Users: textList,
  Groups: textList,
}).extend({ PolicyDocument: document });
type Properties = z.infer<typeof schema>;
type Principals = Pick<Properties, 'Roles' | 'Users' | 'Groups'>;

const MOST_VERSIONS = 5;
/** A version that was just deleted may still count. */
const RETRY = { transient: [...IAM_RETRY.transient, { name: 'LimitExceededException', message: /versions/i }] };

export const managedPolicy: Provider<Properties> = {
  type: 'AWS::IAM::ManagedPolicy',
  schema,
  recovery: 'name',
  naming: { property: 'ManagedPolicyName', maxLength: 128 },
  volatile: ['AttachmentCount', 'DefaultVersionId', 'PermissionsBoundaryUsageCount', 'UpdateDate'],
  isId: idLike(arnPattern('iam', 'policy/.+'), 'PolicyArn'),
  attributesOf: (PolicyArn) => ({ PolicyArn }),

  async find({ aws, env }, { name, properties }) {
    const arn = `arn:${env.partition}:iam::${env.account}:policy${properties.Path ?? '/'}${name}`;
    const live = await unlessMissing(getPolicy(aws.client(IAMClient), arn));
    return live && madeOf(live);
  },

  async identify({ aws }, { physicalId }) {
    const live = await unlessMissing(getPolicy(aws.client(IAMClient), physicalId));
    return live && { birthmark: live.PolicyId };
  },

  create: ({ aws, now }, { name, properties, checkpoint }) =>
    runSubstep(now, IAM_RETRY, checkpoint, async () => {
      const command = new CreatePolicyCommand({
        PolicyName: name,
        Path: properties.Path,
        Description: properties.Description || undefined,
        PolicyDocument: JSON.stringify(properties.PolicyDocument),
      });
      return madeOf(present((await aws.client(IAMClient).send(command)).Policy, 'policy'));
    }),

  async complete({ aws, now }, request) {
    const iam = aws.client(IAMClient);
    const step = await applyAndRead(now, iam, request, attachments(iam, request.physicalId, {}, request.properties));
    return step.status === 'done' ? done(step.value.attributes) : step;
  },

  update({ aws, now }, request) {
    const iam = aws.client(IAMClient);
    const { physicalId: PolicyArn, previous, properties } = request;
    const PolicyDocument = JSON.stringify(properties.PolicyDocument);
    const addVersion = async (): Promise<void> => {
      await dropOldVersions(iam, PolicyArn, MOST_VERSIONS - 1);
      await iam.send(new CreatePolicyVersionCommand({ PolicyArn, PolicyDocument, SetAsDefault: true }));
    };
    // The principals that leave must not get the new document, and those that join must not get the old one.
    const staying = Object.fromEntries(
      KINDS.map(({ property }) => [
        property,
        previous[property]?.filter((name) => properties[property]?.includes(name)),
      ]),
    );
    return applyAndRead(now, iam, request, [
      ...attachments(iam, PolicyArn, previous, staying),
      changed(request, 'PolicyDocument') && addVersion,
      ...attachments(iam, PolicyArn, staying, properties),
    ]);
  },

  delete({ aws, now }, { physicalId: PolicyArn, properties, checkpoint }) {
    const iam = aws.client(IAMClient);
    return runSubsteps(now, DELETE_RETRY, checkpoint, [
      ...attachments(iam, PolicyArn, properties, {}),
      deleteUnlessInUse(
        `Policy ${PolicyArn}`,
        () => dropOldVersions(iam, PolicyArn, 1).then(() => iam.send(new DeletePolicyCommand({ PolicyArn }))),
        () => foreignPrincipals(iam, PolicyArn, properties),
      ),
    ]);
  },

  async read({ aws }, { physicalId: PolicyArn, properties }) {
    const iam = aws.client(IAMClient);
    const live = await unlessMissing(getPolicy(iam, PolicyArn));
    if (!live) return undefined;
    const version = await iam.send(new GetPolicyVersionCommand({ PolicyArn, VersionId: live.DefaultVersionId }));
    return {
      ...pick(madeOf(live), 'attributes', 'birthmark'),
      properties: toJson({
        ManagedPolicyName: live.PolicyName,
        Path: live.Path,
        Description: live.Description ?? '',
        PolicyDocument: decodeDocument(version.PolicyVersion?.Document),
        ...(await livePrincipals(iam, PolicyArn, properties)),
      }),
    };
  },
};

async function getPolicy(iam: IAMClient, PolicyArn: string): Promise<Policy> {
  return present((await iam.send(new GetPolicyCommand({ PolicyArn }))).Policy, 'policy');
}

function madeOf(live: Policy): Made {
  const { Arn, PermissionsBoundaryUsageCount = 0 } = live;
  const facts = pick(live, 'PolicyId', 'AttachmentCount', 'DefaultVersionId', 'IsAttachable');
  return {
    physicalId: present(Arn, 'policy ARN'),
    attributes: toJson({
      ...facts,
      ...pick(live, 'CreateDate', 'UpdateDate'),
      PolicyArn: Arn,
      PermissionsBoundaryUsageCount,
    }),
    birthmark: live.PolicyId,
  };
}

/** Runs the substeps, and then reads the policy's attributes. */
function applyAndRead(
  now: Context['now'],
  iam: IAMClient,
  request: Existing<Properties>,
  substeps: Substep[],
): Promise<Step<Made>> {
  return runSubstepsThen(now, RETRY, request.checkpoint, substeps, async () =>
    madeOf(await getPolicy(iam, request.physicalId)),
  );
}

function attachments(iam: IAMClient, arn: string, from: Principals, to: Principals): Substep[] {
  return KINDS.flatMap((kind) =>
    membershipSubsteps(from[kind.property], to[kind.property], {
      add: (principal) => kind.attach(iam, principal, arn),
      remove: (principal) => kind.detach(iam, principal, arn),
    }),
  );
}

/** Deletes the oldest versions, never the default one, until only so many are left. */
async function dropOldVersions(iam: IAMClient, PolicyArn: string, left: number): Promise<void> {
  const { Versions = [] } = await iam.send(new ListPolicyVersionsCommand({ PolicyArn }));
  const oldestFirst = Versions.filter(({ IsDefaultVersion }) => !IsDefaultVersion).sort(
    (a, b) => Number(a.VersionId?.slice(1)) - Number(b.VersionId?.slice(1)),
  );
  for (const { VersionId } of oldestFirst.slice(0, Math.max(0, Versions.length - left)))
    await unlessMissing(iam.send(new DeletePolicyVersionCommand({ PolicyArn, VersionId })));
}

/** Without a filter, they include those that have it as their permissions boundary. */
async function principalsOf(
  client: IAMClient,
  PolicyArn: string,
  PolicyUsageFilter?: 'PermissionsPolicy',
): Promise<Required<Principals>> {
  const all: Required<Principals> = { Roles: [], Users: [], Groups: [] };
  for await (const page of paginateListEntitiesForPolicy({ client }, { PolicyArn, PolicyUsageFilter })) {
    for (const { RoleName = '' } of page.PolicyRoles ?? []) all.Roles.push(RoleName);
    for (const { UserName = '' } of page.PolicyUsers ?? []) all.Users.push(UserName);
    for (const { GroupName = '' } of page.PolicyGroups ?? []) all.Groups.push(GroupName);
  }
  return all;
}

/** Only the declared ones: any other principal may list this policy among its own properties. */
async function livePrincipals(iam: IAMClient, PolicyArn: string, declared: Principals): Promise<Principals> {
  const all = await principalsOf(iam, PolicyArn, 'PermissionsPolicy');
  return Object.fromEntries(
    KINDS.map(({ property }) => [
      property,
      unlessEmpty((declared[property] ?? []).filter((name) => all[property].includes(name))),
    ]),
  );
}

async function foreignPrincipals(iam: IAMClient, PolicyArn: string, declared: Principals): Promise<string[]> {
  const all = await principalsOf(iam, PolicyArn);
  return KINDS.flatMap(({ property }) =>
    all[property]
      .filter((name) => !declared[property]?.includes(name))
      .map((name) => `${property.slice(0, -1).toLowerCase()} ${name}`),
  );
}
