export const plain = {
  Enabled: true,
  Origins: [{ Id: 'pages', DomainName: 'pages.s3.amazonaws.com', S3OriginConfig: {} }],
  DefaultCacheBehavior: {
    TargetOriginId: 'pages',
    ViewerProtocolPolicy: 'redirect-to-https',
    CachePolicyId: '658327ea-f89d-4fab-a63d-7e88639e58f6',
  },
};

export const rich = {
  ...plain,
  Aliases: ['www.site.example', 'site.example'],
  Comment: 'The site',
  DefaultRootObject: 'index.html',
  HttpVersion: 'http2and3',
  IPV6Enabled: false,
  PriceClass: 'PriceClass_100',
  Logging: { Bucket: 'logs.s3.amazonaws.com', Prefix: 'site/' },
  Restrictions: { GeoRestriction: { RestrictionType: 'whitelist', Locations: ['NO', 'DK'] } },
  CustomErrorResponses: [{ ErrorCode: 404, ResponseCode: 200, ResponsePagePath: '/' }, { ErrorCode: 403 }],
  ViewerCertificate: {
    AcmCertificateArn: 'arn:aws:acm:us-east-1:000000000000:certificate/1',
    SslSupportMethod: 'sni-only',
    MinimumProtocolVersion: 'TLSv1.2_2021',
  },
  Origins: [
    ...plain.Origins,
    {
      Id: 'api',
      DomainName: 'api.site.example',
      OriginPath: '/v1',
      OriginCustomHeaders: [{ HeaderName: 'X-From', HeaderValue: 'edge' }],
      CustomOriginConfig: { OriginProtocolPolicy: 'https-only', OriginSSLProtocols: ['TLSv1.2'] },
    },
  ],
  OriginGroups: {
    Quantity: 1,
    Items: [
      {
        Id: 'both',
        FailoverCriteria: { StatusCodes: { Quantity: 2, Items: [503, 500] } },
        Members: { Quantity: 2, Items: [{ OriginId: 'pages' }, { OriginId: 'api' }] },
      },
    ],
  },
  CacheBehaviors: [
    {
      PathPattern: '/api/*',
      TargetOriginId: 'api',
      ViewerProtocolPolicy: 'https-only',
      AllowedMethods: ['GET', 'HEAD', 'OPTIONS'],
      MaxTTL: 60,
      ForwardedValues: { QueryString: true, Cookies: { Forward: 'whitelist', WhitelistedNames: ['session'] } },
    },
    { ...plain.DefaultCacheBehavior, PathPattern: '/static/*', Compress: true },
  ],
};
