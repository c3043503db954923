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
import { type Context, done, type Made, pending, type Provider, type Step } from '../provider';
import { inDeclaredOrder } from '../shared/as-declared';
import { bareId, canonicalName, changeRecords, getRecord, nameAs, ZONE_BUSY, zonesNamed } from '../shared/dns';
import { mayBeForeign } from '../shared/errors';
import { idLike, PLAIN } from '../shared/ids';
import { pick, toJson } from '../shared/properties';
import { flag, number, oneOf, partial, text, textList } from '../shared/schema';
import { retrying } from '../shared/steps';

const schema = partial({
  HostedZoneId: text,
  HostedZoneName: text,
  TTL: number,
  ResourceRecords: textList,
  AliasTarget: z.strictObject({ DNSName: text, HostedZoneId: text, EvaluateTargetHealth: flag.optional() }),
  Comment: text,
  SetIdentifier: text,
  Weight: number,
  Region: oneOf<ResourceRecordSetRegion>(),
  Failover: oneOf<ResourceRecordSetFailover>(),
  MultiValueAnswer: flag,
  GeoLocation: partial({ ContinentCode: text, CountryCode: text, SubdivisionCode: text }),
  CidrRoutingConfig: z.strictObject({ CollectionId: text, LocationName: text }),
  HealthCheckId: text,
})
  .extend({ Name: text, Type: oneOf<RRType>() })
  .refine(
    ({ HostedZoneId, HostedZoneName }) => (HostedZoneId === undefined) !== (HostedZoneName === undefined),
    'expected exactly one of HostedZoneId, HostedZoneName',
  );
type Properties = z.infer<typeof schema>;

const POLICIES = ['Weight', 'Region', 'Failover', 'MultiValueAnswer', 'GeoLocation', 'CidrRoutingConfig'] as const;
const UNCONVERTED = ['Type', 'SetIdentifier', 'HealthCheckId', ...POLICIES] as const;
const SYNC_POLL_MS = 5000;

export const recordSet: Provider<Properties> = {
  type: 'AWS::Route53::RecordSet',
  schema,
  recovery: 'repeat',
  sharedIds: true,
  // Only the zone is taken from the id, and only from a composite one.
  isId: idLike([PLAIN, /^[^|:]+\|[^|]+\|.+$/]),
  attributesOf: (id) => toJson<JsonObject>({ Ref: id.split('|')[1]?.replace(/\.$/, '') }),
  slots: (properties) => [slotOf(properties)],

  async occupied({ aws }, properties) {
    const route53 = aws.client(Route53Client);
    return (await getRecord(route53, await zoneFor(route53, properties), properties)) ? [slotOf(properties)] : [];
  },

  create: ({ aws, now }, { properties, checkpoint }) =>
    retrying(now, [ZONE_BUSY], checkpoint, async () => {
      const route53 = aws.client(Route53Client);
      const zone = await zoneFor(route53, properties);
      await write(route53, zone, properties);
      return madeOf(zone, properties);
    }),

  // To wait for propagation it needs a change id, and the create's was not kept, so it writes the record again.
  complete: async (context, { physicalId, properties, checkpoint }) =>
    context.wait === 'full'
      ? sendAndWait(context, checkpoint, async (route53) =>
          write(route53, await zoneFor(route53, properties, physicalId), properties),
        )
      : done(),

  async update(context, { physicalId, previous, properties, keep, checkpoint }) {
    const zone = await zoneFor(context.aws.client(Route53Client), properties, physicalId);
    const vacated = slotOf(previous) !== slotOf(properties) && !keep.has(slotOf(previous));
    const step = await sendAndWait(context, checkpoint, (route53) =>
      write(route53, zone, properties, vacated ? previous : undefined),
    );
    return step.status === 'done' ? done(madeOf(zone, properties)) : step;
  },

  delete: ({ aws, now }, { physicalId, properties, keep, checkpoint }) =>
    retrying(now, [ZONE_BUSY], checkpoint, async () => {
      if (keep.has(slotOf(properties))) return;
      const route53 = aws.client(Route53Client);
      const zone = await zoneFor(route53, properties, physicalId);
      // A delete must repeat the record exactly as Route 53 has it.
      const live = await getRecord(route53, zone, properties);
      if (live && !sharesAnAnswer(live, properties)) {
        throw mayBeForeign(`The record ${properties.Name} has none of the values that this stack gave it`);
      }
      if (live) await changeRecords(route53, zone, [{ Action: 'DELETE', ResourceRecordSet: live }]);
    }),

  async read({ aws }, { physicalId, properties: declared }) {
    const route53 = aws.client(Route53Client);
    const live = await getRecord(route53, await zoneFor(route53, declared, physicalId), declared);
    if (!live) return undefined;
    const { AliasTarget: alias, ResourceRecords = [], TTL } = live;
    const values = ResourceRecords.flatMap(({ Value }) => Value ?? []);
    const saysHealth = alias?.EvaluateTargetHealth || declared.AliasTarget?.EvaluateTargetHealth !== undefined;
    return {
      attributes: {},
      properties: toJson({
        // A comment belongs to the batch that made the record.
        ...pick(declared, 'HostedZoneId', 'HostedZoneName', 'Name', 'Comment'),
        ...pick(live, ...UNCONVERTED),
        MultiValueAnswer: live.MultiValueAnswer ?? (declared.MultiValueAnswer === false ? false : undefined),
        TTL: TTL?.toString(),
        ResourceRecords: inDeclaredOrder(values, declared.ResourceRecords),
        AliasTarget: alias && {
          DNSName: nameAs(declared.AliasTarget?.DNSName, alias.DNSName),
          HostedZoneId: alias.HostedZoneId,
          EvaluateTargetHealth: saysHealth ? alias.EvaluateTargetHealth : undefined,
        },
      }),
    };
  },
};

