import type { MethodSetting, PatchOperation } from '@aws-sdk/client-api-gateway';
import * as z from 'zod';
import { sameValue } from '../../contract/json';
import { LIMIT_DEFAULTS } from '../shared/api-gateway';
import { asDeclared, type Defaults } from '../shared/as-declared';
import { flag, number, partial, text } from '../shared/schema';
import { inOrderOf, pascal } from './shapes';

export const methodSetting = partial({
  ResourcePath: text,
  HttpMethod: text,
  CacheDataEncrypted: flag,
  CacheTtlInSeconds: number,
  CachingEnabled: flag,
  DataTraceEnabled: flag,
  LoggingLevel: text,
  MetricsEnabled: flag,
  ThrottlingBurstLimit: number,
  ThrottlingRateLimit: number,
});
type Setting = z.infer<typeof methodSetting>;

const PATHS = {
  CacheDataEncrypted: 'caching/dataEncrypted',
  CacheTtlInSeconds: 'caching/ttlInSeconds',
  CachingEnabled: 'caching/enabled',
  DataTraceEnabled: 'logging/dataTrace',
  LoggingLevel: 'logging/loglevel',
  MetricsEnabled: 'metrics/enabled',
  ThrottlingBurstLimit: 'throttling/burstLimit',
  ThrottlingRateLimit: 'throttling/rateLimit',
};
const FIELDS = Object.keys(PATHS) as (keyof typeof PATHS)[];

const DEFAULTS: Defaults = {
  ...LIMIT_DEFAULTS,
  CacheDataEncrypted: [false],
  CacheTtlInSeconds: [300],
  CachingEnabled: [false],
  DataTraceEnabled: [false],
  LoggingLevel: ['OFF'],
  MetricsEnabled: [false],
};

/** A template's path has its slashes escaped already, except the first, and except for the root. */
function pathOf({ ResourcePath = '/*', HttpMethod = '*' }: Setting): string {
  return `/${ResourcePath.replace(/^\//, '') || '~1'}/${HttpMethod}`;
}

/** The same for every spelling of one method. */
function identityOf(path: string): string {
  return path.replaceAll('~1', '/').replace(/^\/+/, '');
}

export function settingsOf(live: Record<string, MethodSetting> = {}, declared: Setting[] = []): Setting[] {
  const identities = declared.map((each) => identityOf(pathOf(each)));
  const found = Object.entries(live).map(([key, setting]) => [identityOf(key), { key, setting }] as const);
  return inOrderOf(identities, Object.fromEntries(found)).map(([identity, { key, setting }]) => {
    const cut = key.lastIndexOf('/');
    const own = declared[identities.indexOf(identity)];
    const { ResourcePath, HttpMethod } = own ?? {
      ResourcePath: `/${key.slice(0, cut).replaceAll('/', '~1')}`,
      HttpMethod: key.slice(cut + 1),
    };
    const fields = {
      ...pascal(setting, 'cacheDataEncrypted', 'cacheTtlInSeconds', 'cachingEnabled', 'dataTraceEnabled'),
      ...pascal(setting, 'loggingLevel', 'metricsEnabled', 'throttlingBurstLimit', 'throttlingRateLimit'),
    };
    return asDeclared({ ResourcePath, HttpMethod, ...fields }, own ?? {}, DEFAULTS);
  });
}

/** AWS removes a method's settings only as a whole, so one that changes is removed and set again in the same patch. */
export function settingsPatch(from: Setting[] = [], to: Setting[] = []): PatchOperation[] {
  const lacking = (all: Setting[], others: Setting[]): Setting[] =>
    all.filter((each) => !others.some((other) => sameValue(each, other)));
  return [
    ...lacking(from, to).map((setting) => ({ op: 'remove', path: pathOf(setting) }) as const),
    ...lacking(to, from).flatMap((setting) =>
      FIELDS.filter((name) => setting[name] !== undefined).map(
        (name) => ({ op: 'replace', path: `${pathOf(setting)}/${PATHS[name]}`, value: String(setting[name]) }) as const,
      ),
    ),
  ];
}
