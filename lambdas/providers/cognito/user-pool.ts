import {
  AddCustomAttributesCommand,
  CognitoIdentityProviderClient as CognitoClient,
  CreateUserPoolCommand,
  DeleteUserPoolCommand,
  DescribeUserPoolCommand,
  GetUserPoolMfaConfigCommand,
  paginateListUserPools,
  SetUserPoolMfaConfigCommand,
  TagResourceCommand,
  UntagResourceCommand,
  UpdateUserPoolCommand,
  type UserPoolType,
} from '@aws-sdk/client-cognito-identity-provider';
import type { Environment } from '../../contract/environment';
import { type JsonObject, sameValue } from '../../contract/json';
import type { Made, Provider, UpdateRequest } from '../provider';
import { asDeclared } from '../shared/as-declared';
import { present, updateNotSupported } from '../shared/errors';
import { arnOf, idLike } from '../shared/ids';
import { changed, pick, toJson, unlessEmpty } from '../shared/properties';
import { retrying, runSubsteps } from '../shared/steps';
import { hasOperationTag, tagSubsteps } from '../shared/tags';
import { COGNITO_RETRY, PAGE_SIZE, unlessMissing } from './api';
import { attributesToAdd, schemaOf } from './attributes';
import { factorsInput, mfaGoesFirst, mfaProperties, passkeysInput, usesMfa, withPasskeyResets } from './mfa';
import { settingsToSend } from './user-pool-resets';
import { MFA, POOL_DEFAULTS, type PoolProperties, poolSchema, SETTINGS, SIGN_IN } from './user-pool-schema';

const ATTRIBUTES_A_CALL = 25;

export const userPool: Provider<PoolProperties> = {
  type: 'AWS::Cognito::UserPool',
  schema: poolSchema,
  recovery: 'tag',
  // Names are not unique, so a chosen one is no identity.
  naming: { maxLength: 128 },
  tagProperty: 'UserPoolTags',
  isId: idLike(/^[\w-]+_\w+$/, 'Arn'),
  attributesOf,

  async find({ aws, env }, request) {
    const client = aws.client(CognitoClient);
    const name = request.properties.UserPoolName ?? request.name;
    for await (const { UserPools = [] } of paginateListUserPools({ client }, { MaxResults: PAGE_SIZE })) {
      for (const { Id = '' } of UserPools.filter(({ Name }) => Name === name)) {
        if (hasOperationTag(request, (await unlessMissing(describe(client, Id)))?.UserPoolTags)) return madeOf(Id, env);
      }
    }
    return undefined;
  },

  create: ({ aws, env, now }, { name, properties, tags, checkpoint }) =>
    retrying(now, COGNITO_RETRY.transient, checkpoint, async () => {
      const command = new CreateUserPoolCommand({
        ...pick(properties, ...SETTINGS, ...SIGN_IN),
        PoolName: properties.UserPoolName ?? name,
        Schema: unlessEmpty(properties.Schema ?? []),
        UserPoolTags: unlessEmpty(tags),
      });
      return madeOf(present((await aws.client(CognitoClient).send(command)).UserPool?.Id, 'user pool id'), env);
    }),

  // CreateUserPool knows only MFA by text message.
  complete: ({ aws, now }, { physicalId, properties, checkpoint }) =>
    runSubsteps(now, COGNITO_RETRY, checkpoint, [
      usesMfa(properties) && (() => setMfa(aws.client(CognitoClient), physicalId, properties, properties)),
    ]),

  update({ aws, env, now }, request) {
    const cognito = aws.client(CognitoClient);
    const { physicalId: id, previous, properties } = request;
    const ResourceArn = arnOf(env, 'cognito-idp', `userpool/${id}`);
    const reconfigured = changed(request, 'UserPoolName', ...SETTINGS);
    const needsMfa = (reconfigured || changed(request, ...MFA)) && (usesMfa(previous) || usesMfa(properties));
    return runSubsteps(now, COGNITO_RETRY, request.checkpoint, [
      changed(request, 'Schema', ...SIGN_IN) &&
        (async () => refuseUnsupportedChanges(await describe(cognito, id), request)),
      mfaGoesFirst(previous, properties) && (() => setMfa(cognito, id, properties, previous)),
      reconfigured && (() => reconfigure(cognito, request)),
      needsMfa && (() => setMfa(cognito, id, properties, withPasskeyResets(previous, properties))),
      ...tagSubsteps(request, {
        add: (Tags) => cognito.send(new TagResourceCommand({ ResourceArn, Tags })),
        remove: (TagKeys) => cognito.send(new UntagResourceCommand({ ResourceArn, TagKeys })),
      }),
      // Last, because it cannot be undone.
      changed(request, 'Schema') && (() => addAttributes(cognito, request)),
    ]);
  },

  delete: ({ aws, now }, { physicalId: UserPoolId, checkpoint }) =>
    runSubsteps(now, COGNITO_RETRY, checkpoint, [
      () => unlessMissing(aws.client(CognitoClient).send(new DeleteUserPoolCommand({ UserPoolId }))),
    ]),

  async read({ aws, env }, { physicalId: UserPoolId, properties }) {
    const cognito = aws.client(CognitoClient);
    const live = await unlessMissing(describe(cognito, UserPoolId));
    if (!live) return undefined;
    const found = {
      ...pick(live, ...SETTINGS, ...SIGN_IN, 'UserPoolTags'),
      ...mfaProperties(await cognito.send(new GetUserPoolMfaConfigCommand({ UserPoolId }))),
      UserPoolName: live.Name,
      Schema: schemaOf(live.SchemaAttributes, properties.Schema),
    };
    // AWS fills in each of these from another setting.
    const { Policies, LambdaConfig: { PreTokenGeneration: LambdaArn = '' } = {} } = live;
    const mirrors = {
      UnusedAccountValidityDays: [Policies?.PasswordPolicy?.TemporaryPasswordValidityDays ?? 7],
      PreTokenGeneration: [live.LambdaConfig?.PreTokenGenerationConfig?.LambdaArn ?? ''],
      PreTokenGenerationConfig: [{ LambdaArn, LambdaVersion: 'V1_0' }],
      SnsRegion: [env.region],
    };
    return {
      properties: asDeclared(found, properties, { ...POOL_DEFAULTS, ...mirrors }),
      attributes: attributesOf(UserPoolId, env),
    };
  },
};

