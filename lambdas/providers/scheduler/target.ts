import type { Target as ApiTarget } from '@aws-sdk/client-scheduler';
import * as z from 'zod';
import { isObject, type JsonObject } from '../../contract/json';
import { ecsTaskFields } from '../shared/ecs-target';
import { renameKeys, toJson } from '../shared/properties';
import { number, partial, text, textList, textMap } from '../shared/schema';

export const target = partial({
  DeadLetterConfig: partial({ Arn: text }),
  EcsParameters: partial({
    ...ecsTaskFields,
    NetworkConfiguration: partial({
      AwsvpcConfiguration: partial({ AssignPublicIp: text, SecurityGroups: textList }).extend({ Subnets: textList }),
    }),
    PlacementStrategy: z.array(partial({ Field: text, Type: text })),
    Tags: z.array(textMap),
  }).required({ TaskDefinitionArn: true }),
  EventBridgeParameters: z.strictObject({ DetailType: text, Source: text }),
  Input: text,
  KinesisParameters: z.strictObject({ PartitionKey: text }),
  RetryPolicy: partial({ MaximumEventAgeInSeconds: number, MaximumRetryAttempts: number }),
  SageMakerPipelineParameters: partial({ PipelineParameterList: z.array(partial({ Name: text, Value: text })) }),
  SqsParameters: partial({ MessageGroupId: text }),
}).extend({ Arn: text, RoleArn: text });
type Target = z.infer<typeof target>;

/** The names within EcsParameters that the API begins in lower case. The SDK drops a name it does not know. */
const LOWERED = ['AwsvpcConfiguration', 'Base', 'CapacityProvider', 'Expression', 'Field', 'Type', 'Weight'];
const lowered = (name: string): string => name.charAt(0).toLowerCase() + name.slice(1);
const API_NAMES = Object.fromEntries(LOWERED.map((name) => [name, lowered(name)]));
const TEMPLATE_NAMES = Object.fromEntries(LOWERED.map((name) => [lowered(name), name]));

export function toApi(declared: Target): ApiTarget {
  return { ...translate(declared, API_NAMES), Arn: declared.Arn, RoleArn: declared.RoleArn };
}

export function fromApi(live: ApiTarget): JsonObject {
  return translate(live, TEMPLATE_NAMES);
}

/** The keys of tags are the user's own, and stay as they are. */
function translate(source: Target | ApiTarget, names: Record<string, string>): JsonObject {
  const copy = toJson<JsonObject>(source);
  if (!isObject(copy.EcsParameters)) return copy;
  const { Tags, ...rest } = copy.EcsParameters;
  return toJson({ ...copy, EcsParameters: { ...(renameKeys(rest, names) as JsonObject), Tags } });
}
