import type { Target as ApiTarget } from '@aws-sdk/client-eventbridge';
import * as z from 'zod';
import type { JsonObject } from '../../contract/json';
import { ecsTaskFields } from '../shared/ecs-target';
import { renameKeys, toJson } from '../shared/properties';
import { flag, number, partial, tagList, text, textList, textMap } from '../shared/schema';

const ecsParameters = partial({
  ...ecsTaskFields,
  NetworkConfiguration: partial({
    AwsVpcConfiguration: partial({ AssignPublicIp: text, SecurityGroups: textList, Subnets: textList }),
  }),
  PlacementStrategies: z.array(partial({ Field: text, Type: text })),
  TagList: tagList,
});

export const target = partial({
  AppSyncParameters: partial({ GraphQLOperation: text }),
  BatchParameters: partial({
    ArrayProperties: partial({ Size: number }),
    JobDefinition: text,
    JobName: text,
    RetryStrategy: partial({ Attempts: number }),
  }),
  DeadLetterConfig: partial({ Arn: text }),
  EcsParameters: ecsParameters,
  HttpParameters: partial({ HeaderParameters: textMap, PathParameterValues: textList, QueryStringParameters: textMap }),
  Input: text,
  InputPath: text,
  InputTransformer: partial({ InputPathsMap: textMap, InputTemplate: text }),
  KinesisParameters: partial({ PartitionKeyPath: text }),
  RedshiftDataParameters: partial({
    Database: text,
    DbUser: text,
    SecretManagerArn: text,
    Sql: text,
    Sqls: textList,
    StatementName: text,
    WithEvent: flag,
  }),
  RetryPolicy: partial({ MaximumEventAgeInSeconds: number, MaximumRetryAttempts: number }),
  RoleArn: text,
  RunCommandParameters: partial({ RunCommandTargets: z.array(partial({ Key: text, Values: textList })) }),
  SageMakerPipelineParameters: partial({ PipelineParameterList: z.array(partial({ Name: text, Value: text })) }),
  SqsParameters: partial({ MessageGroupId: text }),
}).extend({ Id: text, Arn: text });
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
