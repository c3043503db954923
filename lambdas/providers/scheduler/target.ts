import type { Target as ApiTarget } from '@aws-sdk/client-scheduler';
import * as z from 'zod';
import { isObject, type JsonObject } from '../../contract/json';
import { renameKeys, toJson } from '../shared/properties';
import { fields, flag, number, text } from '../shared/schema';

const textMap = z.record(z.string(), text);

export const target = z
  .strictObject({
    DeadLetterConfig: fields({ Arn: text }),
    EcsParameters: fields({
      CapacityProviderStrategy: z.array(fields({ Base: number, CapacityProvider: text, Weight: number })),
      EnableECSManagedTags: flag,
      EnableExecuteCommand: flag,
      Group: text,
      LaunchType: text,
      NetworkConfiguration: fields({
        AwsvpcConfiguration: fields({ AssignPublicIp: text, SecurityGroups: z.array(text), Subnets: z.array(text) }),
      }),
      PlacementConstraints: z.array(fields({ Expression: text, Type: text })),
      PlacementStrategy: z.array(fields({ Field: text, Type: text })),
      PlatformVersion: text,
      PropagateTags: text,
      ReferenceId: text,
      Tags: z.array(textMap),
      TaskCount: number,
      TaskDefinitionArn: text,
    }),
    EventBridgeParameters: fields({ DetailType: text, Source: text }),
    Input: text,
    KinesisParameters: fields({ PartitionKey: text }),
    RetryPolicy: fields({ MaximumEventAgeInSeconds: number, MaximumRetryAttempts: number }),
    SageMakerPipelineParameters: fields({ PipelineParameterList: z.array(fields({ Name: text, Value: text })) }),
    SqsParameters: fields({ MessageGroupId: text }),
  })
  .partial()
  .extend({ Arn: text, RoleArn: text });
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
