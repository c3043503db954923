import * as sdk from '@aws-sdk/client-s3';
import * as z from 'zod';
import { ignoring, updateNotSupported } from '../shared/errors';
import { number, oneOf, partial, text } from '../shared/schema';
import type { Target } from './api';
import { setting, tagFilter, tagFilters, toFilter } from './setting';

async function versioningStatus({ s3, at }: Target): Promise<sdk.BucketVersioningStatus | undefined> {
  return (await s3.send(new sdk.GetBucketVersioningCommand(at))).Status;
}

function setVersioning({ s3, at }: Target, VersioningConfiguration: sdk.VersioningConfiguration): Promise<unknown> {
  return s3.send(new sdk.PutBucketVersioningCommand({ ...at, VersioningConfiguration }));
}

export const versioning = setting(z.strictObject({ Status: oneOf<sdk.BucketVersioningStatus>() }), {
  put: setVersioning,
  // Once on, versioning can only be suspended, and under Object Lock not even that.
  async reset(target) {
    if ((await versioningStatus(target)) !== 'Enabled' || (await liveObjectLock(target))) return;
    await setVersioning(target, { Status: 'Suspended' });
  },
  async read(target) {
    const Status = await versioningStatus(target);
    return Status && { Status };
  },
});

export async function liveObjectLock({ s3, at }: Target): Promise<sdk.ObjectLockConfiguration | undefined> {
  const call = s3.send(new sdk.GetObjectLockConfigurationCommand(at));
  return (await ignoring(['ObjectLockConfigurationNotFoundError'], call))?.ObjectLockConfiguration;
}

function setObjectLock({ s3, at }: Target, value: sdk.ObjectLockConfiguration): Promise<unknown> {
  const ObjectLockConfiguration = { ObjectLockEnabled: 'Enabled' as const, ...value };
  return s3.send(new sdk.PutObjectLockConfigurationCommand({ ...at, ObjectLockConfiguration }));
}

/** The bucket must have versioning. One that has the lock already keeps its rule. */
export async function turnOnObjectLock(target: Target): Promise<void> {
  if (!(await liveObjectLock(target))) await setObjectLock(target, {});
}

export async function refuseToUnlock(target: Target): Promise<void> {
  if (!(await liveObjectLock(target))) return;
  throw updateNotSupported(
    'Object Lock, once it is on,',
    'Keep ObjectLockEnabled, or give the bucket a new logical id and copy its objects.',
  );
}

const period = partial({ Days: number, Years: number });
const retention = period.extend({ Mode: oneOf<sdk.ObjectLockRetentionMode>(), DefaultEventHold: period }).partial();

export const objectLock = setting(
  partial({
    ObjectLockEnabled: oneOf<sdk.ObjectLockEnabled>(),
    Rule: z.strictObject({ DefaultRetention: retention.optional() }),
  }),
  {
    put: setObjectLock,
    // The call that clears the rule would turn the lock on for good where it is off.
    reset: async (target) => (await liveObjectLock(target))?.Rule && setObjectLock(target, {}),
    read: liveObjectLock,
  },
);

const status = oneOf<'Enabled' | 'Disabled'>();
const switched = z.strictObject({ Status: status });
const minutes = z.strictObject({ Minutes: number });

const replicationRule = z.strictObject({
  Id: text.optional(),
  Status: status,
  Priority: number.optional(),
  Prefix: text.optional(),
  Filter: partial({
    Prefix: text,
    TagFilter: tagFilter,
    And: z.strictObject({ Prefix: text.optional(), TagFilters: tagFilters }),
  }).optional(),
  DeleteMarkerReplication: switched.partial().optional(),
  SourceSelectionCriteria: partial({ ReplicaModifications: switched, SseKmsEncryptedObjects: switched }).optional(),
  Destination: partial({
    Account: text,
    StorageClass: oneOf<sdk.StorageClass>(),
    AccessControlTranslation: z.strictObject({ Owner: oneOf<sdk.OwnerOverride>() }),
    EncryptionConfiguration: z.strictObject({ ReplicaKmsKeyID: text }),
    Metrics: switched.extend({ EventThreshold: minutes.optional() }),
    ReplicationTime: switched.extend({ Time: minutes }),
  }).extend({ Bucket: text }),
});

/** A rule with a `Filter`, even an empty one, is of the second version. One of the first must have a `Prefix`. */
function toReplicationRule({ Id: ID, Filter, ...rule }: z.infer<typeof replicationRule>): sdk.ReplicationRule {
  if (!Filter) return { Prefix: '', ...rule, ID };
  const { And, Prefix, TagFilter } = Filter;
  const joined = And && toFilter({ Prefix: And.Prefix }, And.TagFilters);
  return { ...rule, ID, Filter: { Prefix, Tag: TagFilter, ...joined } };
}

function fromReplicationRule({ ID: Id, Filter, ...rule }: sdk.ReplicationRule): object {
  const And = Filter?.And && { Prefix: Filter.And.Prefix, TagFilters: Filter.And.Tags };
  return { ...rule, Id, Filter: Filter && { Prefix: Filter.Prefix, TagFilter: Filter.Tag, And } };
}

export const replication = setting(z.strictObject({ Role: text, Rules: z.array(replicationRule) }), {
  put({ s3, at }, { Role, Rules }) {
    const ReplicationConfiguration = { Role, Rules: Rules.map(toReplicationRule) };
    return s3.send(new sdk.PutBucketReplicationCommand({ ...at, ReplicationConfiguration }));
  },
  reset: ({ s3, at }) => s3.send(new sdk.DeleteBucketReplicationCommand(at)),
  async read({ s3, at }) {
    const call = s3.send(new sdk.GetBucketReplicationCommand(at));
    const live = (await ignoring(['ReplicationConfigurationNotFoundError'], call))?.ReplicationConfiguration;
    return live && { Role: live.Role, Rules: live.Rules?.map(fromReplicationRule) };
  },
});
