import {
  CreateSecretCommand,
  DeleteSecretCommand,
  type DescribeSecretResponse,
  SecretsManagerClient,
  TagResourceCommand,
  UntagResourceCommand,
  UpdateSecretCommand,
} from '@aws-sdk/client-secrets-manager';
import * as z from 'zod';
import { isNamed, messageOf } from '../../contract/errors';
import { done, type Made, pending, type Provider, type UpdateRequest } from '../provider';
import { explain, ignoring, present, updateNotSupported } from '../shared/errors';
import { arnPattern, idLike, orNameIn } from '../shared/ids';
import { changed, pick, toJson, unlessEmpty } from '../shared/properties';
import { partial, tagList, text } from '../shared/schema';
import { retrying } from '../shared/steps';
import { changedAttributes } from '../shared/string-attributes';
import { fromTagList, syncTags, tagListOrNone, toTagList } from '../shared/tags';
import { describe, NOT_FOUND, POLL_MS, regionsOf, removeReplicas, replicaList, syncReplicas } from './replicas';
import { generateSecretString, withValue } from './value';

const schema = partial({
  Name: text,
  Description: text,
  KmsKeyId: text,
  Type: text,
  SecretString: text,
  GenerateSecretString: generateSecretString,
  ReplicaRegions: replicaList,
  Tags: tagList,
}).refine(
  ({ SecretString, GenerateSecretString }) => SecretString === undefined || GenerateSecretString === undefined,
  'give SecretString or GenerateSecretString, not both',
);
type Properties = z.infer<typeof schema>;

const RESETS = { Description: '', KmsKeyId: '' };

/** AWS gives this error both for a secret that will be gone in seconds and for one in its recovery window. */
const BEING_DELETED = { name: 'InvalidRequestException', message: /(scheduled|marked) for deletion/i };

export const secret: Provider<Properties> = {
  type: 'AWS::SecretsManager::Secret',
  schema,
  recovery: 'name',
  // The CDK's `secretName` cuts a generated name out of the ARN, and counts on it having exactly one hyphen.
  naming: { property: 'Name', maxLength: 256, decorate: (name) => name.replace(/-(?=.*-)/g, '_') },
  tagProperty: 'Tags',
  isId: orNameIn('Name', idLike(arnPattern('secretsmanager', 'secret:.+'), 'Id')),
  attributesOf: (Id) => ({ Id }),

  async find({ aws }, { name }) {
    const live = await describeUsable(aws.client(SecretsManagerClient), name);
    return live && { ...madeOf(live.ARN), tags: () => Promise.resolve(fromTagList(live.Tags)) };
  },

  // Its ARN has a random end, so no later secret has it.
  async identify({ aws }, { physicalId }) {
    const live = await describe(aws.client(SecretsManagerClient), physicalId);
    return live && { birthmark: live.ARN, tags: () => Promise.resolve(fromTagList(live.Tags)) };
  },

  create: ({ aws, now }, { name, properties, tags, token, checkpoint }) =>
    retrying(now, [BEING_DELETED], checkpoint, async () => {
      const secrets = aws.client(SecretsManagerClient);
      const input = { ...pick(properties, 'Description', 'KmsKeyId', 'Type'), Name: name, Tags: tagListOrNone(tags) };
      const { ARN } = await withValue(secrets, properties, (SecretString) =>
        secrets.send(new CreateSecretCommand({ ...input, SecretString, ClientRequestToken: token })),
      );
      return madeOf(ARN);
    }).catch(
      explain(
        BEING_DELETED,
        `A secret named ${name} is scheduled for deletion. Choose another name, restore and import that secret, or delete it with no recovery window.`,
        'NAME_TAKEN',
      ),
    ),

  complete: (context, request) => syncReplicas(context, request, [], request.properties.ReplicaRegions),

  async update(context, request) {
    const { previous, properties, checkpoint } = request;
    if (checkpoint === undefined) await write(context.aws.client(SecretsManagerClient), request);
    return syncReplicas(context, request, previous.ReplicaRegions, properties.ReplicaRegions);
  },

  async delete({ aws }, { physicalId: SecretId, checkpoint }) {
    const secrets = aws.client(SecretsManagerClient);
    try {
      const command = new DeleteSecretCommand({ SecretId, ForceDeleteWithoutRecovery: true });
      if (checkpoint !== 'deleted') await ignoring(NOT_FOUND, secrets.send(command));
    } catch (error) {
      // AWS refuses while there are replicas. Asking only then spares the usual secret a call.
      if (!isNamed(error, 'InvalidParameterException', 'InvalidRequestException')) throw error;
      const regions = regionsOf(await describe(secrets, SecretId));
      if (regions.length === 0 && !/still has replica/i.test(messageOf(error))) throw error;
      await removeReplicas(secrets, SecretId, regions, checkpoint === 'replicas');
      return pending("Removing the secret's replicas", POLL_MS, 'replicas');
    }
    // The name stays taken until a background job has run.
    return (await describe(secrets, SecretId)) ? pending('Deleting the secret', POLL_MS, 'deleted') : done();
  },

  async read({ aws }, { physicalId }) {
    const live = await describeUsable(aws.client(SecretsManagerClient), physicalId);
    const replicas = live?.ReplicationStatus?.map(({ Region, KmsKeyId }) => ({
      Region,
      KmsKeyId: KmsKeyId === 'alias/aws/secretsmanager' ? undefined : KmsKeyId,
    }));
    if (!live) return undefined;
    return {
      properties: toJson({
        Name: live.Name,
        Description: live.Description || undefined,
        KmsKeyId: live.KmsKeyId || undefined,
        Type: live.Type,
        ReplicaRegions: unlessEmpty(replicas ?? []),
        Tags: toTagList(fromTagList(live.Tags)),
      }),
      attributes: { Id: physicalId },
      birthmark: live.ARN,
    };
  },
};

