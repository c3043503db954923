import { CloudFormationClient, DescribeTypeCommand } from '@aws-sdk/client-cloudformation';
import { mockClient } from 'aws-sdk-client-mock';
import * as z from 'zod';
import { approachTo } from '../../lambdas/plan/approach';
import { replacingPaths } from '../../lambdas/plan/compare';
import { directProviders } from '../../lambdas/providers';
import { cloudControl } from '../../lambdas/providers/cloud-control';
import { typesWithKnownRef } from '../../lambdas/providers/refs';
import { Providers } from '../../lambdas/providers/registry';
import { specOf } from '../../lambdas/providers/spec';
import { table } from '../../lambdas/providers/spec-table.generated';
import { isRefUnknown } from '../../lambdas/providers/type-facts';
import { START_TIMEOUT_MS } from '../support/emulator';
import { refusal } from '../support/mocked-calls';
import { contextFor, env } from '../support/provider';
import { pathsOf, registrySchemas } from '../support/registry-schemas';
import { resourceOf } from '../support/service-spec';
import { NO_PAGE, SILENT, VAGUE } from './unknown-refs';

// Holds what we ship to the registry's schemas, which nothing of ours is built from.

let schemas: Record<string, any>;
beforeAll(async () => void (schemas = await registrySchemas()), START_TIMEOUT_MS);

const topOf = (path: string) => path.split('.')[0]!;
/** Without those that another one contains. */
const outermost = (paths: string[]) =>
  [...new Set(paths)].filter((path) => !paths.some((other) => path.startsWith(`${other}.`))).sort();

describe('the table of types', () => {
  /** Each type for which two views differ, with both. A custom resource's ServiceToken is refused, not replaced. */
  const differences = (ours: (spec: any) => unknown, theirs: (schema: any, spec: any) => unknown) =>
    Object.keys(table)
      .filter((type) => type in schemas && type !== 'AWS::CloudFormation::CustomResource')
      .map((type) => ({ type, ours: ours(specOf(type)), registry: theirs(schemas[type], specOf(type)) }))
      .filter((each) => JSON.stringify(each.ours) !== JSON.stringify(each.registry));

  test('has the same create-only properties', () => {
    const ours = ({ createOnly }: any) => outermost(pathsOf(createOnly.map((path: string[]) => path.join('/'))));
    expect(differences(ours, (schema) => outermost(pathsOf(schema.createOnlyProperties)))).toEqual([]);
  });

  test('has the same identifiers', () => {
    const ours = ({ identifier }: any) => pathsOf(identifier);
    expect(differences(ours, (schema) => pathsOf(schema.primaryIdentifier))).toEqual([]);
  });

  test('has tags and Ref only in properties that exist', () => {
    const named = ({ tags, ref = [] }: any): string[] => [...(tags ? [tags.property] : []), ...ref];
    const existing = (schema: any, spec: any) =>
      named(spec).filter((name) => !schema.handlers || name in schema.properties);
    expect(differences(named, existing)).toEqual([]);
  });

  test('gives a Ref of its own only to types whose identifier has several parts', () => {
    expect(typesWithKnownRef.filter((type) => !(schemas[type]?.primaryIdentifier.length > 1))).toEqual([]);
  });

  test('knows the Ref of every type whose identifier has several parts, or its page is listed as not saying', () => {
    const compound = Object.keys(schemas).filter((type) => schemas[type].primaryIdentifier?.length > 1);
    const unknown = compound.filter((type) => !(type in table) || isRefUnknown(type));
    expect(unknown.sort()).toEqual([...SILENT, ...VAGUE, ...NO_PAGE].sort());
  });
});

