import { type Json, type JsonObject, own } from '../contract/json';
import type { Policy, Route } from '../contract/state';
import { isRefWholeIdentifier } from './refs';
import { specOf } from './spec';

// Facts about resource types that hold whichever provider manages them, Cloud Control included.

const GLOBAL = /^AWS::(IAM|Route53|CloudFront|Organizations)::|^AWS::S3::Bucket(Policy)?$/;

/** Whether a type's names are shared by all regions, so that stacks in different ones can collide. */
export function isGlobalType(type: string): boolean {
  return GLOBAL.test(type);
}

/** The same for two types that stand for one kind of resource, so that either could be given the other's. */
export function kindOf(type: string): string {
  return type === 'AWS::DynamoDB::GlobalTable' ? 'AWS::DynamoDB::Table' : type;
}

/** Types that put a policy on one target, each with the type that puts the same policy on a list of them. */
const LIST_FORMS: Record<string, { type: string; target: string; list: string }> = {
  'AWS::IAM::GroupPolicy': { type: 'AWS::IAM::Policy', target: 'GroupName', list: 'Groups' },
  'AWS::IAM::RolePolicy': { type: 'AWS::IAM::Policy', target: 'RoleName', list: 'Roles' },
  'AWS::IAM::UserPolicy': { type: 'AWS::IAM::Policy', target: 'UserName', list: 'Users' },
  'AWS::SNS::TopicInlinePolicy': { type: 'AWS::SNS::TopicPolicy', target: 'TopicArn', list: 'Topics' },
  'AWS::SQS::QueueInlinePolicy': { type: 'AWS::SQS::QueuePolicy', target: 'Queue', list: 'Queues' },
};

/** A policy on one target, as the type with a list of targets would declare it. Any other resource stays as it is. */
export function inListForm(type: string, properties: JsonObject): { type: string; properties: JsonObject } {
  const form = own(LIST_FORMS, type);
  if (!form) return { type, properties };
  const { [form.target]: target = null, ...rest } = properties;
  return { type: form.type, properties: { ...rest, [form.list]: [target] } };
}

const NEVER_GUESSED: Record<string, string[]> = {
  'AWS::EC2::Instance': ['PrivateIp', 'PublicIp', 'PrivateDnsName', 'PublicDnsName', 'AvailabilityZone'],
  'AWS::EC2::VPC': ['DefaultSecurityGroup'],
  'AWS::EC2::SecurityGroup': ['VpcId'],
  'AWS::CloudFront::Distribution': ['DomainName'],
  'AWS::RDS::DBProxy': ['VpcId'],
  'AWS::RDS::DBProxyEndpoint': ['VpcId'],
};

/** Whether the physical id is no fair stand-in for this attribute when AWS does not give it. */
export function isNeverGuessed(type: string, attribute: string): boolean {
  return own(NEVER_GUESSED, type)?.includes(attribute) ?? false;
}

/** Whether a type's identifier has several parts, and nothing says which of them `Ref` gives. */
export function isRefUnknown(type: string): boolean {
  const { identifier = [], ref } = specOf(type) ?? {};
  return identifier.length > 1 && ref === undefined && !isRefWholeIdentifier(type);
}

const INSTANCE_SETTINGS = ['AutoMinorVersionUpgrade', 'DBParameterGroupName', 'PreferredMaintenanceWindow'];
const EVERYDAY_SETTINGS: Record<string, string[]> = {
  'AWS::ElastiCache::CacheCluster': ['IpDiscovery'],
  'AWS::ElastiCache::ReplicationGroup': ['AuthToken'],
  'AWS::Neptune::DBInstance': INSTANCE_SETTINGS,
  'AWS::RDS::DBInstance': [...INSTANCE_SETTINGS, 'BackupRetentionPeriod', 'MultiAZ'],
};

/** Whether the service's own modify call takes a property of a data store that the registry calls conditionally create-only. */
export function isEverydaySetting(type: string, property: string): boolean {
  return own(EVERYDAY_SETTINGS, type)?.includes(property) ?? false;
}

