import {
  AppSyncClient,
  GetIntrospectionSchemaCommand,
  GetSchemaCreationStatusCommand,
  StartSchemaCreationCommand,
} from '@aws-sdk/client-appsync';
import type * as z from 'zod';
import { faultOf } from '../../aws/faults';
import { readS3Text, s3LocationOf } from '../../aws/s3-text';
import { CdkwaveError, messageOf } from '../../contract/errors';
import { type JsonObject, sameValue } from '../../contract/json';
import { type Context, done, type Pending, pending, type Provider } from '../provider';
import { ignoring } from '../shared/errors';
import { toJson } from '../shared/properties';
import { partial, text } from '../shared/schema';
import { type RetryRules, runSubstep, runSubsteps } from '../shared/steps';
import { sameSchema } from './sdl';

const schema = partial({ Definition: text, DefinitionS3Location: text })
  .extend({ ApiId: text })
  .refine(
    ({ Definition, DefinitionS3Location }) => (Definition ?? DefinitionS3Location) !== undefined,
    'expected Definition or DefinitionS3Location',
  );
type Properties = z.infer<typeof schema>;

const RETRY: RetryRules = { busy: ['ConcurrentModificationException'] };
const POLL_MS = 1000;
/** Several times what AppSync takes. */
const MOST_BYTES = 8 << 20;

export const graphqlSchema: Provider<Properties> = {
  type: 'AWS::AppSync::GraphQLSchema',
  schema,
  recovery: 'repeat',
  sharedIds: true,
  attributesOf: (apiId) => ({ ...attributesOf(apiId), Ref: refOf(apiId) }),
  // The registry lists no create-only property for this type, and CloudFormation's reference does.
  replaces: (previous, desired) => (sameValue(previous.ApiId, desired.ApiId) ? [] : ['ApiId']),
  slots: (properties) => [slotOf(properties)],
  occupied: async (context, properties) =>
    (await liveSchema(context, properties.ApiId)) === undefined ? [] : [slotOf(properties)],

  create: (context, { properties, checkpoint }) =>
    runSubstep(context.now, RETRY, checkpoint, async () => {
      await start(context, properties);
      return { physicalId: properties.ApiId, ref: refOf(properties.ApiId), attributes: attributesOf(properties.ApiId) };
    }),

  complete: (context, { properties, checkpoint }) =>
    runSubsteps(context.now, RETRY, checkpoint, [() => untilCompiled(context, properties)]),

  update: (context, { properties, checkpoint }) =>
    runSubsteps(context.now, RETRY, checkpoint, [
      () => start(context, properties),
      () => untilCompiled(context, properties),
    ]),

  // AppSync cannot take a schema off an API, and an empty one in its place would cut off other stacks' resolvers.
  delete: async () => done(),

  async read(context, { properties: { ApiId, Definition, DefinitionS3Location } }) {
    const live = await liveSchema(context, ApiId);
    if (live === undefined) return undefined;
    // A file is not fetched again. The schema is shown beside its location, so that drift has a baseline to go by.
    const shown = Definition !== undefined && sameSchema(Definition, live) ? Definition : live;
    return { properties: toJson({ ApiId, Definition: shown, DefinitionS3Location }), attributes: attributesOf(ApiId) };
  },
};

function slotOf({ ApiId }: Properties): string {
  return `graphql-schema:${ApiId}`;
}

function refOf(apiId: string): string {
  return `${apiId}GraphQLSchema`;
}

function attributesOf(apiId: string): JsonObject {
  return { Id: refOf(apiId) };
}

async function start(context: Context, { ApiId, Definition, DefinitionS3Location = '' }: Properties): Promise<void> {
  const definition = Buffer.from(Definition ?? (await fetched(context, DefinitionS3Location)));
  await context.aws.client(AppSyncClient).send(new StartSchemaCreationCommand({ apiId: ApiId, definition }));
}

async function fetched({ aws }: Context, url: string): Promise<string> {
  const unusable = (why: string, cause?: unknown): CdkwaveError =>
    new CdkwaveError('RESOURCE_FAILED', `DefinitionS3Location, ${url}, ${why}`, { cause });
  const location = s3LocationOf(url);
  if (!location) throw unusable('is not the address of an object. Give it as s3://BUCKET/KEY.');
  const definition = await readS3Text(aws, location, MOST_BYTES).catch((error: unknown) => {
    if (faultOf(error) !== 'refused') throw error;
    throw unusable(`cannot be read (${messageOf(error)}). Check that the object is there.`, error);
  });
  if (definition === undefined) throw unusable('is too large for a schema. Check that it is the right object.');
  return definition;
}

/** AppSync accepts any text at first, and says later whether it was a schema. */
async function untilCompiled({ aws }: Context, { ApiId }: Properties): Promise<Pending | undefined> {
  const command = new GetSchemaCreationStatusCommand({ apiId: ApiId });
  const { status, details = 'It gave no reason' } = await aws.client(AppSyncClient).send(command);
  if (status === 'SUCCESS' || status === 'ACTIVE') return undefined;
  if (status !== 'FAILED') return pending('AppSync has yet to compile the schema', POLL_MS);
  throw new CdkwaveError(
    'RESOURCE_FAILED',
    `AppSync refused the schema: ${details.trim().replace(/\.$/, '')}. Correct it in the app.`,
  );
}

/** Undefined if the API is gone, or has never had a valid schema. */
async function liveSchema({ aws }: Context, apiId: string): Promise<string | undefined> {
  const appsync = aws.client(AppSyncClient);
  const creation = await ignoring(['NotFoundException'], appsync.send(new GetSchemaCreationStatusCommand({ apiId })));
  if (!creation || creation.status === 'NOT_APPLICABLE') return undefined;
  const command = new GetIntrospectionSchemaCommand({ apiId, format: 'SDL', includeDirectives: true });
  const answer = await ignoring(['NotFoundException', 'GraphQLSchemaException'], appsync.send(command));
  return new TextDecoder().decode(answer?.schema).trim() || undefined;
}
