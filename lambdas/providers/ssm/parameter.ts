import {
  AddTagsToResourceCommand,
  DeleteParameterCommand,
  GetParametersCommand,
  ListTagsForResourceCommand,
  paginateDescribeParameters,
  type Parameter,
  type ParameterMetadata,
  type ParameterTier,
  type ParameterType,
  PutParameterCommand,
  RemoveTagsFromResourceCommand,
  SSMClient,
} from '@aws-sdk/client-ssm';
import * as z from 'zod';
import type { Environment } from '../../contract/environment';
import { CdkwaveError } from '../../contract/errors';
import type { JsonObject } from '../../contract/json';
import {
  type Context,
  done,
  type Existing,
  type Made,
  type Provider,
  type Step,
  type Tags,
  type UpdateRequest,
} from '../provider';
import { batched } from '../shared/batched';
import { ignoring, updateNotSupported } from '../shared/errors';
import { arnOf, idLike, isoTime, PLAIN } from '../shared/ids';
import { Patience } from '../shared/patience';
import { changed, toJson, unlessEmpty } from '../shared/properties';
import { oneOf, text, textMap } from '../shared/schema';
import { changedAttributes } from '../shared/string-attributes';
import { fromTagList, syncTags, tagListOrNone, toTagList } from '../shared/tags';

const schema = z.strictObject({
  Name: text.optional(),
  Type: oneOf<ParameterType>().refine(
    (type) => type !== 'SecureString',
    'a template cannot make a SecureString parameter; use a Secrets Manager secret',
  ),
  Value: text,
  Description: text.optional(),
  AllowedPattern: text.optional(),
  DataType: text.optional(),
  Policies: text.optional(),
  Tier: oneOf<ParameterTier>().optional(),
  Tags: textMap.optional(),
});
type Properties = z.infer<typeof schema>;

/** An overwrite keeps whatever it does not mention. */
const RESETS = { Description: '', AllowedPattern: '', DataType: 'text', Policies: '[{}]' };
const IMAGE_CHECK_MS = 10 * 60_000;

export const parameter: Provider<Properties> = {
  type: 'AWS::SSM::Parameter',
  schema,
  recovery: 'name',
  // The CDK builds a generated name's ARN as if it had no leading slash, and SSM reserves these two prefixes.
  naming: { property: 'Name', maxLength: 900, decorate: (name) => (/^(aws|ssm)/i.test(name) ? `p-${name}` : name) },
  takenError: 'ParameterAlreadyExists',
  tagProperty: 'Tags',
  echoes: { Type: 'Type', Value: 'Value' },
  isId: idLike(PLAIN, 'Arn'),
  attributesOf,

  async find({ aws, env }, { name, properties }) {
    const ssm = aws.client(SSMClient);
    const live = await get(ssm, name);
    return live && { ...madeOf(name, properties, env), birthmark: birthmarkOf(live), tags: () => tagsOf(ssm, name) };
  },

  async create({ aws, env }, { name, properties, tags }) {
    const input = { ...properties, Name: name, Tags: tagListOrNone(tags) };
    await aws.client(SSMClient).send(new PutParameterCommand(input));
    return done(madeOf(name, properties, env));
  },

  complete: imageAccepted,

  async update(context, request) {
    if (request.checkpoint === undefined) await write(context.aws.client(SSMClient), request);
    const step = await imageAccepted(context, request);
    return step.status === 'done' ? done(madeOf(request.physicalId, request.properties, context.env)) : step;
  },

  async delete({ aws }, { physicalId }) {
    await ignoring(['ParameterNotFound'], aws.client(SSMClient).send(new DeleteParameterCommand({ Name: physicalId })));
    return done();
  },

  async read({ aws, env }, { physicalId, tags, justMade }) {
    const ssm = aws.client(SSMClient);
    const [live, described] = await Promise.all([get(ssm, physicalId), describe(ssm, physicalId)]);
    if (!live) return undefined;
    const { Description, AllowedPattern, Tier, Policies = [] } = described ?? {};
    const echoed = { Type: live.Type, Value: live.Type === 'SecureString' ? undefined : live.Value };
    return {
      properties: toJson({
        ...echoed,
        Name: physicalId,
        Description: Description || undefined,
        AllowedPattern: AllowedPattern || undefined,
        DataType: live.DataType,
        Tier,
        Policies: unlessEmpty(Policies) && `[${Policies.map(({ PolicyText }) => PolicyText).join(',')}]`,
        Tags: justMade ? tags : await tagsOf(ssm, physicalId),
      }),
      attributes: toJson({ ...echoed, ...attributesOf(physicalId, env) }),
      birthmark: birthmarkOf(live),
    };
  },
};

