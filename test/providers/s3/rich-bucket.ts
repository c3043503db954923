const tag = (Key: string) => ({ Key, Value: 'yes' });
const keyFilter = { S3Key: { Rules: [{ Name: 'prefix', Value: 'in/' }] } };

/** Settings that `read` gives back exactly as they are written here. */
export const richSettings = {
  PublicAccessBlockConfiguration: {
    BlockPublicAcls: false,
    BlockPublicPolicy: false,
    IgnorePublicAcls: false,
    RestrictPublicBuckets: true,
  },
  OwnershipControls: { Rules: [{ ObjectOwnership: 'ObjectWriter' }] },
  AccessControl: 'PublicRead',
  BucketEncryption: {
    ServerSideEncryptionConfiguration: [
      { BucketKeyEnabled: true, ServerSideEncryptionByDefault: { SSEAlgorithm: 'aws:kms' } },
    ],
  },
  VersioningConfiguration: { Status: 'Enabled' },
  LifecycleConfiguration: {
    Rules: [
      { Id: 'all', Status: 'Enabled', AbortIncompleteMultipartUpload: { DaysAfterInitiation: 2 } },
      { Id: 'dated', Status: 'Disabled', Prefix: 'tmp/', ExpirationDate: '2040-01-01T00:00:00Z' },
      {
        Id: 'cold',
        Status: 'Enabled',
        Prefix: 'logs/',
        TagFilters: [tag('cold')],
        ObjectSizeGreaterThan: 10,
        ExpirationInDays: 400,
        Transitions: [{ StorageClass: 'GLACIER', TransitionInDays: 90 }],
        NoncurrentVersionExpiration: { NoncurrentDays: 200, NewerNoncurrentVersions: 2 },
        NoncurrentVersionTransitions: [{ StorageClass: 'GLACIER', TransitionInDays: 30 }],
      },
    ],
  },
  CorsConfiguration: {
    CorsRules: [{ Id: 'web', AllowedMethods: ['GET'], AllowedOrigins: ['*'], ExposedHeaders: ['ETag'], MaxAge: 60 }],
  },
  WebsiteConfiguration: {
    IndexDocument: 'index.html',
    ErrorDocument: 'error.html',
    RoutingRules: [
      { RedirectRule: { ReplaceKeyPrefixWith: 'new/' }, RoutingRuleCondition: { KeyPrefixEquals: 'old/' } },
    ],
  },
  AccelerateConfiguration: { AccelerationStatus: 'Enabled' },
  LoggingConfiguration: { DestinationBucketName: 'other-bucket', LogFilePrefix: 'access/' },
  ReplicationConfiguration: {
    Role: 'arn:aws:iam::000000000000:role/replication',
    Rules: [
      {
        Id: 'copy',
        Status: 'Enabled',
        Priority: 1,
        Filter: { And: { Prefix: 'a/', TagFilters: [tag('copy')] } },
        DeleteMarkerReplication: { Status: 'Disabled' },
        Destination: { Bucket: 'arn:aws:s3:::other-bucket', StorageClass: 'STANDARD_IA' },
      },
    ],
  },
  NotificationConfiguration: {
    EventBridgeConfiguration: { EventBridgeEnabled: true },
    QueueConfigurations: [
      { Event: 's3:ObjectCreated:*', Filter: keyFilter, Queue: 'arn:aws:sqs:us-east-1:000000000000:uploads' },
    ],
  },
};

/** The emulator has no calls for these. */
export const listSettings = {
  MetricsConfigurations: [{ Id: 'all' }, { Id: 'some', Prefix: 'a/', TagFilters: [tag('a'), tag('b')] }],
  IntelligentTieringConfigurations: [
    {
      Id: 'archive',
      Status: 'Enabled',
      TagFilters: [tag('old')],
      Tierings: [{ AccessTier: 'ARCHIVE_ACCESS', Days: 90 }],
    },
  ],
  InventoryConfigurations: [
    {
      Id: 'weekly',
      Enabled: true,
      Prefix: 'a/',
      Destination: { BucketArn: 'arn:aws:s3:::other-bucket', BucketAccountId: '000000000000', Format: 'CSV' },
      IncludedObjectVersions: 'All',
      OptionalFields: ['Size'],
      ScheduleFrequency: 'Weekly',
    },
  ],
  AnalyticsConfigurations: [
    {
      Id: 'classes',
      Prefix: 'a/',
      StorageClassAnalysis: {
        DataExport: {
          OutputSchemaVersion: 'V_1',
          Destination: { BucketArn: 'arn:aws:s3:::other-bucket', Format: 'CSV' },
        },
      },
    },
  ],
};