function slotOf({ HostedZoneId, HostedZoneName = '', Name, Type, SetIdentifier }: Properties): string {
  const zone = HostedZoneId === undefined ? canonicalName(HostedZoneName) : bareId(HostedZoneId);
  return `record:${[zone, canonicalName(Name), Type, SetIdentifier ?? []].flat().join('|')}`;
}

/** A record has no id, tags or creation time. Its values are all that tells it from a later one of the same name. */
function sharesAnAnswer(live: ResourceRecordSet, { AliasTarget, ResourceRecords = [] }: Properties): boolean {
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

function madeOf(zone: string, { Name, Type }: Properties): Made {
  return { physicalId: [zone, Name, Type].join('|'), ref: Name.replace(/\.$/, ''), attributes: {} };
}

/** A record that exists stays with the zone in its id, whatever has that zone's name by now. */
async function zoneFor(route53: Route53Client, properties: Properties, physicalId = ''): Promise<string> {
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

/** One batch, so that the name never goes unanswered when its type, identifier or routing policy changes. */
async function write(
  route53: Route53Client,
  zone: string,
  properties: Properties,
  vacated?: Properties,
): Promise<string> {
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
  const old = vacated && (await getRecord(route53, zone, vacated));
  // An upsert cannot change the kind of routing.
  const current = record.SetIdentifier === undefined ? undefined : await getRecord(route53, zone, record);
  const rerouted = current && policyOf(current) !== policyOf(record) ? current : undefined;
  const changes: Change[] = [
    ...[old ?? [], rerouted ?? []].flat().map((each): Change => ({ Action: 'DELETE', ResourceRecordSet: each })),
    { Action: rerouted ? 'CREATE' : 'UPSERT', ResourceRecordSet: record },
  ];
  return changeRecords(route53, zone, changes, properties.Comment);
}

/** Sends a batch. With a full wait, it is done once every one of Route 53's servers has it. */
async function sendAndWait(
  { aws, now, wait }: Context,
  checkpoint: Json | undefined,
  send: (route53: Route53Client) => Promise<string>,
): Promise<Step<undefined>> {
  const route53 = aws.client(Route53Client);
  return retrying(now, [ZONE_BUSY], checkpoint, async () => {
    const Id = typeof checkpoint === 'string' ? checkpoint : await send(route53);
    if (wait !== 'full') return undefined;
    const { ChangeInfo } = await route53.send(new GetChangeCommand({ Id }));
    return ChangeInfo?.Status === 'INSYNC' ? undefined : pending('The record has yet to spread', SYNC_POLL_MS, Id);
  });
}
