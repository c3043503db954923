import type { Target as ApiTarget } from '@aws-sdk/client-eventbridge';
import * as z from 'zod';
import type { JsonObject } from '../../contract/json';
import { renameKeys, toJson } from '../shared/properties';
import { fields, flag, number, tagList, text } from '../shared/schema';

const texts = z.array(text);
const textMap = z.record(z.string(), text);

const ecsParameters = fields({
  CapacityProviderStrategy: z.array(fields({ Base: number, CapacityProvider: text, Weight: number })),
  EnableECSManagedTags: flag,
  EnableExecuteCommand: flag,
  Group: text,
  LaunchType: text,
  NetworkConfiguration: fields({
    AwsVpcConfiguration: fields({ AssignPublicIp: text, SecurityGroups: texts, Subnets: texts }),
  }),
  PlacementConstraints: z.array(fields({ Expression: text, Type: text })),
  PlacementStrategies: z.array(fields({ Field: text, Type: text })),
  PlatformVersion: text,
  PropagateTags: text,
  ReferenceId: text,
  TagList: tagList,
  TaskCount: number,
  TaskDefinitionArn: text,
});

export const target = z
  .strictObject({
    AppSyncParameters: fields({ GraphQLOperation: text }),
    BatchParameters: fields({
      ArrayProperties: fields({ Size: number }),
      JobDefinition: text,
      JobName: text,
      RetryStrategy: fields({ Attempts: number }),
    }),
    DeadLetterConfig: fields({ Arn: text }),
    EcsParameters: ecsParameters,
    HttpParameters: fields({ HeaderParameters: textMap, PathParameterValues: texts, QueryStringParameters: textMap }),
    Input: text,
    InputPath: text,
    InputTransformer: fields({ InputPathsMap: textMap, InputTemplate: text }),
    KinesisParameters: fields({ PartitionKeyPath: text }),
    RedshiftDataParameters: fields({
      Database: text,
      DbUser: text,
      SecretManagerArn: text,
      Sql: text,
      Sqls: texts,
      StatementName: text,
      WithEvent: flag,
    }),
    RetryPolicy: fields({ MaximumEventAgeInSeconds: number, MaximumRetryAttempts: number }),
    RoleArn: text,
    RunCommandParameters: fields({ RunCommandTargets: z.array(fields({ Key: text, Values: texts })) }),
    SageMakerPipelineParameters: fields({ PipelineParameterList: z.array(fields({ Name: text, Value: text })) }),
    SqsParameters: fields({ MessageGroupId: text }),
  })
  .partial()
  .extend({ Id: text, Arn: text });
export type Target = z.infer<typeof target>;

/** Only within EcsParameters do the template's names differ from the API's. The SDK drops a name it does not know. */
const API_NAMES = {
  AwsVpcConfiguration: 'awsvpcConfiguration',
  Base: 'base',
  CapacityProvider: 'capacityProvider',
  Expression: 'expression',
  Field: 'field',
  PlacementStrategies: 'PlacementStrategy',
  TagList: 'Tags',
  Type: 'type',
  Weight: 'weight',
};
const TEMPLATE_NAMES = Object.fromEntries(Object.entries(API_NAMES).map(([ours, theirs]) => [theirs, ours]));

export function toApi(declared: Target): ApiTarget {
  return { ...translate(declared, API_NAMES), Id: declared.Id, Arn: declared.Arn };
}

export function fromApi(live: ApiTarget): JsonObject {
  return translate(live, TEMPLATE_NAMES);
}

function translate(source: Target | ApiTarget, names: Record<string, string>): JsonObject {
  const copy = toJson<JsonObject>(source);
  return copy.EcsParameters ? { ...copy, EcsParameters: renameKeys(copy.EcsParameters, names) } : copy;
}
