import {
  DeleteDBClusterCommand,
  DeleteDBInstanceCommand,
  DescribeDBClustersCommand,
  DescribeDBInstancesCommand,
  RDSClient,
} from '@aws-sdk/client-rds';
import { isNamed, messageOf } from '../../contract/errors';
import { type JsonObject, own } from '../../contract/json';
import { type Context, done, type Existing, pending, type Step } from '../provider';
import { remove } from './delete';

type Removal = (context: Context, request: Existing<JsonObject>) => Promise<Step<undefined>>;

const POLL_MS = 10_000;
const DELETING = pending('RDS is still deleting it', POLL_MS);

function optionsOf({ DeleteAutomatedBackups: given }: JsonObject): {
  SkipFinalSnapshot: true;
  DeleteAutomatedBackups?: boolean;
} {
  const isGiven = typeof given === 'boolean' || typeof given === 'string';
  return { SkipFinalSnapshot: true, DeleteAutomatedBackups: isGiven ? /^true$/i.test(`${given}`) : undefined };
}

function onError(error: unknown): Step<undefined> {
  if (isNamed(error, 'DBInstanceNotFoundFault', 'DBClusterNotFoundFault')) return done();
  if (isNamed(error, 'InvalidDBInstanceStateFault', 'InvalidDBClusterStateFault'))
    return pending(messageOf(error), POLL_MS);
  throw error;
}

const instance: Removal = async ({ aws }, { physicalId: DBInstanceIdentifier, properties }) => {
  const rds = aws.client(RDSClient);
  const [found] = (await rds.send(new DescribeDBInstancesCommand({ DBInstanceIdentifier }))).DBInstances ?? [];
  if (!found) return done();
  if (found.DBInstanceStatus !== 'deleting')
    await rds.send(new DeleteDBInstanceCommand({ DBInstanceIdentifier, ...optionsOf(properties) }));
  return DELETING;
};

/** A member of a global cluster is left to the handler, which takes it out of that first. */
const cluster: Removal = async (context, request) => {
  const { physicalId: DBClusterIdentifier, properties, checkpoint } = request;
  const rds = context.aws.client(RDSClient);
  const [found] = (await rds.send(new DescribeDBClustersCommand({ DBClusterIdentifier }))).DBClusters ?? [];
  if (!found) return done();
  if (checkpoint !== undefined || found.GlobalClusterIdentifier) return remove(context, request);
  if (found.Status !== 'deleting')
    await rds.send(new DeleteDBClusterCommand({ DBClusterIdentifier, ...optionsOf(properties) }));
  return DELETING;
};

const REMOVALS: Record<string, Removal> = { 'AWS::RDS::DBCluster': cluster, 'AWS::RDS::DBInstance': instance };

/**
 * RDS's handlers take a final snapshot unless told not to, and Cloud Control has no way to tell them. That would be one
 * too many whatever the deletion policy, so these types are deleted through RDS itself.
 */
export function databaseRemovalOf(type: string): Removal | undefined {
  const removal = own(REMOVALS, type);
  return removal && ((context, request) => removal(context, request).catch(onError));
}
