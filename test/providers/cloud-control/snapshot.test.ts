import { CreateSnapshotCommand, DescribeSnapshotsCommand, EC2Client } from '@aws-sdk/client-ec2';
import {
  CreateDBClusterSnapshotCommand,
  CreateDBSnapshotCommand,
  DescribeDBClusterSnapshotsCommand,
  DescribeDBSnapshotsCommand,
  RDSClient,
} from '@aws-sdk/client-rds';
import { mockClient } from 'aws-sdk-client-mock';
import { cloudControl } from '../../../lambdas/providers/cloud-control';
import { refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';

const family = cloudControl();
const [ec2, rds] = [mockClient(EC2Client), mockClient(RDSClient)];
let taken: { id: string; of: string; status: string; token?: string }[];
let refusals: Error[];
let listed: boolean;

function take(snapshot: (typeof taken)[number]) {
  if (refusals.length > 0) throw refusals.shift();
  taken.push(snapshot);
  return { SnapshotId: snapshot.id };
}

function named(id: string, notFound: string) {
  const found = taken.find((each) => each.id === id);
  if (!found) throw refusal(notFound);
  return [{ Status: found.status }];
}

beforeEach(() => {
  [taken, refusals, listed] = [[], [], true];
  ec2
    .on(CreateSnapshotCommand)
    .callsFake(({ VolumeId, TagSpecifications }) =>
      take({ id: `snap-${taken.length}`, of: VolumeId, status: 'pending', token: TagSpecifications[0].Tags[0].Value }),
    );
  ec2.on(DescribeSnapshotsCommand).callsFake(({ Filters }) => ({
    Snapshots: taken
      .filter(({ token }) => listed && token === Filters[0].Values[0])
      .map(({ id, status }) => ({ SnapshotId: id, State: status })),
  }));
  rds
    .on(CreateDBSnapshotCommand)
    .callsFake((input) => take({ id: input.DBSnapshotIdentifier, of: input.DBInstanceIdentifier, status: 'creating' }));
  rds
    .on(CreateDBClusterSnapshotCommand)
    .callsFake((input) =>
      take({ id: input.DBClusterSnapshotIdentifier, of: `cluster ${input.DBClusterIdentifier}`, status: 'creating' }),
    );
  rds.on(DescribeDBSnapshotsCommand).callsFake((input) => ({
    DBSnapshots: named(input.DBSnapshotIdentifier, 'DBSnapshotNotFoundFault'),
  }));
  rds.on(DescribeDBClusterSnapshotsCommand).callsFake((input) => ({
    DBClusterSnapshots: named(input.DBClusterSnapshotIdentifier, 'DBClusterSnapshotNotFoundFault'),
  }));
});

function snapshotting(type: string, properties = {}, physicalId = 'data') {
  const resource = new Driven(family.providerFor(type), properties);
  return (checkpoint?: any): Promise<any> =>
    resource.provider.snapshot!(resource.context, { ...resource.request(undefined, checkpoint), physicalId });
}

describe.each([
  ['AWS::EC2::Volume', {}, 'data', 'completed', 'error'],
  ['AWS::RDS::DBInstance', {}, 'data', 'available', 'failed'],
  ['AWS::RDS::DBInstance', { DBClusterIdentifier: 'c' }, 'cluster c', 'available', 'failed'],
  ['AWS::RDS::DBCluster', {}, 'cluster data', 'available', 'failed'],
  ['AWS::Neptune::DBCluster', {}, 'cluster data', 'available', 'failed'],
  ['AWS::DocDB::DBCluster', {}, 'cluster data', 'available', 'failed'],
])('the snapshot of %s %j', (type, properties, of, complete, broken) => {
  test('is taken once without any checkpoint, and waited for', async () => {
    const step = snapshotting(type, properties);
    expect([(await step()).status, (await step()).status]).toEqual(['pending', 'pending']);
    expect(taken).toEqual([expect.objectContaining({ of })]);
    taken[0]!.status = complete;
    expect(await step()).toEqual({ status: 'done', value: taken[0]!.id });
  });

  test('fails the delete if it fails', async () => {
    const step = snapshotting(type, properties);
    await step();
    taken[0]!.status = broken;
    await expect(step()).rejects.toThrow(/failed.*Nothing was deleted/);
  });
});

test('a volume snapshot that EC2 does not list yet is not taken again', async () => {
  listed = false;
  const step = snapshotting('AWS::EC2::Volume');
  expect((await step((await step()).checkpoint)).status).toBe('pending');
  expect(taken).toHaveLength(1);
});

test('a busy database is waited for, and a long name is cut to a valid one', async () => {
  refusals.push(refusal('InvalidDBInstanceStateFault'));
  const step = snapshotting('AWS::RDS::DBInstance', {}, `${'a'.repeat(23)}-${'b'.repeat(39)}`);
  expect([(await step()).status, taken.length]).toEqual(['pending', 0]);
  await step();
  expect(taken[0]!.id).toMatch(/^a{23}-final-[0-9a-f]{32}$/);
});

test('a source that is gone is an error with a remedy', async () => {
  refusals.push(refusal('DBClusterNotFoundFault'));
  await expect(snapshotting('AWS::RDS::DBCluster')()).rejects.toThrow(/no longer exists.*state orphan/);
});

test('other types have no snapshot', () => {
  expect(family.providerFor('AWS::Redshift::Cluster')).not.toHaveProperty('snapshot', expect.anything());
});
