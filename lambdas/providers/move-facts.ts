import { own } from '../contract/json';

// Facts about resource types that tell a resource which has moved from a new one.

type NamedAfter = { property: string; after: 'logical id' | 'construct id' };

const NAMED_AFTER: Record<string, NamedAfter> = {
  'AWS::ApiGateway::RestApi': { property: 'Name', after: 'construct id' },
  'AWS::ApiGatewayV2::Api': { property: 'Name', after: 'construct id' },
  'AWS::ECS::TaskDefinition': { property: 'awslogs-stream-prefix', after: 'construct id' },
  'AWS::IAM::Policy': { property: 'PolicyName', after: 'logical id' },
};

/** The property, at any depth, that the CDK fills with one of a resource's ids, unless it is given a value. */
export function propertyNamedAfter(type: string): NamedAfter | undefined {
  return own(NAMED_AFTER, type);
}

const RENEWALS: Record<string, 'always' | 'with a change'> = {
  'AWS::ApiGateway::Deployment': 'always',
  'AWS::ApiGatewayV2::Deployment': 'always',
  'AWS::AppConfig::Deployment': 'always',
  'AWS::Bedrock::FlowVersion': 'with a change',
  'AWS::Bedrock::GuardrailVersion': 'with a change',
  'AWS::Bedrock::PromptVersion': 'with a change',
  'AWS::Lambda::Version': 'with a change',
  'AWS::Lex::BotVersion': 'with a change',
  'AWS::StepFunctions::StateMachineVersion': 'with a change',
};

/**
 * For a type that is a snapshot of other resources, so that equal properties say nothing: when one with a new logical id
 * is made anew. Lambda refuses a second version of a function that has not changed, so there the old one must serve.
 */
export function renewalOf(type: string): 'always' | 'with a change' | undefined {
  return own(RENEWALS, type);
}

const SEATS: Record<string, string[]> = {
  'AWS::IAM::GroupPolicy': ['GroupName', 'PolicyName'],
  'AWS::IAM::Policy': ['Roles', 'Users', 'Groups', 'PolicyName'],
  'AWS::IAM::RolePolicy': ['RoleName', 'PolicyName'],
  'AWS::IAM::UserPolicy': ['UserName', 'PolicyName'],
  'AWS::Kinesis::ResourcePolicy': ['ResourceArn'],
  'AWS::Lambda::Alias': ['FunctionName', 'Name'],
  'AWS::Lambda::EventInvokeConfig': ['FunctionName', 'Qualifier'],
  'AWS::Lambda::EventSourceMapping': ['FunctionName', 'EventSourceArn', 'Topics', 'Queues'],
  'AWS::Lambda::Url': ['TargetFunctionArn', 'Qualifier'],
  'AWS::S3::BucketPolicy': ['Bucket'],
  'AWS::SNS::Subscription': ['TopicArn', 'Protocol', 'Endpoint'],
  'AWS::SNS::TopicInlinePolicy': ['TopicArn'],
  'AWS::SNS::TopicPolicy': ['Topics'],
  'AWS::SQS::QueueInlinePolicy': ['Queue'],
  'AWS::SQS::QueuePolicy': ['Queues'],
  'AWS::SecretsManager::ResourcePolicy': ['SecretId'],
  'AWS::SecretsManager::RotationSchedule': ['SecretId'],
  'AWS::SecretsManager::SecretTargetAttachment': ['SecretId'],
};

/** For a type that sits on another resource where there is room for only one: the properties that say where. */
export function seatOf(type: string): string[] | undefined {
  return own(SEATS, type);
}
