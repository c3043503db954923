import {
  CreateFunctionUrlConfigCommand,
  DeleteFunctionUrlConfigCommand,
  type FunctionUrlAuthType,
  GetFunctionUrlConfigCommand,
  type InvokeMode,
  LambdaClient,
  UpdateFunctionUrlConfigCommand,
} from '@aws-sdk/client-lambda';
import * as z from 'zod';
import { present } from '../shared/errors';
import { pick, toJson, unlessEmpty } from '../shared/properties';
import { flag, number, oneOf, partial, text, textList } from '../shared/schema';
import { singleSlot } from '../shared/single-slot';
import { FUNCTION_BUSY, unlessMissing } from './api';
import { shortName } from './qualified';

const schema = z.strictObject({
  TargetFunctionArn: text,
  Qualifier: text.optional(),
  AuthType: oneOf<FunctionUrlAuthType>(),
  InvokeMode: oneOf<InvokeMode>().optional(),
  Cors: partial({
    AllowCredentials: flag,
    AllowHeaders: textList,
    AllowMethods: textList,
    AllowOrigins: textList,
    ExposeHeaders: textList,
    MaxAge: number,
  }).optional(),
});

export const url = singleSlot<z.infer<typeof schema>>({
  type: 'AWS::Lambda::Url',
  schema,
  retry: { busy: [FUNCTION_BUSY] },
  attributesOf: (FunctionArn) => ({ FunctionArn }),
  slot: ({ TargetFunctionArn, Qualifier }) => `function-url:${shortName(TargetFunctionArn, Qualifier)}`,

  async get({ aws }, { TargetFunctionArn, Qualifier }) {
    const command = new GetFunctionUrlConfigCommand({ FunctionName: TargetFunctionArn, Qualifier });
    const live = await unlessMissing(aws.client(LambdaClient).send(command));
    if (!live) return undefined;
    return {
      attributes: toJson(pick(live, 'FunctionArn', 'FunctionUrl')),
      properties: toJson({
        TargetFunctionArn,
        Qualifier,
        ...pick(live, 'AuthType', 'InvokeMode'),
        Cors: unlessEmpty(live.Cors ?? {}),
      }),
    };
  },

  async put({ aws }, { TargetFunctionArn: FunctionName, Qualifier, AuthType, InvokeMode = 'BUFFERED', Cors }) {
    const lambda = aws.client(LambdaClient);
    const input = { FunctionName, Qualifier, AuthType, InvokeMode, Cors };
    const { FunctionArn, FunctionUrl } =
      (await unlessMissing(lambda.send(new UpdateFunctionUrlConfigCommand({ ...input, Cors: Cors ?? {} })))) ??
      (await lambda.send(new CreateFunctionUrlConfigCommand(input)));
    return { physicalId: present(FunctionArn, 'function ARN'), attributes: toJson({ FunctionArn, FunctionUrl }) };
  },

  clear: ({ aws }, { TargetFunctionArn: FunctionName, Qualifier }) =>
    unlessMissing(aws.client(LambdaClient).send(new DeleteFunctionUrlConfigCommand({ FunctionName, Qualifier }))),
});