/** Where a provider replaces though the registry does not ask for it, because the service has no call for the change. */
const NO_CALL_FOR: Record<string, string[]> = {
  'AWS::AppSync::GraphQLSchema': ['ApiId'],
  'AWS::DynamoDB::Table': ['LocalSecondaryIndexes'],
  'AWS::EC2::EIP': ['PublicIpv4Pool'],
  'AWS::Lambda::EventSourceMapping': [
    'AmazonManagedKafkaEventSourceConfig',
    'Queues',
    'SelfManagedKafkaEventSourceConfig',
    'Topics',
  ],
  'AWS::Scheduler::Schedule': ['GroupName'],
  'AWS::Route53::HostedZone': ['VPCs'],
};

/** The conditionally create-only properties that a provider always changes in place, or refuses to change. */
const NEVER_REPLACING: Record<string, string[]> = {
  'AWS::EC2::Instance': ['EbsOptimized', 'SecurityGroupIds', 'UserData'],
  'AWS::EC2::Subnet': ['Ipv6CidrBlock'],
  'AWS::SNS::Subscription': ['Region'],
};

/** What a provider needs though the registry does not, because the service's call does. */
const ALSO_REQUIRED: Record<string, string[]> = {
  'AWS::ApiGateway::Stage': ['DeploymentId', 'StageName'],
  'AWS::ApiGatewayV2::Api': ['Name', 'ProtocolType'],
  'AWS::DynamoDB::GlobalTable': ['KeySchema'],
  'AWS::EC2::SecurityGroupIngress': ['GroupId'],
  'AWS::Route53::HostedZone': ['Name'],
};

/** Attributes that only a resource with a property that the provider leaves to Cloud Control has. */
const NEVER_ASSIGNED: Record<string, string[]> = { 'AWS::Cognito::UserPoolClient': ['ClientSecretArn'] };

describe.each(directProviders)('the provider of $type', (provider) => {
  const { type } = provider;
  const described: any = z.toJSONSchema(provider.schema, { unrepresentable: 'any', io: 'input' });
  const handled = Object.keys(described.properties ?? {});

  test('takes only properties that exist, and requires what the registry requires', () => {
    const { properties, required = [] } = schemas[type];
    expect(handled.filter((name) => !(name in properties))).toEqual([]);
    const needed = [...required, ...(ALSO_REQUIRED[type] ?? [])];
    expect(new Set(described.required)).toEqual(new Set(needed));
  });

  test('replaces for what is create-only, decides what is conditionally so, and replaces for nothing else', () => {
    const { createOnlyProperties, conditionalCreateOnlyProperties } = schemas[type];
    const changes = (name: string) => [
      [{ [name]: 'one' }, { [name]: 'two' }],
      [{}, { [name]: ['one'] }],
      [{ [name]: ['one'] }, {}],
    ];
    const replacing = handled.filter((name) =>
      changes(name).some(([was, will]) => replacingPaths(type, was!, will!, provider).length > 0),
    );
    const fixed = pathsOf([...(createOnlyProperties ?? []), ...(conditionalCreateOnlyProperties ?? [])]);
    const expected = [...fixed, ...(NO_CALL_FOR[type] ?? [])].filter(
      (name) => handled.includes(name) && !NEVER_REPLACING[type]?.includes(name),
    );
    expect(new Set(replacing)).toEqual(new Set(expected));
  });

  // The conformance test sees that a resource gets each attribute that the service spec lists.
  test('has every attribute that the registry has', () => {
    const known = Object.keys({ ...resourceOf(type).attributes, ...provider.attributesOf?.('id', env) }).map(topOf);
    const missing = pathsOf(schemas[type].readOnlyProperties)
      .map(topOf)
      .filter((name) => !known.includes(name) && !(name in resourceOf(type).properties));
    expect(missing).toEqual(NEVER_ASSIGNED[type] ?? []);
  });
});

