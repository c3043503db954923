import {
  CloudFrontClient,
  CreateDistributionWithTagsCommand,
  DeleteDistributionCommand,
  type Distribution,
  type DistributionConfig,
  GetDistributionCommand,
  ListTagsForResourceCommand,
  paginateListDistributions,
  TagResourceCommand,
  UntagResourceCommand,
  UpdateDistributionCommand,
} from '@aws-sdk/client-cloudfront';
import type { Environment } from '../../contract/environment';
import { isNamed } from '../../contract/errors';
import { type Made, pending, type Pending, type Provider } from '../provider';
import { ignoring, present } from '../shared/errors';
import { idLike, PLAIN } from '../shared/ids';
import { changed, toJson } from '../shared/properties';
import { retrying, runSubsteps } from '../shared/steps';
import { fromTagList, tagSubsteps, tagListOrNone, toTagList } from '../shared/tags';
import { apiConfigOf } from './distribution-config';
import { templateConfigOf } from './distribution-read';
import { type DistributionProperties, distributionSchema } from './distribution-schema';

interface Versioned {
  live: Distribution;
  config: DistributionConfig;
  IfMatch: string | undefined;
}

const NOT_FOUND = 'NoSuchDistribution';
const ALREADY_MADE = 'DistributionAlreadyExists';
const POLL_MS = 10_000;

const TRANSIENT = [
  // Someone else changed it between our read and our write.
  'PreconditionFailed',
  // Things that are too new for CloudFront to see.
  ALREADY_MADE,
  { name: 'InvalidViewerCertificate', message: /doesn't exist|isn't valid/i },
];

export const distribution: Provider<DistributionProperties> = {
  type: 'AWS::CloudFront::Distribution',
  schema: distributionSchema,
  recovery: 'repeat',
  tagProperty: 'Tags',
  timeoutMs: 90 * 60_000,
  isId: idLike(PLAIN, 'Id'),
  attributesOf: (Id) => ({ Id }),

  create: ({ aws, now }, { properties, tags, token, checkpoint }) =>
    retrying(now, TRANSIENT, checkpoint, async () => {
      const cloudFront = aws.client(CloudFrontClient);
      const DistributionConfig = apiConfigOf(properties.DistributionConfig, token);
      const DistributionConfigWithTags = { DistributionConfig, Tags: { Items: toTagList(tags) } };
      try {
        const answer = await cloudFront.send(new CreateDistributionWithTagsCommand({ DistributionConfigWithTags }));
        return madeOf(present(answer.Distribution, 'distribution'));
      } catch (error) {
        // A repeated create collides with the first, by its reference or by its aliases.
        const ours =
          isNamed(error, ALREADY_MADE, 'CNAMEAlreadyExists') &&
          (await findByCallerReference(cloudFront, DistributionConfig));
        if (!ours) throw error;
        return madeOf(ours);
      }
    }),

  complete: ({ aws, now, wait }, { physicalId, checkpoint }) =>
    runSubsteps(now, { transient: [NOT_FOUND] }, checkpoint, [
      wait === 'full' && (() => deployed(aws.client(CloudFrontClient), physicalId)),
    ]),

  update({ aws, env, now, wait }, request) {
    const cloudFront = aws.client(CloudFrontClient);
    const { physicalId: Id, properties } = request;
    const Resource = distributionArn(Id, env);
    const reconfigure = async (): Promise<void> => {
      const { config, IfMatch } = await get(cloudFront, Id);
      const DistributionConfig = { ...config, ...apiConfigOf(properties.DistributionConfig, config.CallerReference) };
      await cloudFront.send(new UpdateDistributionCommand({ Id, IfMatch, DistributionConfig }));
    };
    return runSubsteps(now, { transient: TRANSIENT }, request.checkpoint, [
      changed(request, 'DistributionConfig') && reconfigure,
      ...tagSubsteps(request, {
        add: (tags) => cloudFront.send(new TagResourceCommand({ Resource, Tags: { Items: toTagList(tags) } })),
        remove: (Items) => cloudFront.send(new UntagResourceCommand({ Resource, TagKeys: { Items } })),
      }),
      wait === 'full' && (() => deployed(cloudFront, Id)),
    ]);
  },

  delete({ aws, now }, { physicalId: Id, checkpoint }) {
    const cloudFront = aws.client(CloudFrontClient);
    const disable = async (): Promise<void> => {
      const { config, IfMatch } = await get(cloudFront, Id);
      const DistributionConfig = { ...config, Enabled: false };
      if (config.Enabled) await cloudFront.send(new UpdateDistributionCommand({ Id, IfMatch, DistributionConfig }));
    };
    const remove = async (): Promise<unknown> => {
      const { live, IfMatch } = await get(cloudFront, Id);
      if (live.Status !== 'Deployed') return pending('The distribution is being disabled', POLL_MS);
      return cloudFront.send(new DeleteDistributionCommand({ Id, IfMatch }));
    };
    return runSubsteps(now, { transient: [...TRANSIENT, 'DistributionNotDisabled'] }, checkpoint, [
      () => ignoring([NOT_FOUND], disable()),
      () => ignoring([NOT_FOUND], remove()),
    ]);
  },

  async read({ aws, env }, { physicalId: Id, properties }) {
    const cloudFront = aws.client(CloudFrontClient);
    const found = await ignoring([NOT_FOUND], get(cloudFront, Id));
    if (!found) return undefined;
    const { Tags } = await cloudFront.send(new ListTagsForResourceCommand({ Resource: distributionArn(Id, env) }));
    return {
      attributes: madeOf(found.live).attributes,
      properties: toJson({
        DistributionConfig: templateConfigOf(found.config, properties.DistributionConfig),
        Tags: tagListOrNone(fromTagList(Tags?.Items)),
      }),
    };
  },
};

function distributionArn(id: string, { partition, account }: Environment): string {
  return `arn:${partition}:cloudfront::${account}:distribution/${id}`;
}

function madeOf({ Id, DomainName }: Distribution): Made {
  return { physicalId: present(Id, 'distribution id'), attributes: toJson({ Id, DomainName }) };
}

async function get(cloudFront: CloudFrontClient, Id: string): Promise<Versioned> {
  const answer = await cloudFront.send(new GetDistributionCommand({ Id }));
  const live = present(answer.Distribution, 'distribution');
  return { live, config: present(live.DistributionConfig, 'configuration'), IfMatch: answer.ETag };
}

async function deployed(cloudFront: CloudFrontClient, Id: string): Promise<Pending | false> {
  return (await get(cloudFront, Id)).live.Status !== 'Deployed' && pending('The distribution is rolling out', POLL_MS);
}

/** A list does not show caller references, so each distribution with the same comment is read. */
async function findByCallerReference(
  client: CloudFrontClient,
  sent: DistributionConfig,
): Promise<Distribution | undefined> {
  for await (const { DistributionList } of paginateListDistributions({ client }, {})) {
    for (const { Id = '', Comment = '' } of DistributionList?.Items ?? []) {
      const found = Comment === sent.Comment ? await ignoring([NOT_FOUND], get(client, Id)) : undefined;
      if (found && found.config.CallerReference === sent.CallerReference) return found.live;
    }
  }
  return undefined;
}
