import { type Change, Route53Client } from '@aws-sdk/client-route-53';
import * as z from 'zod';
import { CdkwaveError } from '../../contract/errors';
import type { JsonObject } from '../../contract/json';
import { done, type Provider } from '../provider';
import { changeRecords, getRecord, ZONE_BUSY } from '../shared/dns';
import { idLike, PLAIN } from '../shared/ids';
import { pick, toJson } from '../shared/properties';
import { partial, text } from '../shared/schema';
import { retrying } from '../shared/steps';
import {
  deleting,
  type DnsRecord,
  namesOneZone,
  ONE_ZONE,
  propertiesOf,
  recordSchema,
  sendAndWait,
  slotOf,
  writing,
  zoneFor,
} from './records';

const schema = partial({
  HostedZoneId: text,
  HostedZoneName: text,
  Comment: text,
  RecordSets: z.array(recordSchema),
}).refine(namesOneZone, ONE_ZONE);
type Properties = z.infer<typeof schema>;

/** Each step is one batch, which Route 53 applies whole or not at all. Its id is `ZONE|NAME`, and `Ref` is the name. */
export const recordSetGroup: Provider<Properties> = {
  type: 'AWS::Route53::RecordSetGroup',
  schema,
  recovery: 'repeat',
  sharedIds: true,
  isId: idLike([PLAIN, /^[^|:]+\|[^|]+$/]),
  attributesOf: (id) => ({ ...attributesOf(id), Ref: nameIn(id) }),
  slots: (group) => recordsOf(group).map((record) => slotOf(group, record)),

  async occupied({ aws }, group) {
    const route53 = aws.client(Route53Client);
    const zone = await zoneFor(route53, group);
    const taken: string[] = [];
    for (const record of recordsOf(group))
      if (await getRecord(route53, zone, record)) taken.push(slotOf(group, record));
    return taken;
  },

  create: ({ aws, now }, { logicalId, properties: group, checkpoint }) =>
    retrying(now, [ZONE_BUSY], checkpoint, async () => {
      const route53 = aws.client(Route53Client);
      const zone = await zoneFor(route53, group);
      await apply(route53, zone, group, { write: recordsOf(group) });
      return { physicalId: `${zone}|${logicalId}`, ref: logicalId, attributes: attributesOf(logicalId) };
    }),

  // To wait for propagation it needs a change id, and the create's was not kept, so it writes the records again.
  complete: async (context, { physicalId, properties: group, checkpoint }) =>
    context.wait === 'full'
      ? sendAndWait(context, checkpoint, async (route53) =>
          apply(route53, await zoneFor(route53, group, physicalId), group, { write: recordsOf(group) }),
        )
      : done(),

  update: (context, { physicalId, previous, properties: group, keep, checkpoint }) =>
    sendAndWait(context, checkpoint, async (route53) => {
      const staying = new Set([...keep, ...recordsOf(group).map((record) => slotOf(group, record))]);
      const remove = recordsOf(previous).filter((record) => !staying.has(slotOf(previous, record)));
      return apply(route53, await zoneFor(route53, group, physicalId), group, { write: recordsOf(group), remove });
    }),

  delete: ({ aws, now }, { physicalId, properties: group, keep, checkpoint }) =>
    retrying(now, [ZONE_BUSY], checkpoint, async () => {
      const route53 = aws.client(Route53Client);
      const remove = recordsOf(group).filter((record) => !keep.has(slotOf(group, record)));
      await apply(route53, await zoneFor(route53, group, physicalId), group, { remove });
    }),

  async read({ aws }, { physicalId, properties: group }) {
    const route53 = aws.client(Route53Client);
    const zone = await zoneFor(route53, group, physicalId);
    const found: JsonObject[] = [];
    for (const record of recordsOf(group)) {
      const live = await getRecord(route53, zone, record);
      if (live) found.push(propertiesOf(live, record));
    }
    if (found.length === 0 && recordsOf(group).length > 0) return undefined;
    // A comment belongs to the batch that made the records.
    const declared = pick(group, 'HostedZoneId', 'HostedZoneName', 'Comment');
    return {
      properties: toJson({ ...declared, RecordSets: group.RecordSets && found }),
      attributes: attributesOf(physicalId),
    };
  },
};

function recordsOf({ RecordSets = [] }: Properties): DnsRecord[] {
  return RecordSets;
}

function nameIn(id: string): string {
  return id.slice(id.indexOf('|') + 1);
}

function attributesOf(id: string): JsonObject {
  return { Id: nameIn(id) };
}

/** Gives the id of the batch, unless there was nothing to send. */
async function apply(
  route53: Route53Client,
  zone: string,
  { Comment }: Properties,
  { write = [], remove = [] }: { write?: DnsRecord[]; remove?: DnsRecord[] },
): Promise<string | undefined> {
  const changes: Change[] = [];
  for (const record of remove) changes.push(...(await deleting(route53, zone, record)));
  for (const record of write) {
    await checkZone(route53, zone, record);
    changes.push(...(await writing(route53, zone, record)));
  }
  // A record can clash with one that a later change removes, so the deletes go first.
  const ordered = changes.toSorted((a, b) => Number(b.Action === 'DELETE') - Number(a.Action === 'DELETE'));
  return ordered.length > 0 ? changeRecords(route53, zone, ordered, Comment) : undefined;
}

/** A record may repeat its group's zone, but cannot be in another. */
async function checkZone(route53: Route53Client, zone: string, record: DnsRecord): Promise<void> {
  const named = record.HostedZoneId ?? record.HostedZoneName;
  if (named === undefined || (await zoneFor(route53, record)) === zone) return;
  throw new CdkwaveError(
    'RESOURCE_FAILED',
    `The record ${record.Name} names the hosted zone ${named}, which is not its group's. Put it in a group of its own.`,
  );
}
