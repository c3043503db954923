import {
  CreateKeyCommand,
  DisableKeyCommand,
  DisableKeyRotationCommand,
  EnableKeyCommand,
  EnableKeyRotationCommand,
  GetKeyPolicyCommand,
  GetKeyRotationStatusCommand,
  type KeyMetadata,
  type KeySpec,
  type KeyUsageType,
  KMSClient,
  type OriginType,
  PutKeyPolicyCommand,
  ScheduleKeyDeletionCommand,
  TagResourceCommand,
  UntagResourceCommand,
  UpdateKeyDescriptionCommand,
} from '@aws-sdk/client-kms';
import * as z from 'zod';
import type { Environment } from '../../contract/environment';
import { isNamed } from '../../contract/errors';
import { type JsonObject, parseJson } from '../../contract/json';
import { done, type Made, OPERATION_TAG, type Provider } from '../provider';
import { ignoring, present, updateNotSupported } from '../shared/errors';
import { arnOf, arnPattern, idLike } from '../shared/ids';
import { changed, pick, toJson, unlessEmpty } from '../shared/properties';
import { document, flag, number, oneOf, partial, tagList, text } from '../shared/schema';
import { runSubstep, runSubsteps, type Substep } from '../shared/steps';
import { tagSubsteps, tagListOrNone } from '../shared/tags';
import { keyTagged, NOT_FOUND, tagsOf, toApiTags, usableKey } from './api';

const schema = partial({
  KeySpec: oneOf<KeySpec>(),
  KeyUsage: oneOf<KeyUsageType>(),
  Origin: oneOf<OriginType>(),
  MultiRegion: flag,
  Description: text,
  KeyPolicy: document,
  BypassPolicyLockoutSafetyCheck: flag,
  Enabled: flag,
  EnableKeyRotation: flag,
  RotationPeriodInDays: number,
  // Checked here, because KMS would refuse it only when the key is deleted.
  PendingWindowInDays: number.refine((days) => days >= 7 && days <= 30, 'expected 7 to 30 days'),
  Tags: tagList,
});
type Properties = z.infer<typeof schema>;

/** The settings that cannot change, with their defaults. A key is never replaced: its data would be unreadable. */
const FIXED = { KeySpec: 'SYMMETRIC_DEFAULT', KeyUsage: 'ENCRYPT_DECRYPT', Origin: 'AWS_KMS', MultiRegion: false };
const FIXED_NAMES = Object.keys(FIXED) as (keyof typeof FIXED)[];

const NEW_PRINCIPAL = { name: 'MalformedPolicyDocumentException', message: /invalid principal/i };
/** KMS is eventually consistent, about a new key and about one that was just enabled. */
const RETRY = { transient: [NEW_PRINCIPAL, NOT_FOUND, 'DisabledException'] };

