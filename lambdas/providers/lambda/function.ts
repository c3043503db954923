import { EC2Client } from '@aws-sdk/client-ec2';
import {
  CreateFunctionCommand,
  DeleteFunctionCodeSigningConfigCommand,
  DeleteFunctionCommand,
  DeleteFunctionConcurrencyCommand,
  type FunctionCode,
  type FunctionConfiguration,
  GetFunctionCommand,
  LambdaClient,
  PutFunctionCodeSigningConfigCommand,
  PutFunctionConcurrencyCommand,
  PutFunctionRecursionConfigCommand,
  PutRuntimeManagementConfigCommand,
  UpdateFunctionCodeCommand,
  UpdateFunctionConfigurationCommand,
} from '@aws-sdk/client-lambda';
import type { Aws } from '../../aws/aws';
import type { Environment } from '../../contract/environment';
import { CdkwaveError } from '../../contract/errors';
import type { JsonObject } from '../../contract/json';
import { done, type Made, pending, type Pending, type Provider } from '../provider';
import { present } from '../shared/errors';
import { arnOf, arnPattern, idLike, PLAIN } from '../shared/ids';
import { giveUpInterfaces } from '../shared/lambda-interfaces';
import { changed, changesOf, unlessEmpty } from '../shared/properties';
import { refuseRemoval } from '../shared/removals';
import { retrying, runSubsteps, type Substep } from '../shared/steps';
import { FUNCTION_BUSY, NOT_FOUND, retag, ROLE_NOT_READY, unlessMissing } from './api';
import { liveProperties } from './function-read';
import { configurationDefaults, type FunctionProperties, functionSchema, withFieldResets } from './function-schema';
import { zipInlineCode } from './inline-code';
import { shortName } from './qualified';

export const lambdaFunction: Provider<FunctionProperties> = {
  type: 'AWS::Lambda::Function',
  schema: functionSchema,
  recovery: 'name',
  naming: { property: 'FunctionName', maxLength: 64 },
  tagProperty: 'Tags',
  volatile: ['SnapStartResponse', 'SnapStartResponse.ApplyOn', 'SnapStartResponse.OptimizationStatus'],
  isId: idLike([PLAIN, arnPattern('lambda', 'function:[^:]+')], 'Arn'),
  attributesOf,

  // A function is durable, or is not, from its creation on.
  replaces: (previous, desired) => (!previous.DurableConfig === !desired.DurableConfig ? [] : ['DurableConfig']),

  async find({ aws, env }, { name }) {
    const live = await unlessMissing(aws.client(LambdaClient).send(new GetFunctionCommand({ FunctionName: name })));
    return live && { ...madeOf(name, env, live.Configuration), tags: async () => live.Tags ?? {} };
  },

  create: ({ aws, env, now }, { name, properties, tags, checkpoint }) =>
    retrying(now, [ROLE_NOT_READY], checkpoint, async () => {
      const { KmsKeyArn, ReservedConcurrentExecutions: _a, RecursiveLoop: _b, ...others } = properties;
      const { RuntimeManagementConfig: _c, ...settings } = others;
      const command = new CreateFunctionCommand({
        ...settings,
        FunctionName: name,
        Code: codeOf(properties),
        KMSKeyArn: KmsKeyArn,
        Tags: unlessEmpty(tags),
      });
      return madeOf(name, env, await aws.client(LambdaClient).send(command));
    }),

  complete({ aws, now }, { physicalId, properties, checkpoint }) {
    const lambda = aws.client(LambdaClient);
    return runSubsteps(
      now,
      { transient: [{ name: NOT_FOUND, message: /not found: arn:/ }], busy: [FUNCTION_BUSY] },
      checkpoint,
      [() => waitUntilReady(lambda, physicalId), ...separateSettings(lambda, physicalId, { previous: {}, properties })],
    );
  },

  async update({ aws, env, now }, request) {
    const lambda = aws.client(LambdaClient);
    const { physicalId: FunctionName, properties } = request;
    const { CodeSigningConfigArn, Architectures = ['x86_64'] } = properties;
    if (!properties.Code.ImageUri) refuseRemoval(request.previous, properties, 'Handler', 'Runtime');
    const wanted = withFieldResets(request.previous, properties);
    const changes = changesOf({ ...request, properties: wanted }, configurationDefaults(FunctionName));
    const { KmsKeyArn: KMSKeyArn, ...settings } = changes;
    const newConfiguration = unlessEmpty(changes) !== undefined;
    // The runtime decides what an inline function's file is called.
    const newCode =
      changed(request, 'Code', 'Architectures') ||
      (properties.Code.ZipFile !== undefined && changed(request, 'Runtime'));
    const step = await runSubsteps(now, { transient: [ROLE_NOT_READY], busy: [FUNCTION_BUSY] }, request.checkpoint, [
      changed(request, 'CodeSigningConfigArn') &&
        (() =>
          CodeSigningConfigArn
            ? lambda.send(new PutFunctionCodeSigningConfigCommand({ FunctionName, CodeSigningConfigArn }))
            : unlessMissing(lambda.send(new DeleteFunctionCodeSigningConfigCommand({ FunctionName })))),
      newConfiguration &&
        (() => lambda.send(new UpdateFunctionConfigurationCommand({ FunctionName, KMSKeyArn, ...settings }))),
      newConfiguration && (() => waitUntilReady(lambda, FunctionName)),
      newCode &&
        (() => lambda.send(new UpdateFunctionCodeCommand({ FunctionName, Architectures, ...codeOf(properties) }))),
      newCode && (() => waitUntilReady(lambda, FunctionName)),
      ...separateSettings(lambda, FunctionName, request),
      ...retag(lambda, arnOf(env, 'lambda', `function:${FunctionName}`), request),
      changed(request, 'VpcConfig') && leavingVpc(aws, FunctionName, request.previous),
    ]);
    return step.status === 'done' ? done(madeOf(FunctionName, env, properties)) : step;
  },

  delete: ({ aws, now }, { physicalId: FunctionName, properties, checkpoint }) =>
    runSubsteps(now, { busy: [FUNCTION_BUSY] }, checkpoint, [
      () => unlessMissing(aws.client(LambdaClient).send(new DeleteFunctionCommand({ FunctionName }))),
      leavingVpc(aws, FunctionName, properties),
    ]),

  async read({ aws, env }, { physicalId: FunctionName }) {
    const lambda = aws.client(LambdaClient);
    const live = await unlessMissing(lambda.send(new GetFunctionCommand({ FunctionName })));
    if (!live) return undefined;
    const { attributes } = madeOf(FunctionName, env, live.Configuration);
    return { attributes, properties: await liveProperties(lambda, live) };
  },
};

