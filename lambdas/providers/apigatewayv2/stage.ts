import { APIGatewayClient, GetAccountCommand } from '@aws-sdk/client-api-gateway';
import {
  ApiGatewayV2Client,
  CreateStageCommand,
  DeleteAccessLogSettingsCommand,
  DeleteRouteSettingsCommand,
  DeleteStageCommand,
  GetStageCommand,
  type GetStageResponse,
  type LoggingLevel,
  type RouteSettings,
  UpdateStageCommand,
} from '@aws-sdk/client-apigatewayv2';
import * as z from 'zod';
import { own } from '../../contract/json';
import type { Context, Made, Provider, UpdateRequest } from '../provider';
import {
  gatewayArn,
  gatewayCall,
  gatewaySubsteps,
  LIMIT_DEFAULTS,
  stageTaken,
  unlessMissing,
} from '../shared/api-gateway';
import { asDeclared } from '../shared/as-declared';
import { isoTime } from '../shared/ids';
import { changed, pick, unlessEmpty } from '../shared/properties';
import { refuseRemoval } from '../shared/removals';
import { flag, number, oneOf, partial, text, textMap } from '../shared/schema';
import { hasOperationTag } from '../shared/tags';
import { differences, retag, tagsOf, withRemovedBlank } from './calls';

const routeSettings = partial({
  DataTraceEnabled: flag,
  DetailedMetricsEnabled: flag,
  LoggingLevel: oneOf<LoggingLevel>(),
  ThrottlingBurstLimit: number,
  ThrottlingRateLimit: number,
});
const schema = z.strictObject({
  ApiId: text,
  StageName: text,
  AccessLogSettings: partial({ DestinationArn: text, Format: text }).optional(),
  AutoDeploy: flag.optional(),
  ClientCertificateId: text.optional(),
  DefaultRouteSettings: routeSettings.optional(),
  DeploymentId: text.optional(),
  Description: text.optional(),
  RouteSettings: z.record(z.string(), routeSettings).optional(),
  StageVariables: textMap.optional(),
  Tags: textMap.optional(),
});
type Properties = z.infer<typeof schema>;

/** UpdateStage passes over an empty description, so this is the nearest to none. */
const NO_DESCRIPTION = ' ';

const DEFAULTS = {
  ...LIMIT_DEFAULTS,
  AutoDeploy: [false],
  Description: [NO_DESCRIPTION],
  DataTraceEnabled: [false],
  DetailedMetricsEnabled: [false],
  LoggingLevel: ['OFF'],
};

export const stage: Provider<Properties> = {
  type: 'AWS::ApiGatewayV2::Stage',
  schema,
  recovery: 'tag',
  tagProperty: 'Tags',

  async find(context, request) {
    const live = await get(context, request.properties);
    return live && hasOperationTag(request, live.Tags) ? madeOf(request.properties, live) : undefined;
  },

  async identify(context, { properties }) {
    const live = await get(context, properties);
    return live && { birthmark: isoTime(live.CreatedDate), tags: async () => live.Tags ?? {} };
  },

  create: (context, { properties, tags, checkpoint }) =>
    gatewayCall(context.now, checkpoint, async () => {
      if (await get(context, properties)) throw stageTaken(properties.StageName, properties.ApiId);
      const command = new CreateStageCommand({ ...properties, Tags: unlessEmpty(tags) });
      return madeOf(properties, await context.aws.client(ApiGatewayV2Client).send(command));
    }),

  update(context, request) {
    const gateway = context.aws.client(ApiGatewayV2Client);
    const { previous, properties } = request;
    const key = keyOf(properties);
    const stopsLogging = changed(request, 'AccessLogSettings') && !unlessEmpty(properties.AccessLogSettings ?? {});
    // A route's settings can only be taken away as a whole. The update puts back those that stay.
    const shrinking = Object.entries(previous.RouteSettings ?? {}).filter(
      ([route, settings]) => dropped(settings, own(properties.RouteSettings, route)).length > 0,
    );
    const clearRoute = (RouteKey: string): Promise<unknown> =>
      unlessMissing(gateway.send(new DeleteRouteSettingsCommand({ ...key, RouteKey })));
    return gatewaySubsteps(
      context.now,
      request.checkpoint,
      ...shrinking.map(
        ([route]) =>
          () =>
            clearRoute(route),
      ),
      () => reconfigure(context, request),
      stopsLogging && (() => unlessMissing(gateway.send(new DeleteAccessLogSettingsCommand(key)))),
      ...retag(gateway, stageArn(context, properties), request),
    );
  },

  delete: ({ aws, now }, { properties, checkpoint }) =>
    gatewaySubsteps(now, checkpoint, () =>
      unlessMissing(aws.client(ApiGatewayV2Client).send(new DeleteStageCommand(keyOf(properties)))),
    ),

  async read(context, { properties }) {
    const live = await get(context, properties);
    if (!live) return undefined;
    const found = {
      ...pick({ ...live, ApiId: properties.ApiId }, ...schema.keyof().options),
      // With AutoDeploy the deployment changes by itself, so it is compared only if the template names one.
      DeploymentId: properties.DeploymentId && live.DeploymentId,
      Tags: await tagsOf(context.aws.client(ApiGatewayV2Client), stageArn(context, properties)),
    };
    return {
      properties: asDeclared(found, properties, DEFAULTS),
      attributes: {},
      birthmark: isoTime(live.CreatedDate),
    };
  },
};