describe('a plan by the registry', () => {
  const registry = mockClient(CloudFormationClient);
  const answering = (edit: object = {}) =>
    registry
      .on(DescribeTypeCommand)
      .callsFake(({ TypeName }) => ({ Schema: JSON.stringify({ ...schemas[TypeName], ...edit }) }));
  beforeEach(() => void answering());
  afterAll(() => registry.restore());

  const approach = (type: string, was: object, change: object) => {
    const family = cloudControl();
    const catalog = new Providers(directProviders, { cloudControl: family, customResources: family }).catalog(
      contextFor(),
    );
    const provisionedBy = directProviders.some((each) => each.type === type) ? 'sdk' : 'cc-api';
    const record: any = { resourceType: type, physicalId: 'id', properties: was, provisionedBy };
    const properties = { ...was, ...change };
    return approachTo({ type, properties, record, forced: undefined }, { catalog, sealer: {} as any });
  };
  const key = (AttributeName: string) => ({ KeySchema: [{ AttributeName, KeyType: 'HASH' }] });
  const record = { HostedZoneId: 'Z', Type: 'A', Name: 'a.example', TTL: 1, ResourceRecords: ['192.0.2.1'] };

  test.each([
    ['S3::Bucket', {}, { ObjectLockEnabled: true }, 'sdk', 'in place'],
    ['S3::Bucket', {}, { BucketName: 'b' }, 'sdk', 'replaced'],
    ['Route53::RecordSet', record, { Name: 'b.example' }, 'sdk', 'in place'],
    ['EC2::EIP', {}, { Domain: 'vpc' }, 'sdk', 'in place'],
    ['DynamoDB::Table', key('a'), key('b'), 'sdk', 'replaced'],
    ['Events::Rule', {}, { EventBusName: 'default' }, 'sdk', 'in place'],
    ['Events::Rule', {}, { EventBusName: 'other' }, 'sdk', 'replaced'],
    ['EC2::Instance', {}, { HostId: 'h-1' }, 'cc-api', 'perhaps replaced'],
    ['RDS::DBInstance', { Port: '5432' }, { Port: '5433' }, 'cc-api', 'in place'],
    ['RDS::DBInstance', {}, { DBSnapshotIdentifier: 's' }, 'cc-api', 'perhaps replaced'],
    ['RDS::DBInstance', {}, { DBName: 'd' }, 'cc-api', 'replaced'],
    ['DocDB::DBCluster', {}, { EngineVersion: '5.0' }, 'cc-api', 'in place'],
    ['OpenSearchService::Domain', {}, { EncryptionAtRestOptions: { Enabled: true } }, 'cc-api', 'perhaps replaced'],
  ])('%s %j with %j goes by %s, %s', async (type, was, change, route, outcome) => {
    const found = await approach(`AWS::${type}`, was, change);
    const inPlace = found.difference.conditional.length > 0 ? 'perhaps replaced' : 'in place';
    expect([found.route, found.replaces ? 'replaced' : inPlace, found.problems]).toEqual([route, outcome, []]);
  });

  test('what AWS has relaxed since this release is changed through Cloud Control, not replaced', async () => {
    answering({ createOnlyProperties: ['/properties/QueueName'] });
    expect(await approach('AWS::SQS::Queue', {}, { FifoQueue: true })).toMatchObject({
      route: 'cc-api',
      replaces: false,
    });
    const both = await approach('AWS::SQS::Queue', {}, { FifoQueue: true, QueueName: 'q.fifo' });
    expect(both).toMatchObject({ route: 'sdk', replaces: true });
  });

  test("a direct provider's type needs no registry, and a replacement without one says so", async () => {
    registry.on(DescribeTypeCommand).rejects(refusal('AccessDenied'));
    expect(await approach('AWS::SQS::Queue', {}, { DelaySeconds: 1 })).toMatchObject({ warnings: [], problems: [] });
    expect(await approach('AWS::SQS::Queue', {}, { FifoQueue: true })).toMatchObject({
      replaces: true,
      warnings: [expect.stringMatching(/rules of this release.*Allow cloudformation:DescribeType/)],
    });
  });
});
