import { DescribeAddressesCommand, EC2Client } from '@aws-sdk/client-ec2';
import { Route53Client } from '@aws-sdk/client-route-53';
import { type JsonObject, own, stringsIn } from '../contract/json';
import type { Route } from '../contract/state';
import type { Context, Existing, Made, Provider } from './provider';
import { parseRef } from './refs';
import { bareId, zonesNamed } from './shared/dns';
import { arnOf } from './shared/ids';
import { specOf } from './spec';
import { isRefUnknown } from './type-facts';

type Identity = Pick<Made, 'physicalId' | 'ref'>;
type Request = Existing<JsonObject>;
type Rule = (request: Request, context: Context, provider: Provider) => Promise<Identity | undefined> | Identity;

/** The first value of each of these properties that is there, joined. */
const from =
  (...names: string[]) =>
  ({ properties }: Request): Identity => ({
    physicalId: names.flatMap((name) => stringsIn(own(properties, name)).slice(0, 1)).join('|'),
  });

const byName: Rule = async (request, context, provider) =>
  provider.find?.(context, { ...request, name: request.physicalId.split(/[|/]/).at(-1) ?? '' });

/** For a type whose API also takes the ARN. One of another account or region stays as it is. */
const orArn =
  (service: string, start: string): Rule =>
  ({ physicalId }, { env }) => {
    const prefix = arnOf(env, service, start);
    return { physicalId: physicalId.startsWith(prefix) ? physicalId.slice(prefix.length) : physicalId };
  };

/** The id of the hosted zone, before the rest. */
const inZone =
  (rest: (request: Request) => string): Rule =>
  async (request, { aws }) => {
    const [name] = stringsIn(request.properties.HostedZoneName);
    const zones = name === undefined ? [] : await zonesNamed(aws.client(Route53Client), name);
    const [zone = zones.length === 1 ? zones[0]?.Id : undefined] = stringsIn(request.properties.HostedZoneId);
    return zone === undefined ? undefined : { physicalId: `${bareId(zone)}|${rest(request)}` };
  };

/** The direct providers' types whose id in state is not the one that CloudFormation shows, or that a user may give. */
const RULES: Record<string, Rule> = {
  'AWS::ApiGateway::Account': () => ({ physicalId: 'ApiGatewayAccount' }),
  'AWS::ApiGateway::Method': from('RestApiId', 'ResourceId', 'HttpMethod'),
  'AWS::AppSync::ApiKey': byName,
  'AWS::AppSync::GraphQLSchema': from('ApiId'),
  'AWS::DynamoDB::GlobalTable': orArn('dynamodb', 'table/'),
  'AWS::DynamoDB::Table': orArn('dynamodb', 'table/'),
  'AWS::EC2::EIP': async ({ physicalId }, { aws }) => {
    const Filters = [
      {
        Name: physicalId.startsWith('eipalloc-') ? 'allocation-id' : 'public-ip',
        Values: [physicalId.split('|')[0] ?? ''],
      },
    ];
    const [address] = (await aws.client(EC2Client).send(new DescribeAddressesCommand({ Filters }))).Addresses ?? [];
    return address && { physicalId: `${address.PublicIp}|${address.AllocationId}` };
  },
  'AWS::EC2::NetworkAclEntry': ({ physicalId: ref, properties: { NetworkAclId, RuleNumber, Egress = false } }) => ({
    physicalId: ([NetworkAclId, RuleNumber, Egress] as (string | number | boolean)[]).join('|'),
    ref,
  }),
  'AWS::EC2::Route': from(
    'RouteTableId',
    'DestinationCidrBlock',
    'DestinationIpv6CidrBlock',
    'DestinationPrefixListId',
  ),
  'AWS::EC2::SecurityGroupIngress': ({
    physicalId: ref,
    properties: { GroupId, IpProtocol, FromPort = -1, ToPort = -1 },
  }) => ({
    physicalId: ([GroupId, IpProtocol, FromPort, ToPort] as (string | number)[]).join('|'),
    ref,
  }),
  'AWS::EC2::VPCGatewayAttachment': from('InternetGatewayId', 'VpnGatewayId', 'VpcId'),
  'AWS::EC2::VPNGatewayRoutePropagation': from('VpnGatewayId'),
  'AWS::Events::EventBus': orArn('events', 'event-bus/'),
  'AWS::Events::Rule': byName,
  'AWS::IAM::Policy': from('PolicyName'),
  'AWS::KMS::Key': orArn('kms', 'key/'),
  'AWS::Lambda::EventInvokeConfig': from('FunctionName', 'Qualifier'),
  'AWS::Lambda::Function': orArn('lambda', 'function:'),
  'AWS::Route53::RecordSet': inZone((request) => from('Name', 'Type')(request).physicalId),
  'AWS::Route53::RecordSetGroup': inZone(({ physicalId }) => physicalId.replace(/^.*\|/, '')),
  'AWS::S3::BucketPolicy': from('Bucket'),
  'AWS::Scheduler::Schedule': byName,
  // Its ARN can be given without the random end.
  'AWS::SecretsManager::Secret': async (request, context, provider) =>
    provider.find?.(context, { ...request, name: request.physicalId }),
  'AWS::SNS::TopicPolicy': from('Topics'),
  'AWS::SQS::QueuePolicy': from('Queues'),
};

/** From the id that CloudFormation or the user gave, which is `request.physicalId`, to the one that state keeps. */
export async function identify(
  provider: Provider,
  route: Route,
  context: Context,
  request: Existing<unknown>,
): Promise<Identity> {
  const rule = route === 'sdk' ? own(RULES, provider.type) : forCloudControl;
  const { physicalId = request.physicalId, ref } = (await rule?.(request as Request, context, provider)) ?? {};
  return { physicalId, ref };
}

/** CloudFormation shows `Ref`, which is often just the part of an identifier that the properties do not give. */
function forCloudControl({ type, physicalId: given, properties }: Request): Identity {
  const { identifier = [], refFormat } = specOf(type) ?? {};
  const shown = refFormat === undefined ? {} : parseRef(refFormat, given);
  const parts = identifier.map((name) => stringsIn(own(properties, name))[0] ?? own(shown, name));
  const missing = parts.filter((part) => part === undefined).length;
  // A text with bars is the identifier, unless `Ref` has bars too and may hold the parts in another order.
  const isIdentifier = given.includes('|') && (!refFormat?.includes('|') || missing > 0);
  if (parts.length < 2 || isIdentifier || missing > 1) return { physicalId: given };
  const physicalId = parts.map((part) => part ?? given).join('|');
  // Where the type's `Ref` is known it follows from the id, whichever part the user gave.
  return { physicalId, ref: isRefUnknown(type) ? given : undefined };
}
