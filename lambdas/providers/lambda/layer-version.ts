import {
  type Architecture,
  DeleteLayerVersionCommand,
  GetLayerVersionCommand,
  LambdaClient,
  PublishLayerVersionCommand,
  type Runtime,
  type S3ObjectStorageMode,
} from '@aws-sdk/client-lambda';
import * as z from 'zod';
import { done, type Provider } from '../provider';
import { arnPattern, idLike, withIdAttribute } from '../shared/ids';
import { toJson, unlessEmpty } from '../shared/properties';
import { oneOf, text } from '../shared/schema';
import { immutable } from '../shared/steps';
import { unlessMissing } from './api';

const schema = z.strictObject({
  LayerName: text.optional(),
  Content: z.strictObject({
    S3Bucket: text,
    S3Key: text,
    S3ObjectVersion: text.optional(),
    S3ObjectStorageMode: oneOf<S3ObjectStorageMode>().optional(),
  }),
  Description: text.optional(),
  LicenseInfo: text.optional(),
  CompatibleArchitectures: z.array(oneOf<Architecture>()).optional(),
  CompatibleRuntimes: z.array(oneOf<Runtime>()).optional(),
});

const LONGEST_NAME = 64;

/** It has no `naming`, because a layer's name is shared by all its versions and so is never taken. */
export const layerVersion: Provider<z.infer<typeof schema>> = {
  type: 'AWS::Lambda::LayerVersion',
  schema,
  // Every call publishes another version, and nothing on one says who published it.
  recovery: 'none',
  isId: idLike(arnPattern('lambda', 'layer:[^:]+:\\d+'), 'LayerVersionArn'),
  attributesOf: (LayerVersionArn) => ({ LayerVersionArn }),

  async create({ aws }, { logicalId, properties }) {
    const { LayerName = logicalId.slice(-LONGEST_NAME) } = properties;
    const answer = await aws.client(LambdaClient).send(new PublishLayerVersionCommand({ ...properties, LayerName }));
    return done(withIdAttribute('LayerVersionArn', answer.LayerVersionArn));
  },

  update: immutable('A layer version'),

  async delete({ aws }, { physicalId }) {
    await unlessMissing(aws.client(LambdaClient).send(new DeleteLayerVersionCommand(targetOf(physicalId))));
    return done();
  },

  async read({ aws }, { physicalId, properties }) {
    const target = targetOf(physicalId);
    const live = await unlessMissing(aws.client(LambdaClient).send(new GetLayerVersionCommand(target)));
    if (!live) return undefined;
    return {
      attributes: { LayerVersionArn: physicalId },
      properties: toJson({
        LayerName: properties.LayerName ?? target.LayerName,
        Description: live.Description || undefined,
        LicenseInfo: live.LicenseInfo || undefined,
        CompatibleArchitectures: unlessEmpty(live.CompatibleArchitectures ?? []),
        CompatibleRuntimes: unlessEmpty(live.CompatibleRuntimes ?? []),
      }),
    };
  },
};

function targetOf(arn: string): { LayerName: string | undefined; VersionNumber: number } {
  const [LayerName, version] = arn.split(':').slice(-2);
  return { LayerName, VersionNumber: Number(version) };
}