async function write(ssm: SSMClient, request: UpdateRequest<Properties>): Promise<void> {
  const { physicalId: Name, previous, properties } = request;
  const toStandard = changed(request, 'Tier') && (properties.Tier ?? 'Standard') === 'Standard';
  // AWS is asked because `previous` may be an upgrade that failed.
  if (toStandard && (await describe(ssm, Name))?.Tier === 'Advanced') {
    throw updateNotSupported('The Tier of an Advanced parameter', 'Keep it Advanced, or give it a new name.');
  }
  if (changed(request, 'Type', 'Value', 'Description', 'AllowedPattern', 'DataType', 'Policies', 'Tier')) {
    const resets = changedAttributes(RESETS, previous, properties);
    await ssm.send(new PutParameterCommand({ ...properties, ...resets, Name, Tags: undefined, Overwrite: true }));
  }
  const resource = { ResourceType: 'Parameter', ResourceId: Name } as const;
  await syncTags(request, {
    add: (tags) => ssm.send(new AddTagsToResourceCommand({ ...resource, Tags: toTagList(tags) })),
    remove: (TagKeys) => ssm.send(new RemoveTagsFromResourceCommand({ ...resource, TagKeys })),
  });
}

/** SSM checks an AMI id after it has answered, and drops the write without a word if the check fails. */
async function imageAccepted({ aws, now }: Context, request: Existing<Properties>): Promise<Step<undefined>> {
  const { physicalId, properties, checkpoint } = request;
  if (properties.DataType !== 'aws:ec2:image') return done();
  if ((await get(aws.client(SSMClient), physicalId))?.Value === properties.Value) return done();
  const patience = new Patience(now, checkpoint);
  if (!patience.hasWaited(IMAGE_CHECK_MS)) return patience.wait('SSM is checking the image', 2000);
  throw new CdkwaveError(
    'RESOURCE_FAILED',
    `SSM did not accept the value of ${physicalId}. Use the id of an image that is available in this account and region.`,
  );
}

function attributesOf(name: string, env: Environment): JsonObject {
  return { Arn: arnOf(env, 'ssm', `parameter/${name.replace(/^\//, '')}`) };
}

/**
 * SSM keeps no creation time, so the date of version 1 is used, which is read in batches where tags take a call each.
 * An overwritten parameter has no birthmark, and is recognised by its tag.
 */
function birthmarkOf({ Version, LastModifiedDate }: Parameter): string | undefined {
  return Version === 1 ? isoTime(LastModifiedDate) : undefined;
}

function madeOf(name: string, { Type, Value }: Properties, env: Environment): Made {
  return { physicalId: name, attributes: { Type, Value, ...attributesOf(name, env) } };
}

/** SSM takes `name` and `/name` for the same parameter, and answers with the spelling that it was made with. */
function byName<T extends { Name?: string }>(parameters: T[]): Map<string, T> {
  return new Map(
    parameters.flatMap((each) =>
      ['', '/'].map((start) => [start + (each.Name ?? '').replace(/^\//, ''), each] as const),
    ),
  );
}

const get = batched(10, async (ssm: SSMClient, Names) =>
  byName((await ssm.send(new GetParametersCommand({ Names }))).Parameters ?? []),
);

/** SSM allows only a few of these calls a second. It filters page by page, so a match may come after empty pages. */
const describe = batched(50, async (client: SSMClient, Values) => {
  const found: ParameterMetadata[] = [];
  const input = { ParameterFilters: [{ Key: 'Name', Option: 'Equals', Values }] };
  for await (const { Parameters = [] } of paginateDescribeParameters({ client, pageSize: 50 }, input)) {
    if (found.push(...Parameters) >= Values.length) break;
  }
  return byName(found);
});

async function tagsOf(ssm: SSMClient, ResourceId: string): Promise<Tags> {
  const { TagList } = await ssm.send(new ListTagsForResourceCommand({ ResourceType: 'Parameter', ResourceId }));
  return fromTagList(TagList);
}
