import * as sdk from '@aws-sdk/client-s3';
import * as z from 'zod';
import { ignoring } from '../shared/errors';
import { flag, oneOf, partial, text } from '../shared/schema';
import type { Target } from './api';
import { setting } from './setting';

function blockPublicAccess({ s3, at }: Target, value: sdk.PublicAccessBlockConfiguration): Promise<unknown> {
  // S3 takes an absent flag as false, but refuses a configuration that has none at all.
  const PublicAccessBlockConfiguration = { BlockPublicAcls: false, ...value };
  return s3.send(new sdk.PutPublicAccessBlockCommand({ ...at, PublicAccessBlockConfiguration }));
}

export const publicAccess = setting(
  partial({
    BlockPublicAcls: flag,
    BlockPublicPolicy: flag,
    IgnorePublicAcls: flag,
    RestrictPublicBuckets: flag,
  }),
  {
    put: blockPublicAccess,
    reset: (target) =>
      blockPublicAccess(target, {
        BlockPublicAcls: true,
        BlockPublicPolicy: true,
        IgnorePublicAcls: true,
        RestrictPublicBuckets: true,
      }),
    async read({ s3, at }) {
      const call = s3.send(new sdk.GetPublicAccessBlockCommand(at));
      return (await ignoring(['NoSuchPublicAccessBlockConfiguration'], call))?.PublicAccessBlockConfiguration;
    },
  },
);

function setOwnership({ s3, at }: Target, OwnershipControls: sdk.OwnershipControls): Promise<unknown> {
  return s3.send(new sdk.PutBucketOwnershipControlsCommand({ ...at, OwnershipControls }));
}

export const ownership = setting(
  z.strictObject({ Rules: z.array(z.strictObject({ ObjectOwnership: oneOf<sdk.ObjectOwnership>() })) }),
  {
    put: setOwnership,
    reset: (target) => setOwnership(target, { Rules: [{ ObjectOwnership: 'BucketOwnerEnforced' }] }),
    async read({ s3, at }) {
      const call = s3.send(new sdk.GetBucketOwnershipControlsCommand(at));
      return (await ignoring(['OwnershipControlsNotFoundError'], call))?.OwnershipControls;
    },
  },
);

/** On a bucket these grant the owner alone, which needs no call and is all that a bucket without ACLs allows. */
const OWNER_ONLY = ['Private', 'BucketOwnerRead', 'BucketOwnerFullControl'];
const GROUP_GRANTS = [
  ['PublicReadWrite', 'AllUsers', 'WRITE'],
  ['PublicRead', 'AllUsers', 'READ'],
  ['AuthenticatedRead', 'AuthenticatedUsers', 'READ'],
  ['LogDeliveryWrite', 'LogDelivery', 'WRITE'],
] as const;

export const accessControl = setting(text, {
  isDefault: (value) => OWNER_ONLY.includes(value),
  put({ s3, at }, value) {
    const ACL = value.replace(/\B(?=[A-Z])/g, '-').toLowerCase() as sdk.BucketCannedACL;
    return s3.send(new sdk.PutBucketAclCommand({ ...at, ACL }));
  },
  reset: ({ s3, at }) =>
    ignoring(['AccessControlListNotSupported'], s3.send(new sdk.PutBucketAclCommand({ ...at, ACL: 'private' }))),
  async read({ s3, at }, declared = 'Private') {
    const { Grants = [] } = await s3.send(new sdk.GetBucketAclCommand(at));
    const shared = GROUP_GRANTS.find(([, group, permission]) =>
      Grants.some((grant) => grant.Permission === permission && grant.Grantee?.URI?.endsWith(`/${group}`)),
    );
    if (shared) return shared[0];
    // Grants to single accounts do not say which canned ACL made them, if any did.
    if (Grants.length > 1) return undefined;
    return OWNER_ONLY.includes(declared) ? declared : 'Private';
  },
});

export const encryption = setting(
  z.strictObject({
    ServerSideEncryptionConfiguration: z.array(
      partial({
        BucketKeyEnabled: flag,
        ServerSideEncryptionByDefault: z.strictObject({
          SSEAlgorithm: oneOf<sdk.ServerSideEncryption>(),
          KMSMasterKeyID: text.optional(),
        }),
        BlockedEncryptionTypes: z.strictObject({ EncryptionType: z.array(oneOf<sdk.EncryptionType>()).optional() }),
      }),
    ),
  }),
  {
    put({ s3, at }, value) {
      const Rules = value.ServerSideEncryptionConfiguration.map(({ ServerSideEncryptionByDefault, ...rule }) => ({
        ...rule,
        ApplyServerSideEncryptionByDefault: ServerSideEncryptionByDefault,
      }));
      return s3.send(new sdk.PutBucketEncryptionCommand({ ...at, ServerSideEncryptionConfiguration: { Rules } }));
    },
    reset: ({ s3, at }) => s3.send(new sdk.DeleteBucketEncryptionCommand(at)),
    async read({ s3, at }) {
      const call = s3.send(new sdk.GetBucketEncryptionCommand(at));
      const answer = await ignoring(['ServerSideEncryptionConfigurationNotFoundError'], call);
      const rules = answer?.ServerSideEncryptionConfiguration?.Rules?.map(
        ({ ApplyServerSideEncryptionByDefault: byDefault, ...rule }) => ({
          ...rule,
          ServerSideEncryptionByDefault: byDefault,
        }),
      );
      return rules && { ServerSideEncryptionConfiguration: rules };
    },
  },
);
