import {
  type Change,
  GetChangeCommand,
  type ResourceRecordSet,
  type ResourceRecordSetFailover,
  type ResourceRecordSetRegion,
  Route53Client,
  type RRType,
} from '@aws-sdk/client-route-53';
import { isIPv6, SocketAddress } from 'node:net';
import * as z from 'zod';
import { CdkwaveError } from '../../contract/errors';
import type { Json, JsonObject } from '../../contract/json';
import { type Context, pending, type Step } from '../provider';
import { inDeclaredOrder } from '../shared/as-declared';
import { bareId, canonicalName, getRecord, nameAs, ZONE_BUSY, zonesNamed } from '../shared/dns';
import { mayBeForeign } from '../shared/errors';
import { pick, toJson } from '../shared/properties';
import { flag, number, oneOf, partial, text, textList } from '../shared/schema';
import { retrying } from '../shared/steps';

// What a record set and a group of them have in common.

export const recordSchema = partial({
  HostedZoneId: text,
  HostedZoneName: text,
  TTL: number,
  ResourceRecords: textList,
  AliasTarget: z.strictObject({ DNSName: text, HostedZoneId: text, EvaluateTargetHealth: flag.optional() }),
  SetIdentifier: text,
  Weight: number,
  Region: oneOf<ResourceRecordSetRegion>(),
  Failover: oneOf<ResourceRecordSetFailover>(),
  MultiValueAnswer: flag,
  GeoLocation: partial({ ContinentCode: text, CountryCode: text, SubdivisionCode: text }),
  GeoProximityLocation: partial({
    AWSRegion: text,
    LocalZoneGroup: text,
    Coordinates: z.strictObject({ Latitude: text, Longitude: text }),
    Bias: number,
  }),
  CidrRoutingConfig: z.strictObject({ CollectionId: text, LocationName: text }),
  HealthCheckId: text,
}).extend({ Name: text, Type: oneOf<RRType>() });
export type DnsRecord = z.infer<typeof recordSchema>;
export type Zone = Pick<DnsRecord, 'HostedZoneId' | 'HostedZoneName'>;

export const ONE_ZONE = 'expected exactly one of HostedZoneId, HostedZoneName';

export function namesOneZone({ HostedZoneId, HostedZoneName }: Zone): boolean {
  return (HostedZoneId === undefined) !== (HostedZoneName === undefined);
}

const POLICIES = [
  'Weight',
  'Region',
  'Failover',
  'MultiValueAnswer',
  'GeoLocation',
  'GeoProximityLocation',
  'CidrRoutingConfig',
] as const;
const UNCONVERTED = ['Type', 'SetIdentifier', 'HealthCheckId', ...POLICIES] as const;
const SYNC_POLL_MS = 5000;

export function slotOf({ HostedZoneId, HostedZoneName = '' }: Zone, { Name, Type, SetIdentifier }: DnsRecord): string {
  const zone = HostedZoneId === undefined ? canonicalName(HostedZoneName) : bareId(HostedZoneId);
  return `record:${[zone, canonicalName(Name), Type, SetIdentifier ?? []].flat().join('|')}`;
}

/** Route 53's record in the template's shape. */
export function propertiesOf(live: ResourceRecordSet, declared: DnsRecord): JsonObject {
  const { AliasTarget: alias, ResourceRecords = [], TTL } = live;
  const values = ResourceRecords.flatMap(({ Value }) => Value ?? []);
  const saysHealth = alias?.EvaluateTargetHealth || declared.AliasTarget?.EvaluateTargetHealth !== undefined;
  return toJson({
    ...pick(declared, 'HostedZoneId', 'HostedZoneName', 'Name'),
    ...pick(live, ...UNCONVERTED),
    MultiValueAnswer: live.MultiValueAnswer ?? (declared.MultiValueAnswer === false ? false : undefined),
    TTL: TTL?.toString(),
    ResourceRecords: inDeclaredOrder(values, declared.ResourceRecords),
    AliasTarget: alias && {
      DNSName: nameAs(declared.AliasTarget?.DNSName, alias.DNSName),
      HostedZoneId: alias.HostedZoneId,
      EvaluateTargetHealth: saysHealth ? alias.EvaluateTargetHealth : undefined,
    },
  });
}

