import { type Change, Route53Client } from '@aws-sdk/client-route-53';
import type * as z from 'zod';
import type { JsonObject } from '../../contract/json';
import { done, type Made, type Provider } from '../provider';
import { changeRecords, getRecord, ZONE_BUSY } from '../shared/dns';
import { idLike, PLAIN } from '../shared/ids';
import { toJson } from '../shared/properties';
import { text } from '../shared/schema';
import { retrying } from '../shared/steps';
import {
  deleting,
  namesOneZone,
  ONE_ZONE,
  propertiesOf,
  recordSchema,
  sendAndWait,
  slotOf,
  writing,
  zoneFor,
} from './records';

const schema = recordSchema
  .omit({ GeoProximityLocation: true })
  .extend({ Comment: text.optional() })
  .refine(namesOneZone, ONE_ZONE);
type Properties = z.infer<typeof schema>;

export const recordSet: Provider<Properties> = {
  type: 'AWS::Route53::RecordSet',
  schema,
  recovery: 'repeat',
  sharedIds: true,
  // Only the zone is taken from the id, and only from a composite one.
  isId: idLike([PLAIN, /^[^|:]+\|[^|]+\|.+$/]),
  attributesOf: (id) => toJson<JsonObject>({ Ref: id.split('|')[1]?.replace(/\.$/, '') }),
  slots: (properties) => [slotOf(properties, properties)],

  async occupied({ aws }, properties) {
    const route53 = aws.client(Route53Client);
    return (await getRecord(route53, await zoneFor(route53, properties), properties))
      ? [slotOf(properties, properties)]
      : [];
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
    const vacated =
      slotOf(previous, previous) !== slotOf(properties, properties) && !keep.has(slotOf(previous, previous));
    const step = await sendAndWait(context, checkpoint, (route53) =>
      write(route53, zone, properties, vacated ? previous : undefined),
    );
    return step.status === 'done' ? done(madeOf(zone, properties)) : step;
  },

  delete: ({ aws, now }, { physicalId, properties, keep, checkpoint }) =>
    retrying(now, [ZONE_BUSY], checkpoint, async () => {
      if (keep.has(slotOf(properties, properties))) return;
      const route53 = aws.client(Route53Client);
      const zone = await zoneFor(route53, properties, physicalId);
      const changes = await deleting(route53, zone, properties);
      if (changes.length > 0) await changeRecords(route53, zone, changes);
    }),

  async read({ aws }, { physicalId, properties: declared }) {
    const route53 = aws.client(Route53Client);
    const live = await getRecord(route53, await zoneFor(route53, declared, physicalId), declared);
    // A comment belongs to the batch that made the record.
    return (
      live && { attributes: {}, properties: toJson({ ...propertiesOf(live, declared), Comment: declared.Comment }) }
    );
  },
};

function madeOf(zone: string, { Name, Type }: Properties): Made {
  return { physicalId: [zone, Name, Type].join('|'), ref: Name.replace(/\.$/, ''), attributes: {} };
}

/** One batch, so that the name never goes unanswered when its type, identifier or routing policy changes. */
async function write(
  route53: Route53Client,
  zone: string,
  properties: Properties,
  vacated?: Properties,
): Promise<string> {
  const old = vacated && (await getRecord(route53, zone, vacated));
  const leaving: Change[] = old ? [{ Action: 'DELETE', ResourceRecordSet: old }] : [];
  return changeRecords(route53, zone, [...leaving, ...(await writing(route53, zone, properties))], properties.Comment);
}
