import type * as Sdk from '@aws-sdk/client-cloudfront';
import type { Behavior, Config, Origin } from './distribution-schema';

/** A template's configuration as the API takes it. An update must state every field, so each default is written out. */
export function apiConfigOf(config: Config, CallerReference: string | undefined): Sdk.DistributionConfig {
  const { Bucket = '', Prefix = '', IncludeCookies = false } = config.Logging ?? {};
  const { RestrictionType = 'none', Locations } = config.Restrictions?.GeoRestriction ?? {};
  return {
    CallerReference,
    Enabled: config.Enabled,
    Comment: config.Comment ?? '',
    Aliases: counted(config.Aliases),
    DefaultRootObject: config.DefaultRootObject ?? '',
    Origins: { Items: [], ...counted(config.Origins?.map(originOf)) },
    OriginGroups: counted(config.OriginGroups?.Items?.map((group) => ({ SelectionCriteria: 'default', ...group }))),
    DefaultCacheBehavior: behaviorOf(config.DefaultCacheBehavior),
    CacheBehaviors: counted(
      config.CacheBehaviors?.map((each) => ({ ...behaviorOf(each), PathPattern: each.PathPattern })),
    ),
    CustomErrorResponses: counted(
      config.CustomErrorResponses?.map(({ ResponseCode, ...rest }) => ({
        ErrorCachingMinTTL: 300,
        ResponsePagePath: '',
        ...rest,
        ResponseCode: ResponseCode ? String(ResponseCode) : '',
      })),
    ),
    Logging: { Enabled: Bucket !== '', Bucket, Prefix, IncludeCookies },
    PriceClass: config.PriceClass ?? 'PriceClass_All',
    ViewerCertificate: certificateOf(config.ViewerCertificate),
    Restrictions: { GeoRestriction: { RestrictionType, ...counted(Locations) } },
    WebACLId: config.WebACLId ?? '',
    HttpVersion: config.HttpVersion ?? 'http1.1',
    IsIPV6Enabled: config.IPV6Enabled ?? true,
    ContinuousDeploymentPolicyId: config.ContinuousDeploymentPolicyId ?? '',
    Staging: config.Staging ?? false,
  };
}

function counted<const T>(items: T[] = []): { Quantity: number; Items?: T[] } {
  return items.length > 0 ? { Quantity: items.length, Items: items } : { Quantity: 0 };
}

function trusted(items: string[] = []): Sdk.TrustedSigners {
  return { Enabled: items.length > 0, ...counted(items) };
}

function originOf({ OriginCustomHeaders, OriginShield, S3OriginConfig, ...origin }: Origin): Sdk.Origin {
  const { CustomOriginConfig: custom, VpcOriginConfig: vpc } = origin;
  const { OriginSSLProtocols: protocols = ['SSLv3', 'TLSv1'], ...rest } = custom ?? {};
  const timeouts = { OriginReadTimeout: 30, OriginKeepaliveTimeout: 5 };
  return {
    OriginPath: '',
    OriginAccessControlId: '',
    ConnectionAttempts: 3,
    ConnectionTimeout: 10,
    ...origin,
    CustomHeaders: counted(OriginCustomHeaders),
    OriginShield: { ...OriginShield, Enabled: OriginShield?.Enabled ?? false },
    S3OriginConfig: S3OriginConfig && { OriginAccessIdentity: '', OriginReadTimeout: 30, ...S3OriginConfig },
    VpcOriginConfig: vpc && { ...timeouts, ...vpc },
    CustomOriginConfig: custom && {
      HTTPPort: 80,
      HTTPSPort: 443,
      ...timeouts,
      ...rest,
      OriginProtocolPolicy: custom.OriginProtocolPolicy,
      OriginSslProtocols: { Quantity: protocols.length, Items: protocols },
    },
  };
}

function behaviorOf(behavior: Behavior): Sdk.DefaultCacheBehavior {
  const { AllowedMethods = ['GET', 'HEAD'], CachedMethods = ['GET', 'HEAD'], ForwardedValues, ...rest } = behavior;
  const { Forward = 'none', WhitelistedNames } = ForwardedValues?.Cookies ?? {};
  return {
    Compress: false,
    SmoothStreaming: false,
    FieldLevelEncryptionId: '',
    GrpcConfig: { Enabled: false },
    // A cache policy takes the place of these.
    ...(!behavior.CachePolicyId && lifetimesOf(behavior)),
    ...rest,
    CachePolicyId: behavior.CachePolicyId || undefined,
    OriginRequestPolicyId: behavior.OriginRequestPolicyId || undefined,
    ResponseHeadersPolicyId: behavior.ResponseHeadersPolicyId || undefined,
    RealtimeLogConfigArn: behavior.RealtimeLogConfigArn || undefined,
    AllowedMethods: {
      Quantity: AllowedMethods.length,
      Items: AllowedMethods,
      CachedMethods: { Quantity: CachedMethods.length, Items: CachedMethods },
    },
    TrustedSigners: trusted(behavior.TrustedSigners),
    TrustedKeyGroups: trusted(behavior.TrustedKeyGroups),
    FunctionAssociations: counted(behavior.FunctionAssociations),
    LambdaFunctionAssociations: counted(
      behavior.LambdaFunctionAssociations?.map((each) => ({ IncludeBody: false, ...each })),
    ),
    ForwardedValues: ForwardedValues && {
      QueryString: ForwardedValues.QueryString,
      Cookies: { Forward, WhitelistedNames: WhitelistedNames && counted(WhitelistedNames) },
      Headers: counted(ForwardedValues.Headers),
      QueryStringCacheKeys: counted(ForwardedValues.QueryStringCacheKeys),
    },
  };
}

/** CloudFront's defaults, which give way so that the three stay in order. */
function lifetimesOf({ MinTTL = 0, DefaultTTL, MaxTTL }: Behavior): Pick<Behavior, 'MinTTL' | 'DefaultTTL' | 'MaxTTL'> {
  const usual = DefaultTTL ?? Math.min(Math.max(MinTTL, 86_400), MaxTTL ?? Infinity);
  return { MinTTL, DefaultTTL: usual, MaxTTL: MaxTTL ?? Math.max(usual, 31_536_000) };
}

function certificateOf(given: Config['ViewerCertificate'] = {}): Sdk.ViewerCertificate {
  const { AcmCertificateArn: ACMCertificateArn, IamCertificateId: IAMCertificateId } = given;
  return {
    CloudFrontDefaultCertificate: given.CloudFrontDefaultCertificate ?? !(ACMCertificateArn ?? IAMCertificateId),
    ACMCertificateArn,
    IAMCertificateId,
    SSLSupportMethod: given.SslSupportMethod,
    MinimumProtocolVersion: given.MinimumProtocolVersion ?? 'TLSv1',
  };
}