/** The changes that give a record these properties, whether or not it exists. */
export async function writing(route53: Route53Client, zone: string, properties: DnsRecord): Promise<Change[]> {
  const { Name, TTL, AliasTarget: alias } = properties;
  const record: ResourceRecordSet = {
    ...pick(properties, ...UNCONVERTED),
    Name,
    TTL,
    MultiValueAnswer: properties.MultiValueAnswer || undefined,
    ResourceRecords: properties.ResourceRecords?.length
      ? properties.ResourceRecords.map((Value) => ({ Value }))
      : undefined,
    AliasTarget: alias && { ...alias, EvaluateTargetHealth: alias.EvaluateTargetHealth ?? false },
  };
  const policyOf = (each: ResourceRecordSet): string | undefined => POLICIES.find((name) => each[name] !== undefined);
  // An upsert cannot change the kind of routing.
  const current = record.SetIdentifier === undefined ? undefined : await getRecord(route53, zone, record);
  if (!current || policyOf(current) === policyOf(record)) return [{ Action: 'UPSERT', ResourceRecordSet: record }];
  return [
    { Action: 'DELETE', ResourceRecordSet: current },
    { Action: 'CREATE', ResourceRecordSet: record },
  ];
}

/** The change that removes a record, if it exists. Throws if it looks like someone else's. */
export async function deleting(route53: Route53Client, zone: string, properties: DnsRecord): Promise<Change[]> {
  // A delete must repeat the record exactly as Route 53 has it.
  const live = await getRecord(route53, zone, properties);
  if (live && !sharesAnAnswer(live, properties)) {
    throw mayBeForeign(`The record ${properties.Name} has none of the values that this stack gave it`);
  }
  return live ? [{ Action: 'DELETE', ResourceRecordSet: live }] : [];
}

/** A record has no id, tags or creation time. Its values are all that tells it from a later one of the same name. */
function sharesAnAnswer(live: ResourceRecordSet, { AliasTarget, ResourceRecords = [] }: DnsRecord): boolean {
  // Route 53 may put a prefix before a load balancer's name, and spells escapes and IPv6 addresses its own way.
  const plain = (value = ''): string =>
    isIPv6(value)
      ? new SocketAddress({ address: value, family: 'ipv6' }).address
      : canonicalName(value).replace(/^dualstack\.|[\s"\\]/g, '');
  const ours = (AliasTarget ? [AliasTarget.DNSName] : ResourceRecords).map(plain);
  const answers = live.AliasTarget
    ? [live.AliasTarget.DNSName]
    : (live.ResourceRecords ?? []).map(({ Value }) => Value);
  return answers.some((value) => ours.includes(plain(value)));
}

/** A record that exists stays with the zone in its id, whatever has that zone's name by now. */
export async function zoneFor(route53: Route53Client, properties: Zone, physicalId = ''): Promise<string> {
  const { HostedZoneId, HostedZoneName = '' } = properties;
  const known = HostedZoneId ?? (physicalId.includes('|') ? physicalId.split('|')[0] : undefined);
  if (known !== undefined) return bareId(known);
  const zones = await zonesNamed(route53, HostedZoneName);
  if (zones.length === 1 && zones[0]?.Id) return bareId(zones[0].Id);
  throw new CdkwaveError(
    'RESOURCE_FAILED',
    `${zones.length} hosted zones are named ${HostedZoneName}. Give HostedZoneId in place of HostedZoneName.`,
  );
}

/** `send` gives the id of its batch, if it sent one. With a full wait, it is done once all of Route 53's servers have it. */
export async function sendAndWait(
  { aws, now, wait }: Context,
  checkpoint: Json | undefined,
  send: (route53: Route53Client) => Promise<string | undefined>,
): Promise<Step<undefined>> {
  const route53 = aws.client(Route53Client);
  return retrying(now, [ZONE_BUSY], checkpoint, async () => {
    const Id = typeof checkpoint === 'string' ? checkpoint : await send(route53);
    if (wait !== 'full' || Id === undefined) return undefined;
    const { ChangeInfo } = await route53.send(new GetChangeCommand({ Id }));
    return ChangeInfo?.Status === 'INSYNC' ? undefined : pending('The record has yet to spread', SYNC_POLL_MS, Id);
  });
}
