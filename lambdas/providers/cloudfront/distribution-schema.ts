import type * as Sdk from '@aws-sdk/client-cloudfront';
import * as z from 'zod';
import { flag, number, oneOf, partial, tagList, text, textList } from '../shared/schema';

const methods = z.array(oneOf<Sdk.Method>());
const EventType = oneOf<Sdk.EventType>();
const timeouts = { OriginReadTimeout: number.optional(), OriginKeepaliveTimeout: number.optional() };

const behavior = partial({
  AllowedMethods: methods,
  CachedMethods: methods,
  CachePolicyId: text,
  Compress: flag,
  DefaultTTL: number,
  FieldLevelEncryptionId: text,
  ForwardedValues: z.strictObject({
    QueryString: flag,
    Cookies: z.strictObject({ Forward: oneOf<Sdk.ItemSelection>(), WhitelistedNames: textList.optional() }).optional(),
    Headers: textList.optional(),
    QueryStringCacheKeys: textList.optional(),
  }),
  FunctionAssociations: z.array(z.strictObject({ EventType, FunctionARN: text })),
  GrpcConfig: z.strictObject({ Enabled: flag }),
  LambdaFunctionAssociations: z.array(
    z.strictObject({ EventType, LambdaFunctionARN: text, IncludeBody: flag.optional() }),
  ),
  MaxTTL: number,
  MinTTL: number,
  OriginRequestPolicyId: text,
  RealtimeLogConfigArn: text,
  ResponseHeadersPolicyId: text,
  SmoothStreaming: flag,
  TrustedKeyGroups: textList,
  TrustedSigners: textList,
}).extend({ TargetOriginId: text, ViewerProtocolPolicy: oneOf<Sdk.ViewerProtocolPolicy>() });

const origin = partial({
  ConnectionAttempts: number,
  ConnectionTimeout: number,
  ResponseCompletionTimeout: number,
  OriginAccessControlId: text,
  OriginCustomHeaders: z.array(z.strictObject({ HeaderName: text, HeaderValue: text })),
  OriginPath: text,
  OriginShield: partial({ Enabled: flag, OriginShieldRegion: text }),
  S3OriginConfig: partial({ OriginAccessIdentity: text, OriginReadTimeout: number }),
  VpcOriginConfig: z.strictObject({ VpcOriginId: text, OwnerAccountId: text.optional(), ...timeouts }),
  CustomOriginConfig: z.strictObject({
    OriginProtocolPolicy: oneOf<Sdk.OriginProtocolPolicy>(),
    HTTPPort: number.optional(),
    HTTPSPort: number.optional(),
    IpAddressType: oneOf<Sdk.IpAddressType>().optional(),
    OriginSSLProtocols: z.array(oneOf<Sdk.SslProtocol>()).optional(),
    ...timeouts,
  }),
}).extend({ Id: text, DomainName: text });

const originGroup = z.strictObject({
  Id: text,
  FailoverCriteria: z.strictObject({ StatusCodes: z.strictObject({ Quantity: number, Items: z.array(number) }) }),
  Members: z.strictObject({ Quantity: number, Items: z.array(z.strictObject({ OriginId: text })) }),
  SelectionCriteria: oneOf<Sdk.OriginGroupSelectionCriteria>().optional(),
});

const config = partial({
  Aliases: textList,
  CacheBehaviors: z.array(behavior.extend({ PathPattern: text })),
  Comment: text,
  ContinuousDeploymentPolicyId: text,
  CustomErrorResponses: z.array(
    partial({ ErrorCachingMinTTL: number, ResponseCode: number, ResponsePagePath: text }).extend({ ErrorCode: number }),
  ),
  DefaultRootObject: text,
  HttpVersion: oneOf<Sdk.HttpVersion>(),
  IPV6Enabled: flag,
  Logging: partial({ Bucket: text, IncludeCookies: flag, Prefix: text }),
  OriginGroups: z.strictObject({ Quantity: number, Items: z.array(originGroup).optional() }),
  Origins: z.array(origin),
  PriceClass: oneOf<Sdk.PriceClass>(),
  Restrictions: z.strictObject({
    GeoRestriction: z.strictObject({
      RestrictionType: oneOf<Sdk.GeoRestrictionType>(),
      Locations: textList.optional(),
    }),
  }),
  Staging: flag,
  ViewerCertificate: partial({
    AcmCertificateArn: text,
    CloudFrontDefaultCertificate: flag,
    IamCertificateId: text,
    MinimumProtocolVersion: oneOf<Sdk.MinimumProtocolVersion>(),
    SslSupportMethod: oneOf<Sdk.SSLSupportMethod>(),
  }),
  WebACLId: text,
}).extend({ Enabled: flag, DefaultCacheBehavior: behavior });

export const distributionSchema = z.strictObject({ DistributionConfig: config, Tags: tagList.optional() });

export type DistributionProperties = z.infer<typeof distributionSchema>;
export type Config = z.infer<typeof config>;
export type Behavior = z.infer<typeof behavior>;
export type Origin = z.infer<typeof origin>;
