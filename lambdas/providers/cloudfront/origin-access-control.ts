import {
  CloudFrontClient,
  CreateOriginAccessControlCommand,
  DeleteOriginAccessControlCommand,
  GetOriginAccessControlCommand,
  type GetOriginAccessControlResult,
  ListOriginAccessControlsCommand,
  type OriginAccessControlOriginTypes,
  type OriginAccessControlSigningBehaviors,
  type OriginAccessControlSigningProtocols,
  UpdateOriginAccessControlCommand,
} from '@aws-sdk/client-cloudfront';
import * as z from 'zod';
import { done, type Made, type Provider } from '../provider';
import { ignoring, present } from '../shared/errors';
import { idLike, PLAIN } from '../shared/ids';
import { findFirst, paginate } from '../shared/pages';
import { toJson } from '../shared/properties';
import { oneOf, text } from '../shared/schema';
import { retrying } from '../shared/steps';

const schema = z.strictObject({
  OriginAccessControlConfig: z.strictObject({
    Name: text,
    Description: text.optional(),
    OriginAccessControlOriginType: oneOf<OriginAccessControlOriginTypes>(),
    SigningBehavior: oneOf<OriginAccessControlSigningBehaviors>(),
    SigningProtocol: oneOf<OriginAccessControlSigningProtocols>(),
  }),
});

const NOT_FOUND = ['NoSuchOriginAccessControl'];
const STALE_ETAG = 'PreconditionFailed';

export const originAccessControl: Provider<z.infer<typeof schema>> = {
  type: 'AWS::CloudFront::OriginAccessControl',
  schema,
  recovery: 'name',
  // The name is always chosen, inside this property. Naming the property makes the engine check that it is free.
  naming: { property: 'OriginAccessControlConfig', maxLength: 64 },
  isId: idLike(PLAIN, 'Id'),
  attributesOf: (Id) => ({ Id }),

  async find({ aws }, { properties }) {
    const pages = paginate(
      async (Marker) =>
        (await aws.client(CloudFrontClient).send(new ListOriginAccessControlsCommand({ Marker })))
          .OriginAccessControlList,
      (page) => page?.NextMarker,
    );
    const { Name } = properties.OriginAccessControlConfig;
    const live = await findFirst(pages, (page) => page?.Items?.find((each) => each.Name === Name));
    return live && madeOf(live.Id);
  },

  // Its name can change and be used again. Its id cannot.
  identify: async ({ aws }, { physicalId: Id }) =>
    (await ignoring(NOT_FOUND, get(aws.client(CloudFrontClient), Id))) && { birthmark: Id },

  async create({ aws }, { properties }) {
    const answer = await aws.client(CloudFrontClient).send(new CreateOriginAccessControlCommand(properties));
    return done(madeOf(answer.OriginAccessControl?.Id));
  },

  update: ({ aws, now }, { physicalId: Id, properties, checkpoint }) =>
    retrying(now, [STALE_ETAG], checkpoint, async () => {
      const cloudFront = aws.client(CloudFrontClient);
      const OriginAccessControlConfig = { Description: '', ...properties.OriginAccessControlConfig };
      const { ETag: IfMatch } = await get(cloudFront, Id);
      await cloudFront.send(new UpdateOriginAccessControlCommand({ Id, IfMatch, OriginAccessControlConfig }));
    }),

  // A distribution that has just dropped it counts as a user until that change has spread.
  delete: ({ aws, now }, { physicalId: Id, checkpoint }) =>
    retrying(now, [STALE_ETAG, 'OriginAccessControlInUse'], checkpoint, async () => {
      const cloudFront = aws.client(CloudFrontClient);
      const live = await ignoring(NOT_FOUND, get(cloudFront, Id));
      if (live)
        await ignoring(NOT_FOUND, cloudFront.send(new DeleteOriginAccessControlCommand({ Id, IfMatch: live.ETag })));
    }),

  async read({ aws }, { physicalId: Id, properties }) {
    const live = await ignoring(NOT_FOUND, get(aws.client(CloudFrontClient), Id));
    const config = live?.OriginAccessControl?.OriginAccessControlConfig;
    if (!config) return undefined;
    const Description =
      config.Description || (properties.OriginAccessControlConfig?.Description === '' ? '' : undefined);
    return {
      properties: toJson({ OriginAccessControlConfig: { ...config, Description } }),
      attributes: { Id },
      birthmark: Id,
    };
  },
};

function get(cloudFront: CloudFrontClient, Id: string): Promise<GetOriginAccessControlResult> {
  return cloudFront.send(new GetOriginAccessControlCommand({ Id }));
}

function madeOf(id: string | undefined): Made {
  const Id = present(id, 'id');
  return { physicalId: Id, attributes: { Id }, birthmark: Id };
}
