import * as sdk from '@aws-sdk/client-s3';
import * as z from 'zod';
import { ignoring } from '../shared/errors';
import { unlessEmpty } from '../shared/properties';
import { number, oneOf, partial, text, textList } from '../shared/schema';
import type { Target } from './api';
import { setting } from './setting';

const protocol = oneOf<sdk.Protocol>();

const corsRule = z.strictObject({
  Id: text.optional(),
  AllowedMethods: textList,
  AllowedOrigins: textList,
  AllowedHeaders: textList.optional(),
  ExposedHeaders: textList.optional(),
  MaxAge: number.optional(),
});

export const cors = setting(z.strictObject({ CorsRules: z.array(corsRule) }), {
  isDefault: ({ CorsRules }) => CorsRules.length === 0,
  put({ s3, at }, { CorsRules }) {
    const CORSRules = CorsRules.map(({ Id, ExposedHeaders, MaxAge, ...rule }) => ({
      ...rule,
      ID: Id,
      ExposeHeaders: ExposedHeaders,
      MaxAgeSeconds: MaxAge,
    }));
    return s3.send(new sdk.PutBucketCorsCommand({ ...at, CORSConfiguration: { CORSRules } }));
  },
  reset: ({ s3, at }) => s3.send(new sdk.DeleteBucketCorsCommand(at)),
  async read({ s3, at }) {
    const live = await ignoring(['NoSuchCORSConfiguration'], s3.send(new sdk.GetBucketCorsCommand(at)));
    const CorsRules = live?.CORSRules?.map(({ ID, ExposeHeaders, MaxAgeSeconds, ...rule }) => ({
      ...rule,
      Id: ID,
      ExposedHeaders: ExposeHeaders,
      MaxAge: MaxAgeSeconds,
    }));
    return CorsRules && { CorsRules };
  },
});

const routingRule = z.strictObject({
  RedirectRule: partial({
    HostName: text,
    HttpRedirectCode: text,
    Protocol: protocol,
    ReplaceKeyPrefixWith: text,
    ReplaceKeyWith: text,
  }),
  RoutingRuleCondition: partial({ HttpErrorCodeReturnedEquals: text, KeyPrefixEquals: text }).optional(),
});

export const website = setting(
  partial({
    IndexDocument: text,
    ErrorDocument: text,
    RedirectAllRequestsTo: z.strictObject({ HostName: text, Protocol: protocol.optional() }),
    RoutingRules: z.array(routingRule),
  }),
  {
    put({ s3, at }, { IndexDocument, ErrorDocument, RedirectAllRequestsTo, RoutingRules = [] }) {
      const WebsiteConfiguration = {
        IndexDocument: IndexDocument === undefined ? undefined : { Suffix: IndexDocument },
        ErrorDocument: ErrorDocument === undefined ? undefined : { Key: ErrorDocument },
        RedirectAllRequestsTo,
        RoutingRules: unlessEmpty(
          RoutingRules.map((rule) => ({ Redirect: rule.RedirectRule, Condition: rule.RoutingRuleCondition })),
        ),
      };
      return s3.send(new sdk.PutBucketWebsiteCommand({ ...at, WebsiteConfiguration }));
    },
    reset: ({ s3, at }) => s3.send(new sdk.DeleteBucketWebsiteCommand(at)),
    async read({ s3, at }) {
      const live = await ignoring(['NoSuchWebsiteConfiguration'], s3.send(new sdk.GetBucketWebsiteCommand(at)));
      if (!live) return undefined;
      return {
        IndexDocument: live.IndexDocument?.Suffix,
        ErrorDocument: live.ErrorDocument?.Key,
        RedirectAllRequestsTo: live.RedirectAllRequestsTo,
        RoutingRules: live.RoutingRules?.map((rule) => ({
          RedirectRule: rule.Redirect,
          RoutingRuleCondition: rule.Condition,
        })),
      };
    },
  },
);

async function accelerationStatus({ s3, at }: Target): Promise<sdk.BucketAccelerateStatus | undefined> {
  // These are the answers of regions that have no acceleration.
  const unavailable = ['MethodNotAllowed', 'UnsupportedArgument', 'UnsupportedOperation'];
  return (await ignoring(unavailable, s3.send(new sdk.GetBucketAccelerateConfigurationCommand(at))))?.Status;
}

function accelerate({ s3, at }: Target, Status: sdk.BucketAccelerateStatus): Promise<unknown> {
  return s3.send(new sdk.PutBucketAccelerateConfigurationCommand({ ...at, AccelerateConfiguration: { Status } }));
}

export const acceleration = setting(z.strictObject({ AccelerationStatus: oneOf<sdk.BucketAccelerateStatus>() }), {
  put: (target, { AccelerationStatus }) => accelerate(target, AccelerationStatus),
  reset: async (target) => (await accelerationStatus(target)) === 'Enabled' && accelerate(target, 'Suspended'),
  async read(target) {
    const AccelerationStatus = await accelerationStatus(target);
    return AccelerationStatus && { AccelerationStatus };
  },
});