export const key: Provider<Properties> = {
  type: 'AWS::KMS::Key',
  schema,
  recovery: 'tag',
  tagProperty: 'Tags',
  isId: idLike([/^([0-9a-f-]{36}|mrk-\w+)$/, arnPattern('kms', 'key/.+')], 'KeyId'),
  attributesOf: (KeyId, env) => ({ KeyId, Arn: arnOf(env, 'kms', `key/${KeyId}`) }),

  async find({ aws }, { tags, token }) {
    const live = await keyTagged(aws.client(KMSClient), tags[OPERATION_TAG] ?? token);
    return live && madeOf(live);
  },

  create: ({ aws, now }, { properties, tags, checkpoint }) =>
    runSubstep(now, { transient: [NEW_PRINCIPAL] }, checkpoint, async () => {
      const command = new CreateKeyCommand({
        ...pick(properties, ...FIXED_NAMES, 'Description', 'BypassPolicyLockoutSafetyCheck'),
        Policy: properties.KeyPolicy && JSON.stringify(properties.KeyPolicy),
        Tags: unlessEmpty(toApiTags(tags)),
      });
      return madeOf(present((await aws.client(KMSClient).send(command)).KeyMetadata, 'key'));
    }),

  complete({ aws, now }, { physicalId, properties, checkpoint }) {
    // A key that waits for its material is not enabled, and cannot be disabled.
    const previous = { Enabled: properties.Origin === 'EXTERNAL' ? properties.Enabled : undefined };
    return runSubsteps(now, RETRY, checkpoint, stateSubsteps(aws.client(KMSClient), physicalId, previous, properties));
  },

  update({ aws, env, now }, request) {
    const kms = aws.client(KMSClient);
    const { physicalId: KeyId, previous, properties } = request;
    const { Description = '', KeyPolicy = defaultPolicy(env), BypassPolicyLockoutSafetyCheck } = properties;
    const policy = { KeyId, PolicyName: 'default', Policy: JSON.stringify(KeyPolicy), BypassPolicyLockoutSafetyCheck };
    return runSubsteps(now, RETRY, request.checkpoint, [
      changed(request, ...FIXED_NAMES) && (() => refuseFixedChanges(kms, KeyId, properties)),
      changed(request, 'Description') && (() => kms.send(new UpdateKeyDescriptionCommand({ KeyId, Description }))),
      ...stateSubsteps(kms, KeyId, previous, properties),
      ...tagSubsteps(request, {
        add: (tags) => kms.send(new TagResourceCommand({ KeyId, Tags: toApiTags(tags) })),
        remove: (TagKeys) => kms.send(new UntagResourceCommand({ KeyId, TagKeys })),
      }),
      // Last, because it may take away the right to do the rest.
      changed(request, 'KeyPolicy') && (() => kms.send(new PutKeyPolicyCommand(policy))),
    ]);
  },

  async delete({ aws }, { physicalId: KeyId, properties: { PendingWindowInDays } }) {
    const kms = aws.client(KMSClient);
    try {
      await ignoring([NOT_FOUND], kms.send(new ScheduleKeyDeletionCommand({ KeyId, PendingWindowInDays })));
    } catch (error) {
      if (!isNamed(error, 'KMSInvalidStateException') || (await usableKey(kms, KeyId))) throw error;
    }
    return done();
  },

  async read({ aws }, { physicalId: KeyId }) {
    const kms = aws.client(KMSClient);
    const live = await usableKey(kms, KeyId);
    if (!live) return undefined;
    const [{ Policy }, rotation, tags] = await Promise.all([
      kms.send(new GetKeyPolicyCommand({ KeyId, PolicyName: 'default' })),
      ignoring(['UnsupportedOperationException'], kms.send(new GetKeyRotationStatusCommand({ KeyId }))),
      tagsOf(kms, KeyId),
    ]);
    return {
      attributes: madeOf(live).attributes,
      properties: toJson({
        ...pick(live, ...FIXED_NAMES, 'Description', 'Enabled'),
        KeyPolicy: Policy && parseJson(Policy),
        EnableKeyRotation: rotation?.KeyRotationEnabled ?? false,
        RotationPeriodInDays: rotation?.KeyRotationEnabled ? rotation.RotationPeriodInDays : undefined,
        Tags: tagListOrNone(tags),
      }),
    };
  },
};

function madeOf({ KeyId, Arn }: KeyMetadata): Made {
  return { physicalId: present(KeyId, 'key id'), attributes: toJson({ KeyId, Arn }) };
}

/** Rotation can be changed only while the key is enabled. */
function stateSubsteps(kms: KMSClient, KeyId: string, from: Properties, to: Properties): Substep[] {
  const [was, enabled] = [from.Enabled ?? true, to.Enabled ?? true];
  const [before, days] = [from, to].map((each) =>
    each.EnableKeyRotation ? (each.RotationPeriodInDays ?? 365) : undefined,
  );
  return [
    enabled && !was && (() => kms.send(new EnableKeyCommand({ KeyId }))),
    before !== days &&
      (() =>
        days === undefined
          ? kms.send(new DisableKeyRotationCommand({ KeyId }))
          : kms.send(new EnableKeyRotationCommand({ KeyId, RotationPeriodInDays: days }))),
    was && !enabled && (() => kms.send(new DisableKeyCommand({ KeyId }))),
  ];
}

/** KMS is asked, because the previous properties may be the very change that was refused here. */
async function refuseFixedChanges(kms: KMSClient, KeyId: string, properties: Properties): Promise<void> {
  const live = await usableKey(kms, KeyId);
  const names = FIXED_NAMES.filter((name) => (live?.[name] ?? FIXED[name]) !== (properties[name] ?? FIXED[name]));
  if (names.length > 0)
    throw updateNotSupported(`A key's ${names.join(' and ')}`, 'Add a new key, and keep this one while data needs it.');
}

/** What KMS gives a key that is made with no policy. */
function defaultPolicy({ partition, account }: Environment): JsonObject {
  const Principal = { AWS: `arn:${partition}:iam::${account}:root` };
  return {
    Version: '2012-10-17',
    Id: 'key-default-1',
    Statement: [{ Sid: 'Enable IAM User Permissions', Effect: 'Allow', Principal, Action: 'kms:*', Resource: '*' }],
  };
}
