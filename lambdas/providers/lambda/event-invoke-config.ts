import {
  DeleteFunctionEventInvokeConfigCommand,
  GetFunctionEventInvokeConfigCommand,
  LambdaClient,
  PutFunctionEventInvokeConfigCommand,
} from '@aws-sdk/client-lambda';
import * as z from 'zod';
import { pick, toJson, unlessEmpty } from '../shared/properties';
import { number, partial, text } from '../shared/schema';
import { singleSlot } from '../shared/single-slot';
import { FUNCTION_BUSY, ROLE_NOT_READY, unlessMissing } from './api';
import { shortName } from './qualified';

const destination = z.strictObject({ Destination: text });
const schema = z.strictObject({
  FunctionName: text,
  Qualifier: text,
  MaximumEventAgeInSeconds: number.optional(),
  MaximumRetryAttempts: number.optional(),
  DestinationConfig: partial({ OnSuccess: destination, OnFailure: destination }).optional(),
});

export const eventInvokeConfig = singleSlot<z.infer<typeof schema>>({
  type: 'AWS::Lambda::EventInvokeConfig',
  schema,
  retry: { transient: [ROLE_NOT_READY], busy: [FUNCTION_BUSY] },
  slot: ({ FunctionName, Qualifier }) => `event-invoke-config:${shortName(FunctionName, Qualifier)}`,

  async get({ aws }, { FunctionName, Qualifier }) {
    const command = new GetFunctionEventInvokeConfigCommand({ FunctionName, Qualifier });
    const live = await unlessMissing(aws.client(LambdaClient).send(command));
    if (!live) return undefined;
    const { OnSuccess, OnFailure } = live.DestinationConfig ?? {};
    const destinations = Object.entries({ OnSuccess, OnFailure }).filter(([, each]) => each?.Destination);
    return {
      attributes: {},
      properties: toJson({
        FunctionName,
        Qualifier,
        ...pick(live, 'MaximumEventAgeInSeconds', 'MaximumRetryAttempts'),
        DestinationConfig: unlessEmpty(Object.fromEntries(destinations)),
      }),
    };
  },

  async put({ aws }, properties) {
    await aws.client(LambdaClient).send(new PutFunctionEventInvokeConfigCommand(properties));
    return { physicalId: `${properties.FunctionName}|${properties.Qualifier}`, attributes: {} };
  },

  clear: ({ aws }, { FunctionName, Qualifier }) =>
    unlessMissing(
      aws.client(LambdaClient).send(new DeleteFunctionEventInvokeConfigCommand({ FunctionName, Qualifier })),
    ),
});
