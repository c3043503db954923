import { type JsonObject, own } from '../../contract/json';
import type { Naming } from '../provider';
import { specOf } from '../spec';

const HOUR_MS = 60 * 60_000;

const named = (property: string, maxLength: number, lowerCase = false): Naming<JsonObject> => ({
  property,
  maxLength,
  lowerCase,
});

const fifoAware = (property: string, maxLength: number, flag: string): Naming<JsonObject> => ({
  ...named(property, maxLength - '.fifo'.length),
  decorate: (name, properties) =>
    own(properties, flag) === true || own(properties, flag) === 'true' ? `${name}.fifo` : name,
});

/**
 * CloudFormation names these after the stack and the logical id. Cloud Control tells a handler neither, and the handler
 * then draws a name that says nothing, or fails.
 */
const NAMING: Record<string, Naming<JsonObject>> = {
  'AWS::ApiGateway::ApiKey': named('Name', 128),
  'AWS::AutoScaling::AutoScalingGroup': named('AutoScalingGroupName', 255),
  'AWS::CloudTrail::Trail': named('TrailName', 128),
  'AWS::CloudWatch::Alarm': named('AlarmName', 255),
  'AWS::CloudWatch::CompositeAlarm': named('AlarmName', 255),
  'AWS::CloudWatch::Dashboard': named('DashboardName', 255),
  'AWS::CodeBuild::Project': named('Name', 150),
  'AWS::CodeDeploy::Application': named('ApplicationName', 100),
  'AWS::CodePipeline::Pipeline': named('Name', 100),
  'AWS::Cognito::UserPool': named('UserPoolName', 128),
  'AWS::Cognito::UserPoolClient': named('ClientName', 128),
  'AWS::DocDB::DBCluster': named('DBClusterIdentifier', 63, true),
  'AWS::DynamoDB::GlobalTable': named('TableName', 255),
  'AWS::DynamoDB::Table': named('TableName', 255),
  'AWS::EC2::SecurityGroup': named('GroupName', 255),
  'AWS::ECR::Repository': named('RepositoryName', 256, true),
  'AWS::ECS::Cluster': named('ClusterName', 255),
  'AWS::ECS::Service': named('ServiceName', 255),
  'AWS::ECS::TaskDefinition': named('Family', 255),
  'AWS::EKS::Cluster': named('Name', 100),
  'AWS::ElastiCache::ReplicationGroup': named('ReplicationGroupId', 40, true),
  'AWS::ElastiCache::SubnetGroup': named('CacheSubnetGroupName', 255, true),
  'AWS::ElasticLoadBalancingV2::LoadBalancer': named('Name', 32),
  'AWS::ElasticLoadBalancingV2::TargetGroup': named('Name', 32),
  'AWS::Events::Rule': named('Name', 64),
  'AWS::IAM::Group': named('GroupName', 128),
  'AWS::IAM::InstanceProfile': named('InstanceProfileName', 128),
  'AWS::IAM::ManagedPolicy': named('ManagedPolicyName', 128),
  'AWS::IAM::Role': named('RoleName', 64),
  'AWS::IAM::User': named('UserName', 64),
  'AWS::Kinesis::Stream': named('Name', 128),
  'AWS::KinesisFirehose::DeliveryStream': named('DeliveryStreamName', 64),
  'AWS::Lambda::Function': named('FunctionName', 64),
  'AWS::Lambda::LayerVersion': named('LayerName', 64),
  'AWS::Logs::LogGroup': named('LogGroupName', 512),
  'AWS::Logs::LogStream': named('LogStreamName', 512),
  'AWS::Logs::MetricFilter': named('FilterName', 512),
  'AWS::Logs::SubscriptionFilter': named('FilterName', 512),
  'AWS::Neptune::DBCluster': named('DBClusterIdentifier', 63, true),
  'AWS::OpenSearchService::Domain': named('DomainName', 28, true),
  'AWS::RDS::DBCluster': named('DBClusterIdentifier', 63, true),
  'AWS::RDS::DBInstance': named('DBInstanceIdentifier', 63, true),
  'AWS::RDS::DBSubnetGroup': named('DBSubnetGroupName', 255, true),
  'AWS::S3::Bucket': named('BucketName', 63, true),
  'AWS::SNS::Topic': fifoAware('TopicName', 256, 'FifoTopic'),
  'AWS::SQS::Queue': fifoAware('QueueName', 80, 'FifoQueue'),
  'AWS::SSM::Parameter': { ...named('Name', 251), decorate: (name) => `CFN-${name}` },
  'AWS::Scheduler::Schedule': named('Name', 64),
  'AWS::SecretsManager::Secret': named('Name', 256),
  'AWS::StepFunctions::StateMachine': named('StateMachineName', 80),
  'AWS::WAFv2::IPSet': named('Name', 128),
  'AWS::WAFv2::RuleGroup': named('Name', 128),
  'AWS::WAFv2::WebACL': named('Name', 128),
};

export function namingOf(type: string): Naming<JsonObject> | undefined {
  return own(NAMING, type);
}

/** Whether S3 composes the bucket's name itself, from a prefix or the account's namespace, so none is generated. */
export function namesItself(type: string, { BucketNamePrefix, BucketNamespace }: JsonObject): boolean {
  return type === 'AWS::S3::Bucket' && (BucketNamePrefix !== undefined || BucketNamespace === 'account-regional');
}

