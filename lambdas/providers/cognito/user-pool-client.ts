import {
  CognitoIdentityProviderClient as CognitoClient,
  CreateUserPoolClientCommand,
  DeleteUserPoolClientCommand,
  DescribeUserPoolClientCommand,
  type ExplicitAuthFlowsType,
  type FeatureType,
  type OAuthFlowType,
  paginateListUserPoolClients,
  type PreventUserExistenceErrorTypes,
  type TimeUnitsType,
  UpdateUserPoolClientCommand,
  type UserPoolClientType,
} from '@aws-sdk/client-cognito-identity-provider';
import * as z from 'zod';
import { CdkwaveError } from '../../contract/errors';
import type { Made, Provider } from '../provider';
import { asDeclared } from '../shared/as-declared';
import { present } from '../shared/errors';
import { idLike, PLAIN } from '../shared/ids';
import { findFirst } from '../shared/pages';
import { pick, toJson } from '../shared/properties';
import { type FieldResets, withResets } from '../shared/removals';
import { flag, number, oneOf, partial, text, textList } from '../shared/schema';
import { retrying, runSubsteps } from '../shared/steps';
import { COGNITO_RETRY, PAGE_SIZE, unlessMissing } from './api';

const unit = oneOf<TimeUnitsType>();
const settings = partial({
  AccessTokenValidity: number,
  AllowedOAuthFlows: z.array(oneOf<OAuthFlowType>()),
  AllowedOAuthFlowsUserPoolClient: flag,
  AllowedOAuthScopes: textList,
  AnalyticsConfiguration: partial({
    ApplicationArn: text,
    ApplicationId: text,
    ExternalId: text,
    RoleArn: text,
    UserDataShared: flag,
  }),
  AuthSessionValidity: number,
  CallbackURLs: textList,
  ClientName: text,
  DefaultRedirectURI: text,
  EnablePropagateAdditionalUserContextData: flag,
  EnableTokenRevocation: flag,
  ExplicitAuthFlows: z.array(oneOf<ExplicitAuthFlowsType>()),
  IdTokenValidity: number,
  LogoutURLs: textList,
  PreventUserExistenceErrors: oneOf<PreventUserExistenceErrorTypes>(),
  ReadAttributes: textList,
  RefreshTokenRotation: z.strictObject({ Feature: oneOf<FeatureType>(), RetryGracePeriodSeconds: number.optional() }),
  RefreshTokenValidity: number,
  SupportedIdentityProviders: textList,
  TokenValidityUnits: partial({ AccessToken: unit, IdToken: unit, RefreshToken: unit }),
  WriteAttributes: textList,
});
const SETTINGS = settings.keyof().options;
const schema = z.strictObject({ ...settings.shape, UserPoolId: text, GenerateSecret: flag.optional() });
type Properties = z.infer<typeof schema>;

const DEFAULTS = {
  AllowedOAuthFlowsUserPoolClient: [false],
  AuthSessionValidity: [3],
  EnablePropagateAdditionalUserContextData: [false],
  EnableTokenRevocation: [true],
  GenerateSecret: [false],
  PreventUserExistenceErrors: ['LEGACY'],
  RetryGracePeriodSeconds: [0],
  UserDataShared: [false],
};