function attributesOf(name: string, env: Environment): JsonObject {
  return { Arn: arnOf(env, 'lambda', `function:${name}`), FunctionName: name };
}

function madeOf(name: string, env: Environment, { SnapStart }: Pick<FunctionConfiguration, 'SnapStart'> = {}): Made {
  // Only published versions get a snapshot, so for the function itself the status is off.
  const { ApplyOn = 'None', OptimizationStatus = 'Off' } = SnapStart ?? {};
  return {
    physicalId: name,
    attributes: {
      ...attributesOf(name, env),
      SnapStartResponse: { ApplyOn, OptimizationStatus },
      'SnapStartResponse.ApplyOn': ApplyOn,
      'SnapStartResponse.OptimizationStatus': OptimizationStatus,
    },
  };
}

function leavingVpc(aws: Aws, name: string, { VpcConfig }: FunctionProperties): Substep {
  return Boolean(VpcConfig?.SubnetIds?.length) && (() => giveUpInterfaces(aws.client(EC2Client), shortName(name)));
}

function codeOf({ Code: { ZipFile, ...location }, Runtime }: FunctionProperties): FunctionCode {
  return { ...location, ZipFile: ZipFile === undefined ? undefined : zipInlineCode(ZipFile, Runtime) };
}

/** Pending while the function is created or updated. GetFunction is used for its far higher rate limit. */
export async function waitUntilReady(lambda: LambdaClient, FunctionName: string): Promise<Pending | undefined> {
  const answer = await lambda.send(new GetFunctionCommand({ FunctionName }));
  const live = present(answer.Configuration, 'function configuration');
  if (live.State === 'Pending' || live.LastUpdateStatus === 'InProgress') {
    const reason = live.StateReason ?? live.LastUpdateStatusReason ?? 'Lambda is preparing the function';
    return pending(reason, live.VpcConfig?.SubnetIds?.length ? 5000 : 500);
  }
  if (live.State !== 'Failed' && live.LastUpdateStatus !== 'Failed') return undefined;
  const [code, reason] =
    live.LastUpdateStatus === 'Failed' && live.LastUpdateStatusReason
      ? [live.LastUpdateStatusReasonCode, live.LastUpdateStatusReason]
      : [live.StateReasonCode, live.StateReason];
  throw new CdkwaveError(
    'RESOURCE_FAILED',
    `Lambda could not prepare function ${FunctionName} (${code ?? 'Failed'}): ${reason ?? 'it gave no reason'}`,
  );
}

/** The settings that have calls of their own. */
function separateSettings(
  lambda: LambdaClient,
  FunctionName: string,
  request: { previous: Partial<FunctionProperties>; properties: Partial<FunctionProperties> },
): Substep[] {
  const { ReservedConcurrentExecutions, RecursiveLoop = 'Terminate' } = request.properties;
  const { RuntimeManagementConfig: runtime = { UpdateRuntimeOn: 'Auto' } } = request.properties;
  return [
    changed(request, 'ReservedConcurrentExecutions') &&
      (() =>
        ReservedConcurrentExecutions === undefined
          ? lambda.send(new DeleteFunctionConcurrencyCommand({ FunctionName }))
          : lambda.send(new PutFunctionConcurrencyCommand({ FunctionName, ReservedConcurrentExecutions }))),
    changed(request, 'RecursiveLoop') &&
      (() => lambda.send(new PutFunctionRecursionConfigCommand({ FunctionName, RecursiveLoop }))),
    changed(request, 'RuntimeManagementConfig') &&
      (() => lambda.send(new PutRuntimeManagementConfigCommand({ FunctionName, ...runtime }))),
  ];
}