function madeOf({ StageName }: Properties, live: Pick<GetStageResponse, 'CreatedDate'>): Made {
  return { physicalId: StageName, attributes: {}, birthmark: isoTime(live.CreatedDate) };
}

function keyOf(properties: Properties): Pick<Properties, 'ApiId' | 'StageName'> {
  return pick(properties, 'ApiId', 'StageName');
}

function stageArn({ env }: Context, { ApiId, StageName }: Properties): string {
  return gatewayArn(env, `/apis/${ApiId}/stages/${StageName}`);
}

function get({ aws }: Context, properties: Properties): Promise<GetStageResponse | undefined> {
  return unlessMissing(aws.client(ApiGatewayV2Client).send(new GetStageCommand(keyOf(properties))));
}

function dropped(from: RouteSettings = {}, to: RouteSettings = {}): (keyof RouteSettings)[] {
  return routeSettings.keyof().options.filter((name) => from[name] !== undefined && to[name] === undefined);
}

async function reconfigure(context: Context, request: UpdateRequest<Properties>): Promise<void> {
  const { previous, properties } = request;
  if (unlessEmpty(properties.AccessLogSettings ?? {}))
    refuseRemoval(previous.AccessLogSettings, properties.AccessLogSettings, 'DestinationArn', 'Format');
  const changes = {
    ...differences(previous, properties, {
      AccessLogSettings: undefined,
      AutoDeploy: false,
      ClientCertificateId: '',
      // With AutoDeploy, AWS chooses the deployment from now on.
      DeploymentId: properties.AutoDeploy ? undefined : '',
      Description: '',
      RouteSettings: undefined,
    }),
    ...(changed(request, 'StageVariables') && {
      StageVariables: withRemovedBlank(previous.StageVariables, properties.StageVariables, ''),
    }),
    ...(changed(request, 'DefaultRouteSettings') && { DefaultRouteSettings: await defaultSettings(context, request) }),
  };
  if (!unlessEmpty(changes)) return;
  const gateway = context.aws.client(ApiGatewayV2Client);
  const live = await gateway.send(new UpdateStageCommand({ ...keyOf(properties), ...changes }));
  if (changes.Description === '' && live.Description)
    await gateway.send(new UpdateStageCommand({ ...keyOf(properties), Description: NO_DESCRIPTION }));
  if (changes.DeploymentId === '' && live.DeploymentId) refuseRemoval(previous, properties, 'DeploymentId');
}

/** A limit cannot be unset, and 0 would refuse every request. A stage without one has the account's. */
async function defaultSettings({ aws }: Context, request: UpdateRequest<Properties>): Promise<RouteSettings> {
  const wanted = request.properties.DefaultRouteSettings;
  const gone = dropped(request.previous.DefaultRouteSettings, wanted);
  const { throttleSettings: account } = gone.some((name) => name.startsWith('Throttling'))
    ? await aws.client(APIGatewayClient).send(new GetAccountCommand({}))
    : {};
  const resets: RouteSettings = {
    DataTraceEnabled: false,
    DetailedMetricsEnabled: false,
    LoggingLevel: 'OFF',
    ThrottlingBurstLimit: account?.burstLimit,
    ThrottlingRateLimit: account?.rateLimit,
  };
  return { ...pick(resets, ...gone), ...wanted };
}
