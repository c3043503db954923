import {
  AddUserToGroupCommand,
  CreateLoginProfileCommand,
  CreateUserCommand,
  DeleteLoginProfileCommand,
  DeleteUserCommand,
  DeleteUserPermissionsBoundaryCommand,
  GetLoginProfileCommand,
  GetUserCommand,
  IAMClient,
  ListAccessKeysCommand,
  paginateListAttachedUserPolicies,
  paginateListGroupsForUser,
  PutUserPermissionsBoundaryCommand,
  RemoveUserFromGroupCommand,
  TagUserCommand,
  UntagUserCommand,
  UpdateLoginProfileCommand,
  UpdateUserCommand,
  type User,
} from '@aws-sdk/client-iam';
import * as z from 'zod';
import { done, type Made, type Provider } from '../provider';
import { inDeclaredOrder } from '../shared/as-declared';
import { ignoring, present } from '../shared/errors';
import { idLike, PLAIN } from '../shared/ids';
import { listAll } from '../shared/pages';
import { changed, pick, toJson, unlessEmpty } from '../shared/properties';
import { flag, tagList, text, textList } from '../shared/schema';
import { runSubstep, runSubsteps, type Substep } from '../shared/steps';
import { fromTagList, tagSubsteps, tagListOrNone, toTagList } from '../shared/tags';
import { DELETE_RETRY, deleteUnlessInUse, IAM_RETRY, unlessMissing } from './api';
import {
  liveInlinePolicies,
  membershipSubsteps,
  ownPolicies,
  policySubsteps,
  refuseTakenNames,
  undeclaredPolicyNames,
  USERS,
} from './principals';

const schema = ownPolicies
  .extend({
    UserName: text,
    Path: text,
    Groups: textList,
    LoginProfile: z.strictObject({ Password: text, PasswordResetRequired: flag.optional() }),
    PermissionsBoundary: text,
    Tags: tagList,
  })
  .partial();
type Properties = z.infer<typeof schema>;
type Login = Properties['LoginProfile'];

export const user: Provider<Properties> = {
  type: 'AWS::IAM::User',
  schema,
  recovery: 'name',
  naming: { property: 'UserName', maxLength: 64 },
  tagProperty: 'Tags',
  // It holds the path.
  volatile: ['Arn'],
  isId: idLike(PLAIN, 'Arn'),

  async find({ aws }, { name }) {
    const live = await getUser(aws.client(IAMClient), name);
    return live && { ...madeOf(live), tags: async () => fromTagList(live.Tags) };
  },

  create: ({ aws, now }, { name, properties, tags, checkpoint }) =>
    runSubstep(now, IAM_RETRY, checkpoint, async () => {
      const command = new CreateUserCommand({
        UserName: name,
        Path: properties.Path,
        PermissionsBoundary: properties.PermissionsBoundary || undefined,
        Tags: tagListOrNone(tags),
      });
      return madeOf(present((await aws.client(IAMClient).send(command)).User, 'user'));
    }),

  complete({ aws, now }, { physicalId, properties, checkpoint }) {
    const iam = aws.client(IAMClient);
    const login = properties.LoginProfile;
    return runSubsteps(now, IAM_RETRY, checkpoint, [
      ...grants(iam, physicalId, {}, properties),
      login !== undefined && (() => setLogin(iam, physicalId, login, login)),
    ]);
  },

  async update({ aws, env, now }, request) {
    const iam = aws.client(IAMClient);
    const { physicalId: UserName, previous, properties } = request;
    const { Path = '/', PermissionsBoundary } = properties;
    const step = await runSubsteps(now, IAM_RETRY, request.checkpoint, [
      refuseTakenNames(USERS, iam, UserName, previous, properties),
      changed(request, 'Path') && (() => iam.send(new UpdateUserCommand({ UserName, NewPath: Path }))),
      changed(request, 'PermissionsBoundary') &&
        (() =>
          PermissionsBoundary
            ? iam.send(new PutUserPermissionsBoundaryCommand({ UserName, PermissionsBoundary }))
            : unlessMissing(iam.send(new DeleteUserPermissionsBoundaryCommand({ UserName })))),
      ...grants(iam, UserName, previous, properties),
      changed(request, 'LoginProfile') &&
        (() => setLogin(iam, UserName, previous.LoginProfile, properties.LoginProfile)),
      ...tagSubsteps(request, {
        add: (tags) => iam.send(new TagUserCommand({ UserName, Tags: toTagList(tags) })),
        remove: (TagKeys) => iam.send(new UntagUserCommand({ UserName, TagKeys })),
      }),
    ]);
    const Arn = `arn:${env.partition}:iam::${env.account}:user${Path}${UserName}`;
    return step.status === 'done' ? done({ attributes: { Arn } }) : step;
  },

  delete({ aws, now }, { physicalId: UserName, properties, checkpoint }) {
    const iam = aws.client(IAMClient);
    return runSubsteps(now, DELETE_RETRY, checkpoint, [
      ...grants(iam, UserName, properties, {}),
      properties.LoginProfile !== undefined && (() => setLogin(iam, UserName, properties.LoginProfile, undefined)),
      deleteUnlessInUse(
        `User ${UserName}`,
        () => iam.send(new DeleteUserCommand({ UserName })),
        () => foreignAttachments(iam, UserName, properties),
      ),
    ]);
  },

  async read({ aws }, request) {
    const { physicalId: UserName, properties } = request;
    const client = aws.client(IAMClient);
    const live = await getUser(client, UserName);
    if (!live) return undefined;
    const { groups, managed } = await membershipsOf(client, UserName);
    const login = (await unlessMissing(client.send(new GetLoginProfileCommand({ UserName }))))?.LoginProfile;
    return {
      ...pick(madeOf(live), 'attributes', 'birthmark'),
      properties: toJson({
        UserName,
        Path: live.Path,
        PermissionsBoundary: live.PermissionsBoundary?.PermissionsBoundaryArn,
        Groups: inDeclaredOrder(groups, properties.Groups),
        ManagedPolicyArns: inDeclaredOrder(managed, properties.ManagedPolicyArns),
        Policies: await liveInlinePolicies(USERS, client, request),
        LoginProfile: login && { PasswordResetRequired: login.PasswordResetRequired ?? false },
        Tags: unlessEmpty(live.Tags ?? []),
      }),
    };
  },
};

