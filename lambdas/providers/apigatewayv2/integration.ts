import {
  ApiGatewayV2Client,
  type ConnectionType,
  type ContentHandlingStrategy,
  CreateIntegrationCommand,
  DeleteIntegrationCommand,
  GetApiCommand,
  GetIntegrationCommand,
  GetIntegrationsCommand,
  type Integration,
  type IntegrationType,
  type PassthroughBehavior,
  UpdateIntegrationCommand,
  type UpdateIntegrationCommandInput,
} from '@aws-sdk/client-apigatewayv2';
import * as z from 'zod';
import { mapValues } from '../../contract/json';
import type { Made, Provider, UpdateRequest } from '../provider';
import {
  findInPages,
  gatewayCall,
  gatewaySubsteps,
  hasMark,
  MARK,
  marked,
  unlessMissing,
  unmarked,
} from '../shared/api-gateway';
import { asDeclared } from '../shared/as-declared';
import { idLike, PLAIN, withIdAttribute } from '../shared/ids';
import { changed, pick } from '../shared/properties';
import { number, oneOf, text, textMap } from '../shared/schema';
import { differences, withRemovedBlank } from './calls';

const mappings = z.array(z.strictObject({ Destination: text, Source: text }));
const schema = z.strictObject({
  ApiId: text,
  IntegrationType: oneOf<IntegrationType>(),
  ConnectionId: text.optional(),
  ConnectionType: oneOf<ConnectionType>().optional(),
  ContentHandlingStrategy: oneOf<ContentHandlingStrategy>().optional(),
  CredentialsArn: text.optional(),
  Description: text.optional(),
  IntegrationMethod: text.optional(),
  IntegrationSubtype: text.optional(),
  IntegrationUri: text.optional(),
  PassthroughBehavior: oneOf<PassthroughBehavior>().optional(),
  PayloadFormatVersion: text.optional(),
  RequestParameters: textMap.optional(),
  RequestTemplates: textMap.optional(),
  ResponseParameters: z.record(z.string(), z.strictObject({ ResponseParameters: mappings.optional() })).optional(),
  TemplateSelectionExpression: text.optional(),
  TimeoutInMillis: number.optional(),
  TlsConfig: z.strictObject({ ServerNameToVerify: text.optional() }).optional(),
});
type Properties = z.infer<typeof schema>;

const TIMEOUTS = { HTTP: 30_000, WEBSOCKET: 29_000 };
const DEFAULTS = {
  ConnectionType: ['INTERNET'],
  IntegrationMethod: ['POST'],
  PassthroughBehavior: ['WHEN_NO_MATCH'],
  PayloadFormatVersion: ['1.0'],
  TimeoutInMillis: Object.values(TIMEOUTS),
};

export const integration: Provider<Properties> = {
  type: 'AWS::ApiGatewayV2::Integration',
  schema,
  recovery: 'name',
  naming: MARK,
  isId: idLike(PLAIN, 'IntegrationId'),
  attributesOf: (IntegrationId) => ({ IntegrationId }),

  async find({ aws }, { name, properties: { ApiId } }) {
    const gateway = aws.client(ApiGatewayV2Client);
    const live = await findInPages(
      (NextToken) => gateway.send(new GetIntegrationsCommand({ ApiId, NextToken })),
      ({ Description }) => hasMark(Description, name),
    );
    return live && madeOf(live);
  },

  create: ({ aws, now }, { name, properties, checkpoint }) =>
    gatewayCall(now, checkpoint, async () => {
      const command = new CreateIntegrationCommand({
        ...properties,
        Description: marked(properties.Description, name),
        ResponseParameters: responseParametersOf(properties),
      });
      return madeOf(await aws.client(ApiGatewayV2Client).send(command));
    }),

  update({ aws, now }, request) {
    const gateway = aws.client(ApiGatewayV2Client);
    const { ApiId } = request.properties;
    return gatewaySubsteps(now, request.checkpoint, async () => {
      const { ProtocolType = 'HTTP' } = await gateway.send(new GetApiCommand({ ApiId }));
      await gateway.send(new UpdateIntegrationCommand(changesOf(request, TIMEOUTS[ProtocolType])));
    });
  },

  delete({ aws, now }, { physicalId: IntegrationId, properties: { ApiId }, checkpoint }) {
    const command = new DeleteIntegrationCommand({ ApiId, IntegrationId });
    return gatewaySubsteps(now, checkpoint, () => unlessMissing(aws.client(ApiGatewayV2Client).send(command)));
  },

  async read({ aws }, { physicalId: IntegrationId, properties }) {
    const { ApiId } = properties;
    const command = new GetIntegrationCommand({ ApiId, IntegrationId });
    const live = await unlessMissing(aws.client(ApiGatewayV2Client).send(command));
    if (!live) return undefined;
    const found = {
      ...pick({ ...live, ApiId }, ...schema.keyof().options),
      Description: unmarked(live.Description),
      ResponseParameters: mapValues(live.ResponseParameters ?? {}, (byDestination) => ({
        ResponseParameters: Object.entries(byDestination).map(([Destination, Source]) => ({ Destination, Source })),
      })),
    };
    return { properties: asDeclared(found, properties, DEFAULTS), attributes: { IntegrationId } };
  },
};

function madeOf({ IntegrationId: id }: Integration): Made {
  return withIdAttribute('IntegrationId', id);
}

function responseParametersOf({ ResponseParameters: byStatus }: Properties): Integration['ResponseParameters'] {
  return (
    byStatus &&
    mapValues(byStatus, ({ ResponseParameters = [] }) =>
      Object.fromEntries(ResponseParameters.map(({ Destination, Source }) => [Destination, Source])),
    )
  );
}

function changesOf(request: UpdateRequest<Properties>, defaultTimeout: number): UpdateIntegrationCommandInput {
  const { previous, properties } = request;
  const { ApiId, IntegrationType, IntegrationSubtype, RequestParameters } = properties;
  return {
    ApiId,
    IntegrationId: request.physicalId,
    // AWS checks an update against the type that it is sent, and a subtype against the parameters.
    IntegrationType,
    IntegrationSubtype,
    ...differences(previous, properties, {
      ConnectionId: '',
      ConnectionType: 'INTERNET',
      ContentHandlingStrategy: '' as ContentHandlingStrategy,
      CredentialsArn: '',
      Description: '',
      IntegrationMethod: IntegrationType === 'AWS_PROXY' && !IntegrationSubtype ? 'POST' : '',
      IntegrationSubtype: '',
      IntegrationUri: '',
      PassthroughBehavior: 'WHEN_NO_MATCH',
      PayloadFormatVersion: '1.0',
      TemplateSelectionExpression: '',
      TimeoutInMillis: defaultTimeout,
      TlsConfig: {},
    }),
    ...(changed(request, 'RequestParameters') && {
      RequestParameters: withRemovedBlank(previous.RequestParameters, RequestParameters, ''),
    }),
    // A subtype's parameters are replaced as a whole, and a blank one is refused.
    ...(IntegrationSubtype !== undefined && { RequestParameters: RequestParameters ?? {} }),
    ...(changed(request, 'RequestTemplates') && {
      RequestTemplates: withRemovedBlank(previous.RequestTemplates, properties.RequestTemplates, ''),
    }),
    ...(changed(request, 'ResponseParameters') && {
      ResponseParameters: withRemovedBlank(responseParametersOf(previous), responseParametersOf(properties), {}),
    }),
  };
}
