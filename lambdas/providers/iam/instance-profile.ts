import {
  AddRoleToInstanceProfileCommand,
  CreateInstanceProfileCommand,
  DeleteInstanceProfileCommand,
  GetInstanceProfileCommand,
  IAMClient,
  type InstanceProfile,
  RemoveRoleFromInstanceProfileCommand,
} from '@aws-sdk/client-iam';
import * as z from 'zod';
import { isNamed } from '../../contract/errors';
import type { Made, Provider } from '../provider';
import { present } from '../shared/errors';
import { idLike, PLAIN } from '../shared/ids';
import { pick, toJson } from '../shared/properties';
import { text, textList } from '../shared/schema';
import { runSubstep, runSubsteps, type Substep } from '../shared/steps';
import { DELETE_RETRY, deleteUnlessInUse, IAM_RETRY, unlessMissing } from './api';
import { membershipSubsteps } from './principals';

const schema = z.strictObject({
  InstanceProfileName: text.optional(),
  Path: text.optional(),
  Roles: textList.max(1, 'an instance profile holds one role'),
});
type Properties = z.infer<typeof schema>;

/** The profile has a role: this one, from an earlier try, or the one that was removed a moment ago. */
const FULL = ['LimitExceededException', 'EntityAlreadyExistsException'];
const RETRY = { transient: [...IAM_RETRY.transient, ...FULL] };

export const instanceProfile: Provider<Properties> = {
  type: 'AWS::IAM::InstanceProfile',
  schema,
  recovery: 'name',
  naming: { property: 'InstanceProfileName', maxLength: 128 },
  isId: idLike(PLAIN, 'Arn'),

  async find({ aws }, { name }) {
    const live = await getProfile(aws.client(IAMClient), name);
    return live && madeOf(live);
  },

  create: ({ aws, now }, { name, properties: { Path }, checkpoint }) =>
    runSubstep(now, IAM_RETRY, checkpoint, async () => {
      const command = new CreateInstanceProfileCommand({ InstanceProfileName: name, Path });
      return madeOf(present((await aws.client(IAMClient).send(command)).InstanceProfile, 'instance profile'));
    }),

  complete: ({ aws, now }, { physicalId, properties, checkpoint }) =>
    runSubsteps(now, RETRY, checkpoint, roleSubsteps(aws.client(IAMClient), physicalId, [], properties.Roles)),

  update: ({ aws, now }, { physicalId, previous, properties, checkpoint }) =>
    runSubsteps(
      now,
      RETRY,
      checkpoint,
      roleSubsteps(aws.client(IAMClient), physicalId, previous.Roles, properties.Roles),
    ),

  delete({ aws, now }, { physicalId: InstanceProfileName, properties, checkpoint }) {
    const iam = aws.client(IAMClient);
    return runSubsteps(now, DELETE_RETRY, checkpoint, [
      ...roleSubsteps(iam, InstanceProfileName, properties.Roles, []),
      deleteUnlessInUse(
        `Instance profile ${InstanceProfileName}`,
        () => iam.send(new DeleteInstanceProfileCommand({ InstanceProfileName })),
        async () =>
          rolesOf(await getProfile(iam, InstanceProfileName))
            .filter((name) => !properties.Roles.includes(name))
            .map((name) => `role ${name}`),
      ),
    ]);
  },

  async read({ aws }, { physicalId: InstanceProfileName }) {
    const live = await getProfile(aws.client(IAMClient), InstanceProfileName);
    if (!live) return undefined;
    return {
      ...pick(madeOf(live), 'attributes', 'birthmark'),
      properties: toJson({ InstanceProfileName, Path: live.Path, Roles: rolesOf(live) }),
    };
  },
};

async function getProfile(iam: IAMClient, InstanceProfileName: string): Promise<InstanceProfile | undefined> {
  return (await unlessMissing(iam.send(new GetInstanceProfileCommand({ InstanceProfileName }))))?.InstanceProfile;
}

function madeOf({ InstanceProfileName, Arn, InstanceProfileId }: InstanceProfile): Made {
  return {
    physicalId: present(InstanceProfileName, 'instance profile name'),
    attributes: toJson({ Arn }),
    birthmark: InstanceProfileId,
  };
}

function rolesOf(live: InstanceProfile | undefined): string[] {
  return live?.Roles?.flatMap(({ RoleName }) => RoleName ?? []) ?? [];
}

function roleSubsteps(iam: IAMClient, InstanceProfileName: string, from: string[], to: string[]): Substep[] {
  return membershipSubsteps(from, to, {
    remove: (RoleName) => iam.send(new RemoveRoleFromInstanceProfileCommand({ InstanceProfileName, RoleName })),
    add: (RoleName) =>
      iam.send(new AddRoleToInstanceProfileCommand({ InstanceProfileName, RoleName })).catch(async (error: unknown) => {
        if (!isNamed(error, ...FULL) || !rolesOf(await getProfile(iam, InstanceProfileName)).includes(RoleName))
          throw error;
      }),
  });
}
