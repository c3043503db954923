import { CreateSnapshotCommand, DescribeSnapshotsCommand, EC2Client } from '@aws-sdk/client-ec2';
import {
  CreateDBClusterSnapshotCommand,
  CreateDBSnapshotCommand,
  DescribeDBClusterSnapshotsCommand,
  DescribeDBSnapshotsCommand,
  RDSClient,
} from '@aws-sdk/client-rds';
import { OutcomeUnknown } from '../../aws/aws';
import { CdkwaveError, isNamed, messageOf } from '../../contract/errors';
import { type JsonObject, own } from '../../contract/json';
import { type Context, done, type Existing, OPERATION_TAG, pending, type Step } from '../provider';
import { ignoring, present } from '../shared/errors';

type Snapshot = (context: Context, request: Existing<JsonObject>) => Promise<Step<string>>;

const POLL_MS = 10_000;
/** EC2 may not list a new snapshot at once. */
const LISTING_DELAY_MS = 60_000;
const LONGEST_NAME = 63;

function failed(id: string, why: string): CdkwaveError {
  const remedy = 'Nothing was deleted. Run it again, or change its removal policy if the data is not needed.';
  return new CdkwaveError('RESOURCE_FAILED', `Its snapshot ${id} failed (${why}). ${remedy}`);
}

/** A source that is busy is waited for. One that is gone is not passed over, since its data was meant to be kept. */
function onError(cause: unknown, source: string): Step<string> {
  const busy = ['InvalidDBInstanceStateFault', 'InvalidDBClusterStateFault', 'SnapshotCreationPerVolumeRateExceeded'];
  const taken = ['DBSnapshotAlreadyExistsFault', 'DBClusterSnapshotAlreadyExistsFault'];
  if (isNamed(cause, ...busy, ...taken)) return pending(messageOf(cause), POLL_MS);
  if (!isNamed(cause, 'DBInstanceNotFoundFault', 'DBClusterNotFoundFault', 'InvalidVolume.NotFound')) throw cause;
  const remedy = 'Drop its record with "cdkwave state orphan --resource".';
  throw new CdkwaveError('RESOURCE_FAILED', `${source} no longer exists, so no snapshot can be taken. ${remedy}`, {
    cause,
  });
}

/** CreateSnapshot takes no client token, so the snapshot is found again by its tag. */
const ofVolume: Snapshot = async ({ aws }, { physicalId, token, checkpoint }) => {
  const ec2 = aws.client(EC2Client);
  const Filters = [{ Name: `tag:${OPERATION_TAG}`, Values: [token] }];
  const [found] = (await ec2.send(new DescribeSnapshotsCommand({ OwnerIds: ['self'], Filters }))).Snapshots ?? [];
  let id = found?.SnapshotId ?? (typeof checkpoint === 'string' ? checkpoint : undefined);
  if (id === undefined) {
    const command = new CreateSnapshotCommand({
      VolumeId: physicalId,
      Description: `Taken by cdkwave before it deleted ${physicalId}`,
      TagSpecifications: [{ ResourceType: 'snapshot', Tags: [{ Key: OPERATION_TAG, Value: token }] }],
    });
    try {
      id = present((await ec2.send(command)).SnapshotId, 'snapshot id');
    } catch (error) {
      return error instanceof OutcomeUnknown ? pending(error.message, LISTING_DELAY_MS) : onError(error, physicalId);
    }
  }
  if (found?.State === 'error') throw failed(id, found.StateMessage ?? found.State);
  return found?.State === 'completed' ? done(id) : pending(`Snapshot ${id} is not complete`, POLL_MS, id);
};

interface DatabaseCalls {
  status(id: string): Promise<string | undefined>;
  take(id: string): Promise<unknown>;
}

async function ofDatabase(source: string, token: string, calls: DatabaseCalls): Promise<Step<string>> {
  const suffix = `-final-${token.replaceAll('-', '')}`;
  const id = `${source.slice(0, LONGEST_NAME - suffix.length).replace(/-+$/, '')}${suffix}`.toLowerCase();
  const status = await ignoring(['DBSnapshotNotFoundFault', 'DBClusterSnapshotNotFoundFault'], calls.status(id));
  if (status === 'available') return done(id);
  if (status !== undefined && /fail|error|delet|incompatible/.test(status)) throw failed(id, status);
  try {
    if (status === undefined) await calls.take(id);
  } catch (error) {
    return onError(error, source);
  }
  return pending(`Snapshot ${id} is not complete`, POLL_MS);
}

/** Neptune and DocumentDB answer to the RDS API. */
const ofCluster: Snapshot = ({ aws }, { physicalId, token }) => {
  const rds = aws.client(RDSClient);
  return ofDatabase(physicalId, token, {
    status: async (DBClusterSnapshotIdentifier) =>
      (await rds.send(new DescribeDBClusterSnapshotsCommand({ DBClusterSnapshotIdentifier }))).DBClusterSnapshots?.[0]
        ?.Status,
    take: (DBClusterSnapshotIdentifier) =>
      rds.send(new CreateDBClusterSnapshotCommand({ DBClusterIdentifier: physicalId, DBClusterSnapshotIdentifier })),
  });
};

/** A member of a cluster has no storage of its own: its data is in the cluster's snapshot. */
const ofInstance: Snapshot = (context, request) => {
  const { physicalId, token, properties } = request;
  const cluster = properties.DBClusterIdentifier;
  if (typeof cluster === 'string') return ofCluster(context, { ...request, physicalId: cluster });
  const rds = context.aws.client(RDSClient);
  return ofDatabase(physicalId, token, {
    status: async (DBSnapshotIdentifier) =>
      (await rds.send(new DescribeDBSnapshotsCommand({ DBSnapshotIdentifier }))).DBSnapshots?.[0]?.Status,
    take: (DBSnapshotIdentifier) =>
      rds.send(new CreateDBSnapshotCommand({ DBInstanceIdentifier: physicalId, DBSnapshotIdentifier })),
  });
};

const SNAPSHOTS: Record<string, Snapshot> = {
  'AWS::DocDB::DBCluster': ofCluster,
  'AWS::EC2::Volume': ofVolume,
  'AWS::Neptune::DBCluster': ofCluster,
  'AWS::RDS::DBCluster': ofCluster,
  'AWS::RDS::DBInstance': ofInstance,
};

export function snapshotOf(type: string): Snapshot | undefined {
  return own(SNAPSHOTS, type);
}