function attributesOf(UserPoolId: string, env: Environment): JsonObject {
  const ProviderName = `cognito-idp.${env.region}.${env.urlSuffix}/${UserPoolId}`;
  const Arn = arnOf(env, 'cognito-idp', `userpool/${UserPoolId}`);
  return { UserPoolId, Arn, ProviderName, ProviderURL: `https://${ProviderName}` };
}

function madeOf(physicalId: string, env: Environment): Made {
  return { physicalId, attributes: attributesOf(physicalId, env) };
}

async function describe(cognito: CognitoClient, UserPoolId: string): Promise<UserPoolType> {
  return present((await cognito.send(new DescribeUserPoolCommand({ UserPoolId }))).UserPool, 'user pool');
}

function setMfa(
  cognito: CognitoClient,
  UserPoolId: string,
  factors: PoolProperties,
  passkeys: PoolProperties,
): Promise<unknown> {
  return cognito.send(
    new SetUserPoolMfaConfigCommand({ UserPoolId, ...factorsInput(factors), ...passkeysInput(passkeys) }),
  );
}

/** Compares with the live pool, not the previous properties, so that rolling back a refused update is not refused. */
function refuseUnsupportedChanges(live: UserPoolType, request: UpdateRequest<PoolProperties>): void {
  const wanted = pick(request.properties, ...SIGN_IN);
  const found = asDeclared(pick(live, ...SIGN_IN), wanted, { CaseSensitive: [true] });
  const fixed = SIGN_IN.filter(
    (name) => changed(request, name) && !sameValue(found[name], toJson<JsonObject>(wanted)[name]),
  );
  if (fixed.length > 0) {
    throw updateNotSupported(fixed.join(', '), 'Put it back, or give the pool a new logical id and move its users.');
  }
  attributesToAdd(live.SchemaAttributes, request.previous.Schema, request.properties.Schema);
}

/** UpdateUserPool resets much of what it is not sent, so it gets every setting, and what is managed elsewhere as it is. */
async function reconfigure(cognito: CognitoClient, request: UpdateRequest<PoolProperties>): Promise<void> {
  const { physicalId: UserPoolId, properties } = request;
  const live = await describe(cognito, UserPoolId);
  const tags = Object.entries(live.UserPoolTags ?? {}).filter(([key]) => !key.startsWith('aws:'));
  const settings = settingsToSend(request.previous, properties);
  const command = new UpdateUserPoolCommand({
    ...pick(live, 'MfaConfiguration', 'KeyConfiguration', 'IssuerConfiguration'),
    ...settings,
    // A pool from before there were tiers stays in the one that it was put in.
    UserPoolTier: settings.UserPoolTier ?? live.UserPoolTier,
    UserPoolId,
    PoolName: properties.UserPoolName ?? live.Name,
    UserPoolTags: unlessEmpty(Object.fromEntries(tags)),
  });
  await cognito.send(command);
}

async function addAttributes(cognito: CognitoClient, request: UpdateRequest<PoolProperties>): Promise<void> {
  const { physicalId: UserPoolId, previous, properties } = request;
  const added = attributesToAdd(
    (await describe(cognito, UserPoolId)).SchemaAttributes,
    previous.Schema,
    properties.Schema,
  );
  while (added.length > 0) {
    const CustomAttributes = added.splice(0, ATTRIBUTES_A_CALL);
    await cognito.send(new AddCustomAttributesCommand({ UserPoolId, CustomAttributes }));
  }
}
