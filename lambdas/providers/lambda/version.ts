import {
  DeleteFunctionCommand,
  GetFunctionCommand,
  LambdaClient,
  paginateListVersionsByFunction,
  PublishVersionCommand,
} from '@aws-sdk/client-lambda';
import * as z from 'zod';
import { CdkwaveError } from '../../contract/errors';
import type { JsonObject } from '../../contract/json';
import type { Provider } from '../provider';
import { present } from '../shared/errors';
import { arnPattern, idLike } from '../shared/ids';
import { listAll } from '../shared/pages';
import { pick, toJson } from '../shared/properties';
import { text } from '../shared/schema';
import { immutable, runSubstep, runSubsteps } from '../shared/steps';
import { FUNCTION_BUSY, NOT_FOUND, unlessMissing } from './api';
import { waitUntilReady } from './function';
import { liveProvisioning, provisioning, provisioningSubsteps, type Qualified } from './qualified';

const schema = z.strictObject({
  FunctionName: text,
  CodeSha256: text.optional(),
  Description: text.optional(),
  ProvisionedConcurrencyConfig: provisioning.optional(),
});

export const version: Provider<z.infer<typeof schema>> = {
  type: 'AWS::Lambda::Version',
  schema,
  // A repeat would return the same version, but so would a call after someone else had published it.
  recovery: 'none',
  isId: idLike(arnPattern('lambda', 'function:[^:]+:\\d+'), 'FunctionArn'),
  attributesOf,

  create: ({ aws, now }, { properties, checkpoint }) =>
    runSubstep(now, { busy: [FUNCTION_BUSY] }, checkpoint, async () => {
      const client = aws.client(LambdaClient);
      const pages = paginateListVersionsByFunction({ client }, pick(properties, 'FunctionName'));
      const existing = await listAll(pages, (page) => page.Versions?.map(({ Version }) => Version));
      const command = new PublishVersionCommand(pick(properties, 'FunctionName', 'CodeSha256', 'Description'));
      const { FunctionArn, Version } = await client.send(command);
      const arn = present(FunctionArn, 'version ARN');
      if (!existing.includes(Version)) return { physicalId: arn, attributes: attributesOf(arn) };
      throw new CdkwaveError(
        'NAME_TAKEN',
        `The function has not changed since ${arn} was published, so Lambda made no new version. Change its code or configuration, such as its description.`,
      );
    }),

  complete(context, { physicalId, properties, checkpoint }) {
    const target = targetOf(physicalId);
    return runSubsteps(context.now, { transient: [NOT_FOUND], busy: [FUNCTION_BUSY] }, checkpoint, [
      () => waitUntilReady(context.aws.client(LambdaClient), physicalId),
      ...provisioningSubsteps(context, target, properties.ProvisionedConcurrencyConfig),
    ]);
  },

  update: immutable('A Lambda version'),

  delete: ({ aws, now }, { physicalId, checkpoint }) =>
    runSubsteps(now, { busy: [FUNCTION_BUSY] }, checkpoint, [
      async () => unlessMissing(aws.client(LambdaClient).send(new DeleteFunctionCommand(targetOf(physicalId)))),
    ]),

  async read({ aws }, { physicalId, properties: { FunctionName } }) {
    const lambda = aws.client(LambdaClient);
    const target = targetOf(physicalId);
    const live = (await unlessMissing(lambda.send(new GetFunctionCommand(target))))?.Configuration;
    if (!live) return undefined;
    return {
      attributes: attributesOf(physicalId),
      properties: toJson({
        FunctionName,
        CodeSha256: live.CodeSha256,
        Description: live.Description || undefined,
        ProvisionedConcurrencyConfig: await liveProvisioning(lambda, target),
      }),
    };
  },
};

function attributesOf(FunctionArn: string): JsonObject {
  return { FunctionArn, Version: FunctionArn.slice(FunctionArn.lastIndexOf(':') + 1) };
}

/** Strict, because DeleteFunction with no qualifier deletes the whole function. */
function targetOf(arn: string): Qualified {
  const [, FunctionName, Qualifier] = /^(.+:function:[^:]+):(\d+)$/.exec(arn) ?? [];
  if (FunctionName && Qualifier) return { FunctionName, Qualifier };
  throw new CdkwaveError('RESOURCE_FAILED', `${arn} is not the ARN of a version. Correct it in the state record.`);
}