const SECONDS: Record<string, number> = {
  'AWS::DynamoDB::Table': 10,
  'AWS::Lambda::Function': 8,
  'AWS::Lambda::EventSourceMapping': 10,
  'AWS::S3::Bucket': 2,
};
const CLOUD_CONTROL_SECONDS = 10;

/** Roughly how long an operation takes. The scheduler starts the longest path first. */
export function expectedSecondsOf(type: string, route: Route): number {
  return route === 'cc-api' ? CLOUD_CONTROL_SECONDS : (own(SECONDS, type) ?? 1);
}

/** The service whose rate limit a type's calls count against. */
export function serviceOf(type: string): string | undefined {
  return type.split('::')[1];
}

/** Whether many resources of a type have one name, as the versions of a layer and the revisions of a task do. */
export function sharesName(type: string): boolean {
  return type === 'AWS::Lambda::LayerVersion' || type === 'AWS::ECS::TaskDefinition';
}

/** CloudFormation's `DeletionPolicy` and `UpdateReplacePolicy` where a template gives none, if that is not `Delete`. */
export function defaultPolicyOf(type: string, properties: Record<string, unknown> | undefined): Policy | undefined {
  const isLoneInstance = type === 'AWS::RDS::DBInstance' && properties?.DBClusterIdentifier === undefined;
  return type === 'AWS::RDS::DBCluster' || isLoneInstance ? 'Snapshot' : undefined;
}

/** The properties that name a resource: those that a template must give for it to have a name, and the other parts. */
export function namingPropertiesOf(
  type: string,
  { naming, identifier = specOf(type)?.identifier ?? [] }: { naming?: { property?: string }; identifier?: string[] },
): { required: string[]; parts: string[] } {
  const spec = specOf(type);
  // A name is often unique only within a parent, such as an alias within its function.
  const parents = (spec?.createOnly ?? []).flatMap(([name = '', ...rest]) =>
    rest.length === 0 && /(Name|Id|Arn|^Cluster|^Scope)$/.test(name) ? [name] : [],
  );
  const parts = [...(spec?.ref ?? []), ...identifier, ...parents, 'GroupName'];
  const required = naming ? [naming.property ?? ''] : identifier;
  return { required, parts };
}

/**
 * The names that a template gives a resource which is known by its ARN. The ARN often ends in one, as an identity
 * provider's does in its URL, and then a later resource of that name has the same id.
 */
export function namesBehindArn(type: string, properties: JsonObject): string[] {
  const { identifier = [], createOnly = [] } = specOf(type) ?? {};
  if (identifier.length !== 1 || !/Arn$/i.test(identifier[0] ?? '')) return [];
  return createOnly.flatMap(([name = '']) => {
    const value = /Name$|^Url$/.test(name) ? own(properties, name) : undefined;
    return typeof value === 'string' ? [value.replace(/^https:\/\//, '')] : [];
  });
}

export function isCustomResource(type: string): boolean {
  return type.startsWith('Custom::') || type === 'AWS::CloudFormation::CustomResource';
}

const RUNS_CODE = [
  'AWS::CloudFormation::StackSet',
  'AWS::CloudFormation::WaitCondition',
  'AWS::ImageBuilder::Image',
  'AWS::ServiceCatalog::CloudFormationProvisionedProduct',
  'AWS::SSM::Association',
];

/** Whether deploying it runs the user's code, or waits for it, so that any SSM parameter or S3 object may change. */
export function mayWriteAnything(type: string): boolean {
  return isCustomResource(type) || RUNS_CODE.includes(type);
}

/** The SSM parameter that a resource is, if it is one. Without a `name` it has its physical id for that. */
export function parameterOf(
  type: string,
  { Name, Type, Value }: JsonObject,
): { name?: Json; value?: Json; isList: boolean; valueProperty: string } | undefined {
  if (type !== 'AWS::SSM::Parameter') return undefined;
  return { name: Name, value: Value, isList: Type === 'StringList', valueProperty: 'Value' };
}
