import { DeleteResourceCommand } from '@aws-sdk/client-cloudcontrol';
import {
  DeleteDBClusterCommand,
  DeleteDBInstanceCommand,
  DescribeDBClustersCommand,
  DescribeDBInstancesCommand,
  RDSClient,
} from '@aws-sdk/client-rds';
import { mockClient } from 'aws-sdk-client-mock';
import { inputsOf, refusal } from '../../support/mocked-calls';
import { useFake } from './types';

const world = useFake();
const rds = mockClient(RDSClient);
beforeEach(() => rds.reset());

function database(kind: string) {
  const resource = world.resource(`AWS::RDS::${kind}`, { DeleteAutomatedBackups: 'false' });
  resource.made.physicalId = 'data';
  return resource;
}

describe.each<[string, any, any, string]>([
  ['DBInstance', DescribeDBInstancesCommand, DeleteDBInstanceCommand, 'DBInstanceStatus'],
  ['DBCluster', DescribeDBClustersCommand, DeleteDBClusterCommand, 'Status'],
])('deleting a %s', (kind, Describe, Delete, statusField) => {
  const passesThrough = (...statuses: string[]) =>
    rds.on(Describe).callsFake(async () => {
      if (statuses.length === 0) throw refusal(`${kind}NotFoundFault`);
      return { [`${kind}s`]: [{ [statusField]: statuses.shift() }] };
    });

  test('takes no snapshot of its own, and waits while it is busy and until it is gone', async () => {
    passesThrough('backing-up', 'available', 'deleting', 'deleting');
    rds
      .on(Delete)
      .rejectsOnce(refusal(`Invalid${kind}StateFault`))
      .resolves({});
    await database(kind).delete();
    const input = { [`${kind}Identifier`]: 'data', SkipFinalSnapshot: true, DeleteAutomatedBackups: false };
    expect(inputsOf(rds, Delete)).toEqual([input, input]);
    expect([inputsOf(rds, Describe).length, world.fake.requests.size]).toEqual([5, 0]);
  });

  test('fails when it is protected', async () => {
    passesThrough('available');
    rds.on(Delete).rejects(refusal('InvalidParameterCombination', 'Cannot delete a protected database'));
    await expect(database(kind).delete()).rejects.toThrow('protected');
  });
});

test('a member of a global cluster is deleted through Cloud Control', async () => {
  rds
    .on(DescribeDBClustersCommand)
    .resolves({ DBClusters: [{ Status: 'available', GlobalClusterIdentifier: 'world' }] });
  world.fake.cloudControl.on(DeleteResourceCommand).resolves({ ProgressEvent: { OperationStatus: 'SUCCESS' } });
  await database('DBCluster').delete();
  expect(inputsOf(world.fake.cloudControl, DeleteResourceCommand)).toMatchObject([{ Identifier: 'data' }]);
  expect(inputsOf(rds, DeleteDBClusterCommand)).toEqual([]);
});