/** By service or by type. A volume is here for its snapshot, and a certificate for its validation. */
const SLOW: [hours: number, names: string[]][] = [
  [6, ['RDS', 'DocDB', 'Neptune', 'Redshift', 'OpenSearchService', 'Elasticsearch', 'MSK', 'FSx', 'EC2::Volume']],
  [3, ['EKS', 'ElastiCache', 'MemoryDB', 'MWAA', 'EMR', 'DMS', 'DynamoDB', 'ImageBuilder', 'ECS::Service']],
  [2, ['CloudFront', 'CertificateManager', 'AmazonMQ', 'DirectoryService', 'SageMaker', 'Kendra', 'KafkaConnect']],
  [2, ['NetworkFirewall', 'RedshiftServerless', 'NeptuneGraph', 'AutoScaling', 'ElasticBeanstalk', 'AppRunner']],
];

export function timeoutOf(type: string): number | undefined {
  const slow = SLOW.find(([, names]) => names.some((name) => `${type}::`.startsWith(`AWS::${name}::`)));
  return slow && slow[0] * HOUR_MS;
}

const CHANGING = /Version|Revision|Latest|Modifi|Updated|Last|Status|State(?!Machine|ment)|ETag|Hash|Count$|Capacity$/;
/** An id or an ARN changes only where it is that of a revision. */
const NEW_EACH_TIME = /(^|\.)(Latest|Current|Default)\w*(Version|Revision)|RevisionId$/;
const ALSO_VOLATILE: Record<string, string[]> = {
  'AWS::Batch::JobDefinition': ['JobDefinitionArn'],
  'AWS::DynamoDB::GlobalTable': ['StreamArn'],
  'AWS::DynamoDB::Table': ['StreamArn'],
  'AWS::EC2::Instance': ['PublicIp', 'PublicDnsName'],
  'AWS::RDS::DBCluster': ['Endpoint.Port', 'MasterUserSecret.SecretArn'],
  'AWS::RDS::DBInstance': ['Endpoint.Port', 'MasterUserSecret.SecretArn'],
};

/** The attributes that an update in place may change. */
export function volatileOf(type: string): string[] | 'all' {
  const { attributes = [], properties = [], createOnly = [], identifier = [], ref = [] } = specOf(type) ?? {};
  const also = own(ALSO_VOLATILE, type) ?? [];
  if (ref.some((name) => also.includes(name))) return 'all';
  const isMutableProperty = (name: string): boolean =>
    properties.includes(name) && !createOnly.some((path) => path.join('.') === name);
  const changes = (name: string): boolean =>
    isMutableProperty(name) || NEW_EACH_TIME.test(name) || (CHANGING.test(name) && !/(Id|Arn|ARN)$/.test(name));
  return attributes.filter((name) => also.includes(name) || (!identifier.includes(name) && changes(name)));
}

const CREDENTIAL = /(Secret|Password|Passphrase|SecretAccessKey|(Secret|Private|Api|Stream)Key|(Auth|Access)Token)$/i;
/** Those whose names do not give them away. An AppSync key is its own id. */
const CREDENTIALS: Record<string, string[]> = {
  'AWS::AppSync::ApiKey': ['ApiKeyId', 'Arn'],
  'AWS::EC2::IpamExternalResourceVerificationToken': ['TokenValue'],
  'AWS::IVS::StreamKey': ['Value'],
  'AWS::ManagedBlockchain::Accessor': ['BillingToken'],
  'AWS::WorkSpaces::Directory': ['RegistrationCode'],
  'AWS::WorkSpacesThinClient::Environment': ['ActivationCode'],
};

/** Those of these attributes that are credentials, or hold one. */
export function credentialsAmong(type: string, names: string[]): string[] {
  const secret = names.filter((name) => CREDENTIAL.test(name) || own(CREDENTIALS, type)?.includes(name));
  return names.filter((name) => secret.some((each) => `${each}.`.startsWith(`${name}.`)));
}

const CREATION_TIME = /^Creat(e|ed|ion)(At|On|Date|Time|DateTime|Timestamp)$/i;

/**
 * Ids that AWS never uses again. Where a type has a direct provider too, it is that provider's birthmark, since a
 * resource can change its route. RDS's are left out: a blue/green switchover gives the same database a new one.
 */
const UNIQUE_IDS: Record<string, string> = {
  'AWS::DocDB::DBCluster': 'ClusterResourceId',
  'AWS::DynamoDB::GlobalTable': 'TableId',
  'AWS::EC2::PlacementGroup': 'GroupId',
  'AWS::IAM::ManagedPolicy': 'PolicyId',
  'AWS::IAM::Role': 'RoleId',
  'AWS::IAM::SAMLProvider': 'SamlProviderUUID',
};

/** The attribute that tells a resource from a later one with the same identifier, if the type has one. */
export function birthmarkAttributeOf(type: string): string | undefined {
  const { attributes = [], properties = [] } = specOf(type) ?? {};
  return own(UNIQUE_IDS, type) ?? attributes.find((name) => CREATION_TIME.test(name) && !properties.includes(name));
}
