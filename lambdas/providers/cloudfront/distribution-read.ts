import type { DistributionConfig } from '@aws-sdk/client-cloudfront';
import { isObject, type Json, type JsonObject, own, sameValue } from '../../contract/json';
import { toJson } from '../shared/properties';
import { apiConfigOf } from './distribution-config';
import type { Config } from './distribution-schema';

/** The API's name for a field, and the template's. */
const RENAMED: Record<string, string> = {
  ACMCertificateArn: 'AcmCertificateArn',
  CustomHeaders: 'OriginCustomHeaders',
  IAMCertificateId: 'IamCertificateId',
  IsIPV6Enabled: 'IPV6Enabled',
  OriginSslProtocols: 'OriginSSLProtocols',
  SSLSupportMethod: 'SslSupportMethod',
};

/** Fields that a template does not have, or that the schema leaves to Cloud Control. */
const UNSHOWN = new Set([
  'AnycastIpListId',
  'CacheTagConfig',
  'CallerReference',
  'Certificate',
  'CertificateSource',
  'ConnectionFunctionAssociation',
  'ConnectionMode',
  'OriginHttpVersion',
  'OriginMtlsConfig',
  'TenantConfig',
  'ViewerMtlsConfig',
]);

/** Fields that CloudFront fills in with a value of its own choice. */
const ONLY_IF_DECLARED = new Set(['IpAddressType', 'OwnerAccountId', 'SslSupportMethod']);

/** What tells the items of a list apart where CloudFront keeps no order. Cache behaviours have none of these. */
const ITEM_KEYS = ['Id', 'ErrorCode', 'EventType', 'HeaderName'];

/** A live configuration in the template's shape. It equals the declared one unless something has been changed. */
export function templateConfigOf(live: DistributionConfig, declared: Config | undefined): Json | undefined {
  const actual = inTemplateTerms(live);
  if (!declared) return actual;
  // With its own certificate, CloudFront sets the protocol version whatever it is told.
  if (live.ViewerCertificate?.CloudFrontDefaultCertificate && isObject(actual.ViewerCertificate))
    actual.ViewerCertificate.MinimumProtocolVersion = declared.ViewerCertificate?.MinimumProtocolVersion ?? 'TLSv1';
  return asDeclared(actual, toJson(declared), inTemplateTerms(apiConfigOf(declared, undefined)));
}

function inTemplateTerms({ OriginGroups, Logging, Restrictions, ...rest }: DistributionConfig): JsonObject {
  const { Enabled: _enabled, ...logging } = Logging ?? {};
  const { RestrictionType, Items: Locations } = Restrictions?.GeoRestriction ?? {};
  const special = { OriginGroups, Logging: logging, Restrictions: { GeoRestriction: { RestrictionType, Locations } } };
  return { ...(unwrapped(toJson(rest)) as JsonObject), ...toJson<JsonObject>(special) };
}

/** Turns each `{ Quantity, Items }` into a list. */
function unwrapped(value: Json): Json {
  if (Array.isArray(value)) return value.map(unwrapped);
  if (!isObject(value)) return value;
  if ('Quantity' in value) return unwrapped(value.Items ?? []);
  const fields = {
    ...value,
    ...(isObject(value.AllowedMethods) && { CachedMethods: value.AllowedMethods.CachedMethods }),
  };
  return Object.fromEntries(
    Object.entries(fields).flatMap(([name, field]) => {
      if (field === undefined || UNSHOWN.has(name)) return [];
      return [[own(RENAMED, name) ?? name, name === 'ResponseCode' && field ? Number(field) : unwrapped(field)]];
    }),
  );
}

/** `expected` is what `declared` comes to with its defaults. What is as expected is shown as it was declared. */
function asDeclared(live: Json | undefined, declared: Json | undefined, expected: Json | undefined): Json | undefined {
  if (sameValue(live, expected) || (isBlank(live) && isBlank(expected))) return declared;
  if (Array.isArray(live)) {
    const [were, wanted] = [Array.isArray(declared) ? declared : [], Array.isArray(expected) ? expected : []];
    const places = live.map((item, index) => {
      const key = keyOf(item);
      const at = key === undefined ? index : wanted.findIndex((each) => sameValue(keyOf(each), key));
      return { item, at: at < 0 ? wanted.length : at };
    });
    const items = places
      .sort((a, b) => a.at - b.at)
      .map(({ item, at }) => asDeclared(item, were[at], wanted[at]) ?? item);
    return sameValue(items, expected) ? declared : items;
  }
  if (!isObject(live)) return live;
  const [was, wanted] = [isObject(declared) ? declared : {}, isObject(expected) ? expected : {}];
  const fields = [...new Set([...Object.keys(was), ...Object.keys(live)])].flatMap((name) => {
    if (ONLY_IF_DECLARED.has(name) && !(name in was)) return [];
    const value = asDeclared(live[name], was[name], wanted[name]);
    return value === undefined ? [] : [[name, value] as const];
  });
  return fields.length > 0 || declared !== undefined ? Object.fromEntries(fields) : undefined;
}

function keyOf(item: Json): Json | undefined {
  return isObject(item) ? ITEM_KEYS.map((name) => item[name]).find((key) => key !== undefined) : item;
}

function isBlank(value: Json | undefined): boolean {
  return Array.isArray(value) ? value.length === 0 : value === undefined || value === '';
}