async function getUser(iam: IAMClient, UserName: string): Promise<User | undefined> {
  return (await unlessMissing(iam.send(new GetUserCommand({ UserName }))))?.User;
}

function madeOf({ UserName, Arn, UserId }: User): Made {
  return { physicalId: present(UserName, 'user name'), attributes: toJson({ Arn }), birthmark: UserId };
}

async function membershipsOf(client: IAMClient, UserName: string): Promise<{ groups: string[]; managed: string[] }> {
  const groups = await listAll(paginateListGroupsForUser({ client }, { UserName }), (page) => page.Groups);
  const managed = await listAll(
    paginateListAttachedUserPolicies({ client }, { UserName }),
    (page) => page.AttachedPolicies,
  );
  return {
    groups: groups.flatMap((each) => each.GroupName ?? []),
    managed: managed.flatMap((each) => each.PolicyArn ?? []),
  };
}

/** The stack's own access keys depend on their user, and so are gone by now. */
async function foreignAttachments(iam: IAMClient, UserName: string, ours: Properties): Promise<string[]> {
  const { groups, managed } = await membershipsOf(iam, UserName);
  const { AccessKeyMetadata: keys = [] } = await iam.send(new ListAccessKeysCommand({ UserName }));
  return [
    ...groups.filter((name) => !ours.Groups?.includes(name)).map((name) => `group ${name}`),
    ...managed.filter((arn) => !ours.ManagedPolicyArns?.includes(arn)).map((arn) => `managed policy ${arn}`),
    ...(await undeclaredPolicyNames(USERS, iam, UserName, ours)).map((name) => `inline policy ${name}`),
    ...keys.map(({ AccessKeyId }) => `access key ${AccessKeyId}`),
  ];
}

function grants(iam: IAMClient, UserName: string, from: Properties, to: Properties): Substep[] {
  const groups = membershipSubsteps(from.Groups, to.Groups, {
    add: (GroupName) => iam.send(new AddUserToGroupCommand({ UserName, GroupName })),
    remove: (GroupName) => iam.send(new RemoveUserFromGroupCommand({ UserName, GroupName })),
  });
  return [...groups, ...policySubsteps(USERS, iam, UserName, from, to)];
}

/** An unchanged password is not sent again: the user may have chosen another since, or reuse may be forbidden. */
async function setLogin(iam: IAMClient, UserName: string, from: Login, to: Login): Promise<unknown> {
  if (!to) return unlessMissing(iam.send(new DeleteLoginProfileCommand({ UserName })));
  const { Password, PasswordResetRequired = false } = to;
  const create = new CreateLoginProfileCommand({ UserName, Password, PasswordResetRequired });
  const change = { UserName, PasswordResetRequired, Password: Password === from?.Password ? undefined : Password };
  return (
    (await ignoring(['EntityAlreadyExistsException'], iam.send(create))) ??
    iam.send(new UpdateLoginProfileCommand(change))
  );
}
