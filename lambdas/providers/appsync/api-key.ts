import {
  type ApiKey,
  AppSyncClient,
  CreateApiKeyCommand,
  DeleteApiKeyCommand,
  paginateListApiKeys,
  UpdateApiKeyCommand,
} from '@aws-sdk/client-appsync';
import { createHash } from 'node:crypto';
import type * as z from 'zod';
import { CdkwaveError } from '../../contract/errors';
import type { Context, Made, Provider } from '../provider';
import { ignoring, present } from '../shared/errors';
import { arnOf } from '../shared/ids';
import { findFirst } from '../shared/pages';
import { changed, toJson } from '../shared/properties';
import { number, partial, text } from '../shared/schema';
import { type RetryRules, runSubstep, runSubsteps } from '../shared/steps';

// Cloud Control can make these too, but its identifier is the key itself, and ids are stored and shown as they are.
// Here the id is `API|sha256-DIGEST`, and the key is found again by listing. cdkd's `API|KEY` works as well.

const schema = partial({ Description: text, Expires: number }).extend({ ApiId: text });
type Properties = z.infer<typeof schema>;

const RETRY: RetryRules = { busy: ['ConcurrentModificationException'] };
const GONE = ['NotFoundException'];
const HOUR_SECONDS = 3600;
const DEFAULT_LIFE_SECONDS = 7 * 24 * HOUR_SECONDS;

export const apiKey: Provider<Properties> = {
  type: 'AWS::AppSync::ApiKey',
  schema,
  // A key has no name, tag or client token.
  recovery: 'none',
  isId: (physicalId) => /^[^|:]+\|(sha256|da\d)-[\w-]+$/.test(physicalId),

  // For an import, which is given the key or its ARN.
  async find(context, { properties: { ApiId }, name }) {
    const live = await get(context, ApiId, name);
    return live && madeOf(context, ApiId, live);
  },

  create: (context, { properties: { ApiId, Description: description, Expires: expires }, checkpoint }) =>
    runSubstep(context.now, RETRY, checkpoint, async () => {
      const command = new CreateApiKeyCommand({ apiId: ApiId, description, expires });
      return madeOf(context, ApiId, (await context.aws.client(AppSyncClient).send(command)).apiKey);
    }),

  update: (context, request) =>
    runSubsteps(context.now, RETRY, request.checkpoint, [
      async () => {
        const { ApiId: apiId, Description: description = '', Expires } = request.properties;
        const live = await get(context, apiId, request.physicalId);
        if (!live) {
          throw new CdkwaveError(
            'RESOURCE_FAILED',
            'The key no longer exists: AppSync deletes one 60 days after it expires. Give it a new logical id, so that another is made.',
          );
        }
        const byDefault = Math.floor(context.now() / 1000) + DEFAULT_LIFE_SECONDS;
        // AppSync refuses a date less than a day away, so one that has not changed is not sent again.
        const expires = changed(request, 'Expires') ? (Expires ?? byDefault) : undefined;
        const command = new UpdateApiKeyCommand({ apiId, id: live.id, description, expires });
        await context.aws.client(AppSyncClient).send(command);
      },
    ]),

  delete: (context, { physicalId, properties: { ApiId: apiId }, checkpoint }) =>
    runSubsteps(context.now, RETRY, checkpoint, [
      async () => {
        const { id } = (await get(context, apiId, physicalId)) ?? {};
        if (id) await ignoring(GONE, context.aws.client(AppSyncClient).send(new DeleteApiKeyCommand({ apiId, id })));
      },
    ]),

  async read(context, { physicalId, properties: { ApiId, Expires } }) {
    const live = await get(context, ApiId, physicalId);
    if (!live) return undefined;
    // AppSync rounds the date down to the hour.
    const hourOf = (seconds = 0): number => Math.floor(seconds / HOUR_SECONDS);
    const { attributes, secretAttributes } = madeOf(context, ApiId, live);
    return {
      properties: toJson({
        ApiId,
        Description: live.description || undefined,
        Expires: hourOf(live.expires) === hourOf(Expires) ? Expires : live.expires,
      }),
      attributes,
      secretAttributes,
    };
  },
};

function digestOf(key: string): string {
  return `sha256-${createHash('sha256').update(key).digest('hex').slice(0, 24)}`;
}

function madeOf({ env }: Context, apiId: string, live: ApiKey | undefined): Made {
  const key = present(live?.id, 'API key');
  const attributes = { ApiKey: key, ApiKeyId: key, Arn: arnOf(env, 'appsync', `apis/${apiId}/apikey/${key}`) };
  return {
    physicalId: `${apiId}|${digestOf(key)}`,
    ref: attributes.Arn,
    attributes,
    secretAttributes: Object.keys(attributes),
  };
}

/** `id` ends with the key or its digest. */
function get({ aws }: Context, apiId: string, id: string): Promise<ApiKey | undefined> {
  const wanted = id.slice(id.lastIndexOf('|') + 1);
  const found = findFirst(paginateListApiKeys({ client: aws.client(AppSyncClient) }, { apiId }), ({ apiKeys }) =>
    apiKeys?.find(({ id: key = '' }) => key === wanted || digestOf(key) === wanted),
  );
  return ignoring(GONE, found);
}
