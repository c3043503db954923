import { own, stringsIn } from '../contract/json';
import { physicalIdOf, type ResourceRecord } from '../contract/state';
import { isCustomResource } from './type-facts';

// What CloudFormation needs in order to take a resource over: its identifier, or else a way to make it again.

type Identifier = Record<string, string | undefined>;
type Rule = (idParts: string[], record: ResourceRecord) => Identifier;

const textOf = (record: ResourceRecord, name: string): string | undefined =>
  stringsIn(own(record.properties, name))[0] ?? stringsIn(own(record.attributes, name))[0];

/** The direct providers' types whose identifier does not follow from the id and from the properties of its names. */
const RULES: Record<string, Rule> = {
  'AWS::EC2::EIP': ([PublicIp, AllocationId]) => ({ PublicIp, AllocationId }),
  'AWS::EC2::Route': ([RouteTableId, CidrBlock]) => ({ RouteTableId, CidrBlock }),
  'AWS::EC2::SecurityGroupIngress': (_, record) => ({ Id: record.cdkwave?.ref ?? textOf(record, 'Id') }),
  'AWS::EC2::VPCGatewayAttachment': ([gateway = '', VpcId]) => ({
    AttachmentType: gateway.startsWith('vgw-') ? 'VPN' : 'IGW',
    VpcId,
  }),
  'AWS::Route53::RecordSet': ([HostedZoneId, Name, Type], record) => {
    const SetIdentifier = textOf(record, 'SetIdentifier');
    return { Name, HostedZoneId, Type, ...(SetIdentifier !== undefined && { SetIdentifier }) };
  },
  'AWS::Scheduler::Schedule': (parts) => ({ Name: parts.at(-1) }),
};

/**
 * A resource's identifier for an import, given the `names` of its parts in CloudFormation's registry. Undefined if the
 * record does not tell all of it.
 */
export function identifierOf(
  record: ResourceRecord,
  names: string[],
  isOfCloudControl: boolean,
): Record<string, string> | undefined {
  const id = physicalIdOf(record);
  if (id === undefined) return undefined;
  const rule = isOfCloudControl ? undefined : own(RULES, record.resourceType);
  const identifier = rule ? rule(id.split('|'), record) : byNames(record, id, names, isOfCloudControl);
  const isWhole = Object.entries(identifier).every(([name, value]) => names.includes(name) && value);
  return isWhole ? (identifier as Record<string, string>) : undefined;
}

function byNames(record: ResourceRecord, id: string, names: string[], isOfCloudControl: boolean): Identifier {
  const parts = names.length === 1 ? [id] : id.split('|');
  const inOrder = Object.fromEntries(names.map((name, place) => [name, parts[place]]));
  if (names.length === 1 || (isOfCloudControl && parts.length === names.length)) return inOrder;
  // A direct provider's id is mostly the one part that the properties do not give.
  const missing = names.filter((name) => textOf(record, name) === undefined);
  const rest = missing.length === 1 && parts.length === 1 ? id : undefined;
  return Object.fromEntries(names.map((name) => [name, textOf(record, name) ?? rest]));
}

/**
 * How CloudFormation comes to own a resource that it cannot import.
 *
 * - `overwritten`: its create writes over what is there, so there is no moment without it.
 * - `handler`: a custom resource. Its handler is sent a Create.
 * - `deleted first`: its create is refused while the old one exists.
 */
export type Remaking = 'overwritten' | 'handler' | 'deleted first';

const REMAKINGS: Record<string, Remaking> = {
  'AWS::ApiGateway::Account': 'overwritten',
  'AWS::CloudFormation::WaitConditionHandle': 'overwritten',
  'AWS::EC2::NetworkAclEntry': 'deleted first',
  'AWS::Route53::RecordSet': 'deleted first',
  'AWS::Route53::RecordSetGroup': 'deleted first',
};

/** The CDK's own handlers whose Create makes a second cluster, or is refused because the first one exists. */
const CREATES_ONLY_ONCE =
  /^Custom::(AWSCDK-EKS-(Cluster|FargateProfile|KubernetesResource)|AWSCDKOpenIdConnectProvider)$/;

/** Undefined for a type that a second create would double. One with `slots` is a setting on another resource. */
export function remakingOf(type: string, { slots }: { slots?: unknown } = {}): Remaking | undefined {
  if (isCustomResource(type)) return CREATES_ONLY_ONCE.test(type) ? undefined : 'handler';
  return own(REMAKINGS, type) ?? (slots ? 'overwritten' : undefined);
}

/** An account's API Gateway settings have no id: the registry's identifier is one that CloudFormation makes up. */
export function hasNoIdentifier(type: string): boolean {
  return type === 'AWS::ApiGateway::Account';
}
