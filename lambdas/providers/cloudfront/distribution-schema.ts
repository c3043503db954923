import type * as Sdk from '@aws-sdk/client-cloudfront';
import * as z from 'zod';
import { flag, number, oneOf, tagList, text } from '../shared/schema';

const texts = z.array(text);
const methods = z.array(oneOf<Sdk.Method>());
const EventType = oneOf<Sdk.EventType>();
const timeouts = { OriginReadTimeout: number.optional(), OriginKeepaliveTimeout: number.optional() };

const behavior = z
  .strictObject({
    AllowedMethods: methods,
    CachedMethods: methods,
    CachePolicyId: text,
    Compress: flag,
    DefaultTTL: number,
    FieldLevelEncryptionId: text,
    ForwardedValues: z.strictObject({
      QueryString: flag,
      Cookies: z.strictObject({ Forward: oneOf<Sdk.ItemSelection>(), WhitelistedNames: texts.optional() }).optional(),
      Headers: texts.optional(),
      QueryStringCacheKeys: texts.optional(),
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
    TrustedKeyGroups: texts,
    TrustedSigners: texts,
  })
  .partial()
  .extend({ TargetOriginId: text, ViewerProtocolPolicy: oneOf<Sdk.ViewerProtocolPolicy>() });

const origin = z
  .strictObject({
    ConnectionAttempts: number,
    ConnectionTimeout: number,
    ResponseCompletionTimeout: number,
    OriginAccessControlId: text,
    OriginCustomHeaders: z.array(z.strictObject({ HeaderName: text, HeaderValue: text })),
    OriginPath: text,
    OriginShield: z.strictObject({ Enabled: flag, OriginShieldRegion: text }).partial(),
    S3OriginConfig: z.strictObject({ OriginAccessIdentity: text, OriginReadTimeout: number }).partial(),
    VpcOriginConfig: z.strictObject({ VpcOriginId: text, OwnerAccountId: text.optional(), ...timeouts }),
    CustomOriginConfig: z.strictObject({
      OriginProtocolPolicy: oneOf<Sdk.OriginProtocolPolicy>(),
      HTTPPort: number.optional(),
      HTTPSPort: number.optional(),
      IpAddressType: oneOf<Sdk.IpAddressType>().optional(),
      OriginSSLProtocols: z.array(oneOf<Sdk.SslProtocol>()).optional(),
      ...timeouts,
    }),
  })
  .partial()
  .extend({ Id: text, DomainName: text });

const originGroup = z.strictObject({
  Id: text,
  FailoverCriteria: z.strictObject({ StatusCodes: z.strictObject({ Quantity: number, Items: z.array(number) }) }),
  Members: z.strictObject({ Quantity: number, Items: z.array(z.strictObject({ OriginId: text })) }),
  SelectionCriteria: oneOf<Sdk.OriginGroupSelectionCriteria>().optional(),
});

const config = z
  .strictObject({
    Aliases: texts,
    CacheBehaviors: z.array(behavior.extend({ PathPattern: text })),
    Comment: text,
    ContinuousDeploymentPolicyId: text,
    CustomErrorResponses: z.array(
      z
        .strictObject({ ErrorCachingMinTTL: number, ResponseCode: number, ResponsePagePath: text })
        .partial()
        .extend({ ErrorCode: number }),
    ),
    DefaultRootObject: text,
    HttpVersion: oneOf<Sdk.HttpVersion>(),
    IPV6Enabled: flag,
    Logging: z.strictObject({ Bucket: text, IncludeCookies: flag, Prefix: text }).partial(),
    OriginGroups: z.strictObject({ Quantity: number, Items: z.array(originGroup).optional() }),
    Origins: z.array(origin),
    PriceClass: oneOf<Sdk.PriceClass>(),
    Restrictions: z.strictObject({
      GeoRestriction: z.strictObject({ RestrictionType: oneOf<Sdk.GeoRestrictionType>(), Locations: texts.optional() }),
    }),
    Staging: flag,
    ViewerCertificate: z
      .strictObject({
        AcmCertificateArn: text,
        CloudFrontDefaultCertificate: flag,
        IamCertificateId: text,
        MinimumProtocolVersion: oneOf<Sdk.MinimumProtocolVersion>(),
        SslSupportMethod: oneOf<Sdk.SSLSupportMethod>(),
      })
      .partial(),
    WebACLId: text,
  })
  .partial()
  .extend({ Enabled: flag, DefaultCacheBehavior: behavior });

export const distributionSchema = z.strictObject({ DistributionConfig: config, Tags: tagList.optional() });

export type DistributionProperties = z.infer<typeof distributionSchema>;
export type Config = z.infer<typeof config>;
export type Behavior = z.infer<typeof behavior>;
export type Origin = z.infer<typeof origin>;
