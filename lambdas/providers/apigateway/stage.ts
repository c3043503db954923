import {
  APIGatewayClient,
  type CacheClusterSize,
  CreateStageCommand,
  DeleteStageCommand,
  GetStageCommand,
  type PatchOperation,
  type Stage,
  UpdateStageCommand,
} from '@aws-sdk/client-api-gateway';
import * as z from 'zod';
import { type Context, type Made, pending, type Pending, type Provider, type UpdateRequest } from '../provider';
import { gatewayArn, gatewayCall, gatewaySubsteps, stageTaken, unlessMissing } from '../shared/api-gateway';
import { asDeclared } from '../shared/as-declared';
import { isoTime } from '../shared/ids';
import { pick, unlessEmpty } from '../shared/properties';
import { withResets } from '../shared/removals';
import { flag, number, oneOf, partial, tagList, text, textMap } from '../shared/schema';
import { hasOperationTag, toTagList } from '../shared/tags';
import { methodSetting, settingsOf, settingsPatch } from './method-settings';
import * as patch from './patch';
import { camel, outdated, pascal } from './shapes';
import { retag } from './tags';

const schema = z.strictObject({
  RestApiId: text,
  StageName: text,
  DeploymentId: text,
  AccessLogSetting: partial({ DestinationArn: text, Format: text }).optional(),
  CacheClusterEnabled: flag.optional(),
  CacheClusterSize: oneOf<CacheClusterSize>().optional(),
  CanarySetting: partial({
    DeploymentId: text,
    PercentTraffic: number,
    StageVariableOverrides: textMap,
    UseStageCache: flag,
  }).optional(),
  ClientCertificateId: text.optional(),
  Description: text.optional(),
  DocumentationVersion: text.optional(),
  MethodSettings: z.array(methodSetting).optional(),
  TracingEnabled: flag.optional(),
  Variables: textMap.optional(),
  Tags: tagList.optional(),
});
type Properties = z.infer<typeof schema>;

const DEFAULTS = {
  CacheClusterEnabled: [false],
  CacheClusterSize: ['0.5'],
  PercentTraffic: [0],
  TracingEnabled: [false],
  UseStageCache: [false],
};
const CACHE_POLL_MS = 10_000;

export const stage: Provider<Properties> = {
  type: 'AWS::ApiGateway::Stage',
  schema,
  recovery: 'tag',
  tagProperty: 'Tags',

  async find(context, request) {
    const live = await unlessMissing(get(context, request.properties));
    return live && hasOperationTag(request, live.tags) ? madeOf(request.properties, live) : undefined;
  },

  async identify(context, { properties }) {
    const live = await unlessMissing(get(context, properties));
    return live && { birthmark: isoTime(live.createdDate), tags: async () => live.tags ?? {} };
  },

  create: (context, { properties, tags, checkpoint }) =>
    gatewayCall(context.now, checkpoint, async () => {
      const { RestApiId, StageName, CanarySetting } = properties;
      if (await unlessMissing(get(context, properties))) throw stageTaken(StageName, RestApiId);
      const command = new CreateStageCommand({
        ...camel(pick(properties, 'RestApiId', 'StageName', 'DeploymentId', 'Description', 'DocumentationVersion')),
        ...camel(pick(properties, 'CacheClusterEnabled', 'CacheClusterSize', 'TracingEnabled', 'Variables')),
        canarySettings: CanarySetting && camel(CanarySetting),
        tags: unlessEmpty(tags),
      });
      return madeOf(properties, await context.aws.client(APIGatewayClient).send(command));
    }),

  complete(context, { properties, checkpoint }) {
    const later = pick(properties, 'AccessLogSetting', 'ClientCertificateId', 'MethodSettings');
    return gatewaySubsteps(
      context.now,
      checkpoint,
      () => send(context, properties, patchOf({}, later)),
      () => cacheReady(context, properties),
    );
  },

  update(context, request) {
    const { properties } = request;
    const arn = gatewayArn(context.env, `/restapis/${properties.RestApiId}/stages/${properties.StageName}`);
    return gatewaySubsteps(
      context.now,
      request.checkpoint,
      async () => {
        const live = propertiesOf(await get(context, properties), properties);
        const change = { previous: request.previous, properties: withCanaryReset(request) };
        await send(context, properties, patchOf(...outdated(change, live)));
      },
      ...retag(context.aws.client(APIGatewayClient), arn, request),
      () => cacheReady(context, properties),
    );
  },

  delete: ({ aws, now }, { properties, checkpoint }) =>
    gatewaySubsteps(now, checkpoint, () =>
      unlessMissing(aws.client(APIGatewayClient).send(new DeleteStageCommand(keyOf(properties)))),
    ),

  async read(context, { properties }) {
    const live = await unlessMissing(get(context, properties));
    if (!live) return undefined;
    return {
      properties: asDeclared(propertiesOf(live, properties), properties, DEFAULTS),
      attributes: {},
      birthmark: isoTime(live.createdDate),
    };
  },
};