/** A secret cannot be emptied, so when the template stops giving a value, the last one stays. */
async function write(secrets: SecretsManagerClient, request: UpdateRequest<Properties>): Promise<void> {
  const { physicalId: SecretId, previous, properties, token } = request;
  const newValue =
    changed(request, 'SecretString', 'GenerateSecretString') &&
    (properties.SecretString ?? properties.GenerateSecretString) !== undefined;
  const live = newValue || changed(request, 'Type') ? await describe(secrets, SecretId) : undefined;
  if (changed(request, 'Type') && live?.Type && !properties.Type) {
    throw updateNotSupported('Whether a secret has a Type', 'Keep its Type, or give it a new name.');
  }
  await syncTags(request, {
    add: (tags) => secrets.send(new TagResourceCommand({ SecretId, Tags: toTagList(tags) })),
    remove: (TagKeys) => secrets.send(new UntagResourceCommand({ SecretId, TagKeys })),
  });

  const settings = changedAttributes(RESETS, previous, properties);
  if (changed(request, 'Type') && properties.Type) settings.Type = properties.Type;
  // A version is named after its token. If it is there, this step has run before, and its password must stand.
  const source = newValue && !live?.VersionIdsToStages?.[token] ? properties : undefined;
  if (!source && !unlessEmpty(settings)) return;
  const update = withValue(secrets, source ?? {}, (SecretString) =>
    secrets.send(new UpdateSecretCommand({ ...settings, SecretId, SecretString, ClientRequestToken: token })),
  );
  await ignoring(['ResourceExistsException'], update);
}

/** One that is being deleted can be neither used nor claimed. */
async function describeUsable(secrets: SecretsManagerClient, id: string): Promise<DescribeSecretResponse | undefined> {
  const live = await describe(secrets, id);
  return live?.DeletedDate ? undefined : live;
}

function madeOf(arn: string | undefined): Made {
  const Id = present(arn, 'secret ARN');
  return { physicalId: Id, attributes: { Id }, birthmark: Id };
}
