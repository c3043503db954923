// Templates that use every property of a direct provider, built from its schema, so that a new property is tried too.
import * as z from 'zod';
import { directProviders } from '../../../lambdas/providers';
import type { Provider } from '../../../lambdas/providers/provider';

export type Path = (string | number)[];

const ONE_PEER = { IpProtocol: 'tcp', CidrIp: '10.0.0.0/8', FromPort: 1, ToPort: 2, Description: 'x' };
const ONE_RULE = { CidrIpv6: undefined, SourcePrefixListId: undefined, SourceSecurityGroupId: undefined };
const QUEUE = 'arn:aws:sqs:us-east-1:000000000000:jobs';

/** Laid over a type's sample where its properties exclude each other, or a value matters. Each gives one sample. */
const VARIANTS: Record<string, Record<string, unknown>[]> = {
  'AWS::ApiGateway::Stage': [{ DeploymentId: 'main' }],
  'AWS::AppSync::GraphQLSchema': [{ DefinitionS3Location: undefined }],
  'AWS::CertificateManager::Certificate': [{ ValidationMethod: 'DNS' }],
  'AWS::Cognito::UserPool': [
    { EnabledMfas: ['SMS_MFA', 'EMAIL_OTP'], Schema: undefined, UsernameConfiguration: { CaseSensitive: false } },
  ],
  'AWS::DynamoDB::Table': [
    { BillingMode: 'PAY_PER_REQUEST', ProvisionedThroughput: undefined },
    { BillingMode: undefined, OnDemandThroughput: undefined },
  ],
  'AWS::DynamoDB::GlobalTable': [{ BillingMode: 'PAY_PER_REQUEST' }],
  'AWS::EC2::Instance': [{ InstanceType: 't3.micro', IamInstanceProfile: 'web' }],
  'AWS::EC2::NetworkAclEntry': [{ Ipv6CidrBlock: undefined }],
  'AWS::EC2::Route': [{ DestinationIpv6CidrBlock: undefined, DestinationPrefixListId: undefined }],
  'AWS::EC2::SecurityGroup': [{ SecurityGroupIngress: [ONE_PEER], SecurityGroupEgress: [ONE_PEER] }],
  'AWS::EC2::SecurityGroupEgress': [
    { ...ONE_PEER, CidrIpv6: undefined, DestinationPrefixListId: undefined, DestinationSecurityGroupId: undefined },
  ],
  'AWS::EC2::SecurityGroupIngress': [{ ...ONE_PEER, ...ONE_RULE }],
  'AWS::EC2::VPCGatewayAttachment': [{ VpnGatewayId: undefined }],
  'AWS::ApiGatewayV2::Authorizer': [
    { AuthorizerType: 'JWT', AuthorizerUri: undefined, AuthorizerPayloadFormatVersion: undefined },
    { JwtConfiguration: undefined },
  ],
  'AWS::ApiGatewayV2::Integration': [{ IntegrationSubtype: undefined }, {}],
  'AWS::ApiGatewayV2::Stage': [{ AutoDeploy: undefined }, { DeploymentId: undefined }],
  'AWS::Lambda::EventSourceMapping': [{ EventSourceArn: QUEUE }],
  'AWS::Lambda::Function': [
    {
      Code: { S3Bucket: 'x', S3Key: 'x', S3ObjectVersion: 'x', S3ObjectStorageMode: 'REFERENCE', SourceKMSKeyArn: 'x' },
      LoggingConfig: { LogFormat: 'JSON', ApplicationLogLevel: 'WARN', SystemLogLevel: 'WARN', LogGroup: 'x' },
    },
  ],
  'AWS::Route53::RecordSet': [{ HostedZoneName: undefined }],
  'AWS::Route53::RecordSetGroup': [{ HostedZoneName: undefined }],
  'AWS::S3::Bucket': [
    { ObjectLockEnabled: undefined, ObjectLockConfiguration: undefined },
    { VersioningConfiguration: undefined },
  ],
  'AWS::SecretsManager::Secret': [{ SecretString: undefined }, { GenerateSecretString: undefined }],
  'AWS::SNS::Subscription': [{ Region: undefined }],
  'AWS::SSM::Parameter': [{ Tier: 'Advanced' }],
  'AWS::StepFunctions::StateMachine': [{ Definition: undefined, DefinitionString: '"${one} ${two}"' }],
};

/** Texts that a provider looks into, by the name of their property. Any other text is that name. */
const TEXTS: [RegExp, string][] = [
  [/Date$/, '2030-01-01T00:00:00Z'],
  [/^(Access|Id|Refresh)Token$/, 'minutes'],
  [/^Region$/, 'us-east-1'],
  [/^Protocol$/, 'sqs'],
  [/^SecretStringTemplate$/, '{}'],
  [/^TargetType$/, 'AWS::RDS::DBInstance'],
];

function sampleOf(schema: any, name: string): unknown {
  const { type, properties, additionalProperties: entry, items, prefixItems, enum: choices } = schema;
  if (choices) return choices[0];
  if (type === 'array') return [sampleOf(prefixItems?.[0] ?? items, name)];
  if (properties)
    return Object.fromEntries(Object.keys(properties).map((key) => [key, sampleOf(properties[key], key)]));
  if (type === 'object') return { one: sampleOf(entry, `${name}-1`), two: sampleOf(entry, `${name}-2`) };
  if (type === 'string') return TEXTS.find(([pattern]) => pattern.test(name))?.[1] ?? name;
  return type === 'number' ? 20 : type === 'boolean' ? true : { Statement: [{ Sid: name }] };
}

/** Every field and map entry that a value has. A list is one value, unless it is a tuple. */
function pathsIn(schema: any, value: any): Path[] {
  const entry = schema.additionalProperties;
  const parts = schema.prefixItems ?? schema.properties ?? (entry ? { one: entry } : {});
  return Object.keys(parts)
    .filter((key) => value[key] !== undefined)
    .flatMap((key) => [[key], ...pathsIn(parts[key], value[key]).map((rest) => [key, ...rest])]);
}

/** A copy with another value at this path, or with none. */
export function withValue(properties: any, path: Path, value?: unknown) {
  const copy = structuredClone(properties);
  path.slice(0, -1).reduce((node, key) => node[key], copy)[path.at(-1)!] = value;
  return JSON.parse(JSON.stringify(copy));
}

export interface Sample {
  provider: Provider<any>;
  properties: any;
  paths: Path[];
}

export const samples: Sample[] = directProviders.flatMap((provider) => {
  const schema = z.toJSONSchema(provider.schema, { unrepresentable: 'any' });
  return (VARIANTS[provider.type] ?? [{}]).map((variant) => {
    const properties = JSON.parse(JSON.stringify({ ...(sampleOf(schema, '') as object), ...variant }));
    return { provider, properties, paths: pathsIn(schema, properties) };
  });
});
