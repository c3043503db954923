import type { RefreshPreferences } from '@aws-sdk/client-auto-scaling';
import * as z from 'zod';
import { flag, number, oneOf, text, textList } from '../shared/schema';

// An Auto Scaling group's `UpdatePolicy`, and the preferences of the instance refresh that stands for it.

const count = (least: number): z.ZodType<number> => number.pipe(z.number().int().min(least));

const seconds = text
  .pipe(z.string().regex(/^PT(?=\d)(\d+H)?(\d+M)?(\d+S)?$/, 'expected a duration such as PT5M30S'))
  .transform((duration) => {
    const of = (unit: string): number => Number(new RegExp(`(\\d+)${unit}`).exec(duration)?.[1] ?? 0);
    return of('H') * 3600 + of('M') * 60 + of('S');
  });

const preferences = z
  .object({
    AlarmSpecification: z.object({ Alarms: textList.optional() }),
    BakeTime: number,
    CheckpointDelay: number,
    CheckpointPercentages: z.array(number),
    InstanceWarmup: number,
    MaxHealthyPercentage: number,
    MinHealthyPercentage: number,
    ScaleInProtectedInstances: oneOf<NonNullable<RefreshPreferences['ScaleInProtectedInstances']>>(),
    SkipMatching: flag,
    StandbyInstances: oneOf<NonNullable<RefreshPreferences['StandbyInstances']>>(),
  })
  .partial();

export const groupPolicy = z
  .object({
    AutoScalingReplacingUpdate: z.object({ WillReplace: flag }).partial(),
    AutoScalingRollingUpdate: z
      .object({ MaxBatchSize: count(1), MinInstancesInService: count(0), PauseTime: seconds })
      .partial(),
    AutoScalingInstanceRefresh: z
      // Any other strategy is dropped, and so is reported as not applied.
      .object({ Strategy: text.transform((name) => (name === 'Rolling' ? name : undefined)), Preferences: preferences })
      .partial(),
    // It needs no work: an update through Cloud Control sends only the properties that have changed.
    AutoScalingScheduledAction: z.object({ IgnoreUnmodifiedGroupSizeProperties: flag }).partial(),
  })
  .partial();
export type GroupPolicy = z.infer<typeof groupPolicy>;

/** Every new instance is launched before any old one is terminated. */
export const ALL_AT_ONCE = { MinHealthyPercentage: 100, MaxHealthyPercentage: 200 };

/** Undefined for a policy that replaces no instances. `size` is the group's desired capacity. */
export function preferencesFor(policy: GroupPolicy, size: number): RefreshPreferences | undefined {
  const { AutoScalingReplacingUpdate: replacing, AutoScalingRollingUpdate: rolling } = policy;
  if (replacing?.WillReplace) return ALL_AT_ONCE;
  if (policy.AutoScalingInstanceRefresh) return policy.AutoScalingInstanceRefresh.Preferences ?? {};
  if (!rolling) return undefined;

  const { MaxBatchSize = 1, MinInstancesInService = 0, PauseTime: InstanceWarmup = 0 } = rolling;
  const staying = Math.max(MinInstancesInService, size - MaxBatchSize);
  if (staying >= size) {
    // None may go before its successor is there, so the group grows by a batch.
    const extra = Math.max(1, Math.min(100, Math.floor((100 * MaxBatchSize) / Math.max(1, size))));
    return { MinHealthyPercentage: 100, MaxHealthyPercentage: 100 + extra, InstanceWarmup };
  }
  // Auto Scaling rounds a percentage up to whole instances. Above 100 instances, the one below may keep too few.
  const below = Math.floor((100 * staying) / size);
  const MinHealthyPercentage = Math.ceil((size * below) / 100) < staying ? below + 1 : below;
  return { MinHealthyPercentage, MaxHealthyPercentage: 100, InstanceWarmup };
}
