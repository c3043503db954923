import type {
  DescribeStateMachineOutput,
  EncryptionType,
  LogLevel,
  StateMachineType,
  UpdateStateMachineInput,
} from '@aws-sdk/client-sfn';
import * as z from 'zod';
import { type JsonObject, own, parseJson } from '../../contract/json';
import { toJson } from '../shared/properties';
import { document, flag, number, oneOf, tagList, text, textMap } from '../shared/schema';

/** `DefinitionS3Location` is left to Cloud Control, which reads YAML as well. */
export const schema = z
  .strictObject({
    StateMachineName: text.optional(),
    StateMachineType: oneOf<StateMachineType>().optional(),
    RoleArn: text,
    Definition: document.optional(),
    DefinitionString: text.optional(),
    DefinitionSubstitutions: textMap.optional(),
    LoggingConfiguration: z
      .strictObject({
        Level: oneOf<LogLevel>().optional(),
        IncludeExecutionData: flag.optional(),
        Destinations: z
          .array(z.strictObject({ CloudWatchLogsLogGroup: z.strictObject({ LogGroupArn: text }) }))
          .optional(),
      })
      .optional(),
    TracingConfiguration: z.strictObject({ Enabled: flag.optional() }).optional(),
    EncryptionConfiguration: z
      .strictObject({
        Type: oneOf<EncryptionType>(),
        KmsKeyId: text.optional(),
        KmsDataKeyReusePeriodSeconds: number.optional(),
      })
      .optional(),
    Tags: tagList.optional(),
  })
  .refine(({ Definition, DefinitionString }) => (Definition === undefined) !== (DefinitionString === undefined), {
    path: ['Definition'],
    message: 'Give either Definition or DefinitionString',
  });
export type Properties = z.infer<typeof schema>;

type Settings = Omit<UpdateStateMachineInput, 'stateMachineArn'> & { definition: string; roleArn: string };

/** Everything that can change in place. What a template leaves out is given as AWS's default. */
export function settingsOf(properties: Properties): Settings {
  const { LoggingConfiguration: logging, EncryptionConfiguration: encryption, DefinitionSubstitutions } = properties;
  const definition = properties.DefinitionString ?? JSON.stringify(properties.Definition ?? {});
  return {
    definition: definition.replace(
      /\$\{([^{}]*)\}/g,
      (whole, key: string) => own(DefinitionSubstitutions, key) ?? whole,
    ),
    roleArn: properties.RoleArn,
    loggingConfiguration: {
      level: logging?.Level ?? 'OFF',
      includeExecutionData: logging?.IncludeExecutionData ?? false,
      destinations: logging?.Destinations?.map(({ CloudWatchLogsLogGroup }) => ({
        cloudWatchLogsLogGroup: { logGroupArn: CloudWatchLogsLogGroup.LogGroupArn },
      })),
    },
    tracingConfiguration: { enabled: properties.TracingConfiguration?.Enabled ?? false },
    encryptionConfiguration: {
      type: encryption?.Type ?? 'AWS_OWNED_KEY',
      kmsKeyId: encryption?.KmsKeyId,
      kmsDataKeyReusePeriodSeconds: encryption?.KmsDataKeyReusePeriodSeconds,
    },
  };
}

/** The definition takes the form that it has in `recorded`, and is as recorded if only substitutions set them apart. */
export function propertiesOf(
  live: DescribeStateMachineOutput,
  recorded: Properties,
  hasDefinition: boolean,
): JsonObject {
  const { definition = '{}', loggingConfiguration: logging, encryptionConfiguration: encryption } = live;
  const { Definition, DefinitionString, DefinitionSubstitutions } = recorded;
  const changed = Definition ? { Definition: parseJson(definition) } : { DefinitionString: definition };
  const same = definition === settingsOf(recorded).definition;
  return toJson({
    StateMachineName: live.name,
    StateMachineType: live.type,
    RoleArn: live.roleArn,
    ...(hasDefinition && (same ? { Definition, DefinitionString, DefinitionSubstitutions } : changed)),
    LoggingConfiguration: logging && {
      Level: logging.level,
      IncludeExecutionData: logging.includeExecutionData,
      Destinations: logging.destinations?.map(({ cloudWatchLogsLogGroup }) => ({
        CloudWatchLogsLogGroup: { LogGroupArn: cloudWatchLogsLogGroup?.logGroupArn },
      })),
    },
    TracingConfiguration: { Enabled: live.tracingConfiguration?.enabled ?? false },
    EncryptionConfiguration: encryption && {
      Type: encryption.type,
      KmsKeyId: encryption.kmsKeyId,
      KmsDataKeyReusePeriodSeconds: encryption.kmsDataKeyReusePeriodSeconds,
    },
  });
}