export const userPoolClient: Provider<Properties> = {
  type: 'AWS::Cognito::UserPoolClient',
  schema,
  recovery: 'name',
  // Names are not unique, so a chosen one is no identity, and is not checked to be free.
  naming: { maxLength: 128 },
  volatile: ['Name'],
  isId: idLike(PLAIN, 'ClientId'),
  attributesOf: (ClientId) => ({ ClientId }),

  async find({ aws }, { name, properties: { UserPoolId, ClientName } }) {
    const cognito = aws.client(CognitoClient);
    const id = await unlessMissing(idOfNamed(cognito, UserPoolId, ClientName ?? name));
    if (id === undefined) return undefined;
    if (ClientName === undefined) return madeOf(await describe(cognito, UserPoolId, id));
    throw new CdkwaveError(
      'OUTCOME_UNKNOWN',
      `Client ${id} of user pool ${UserPoolId} is named ${ClientName}, but a client has no tags, so nothing proves that this create made it.`,
    );
  },

  create: ({ aws, now }, { name, properties, checkpoint }) =>
    retrying(now, COGNITO_RETRY.transient, checkpoint, async () => {
      const command = new CreateUserPoolClientCommand({ ...properties, ClientName: properties.ClientName ?? name });
      return madeOf(present((await aws.client(CognitoClient).send(command)).UserPoolClient, 'client'));
    }),

  update: ({ aws, now }, request) =>
    retrying(now, COGNITO_RETRY.transient, request.checkpoint, async () => {
      const cognito = aws.client(CognitoClient);
      const { physicalId: ClientId, properties } = request;
      const { UserPoolId, EnableTokenRevocation = true } = properties;
      // UpdateUserPoolClient resets much of what it is not sent, so it gets every setting.
      const command = new UpdateUserPoolClientCommand({
        ...withResets<z.infer<typeof settings>>(request.previous, pick(properties, ...SETTINGS), resetsFor(properties)),
        UserPoolId,
        ClientId,
        ClientName: properties.ClientName ?? (await describe(cognito, UserPoolId, ClientId)).ClientName,
        EnableTokenRevocation,
      });
      await cognito.send(command);
      return { attributes: toJson({ Name: command.input.ClientName }) };
    }),

  delete: ({ aws, now }, { physicalId: ClientId, properties: { UserPoolId }, checkpoint }) =>
    runSubsteps(now, COGNITO_RETRY, checkpoint, [
      () => unlessMissing(aws.client(CognitoClient).send(new DeleteUserPoolClientCommand({ UserPoolId, ClientId }))),
    ]),

  async read({ aws }, { physicalId, properties }) {
    const live = await unlessMissing(describe(aws.client(CognitoClient), properties.UserPoolId, physicalId));
    if (!live) return undefined;
    const found = { ...pick(live, 'UserPoolId', ...SETTINGS), GenerateSecret: Boolean(live.ClientSecret) };
    return {
      ...pick(madeOf(live), 'attributes', 'secretAttributes'),
      properties: asDeclared(found, properties, DEFAULTS),
    };
  },
};

const UNIT_SECONDS = { seconds: 1, minutes: 60, hours: 3600, days: 86_400 };

function resetsFor({ TokenValidityUnits: units = {} }: Properties): FieldResets<z.infer<typeof settings>> {
  const inUnits = (seconds: number, unit: TimeUnitsType): number | undefined =>
    Math.floor(seconds / UNIT_SECONDS[unit]) || undefined;
  return {
    AccessTokenValidity: inUnits(UNIT_SECONDS.hours, units.AccessToken ?? 'hours'),
    IdTokenValidity: inUnits(UNIT_SECONDS.hours, units.IdToken ?? 'hours'),
    RefreshTokenValidity: inUnits(30 * UNIT_SECONDS.days, units.RefreshToken ?? 'days'),
    TokenValidityUnits: { AccessToken: 'hours', IdToken: 'hours', RefreshToken: 'days' },
    AllowedOAuthFlows: [],
    AllowedOAuthFlowsUserPoolClient: false,
    AllowedOAuthScopes: [],
    AuthSessionValidity: 3,
    CallbackURLs: [],
    EnablePropagateAdditionalUserContextData: false,
    ExplicitAuthFlows: ['ALLOW_REFRESH_TOKEN_AUTH', 'ALLOW_USER_SRP_AUTH', 'ALLOW_CUSTOM_AUTH'],
    LogoutURLs: [],
    PreventUserExistenceErrors: 'LEGACY',
    RefreshTokenRotation: { Feature: 'DISABLED', RetryGracePeriodSeconds: 0 },
    SupportedIdentityProviders: [],
  };
}

function madeOf({ ClientId, ClientName: Name, ClientSecret }: UserPoolClientType): Made {
  return {
    physicalId: present(ClientId, 'client id'),
    attributes: toJson({ ClientId, Name, ClientSecret: ClientSecret || undefined }),
    secretAttributes: ClientSecret ? ['ClientSecret'] : [],
  };
}

async function describe(cognito: CognitoClient, UserPoolId: string, ClientId: string): Promise<UserPoolClientType> {
  const { UserPoolClient } = await cognito.send(new DescribeUserPoolClientCommand({ UserPoolId, ClientId }));
  return present(UserPoolClient, 'client');
}

async function idOfNamed(client: CognitoClient, UserPoolId: string, name: string): Promise<string | undefined> {
  const pages = paginateListUserPoolClients({ client }, { UserPoolId, MaxResults: PAGE_SIZE });
  return (await findFirst(pages, (page) => page.UserPoolClients?.find((each) => each.ClientName === name)))?.ClientId;
}
