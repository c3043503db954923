import type * as z from 'zod';
import { type Json, type JsonObject, mapValues, sameValue } from '../../contract/json';
import { toJson } from '../shared/properties';
import type { Substep } from '../shared/steps';
import type { Target } from './api';
import { accessControl, encryption, ownership, publicAccess } from './bucket-access';
import { logging, notifications } from './bucket-events';
import { lifecycle } from './bucket-lifecycle';
import { analytics, inventory, metrics, tiering } from './bucket-lists';
import { objectLock, replication, versioning } from './bucket-protection';
import { acceleration, cors, website } from './bucket-web';
import type { Setting } from './setting';

/** Each comes after those that it needs: an ACL after ownership, replication after versioning. */
const SETTINGS: Record<string, Setting<unknown>> = {
  MetricsConfigurations: metrics,
  InventoryConfigurations: inventory,
  IntelligentTieringConfigurations: tiering,
  AnalyticsConfigurations: analytics,
  PublicAccessBlockConfiguration: publicAccess,
  OwnershipControls: ownership,
  AccessControl: accessControl,
  BucketEncryption: encryption,
  VersioningConfiguration: versioning,
  ObjectLockConfiguration: objectLock,
  ReplicationConfiguration: replication,
  LifecycleConfiguration: lifecycle,
  CorsConfiguration: cors,
  WebsiteConfiguration: website,
  AccelerateConfiguration: acceleration,
  LoggingConfiguration: logging,
  NotificationConfiguration: notifications,
};

type Values = Record<string, unknown>;

export const settingSchemas: Record<string, z.ZodType> = mapValues(SETTINGS, ({ schema }) => schema.optional());

/** Substeps for each setting that changed, one at a time because S3 aborts changes that overlap. */
export function settingSubsteps(target: Target, previous: Values, properties: Values): Substep[] {
  const resets: Substep[] = [];
  const puts: Substep[] = [];
  for (const [name, setting] of Object.entries(SETTINGS)) {
    const [before, value] = [previous[name], properties[name]].map((one) =>
      one !== undefined && setting.isDefault?.(one) ? undefined : one,
    );
    if (sameValue(before as Json, value as Json)) continue;
    if (value === undefined) resets.unshift(...setting.substeps(target, value, before));
    else puts.push(...setting.substeps(target, value, before));
  }
  return [...resets, ...puts];
}

export async function liveSettings(target: Target, declared: Values): Promise<JsonObject> {
  const entries = Object.entries(SETTINGS).map(
    async ([name, setting]) => [name, await setting.read(target, declared[name])] as const,
  );
  return toJson(Object.fromEntries(await Promise.all(entries)));
}
