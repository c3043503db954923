import {
  CreateAliasCommand,
  DeleteAliasCommand,
  GetAliasCommand,
  LambdaClient,
  UpdateAliasCommand,
} from '@aws-sdk/client-lambda';
import * as z from 'zod';
import { inDeclaredOrder } from '../shared/as-declared';
import { withIdAttribute } from '../shared/ids';
import { toJson } from '../shared/properties';
import { number, text } from '../shared/schema';
import { singleSlot } from '../shared/single-slot';
import { FUNCTION_BUSY, unlessMissing } from './api';
import { liveProvisioning, provisioning, provisioningSubsteps, releaseProvisioning, shortName } from './qualified';

const weights = z.array(z.strictObject({ FunctionVersion: text, FunctionWeight: number }));
const schema = z.strictObject({
  FunctionName: text,
  Name: text,
  FunctionVersion: text,
  Description: text.optional(),
  ProvisionedConcurrencyConfig: provisioning.optional(),
  RoutingConfig: z.strictObject({ AdditionalVersionWeights: weights.optional() }).optional(),
});

export const alias = singleSlot<z.infer<typeof schema>>({
  type: 'AWS::Lambda::Alias',
  schema,
  retry: { busy: [FUNCTION_BUSY] },
  attributesOf: (AliasArn) => ({ AliasArn }),
  slot: ({ FunctionName, Name }) => `function-alias:${shortName(FunctionName, Name)}`,

  async get({ aws }, { FunctionName, Name, RoutingConfig }) {
    const lambda = aws.client(LambdaClient);
    const live = await unlessMissing(lambda.send(new GetAliasCommand({ FunctionName, Name })));
    if (!live) return undefined;
    const routes = Object.entries(live.RoutingConfig?.AdditionalVersionWeights ?? {}).map(
      ([FunctionVersion, FunctionWeight]) => ({ FunctionVersion, FunctionWeight }),
    );
    const AdditionalVersionWeights = inDeclaredOrder(routes, RoutingConfig?.AdditionalVersionWeights);
    return {
      attributes: toJson({ AliasArn: live.AliasArn }),
      properties: toJson({
        FunctionName,
        Name,
        FunctionVersion: live.FunctionVersion,
        Description: live.Description || undefined,
        RoutingConfig: AdditionalVersionWeights && { AdditionalVersionWeights },
        ProvisionedConcurrencyConfig: await liveProvisioning(lambda, { FunctionName, Qualifier: Name }),
      }),
    };
  },

  async put({ aws }, { FunctionName, Name, FunctionVersion, Description = '', RoutingConfig, ...rest }) {
    const lambda = aws.client(LambdaClient);
    const AdditionalVersionWeights = Object.fromEntries(
      (RoutingConfig?.AdditionalVersionWeights ?? []).map((route) => [route.FunctionVersion, route.FunctionWeight]),
    );
    const input = { FunctionName, Name, FunctionVersion, Description, RoutingConfig: { AdditionalVersionWeights } };
    // First, or Lambda would provision the new version for nothing, and would refuse $LATEST.
    if (!rest.ProvisionedConcurrencyConfig) await releaseProvisioning(lambda, { FunctionName, Qualifier: Name });
    const answer =
      (await unlessMissing(lambda.send(new UpdateAliasCommand(input)))) ??
      (await lambda.send(new CreateAliasCommand(input)));
    return withIdAttribute('AliasArn', answer.AliasArn);
  },

  finish: (context, { FunctionName, Name, ProvisionedConcurrencyConfig }) =>
    provisioningSubsteps(context, { FunctionName, Qualifier: Name }, ProvisionedConcurrencyConfig),

  clear: ({ aws }, { FunctionName, Name }) =>
    unlessMissing(aws.client(LambdaClient).send(new DeleteAliasCommand({ FunctionName, Name }))),
});
