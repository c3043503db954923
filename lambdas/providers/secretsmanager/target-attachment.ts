import { DescribeDBClustersCommand, DescribeDBInstancesCommand, RDSClient } from '@aws-sdk/client-rds';
import { GetSecretValueCommand, PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import * as z from 'zod';
import { CdkwaveError } from '../../contract/errors';
import { type JsonObject, sameValue } from '../../contract/json';
import { type Context, done, type Made, pending, type Provider, type Request, type Step } from '../provider';
import { present } from '../shared/errors';
import { toJson } from '../shared/properties';
import { document, partlyHandled, text } from '../shared/schema';
import { describe } from './replicas';

/** DocumentDB answers to the RDS API. */
const HANDLED_TARGET = /^AWS::(RDS|DocDB)::DB(Instance|Cluster)$/;

const schema = z.strictObject({
  SecretId: text,
  TargetId: text,
  TargetType: partlyHandled(text, (type) =>
    typeof type === 'string' && type.startsWith('AWS::') && !HANDLED_TARGET.test(type) ? [type] : [],
  ),
});
type Properties = z.infer<typeof schema>;

const IDENTIFIERS = ['dbInstanceIdentifier', 'dbClusterIdentifier'];
/** `dbname` is not among them, because the secret's own template may have put it there. */
const CONNECTION_KEYS = ['engine', 'host', 'port', ...IDENTIFIERS];

const slotOf = ({ SecretId }: Properties): string => `secret-target:${SecretId}`;

/** No API makes an attachment. It is the database's address, written into the secret's JSON for rotation to use. */
export const targetAttachment: Provider<Properties> = {
  type: 'AWS::SecretsManager::SecretTargetAttachment',
  schema,
  recovery: 'repeat',
  attributesOf: (Id) => ({ Id }),
  slots: (properties) => [slotOf(properties)],

  async occupied({ aws }, properties) {
    const value = (await contentOf(aws.client(SecretsManagerClient), properties.SecretId))?.value;
    return IDENTIFIERS.some((name) => value?.[name] !== undefined) ? [slotOf(properties)] : [];
  },

  create: attach,
  update: attach,

  async delete({ aws }, { properties, keep }) {
    const secrets = aws.client(SecretsManagerClient);
    const content = keep.has(slotOf(properties)) ? undefined : await contentOf(secrets, properties.SecretId);
    if (content?.value) await write(secrets, content.arn, content.value, {});
    return done();
  },

  /** The target is inside the secret's value, which a role that only reads resources may not see. */
  async read({ aws }, { physicalId: Id, properties: { SecretId } }) {
    const live = await describe(aws.client(SecretsManagerClient), SecretId);
    return live && !live.DeletedDate ? { properties: { SecretId }, attributes: { Id } } : undefined;
  },
};

async function attach({ aws }: Context, { properties }: Request<Properties>): Promise<Step<Made>> {
  const secrets = aws.client(SecretsManagerClient);
  const connection = await connectionOf(aws.client(RDSClient), properties);
  if (connection.host === undefined) return pending(`${properties.TargetId} has no endpoint yet`, 10_000);
  const content = await contentOf(secrets, properties.SecretId);
  if (!content?.value) {
    throw new CdkwaveError(
      'RESOURCE_FAILED',
      `Secret ${properties.SecretId} must exist and hold a JSON object, such as {"username":"…","password":"…"}.`,
    );
  }
  await write(secrets, content.arn, content.value, connection);
  return done({ physicalId: content.arn, attributes: { Id: content.arn } });
}

/** Undefined when the secret is gone. It has no `value` unless that is a JSON object. */
async function contentOf(
  secrets: SecretsManagerClient,
  SecretId: string,
): Promise<{ arn: string; value?: JsonObject } | undefined> {
  const live = await describe(secrets, SecretId);
  if (!live || live.DeletedDate) return undefined;
  const isSet = Object.values(live.VersionIdsToStages ?? {}).some((substeps) => substeps.includes('AWSCURRENT'));
  const current = isSet ? await secrets.send(new GetSecretValueCommand({ SecretId })) : undefined;
  return { arn: present(live.ARN, 'secret ARN'), value: document.safeParse(current?.SecretString).data };
}

async function write(
  secrets: SecretsManagerClient,
  SecretId: string,
  value: JsonObject,
  connection: JsonObject,
): Promise<void> {
  const kept = Object.entries(value).filter(([name]) => !CONNECTION_KEYS.includes(name));
  const wanted = { ...Object.fromEntries(kept), ...connection };
  if (!sameValue(value, wanted))
    await secrets.send(new PutSecretValueCommand({ SecretId, SecretString: JSON.stringify(wanted) }));
}

async function connectionOf(rds: RDSClient, { TargetId, TargetType }: Properties): Promise<JsonObject> {
  if (!HANDLED_TARGET.test(TargetType))
    throw new CdkwaveError('RESOURCE_FAILED', 'Its TargetType must be a resource type, such as AWS::RDS::DBInstance.');
  if (TargetType.endsWith('Cluster')) {
    const { DBClusters } = await rds.send(new DescribeDBClustersCommand({ DBClusterIdentifier: TargetId }));
    const cluster = present(DBClusters?.[0], 'cluster');
    const address = { host: cluster.Endpoint, port: cluster.Port, dbname: cluster.DatabaseName || undefined };
    return toJson({ ...engineOf(cluster.Engine), ...address, dbClusterIdentifier: cluster.DBClusterIdentifier });
  }
  const { DBInstances } = await rds.send(new DescribeDBInstancesCommand({ DBInstanceIdentifier: TargetId }));
  const { Engine, Endpoint, DBName, DBInstanceIdentifier } = present(DBInstances?.[0], 'database');
  const address = { host: Endpoint?.Address, port: Endpoint?.Port, dbname: DBName || undefined };
  return toJson({ ...engineOf(Engine), ...address, dbInstanceIdentifier: DBInstanceIdentifier });
}

/** The rotation functions know an engine by its family. */
function engineOf(name = ''): JsonObject {
  if (name === 'docdb') return { engine: 'mongo', ssl: true };
  return { engine: name === 'aurora' ? 'mysql' : (/postgres|mysql|oracle|sqlserver|db2/.exec(name)?.[0] ?? name) };
}
