import * as sdk from '@aws-sdk/client-s3';
import * as z from 'zod';
import { CdkwaveError } from '../../contract/errors';
import { ignoring } from '../shared/errors';
import { unlessEmpty } from '../shared/properties';
import { flag, number, oneOf, partial, text } from '../shared/schema';
import { fromFilter, setting, tagFilters, toFilter } from './setting';

const storageClass = oneOf<sdk.TransitionStorageClass>();
const transition = z.strictObject({
  StorageClass: storageClass,
  TransitionDate: text.optional(),
  TransitionInDays: number.optional(),
});
const noncurrentTransition = z.strictObject({
  StorageClass: storageClass,
  TransitionInDays: number,
  NewerNoncurrentVersions: number.optional(),
});

const ruleSchema = partial({
  Id: text,
  Prefix: text,
  TagFilters: tagFilters,
  ObjectSizeGreaterThan: number,
  ObjectSizeLessThan: number,
  AbortIncompleteMultipartUpload: z.strictObject({ DaysAfterInitiation: number }),
  ExpirationDate: text,
  ExpirationInDays: number,
  ExpiredObjectDeleteMarker: flag,
  NoncurrentVersionExpiration: z.strictObject({ NoncurrentDays: number, NewerNoncurrentVersions: number.optional() }),
  NoncurrentVersionExpirationInDays: number,
  NoncurrentVersionTransition: noncurrentTransition,
  NoncurrentVersionTransitions: z.array(noncurrentTransition),
  Transition: transition,
  Transitions: z.array(transition),
}).extend({ Status: oneOf<sdk.ExpirationStatus>() });

export const lifecycle = setting(
  z.strictObject({
    Rules: z.array(ruleSchema),
    TransitionDefaultMinimumObjectSize: oneOf<sdk.TransitionDefaultMinimumObjectSize>().optional(),
  }),
  {
    isDefault: ({ Rules }) => Rules.length === 0,
    put({ s3, at }, { Rules, ...options }) {
      const LifecycleConfiguration = { Rules: Rules.map(toRule) };
      return s3.send(new sdk.PutBucketLifecycleConfigurationCommand({ ...at, ...options, LifecycleConfiguration }));
    },
    reset: ({ s3, at }) => s3.send(new sdk.DeleteBucketLifecycleCommand(at)),
    async read({ s3, at }) {
      const call = s3.send(new sdk.GetBucketLifecycleConfigurationCommand(at));
      const { Rules, TransitionDefaultMinimumObjectSize } =
        (await ignoring(['NoSuchLifecycleConfiguration'], call)) ?? {};
      return Rules && { Rules: Rules.map(fromRule), TransitionDefaultMinimumObjectSize };
    },
  },
);

function toRule(rule: z.infer<typeof ruleSchema>): sdk.LifecycleRule {
  const { Prefix, ObjectSizeGreaterThan, ObjectSizeLessThan, NoncurrentVersionExpirationInDays: oldStyleDays } = rule;
  const expires = rule.ExpirationDate !== undefined || rule.ExpirationInDays !== undefined;
  const expiration = {
    Date: toDate(rule.ExpirationDate),
    Days: rule.ExpirationInDays,
    // S3 refuses the flag beside a date or an age, even when it is false.
    ExpiredObjectDeleteMarker: expires ? rule.ExpiredObjectDeleteMarker || undefined : rule.ExpiredObjectDeleteMarker,
  };
  return {
    ID: rule.Id,
    Status: rule.Status,
    Filter: toFilter({ Prefix, ObjectSizeGreaterThan, ObjectSizeLessThan }, rule.TagFilters) ?? { Prefix: '' },
    AbortIncompleteMultipartUpload: rule.AbortIncompleteMultipartUpload,
    Expiration: Object.values(expiration).some((value) => value !== undefined) ? expiration : undefined,
    NoncurrentVersionExpiration:
      rule.NoncurrentVersionExpiration ?? (oldStyleDays === undefined ? undefined : { NoncurrentDays: oldStyleDays }),
    Transitions: together(rule.Transition, rule.Transitions)?.map((one) => ({
      StorageClass: one.StorageClass,
      Date: toDate(one.TransitionDate),
      Days: one.TransitionInDays,
    })),
    NoncurrentVersionTransitions: together(rule.NoncurrentVersionTransition, rule.NoncurrentVersionTransitions)?.map(
      ({ TransitionInDays, ...one }) => ({ ...one, NoncurrentDays: TransitionInDays }),
    ),
  };
}

function fromRule(rule: sdk.LifecycleRule): object {
  return {
    Id: rule.ID,
    Status: rule.Status,
    ...fromFilter(rule.Filter ?? { Prefix: rule.Prefix }),
    AbortIncompleteMultipartUpload: rule.AbortIncompleteMultipartUpload,
    ExpirationDate: fromDate(rule.Expiration?.Date),
    ExpirationInDays: rule.Expiration?.Days,
    ExpiredObjectDeleteMarker: rule.Expiration?.ExpiredObjectDeleteMarker,
    NoncurrentVersionExpiration: rule.NoncurrentVersionExpiration,
    Transitions: rule.Transitions?.map((one) => ({
      StorageClass: one.StorageClass,
      TransitionDate: fromDate(one.Date),
      TransitionInDays: one.Days,
    })),
    NoncurrentVersionTransitions: rule.NoncurrentVersionTransitions?.map(({ NoncurrentDays, ...one }) => ({
      ...one,
      TransitionInDays: NoncurrentDays,
    })),
  };
}

function together<T>(one: T | undefined, more: T[] = []): T[] | undefined {
  return unlessEmpty(one ? [one, ...more] : more);
}

/** The CDK writes a time with no zone, and means UTC. */
function toDate(value: string | undefined): Date | undefined {
  if (value === undefined) return undefined;
  const date = new Date(/T[\d:.]+$/.test(value) ? `${value}Z` : value);
  if (!Number.isNaN(date.getTime())) return date;
  throw new CdkwaveError(
    'RESOURCE_FAILED',
    'A lifecycle rule has an unreadable date. Write it as 2030-01-31T00:00:00Z.',
  );
}

function fromDate(date: Date | undefined): string | undefined {
  return date?.toISOString().replace('.000Z', 'Z');
}
