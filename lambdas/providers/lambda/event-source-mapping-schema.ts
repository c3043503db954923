import type * as sdk from '@aws-sdk/client-lambda';
import * as z from 'zod';
import { flag, number, oneOf, partial, tagList, text, textList } from '../shared/schema';

const kafka = z.strictObject({
  ConsumerGroupId: text,
  SchemaRegistryConfig: partial({
    SchemaRegistryURI: text,
    EventRecordFormat: oneOf<sdk.SchemaRegistryEventRecordFormat>(),
    AccessConfigs: z.array(partial({ Type: oneOf<sdk.KafkaSchemaRegistryAuthType>(), URI: text })),
    SchemaValidationConfigs: z.array(
      z.strictObject({ Attribute: oneOf<sdk.KafkaSchemaValidationAttribute>().optional() }),
    ),
  }),
});

/** What UpdateEventSourceMapping sets and GetEventSourceMapping gives back, under the same names. */
const settings = z.strictObject({
  BatchSize: number,
  MaximumBatchingWindowInSeconds: number,
  ParallelizationFactor: number,
  MaximumRecordAgeInSeconds: number,
  MaximumRetryAttempts: number,
  BisectBatchOnFunctionError: flag,
  TumblingWindowInSeconds: number,
  FunctionResponseTypes: z.array(oneOf<sdk.FunctionResponseType>()),
  FilterCriteria: z.strictObject({ Filters: z.array(z.strictObject({ Pattern: text.optional() })).optional() }),
  DestinationConfig: z.strictObject({ OnFailure: z.strictObject({ Destination: text.optional() }).optional() }),
  ScalingConfig: z.strictObject({ MaximumConcurrency: number.optional() }),
  MetricsConfig: z.strictObject({ Metrics: z.array(oneOf<sdk.EventSourceMappingMetric>()).optional() }),
  LoggingConfig: z.strictObject({ SystemLogLevel: oneOf<sdk.EventSourceMappingSystemLogLevel>().optional() }),
  ProvisionedPollerConfig: partial({ MinimumPollers: number, MaximumPollers: number, PollerGroupName: text }),
  SourceAccessConfigurations: z.array(partial({ Type: oneOf<sdk.SourceAccessType>(), URI: text })),
  DocumentDBEventSourceConfig: partial({
    DatabaseName: text,
    CollectionName: text,
    FullDocument: oneOf<sdk.FullDocument>(),
  }),
});
export const SETTINGS = settings.keyof().options;

export const mappingSchema = settings
  .extend({
    Enabled: flag,
    KmsKeyArn: text,
    EventSourceArn: text,
    StartingPosition: oneOf<sdk.EventSourcePosition>(),
    StartingPositionTimestamp: number,
    Topics: textList,
    Queues: textList,
    SelfManagedEventSource: z.strictObject({
      Endpoints: z.strictObject({ KafkaBootstrapServers: textList.optional() }).optional(),
    }),
    AmazonManagedKafkaEventSourceConfig: kafka.partial(),
    SelfManagedKafkaEventSourceConfig: kafka
      .extend({ ConsumptionMode: oneOf<sdk.KafkaEventSourceMappingConsumptionMode>() })
      .partial(),
    Tags: tagList,
  })
  .partial()
  .extend({ FunctionName: text });
export type MappingProperties = z.infer<typeof mappingSchema>;

export function mappingDefaults({ EventSourceArn = '', SelfManagedKafkaEventSourceConfig }: MappingProperties): {
  [Name in (typeof SETTINGS)[number] | 'FunctionName' | 'Enabled' | 'KmsKeyArn']: MappingProperties[Name] | undefined;
} {
  const service = EventSourceArn.split(':')[2] ?? '';
  return {
    FunctionName: undefined,
    Enabled: true,
    KmsKeyArn: '',
    BatchSize: service === 'sqs' ? 10 : 100,
    // Other sources start at 500 ms, which the API cannot express.
    MaximumBatchingWindowInSeconds: ['sqs', 'kinesis', 'dynamodb'].includes(service) ? 0 : undefined,
    ParallelizationFactor: 1,
    MaximumRecordAgeInSeconds: -1,
    MaximumRetryAttempts: SelfManagedKafkaEventSourceConfig?.ConsumptionMode === 'Queue' ? 0 : -1,
    BisectBatchOnFunctionError: false,
    TumblingWindowInSeconds: 0,
    FunctionResponseTypes: [],
    FilterCriteria: {},
    DestinationConfig: { OnFailure: {} },
    ScalingConfig: {},
    MetricsConfig: { Metrics: [] },
    LoggingConfig: {},
    ProvisionedPollerConfig: {},
    SourceAccessConfigurations: [],
    DocumentDBEventSourceConfig: { FullDocument: 'Default' },
  };
}

export function pollerDefaults({
  EventSourceArn = '',
}: MappingProperties): NonNullable<MappingProperties['ProvisionedPollerConfig']> {
  return { MinimumPollers: EventSourceArn.split(':')[2] === 'sqs' ? 2 : 1, MaximumPollers: 200, PollerGroupName: '' };
}
