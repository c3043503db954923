import type * as sdk from '@aws-sdk/client-lambda';
import * as z from 'zod';
import { flag, number, oneOf, tagList, text } from '../shared/schema';

const texts = z.array(text);

/** What UpdateFunctionConfiguration sets, under the same names. */
const configuration = z.strictObject({
  Handler: text,
  Runtime: oneOf<sdk.Runtime>(),
  Description: text,
  Timeout: number,
  MemorySize: number,
  Layers: texts,
  Environment: z.strictObject({ Variables: z.record(z.string(), text).optional() }),
  VpcConfig: z.strictObject({ SubnetIds: texts, SecurityGroupIds: texts, Ipv6AllowedForDualStack: flag }).partial(),
  DeadLetterConfig: z.strictObject({ TargetArn: text.optional() }),
  TracingConfig: z.strictObject({ Mode: oneOf<sdk.TracingMode>().optional() }),
  FileSystemConfigs: z.array(
    z.strictObject({
      Arn: text,
      LocalMountPath: text,
      S3FilesConfig: z.strictObject({ DirectS3Read: oneOf<sdk.DirectS3Read>().optional() }).optional(),
    }),
  ),
  ImageConfig: z.strictObject({ EntryPoint: texts, Command: texts, WorkingDirectory: text }).partial(),
  EphemeralStorage: z.strictObject({ Size: number }),
  SnapStart: z.strictObject({ ApplyOn: oneOf<sdk.SnapStartApplyOn>() }),
  LoggingConfig: z
    .strictObject({
      LogFormat: oneOf<sdk.LogFormat>(),
      ApplicationLogLevel: oneOf<sdk.ApplicationLogLevel>(),
      SystemLogLevel: oneOf<sdk.SystemLogLevel>(),
      LogGroup: text,
    })
    .partial(),
  DurableConfig: z.strictObject({
    ExecutionTimeout: number,
    RetentionPeriodInDays: number.optional(),
    KMSKeyArn: text.optional(),
  }),
});

export const functionSchema = configuration.partial().extend({
  FunctionName: text.optional(),
  Role: text,
  Code: z
    .strictObject({
      ZipFile: text,
      S3Bucket: text,
      S3Key: text,
      S3ObjectVersion: text,
      S3ObjectStorageMode: oneOf<sdk.S3ObjectStorageMode>(),
      ImageUri: text,
      SourceKMSKeyArn: text,
    })
    .partial(),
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

/** Those that have no default are required by the kind of function that takes them. */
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
