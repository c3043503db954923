import type * as sdk from '@aws-sdk/client-lambda';
import * as z from 'zod';
import { withResets } from '../shared/removals';
import { flag, number, oneOf, partial, tagList, text, textList, textMap } from '../shared/schema';

/** What UpdateFunctionConfiguration sets, under the same names. */
const configuration = z.strictObject({
  Handler: text,
  Runtime: oneOf<sdk.Runtime>(),
  Description: text,
  Timeout: number,
  MemorySize: number,
  Layers: textList,
  Environment: z.strictObject({ Variables: textMap.optional() }),
  VpcConfig: partial({ SubnetIds: textList, SecurityGroupIds: textList, Ipv6AllowedForDualStack: flag }),
  DeadLetterConfig: z.strictObject({ TargetArn: text.optional() }),
  TracingConfig: z.strictObject({ Mode: oneOf<sdk.TracingMode>().optional() }),
  FileSystemConfigs: z.array(
    z.strictObject({
      Arn: text,
      LocalMountPath: text,
      S3FilesConfig: z.strictObject({ DirectS3Read: oneOf<sdk.DirectS3Read>().optional() }).optional(),
    }),
  ),
  ImageConfig: partial({ EntryPoint: textList, Command: textList, WorkingDirectory: text }),
  EphemeralStorage: z.strictObject({ Size: number }),
  SnapStart: z.strictObject({ ApplyOn: oneOf<sdk.SnapStartApplyOn>() }),
  LoggingConfig: partial({
    LogFormat: oneOf<sdk.LogFormat>(),
    ApplicationLogLevel: oneOf<sdk.ApplicationLogLevel>(),
    SystemLogLevel: oneOf<sdk.SystemLogLevel>(),
    LogGroup: text,
  }),
  DurableConfig: z.strictObject({
    ExecutionTimeout: number,
    RetentionPeriodInDays: number.optional(),
    KMSKeyArn: text.optional(),
  }),
});

export const functionSchema = configuration.partial().extend({
  FunctionName: text.optional(),
  Role: text,
  Code: partial({
    ZipFile: text,
    S3Bucket: text,
    S3Key: text,
    S3ObjectVersion: text,
    S3ObjectStorageMode: oneOf<sdk.S3ObjectStorageMode>(),
    ImageUri: text,
    SourceKMSKeyArn: text,
  }),
  PackageType: oneOf<sdk.PackageType>().optional(),
  Architectures: z.array(oneOf<sdk.Architecture>()).optional(),
  TenancyConfig: z.strictObject({ TenantIsolationMode: oneOf<sdk.TenantIsolationMode>() }).optional(),
  KmsKeyArn: text.optional(),
  CodeSigningConfigArn: text.optional(),
  ReservedConcurrentExecutions: number.optional(),
  RecursiveLoop: oneOf<sdk.RecursiveLoop>().optional(),
  RuntimeManagementConfig: z
    .strictObject({ UpdateRuntimeOn: oneOf<sdk.UpdateRuntimeOn>(), RuntimeVersionArn: text.optional() })
    .optional(),
  Tags: tagList.optional(),
});
export type FunctionProperties = z.infer<typeof functionSchema>;

/** What a removed setting is reset to. One with no default is required by the kind of function that takes it. */
export function configurationDefaults(name: string): {
  [Name in keyof typeof configuration.shape | 'Role' | 'KmsKeyArn']: FunctionProperties[Name] | undefined;
} {
  return {
    Role: undefined,
    Handler: undefined,
    Runtime: undefined,
    DurableConfig: undefined,
    Description: '',
    Timeout: 3,
    MemorySize: 128,
    Layers: [],
    Environment: { Variables: {} },
    VpcConfig: { SubnetIds: [], SecurityGroupIds: [], Ipv6AllowedForDualStack: false },
    DeadLetterConfig: { TargetArn: '' },
    TracingConfig: { Mode: 'PassThrough' },
    FileSystemConfigs: [],
    ImageConfig: {},
    EphemeralStorage: { Size: 512 },
    SnapStart: { ApplyOn: 'None' },
    LoggingConfig: { LogFormat: 'Text', LogGroup: `/aws/lambda/${name}` },
    KmsKeyArn: '',
  };
}

/** Resets the removed fields that may be sent only while their object stays as it is in other ways. */
export function withFieldResets(previous: FunctionProperties, wanted: FunctionProperties): FunctionProperties {
  const { DurableConfig: durable, LoggingConfig: logging } = wanted;
  return {
    ...wanted,
    DurableConfig: durable && withResets(previous.DurableConfig, durable, { RetentionPeriodInDays: 14, KMSKeyArn: '' }),
    // Only JSON logs have levels.
    LoggingConfig:
      logging?.LogFormat === 'JSON'
        ? withResets(previous.LoggingConfig, logging, { ApplicationLogLevel: 'INFO', SystemLogLevel: 'INFO' })
        : logging,
  };
}
