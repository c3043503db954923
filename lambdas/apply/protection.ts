import { faultOf } from '../aws/faults';
import { CdkwaveError, errorFields, messageOf } from '../contract/errors';
import { type Json, type JsonObject, own, stringsIn } from '../contract/json';
import { hasReference } from '../contract/references';
import type { ResourceRecord } from '../contract/state';
import { deletionProtectionOf } from '../providers/protection';
import { done, type Step } from '../providers/provider';
import type { Call } from './call';

// `--remove-protection`, for one resource.

/** The property that holds the protection, as AWS has it: someone may have turned it on by hand. */
async function settingOf(call: Call, record: ResourceRecord, property: string): Promise<Json | undefined> {
  const live = await call.provider.read(call.context, await call.existing(record, 'recorded'));
  return live && (own(live.properties, property) ?? own(record.properties, property));
}

/** For a plan. The record is believed where the resource cannot be read. */
export async function isProtected(call: Call, record: ResourceRecord): Promise<boolean> {
  const protection = deletionProtectionOf(record.resourceType);
  if (!protection) return false;
  const { property } = protection;
  return protection.isOn(await settingOf(call, record, property).catch(() => own(record.properties, property)));
}

/** Updates a resource so that only its protection changes. Done with whether it had any. */
export async function liftProtection(
  call: Call,
  record: ResourceRecord,
  { token, checkpoint }: { token: string; checkpoint?: Json },
): Promise<Step<boolean>> {
  const protection = deletionProtectionOf(record.resourceType);
  if (!protection) return done(false);
  const { provider, context } = call;
  const setting = await settingOf(call, record, protection.property);
  if (setting === undefined || (checkpoint === undefined && !protection.isOn(setting))) return done(false);

  // A password is sent again with every update. One whose secret has gone must not become its reference's text.
  const resolved = Object.entries(await call.resolve(record.properties, 'recorded'));
  const rest = Object.fromEntries(resolved.filter(([, value]) => !stringsIn(value).some(hasReference)));
  const [previous, properties] = [true, false].map((on) => {
    const all: JsonObject = { ...rest, [protection.property]: protection.switched(setting, on) };
    return provider.schema.safeParse(all).data ?? all;
  });
  const existing = await call.existing(record, 'recorded');
  const change = { previous, properties, previousTags: existing.tags, keep: new Set<string>() };
  const step = await provider.update(context, { ...existing, ...change, token, checkpoint });
  return step.status === 'done' ? done(true) : step;
}

/** Adds the remedy to a delete's error, if the service refused because of the resource's protection. */
export function explainProtection(type: string, error: unknown): unknown {
  const protection = deletionProtectionOf(type);
  const message = messageOf(error);
  if (!protection || faultOf(error) !== 'refused' || !/protect|disableApiTermination/i.test(message)) return error;
  return new CdkwaveError(
    'RESOURCE_FAILED',
    `${message.replace(/\.$/, '')}. "cdkwave destroy --remove-protection" turns that off for all that it deletes.`,
    { cause: errorFields(error).$metadata ? error : errorFields(error).cause },
  );
}