function madeOf({ StageName }: Properties, live: Stage): Made {
  return { physicalId: StageName, attributes: {}, birthmark: isoTime(live.createdDate) };
}

function keyOf({ RestApiId, StageName }: Properties): { restApiId: string; stageName: string } {
  return { restApiId: RestApiId, stageName: StageName };
}

function get({ aws }: Context, properties: Properties): Promise<Stage> {
  return aws.client(APIGatewayClient).send(new GetStageCommand(keyOf(properties)));
}

async function send({ aws }: Context, properties: Properties, patchOperations: PatchOperation[]): Promise<void> {
  if (patchOperations.length === 0) return;
  await aws.client(APIGatewayClient).send(new UpdateStageCommand({ ...keyOf(properties), patchOperations }));
}

/** Only --full-wait waits for the cache, because the stage serves requests in the minutes that it takes to start. */
async function cacheReady(context: Context, properties: Properties): Promise<Pending | undefined> {
  if (context.wait !== 'full' || !properties.CacheClusterEnabled) return undefined;
  const { cacheClusterStatus: status } = await get(context, properties);
  return status?.endsWith('_IN_PROGRESS') ? pending(`The stage's cache is ${status}`, CACHE_POLL_MS) : undefined;
}

function propertiesOf(live: Stage, declared: Properties): Partial<Properties> {
  const { accessLogSettings: log, canarySettings: canary } = live;
  return {
    RestApiId: declared.RestApiId,
    ...pascal(live, 'stageName', 'deploymentId', 'description', 'documentationVersion', 'clientCertificateId'),
    ...pascal(live, 'cacheClusterEnabled', 'cacheClusterSize', 'tracingEnabled', 'variables'),
    AccessLogSetting: log?.destinationArn ? pascal(log, 'destinationArn', 'format') : undefined,
    CanarySetting:
      canary && pascal(canary, 'deploymentId', 'percentTraffic', 'stageVariableOverrides', 'useStageCache'),
    MethodSettings: settingsOf(live.methodSettings, declared.MethodSettings),
    Tags: toTagList(live.tags ?? {}),
  };
}

/** A canary that no longer names a deployment serves the stage's. */
function withCanaryReset({ previous, properties }: UpdateRequest<Properties>): Properties {
  const { CanarySetting: canary, DeploymentId } = properties;
  if (!canary || !unlessEmpty(canary)) return properties;
  return { ...properties, CanarySetting: withResets(previous.CanarySetting, canary, { DeploymentId }) };
}

function patchOf(from: Partial<Properties>, to: Partial<Properties>): PatchOperation[] {
  return [
    ...patch.values(from, to, { DeploymentId: '', Description: '', DocumentationVersion: '', ClientCertificateId: '' }),
    ...patch.values(from, to, { CacheClusterEnabled: false, CacheClusterSize: '0.5', TracingEnabled: false }),
    ...patch.entries('/variables', from.Variables, to.Variables),
    ...settingsPatch(from.MethodSettings, to.MethodSettings),
    ...patch.section('/accessLogSettings', from.AccessLogSetting, to.AccessLogSetting, (was, will, path) =>
      patch.values(was, will, { DestinationArn: '', Format: '' }, path),
    ),
    ...patch.section('/canarySettings', from.CanarySetting, to.CanarySetting, (was, will, path) => [
      ...patch.value(`${path}/deploymentId`, was.DeploymentId, will.DeploymentId ?? was.DeploymentId),
      ...patch.values(was, will, { PercentTraffic: 0, UseStageCache: false }, path),
      ...patch.entries(`${path}/stageVariableOverrides`, was.StageVariableOverrides, will.StageVariableOverrides),
    ]),
  ];
}
