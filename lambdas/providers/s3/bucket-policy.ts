import { DeleteBucketPolicyCommand, GetBucketPolicyCommand, PutBucketPolicyCommand } from '@aws-sdk/client-s3';
import * as z from 'zod';
import { parseJson } from '../../contract/json';
import type { Context, Made, Provider, Request, Step } from '../provider';
import { ignoring } from '../shared/errors';
import { idFrom, PLAIN } from '../shared/ids';
import { document, text } from '../shared/schema';
import { retrying } from '../shared/steps';
import { ABORTED, NO_SUCH_BUCKET, STILL_BLOCKED, targetOf } from './api';

const schema = z.strictObject({ Bucket: text, PolicyDocument: document });
type Properties = z.infer<typeof schema>;

const MISSING = [NO_SUCH_BUCKET, 'NoSuchBucketPolicy'];
const TRANSIENT = [ABORTED, STILL_BLOCKED, NO_SUCH_BUCKET, { name: 'MalformedPolicy', message: /invalid principal/i }];

export const bucketPolicy: Provider<Properties> = {
  type: 'AWS::S3::BucketPolicy',
  schema,
  recovery: 'repeat',
  isId: idFrom('Bucket', PLAIN),
  slots: ({ Bucket }) => [slotOf(Bucket)],
  occupied: async (context, { Bucket }) => ((await livePolicy(context, Bucket)) ? [slotOf(Bucket)] : []),
  create: put,
  update: put,

  delete: (context, { physicalId, keep, checkpoint }) =>
    retrying(context.now, [ABORTED], checkpoint, async () => {
      const { s3, at } = targetOf(context, physicalId);
      if (!keep.has(slotOf(physicalId))) await ignoring(MISSING, s3.send(new DeleteBucketPolicyCommand(at)));
    }),

  async read(context, { physicalId }) {
    const policy = await livePolicy(context, physicalId);
    return policy
      ? { properties: { Bucket: physicalId, PolicyDocument: parseJson(policy) }, attributes: {} }
      : undefined;
  },
};

function slotOf(bucket: string): string {
  return `bucket-policy:${bucket}`;
}

function put(context: Context, { properties, checkpoint }: Request<Properties>): Promise<Step<Made>> {
  const { s3, at } = targetOf(context, properties.Bucket);
  return retrying(context.now, TRANSIENT, checkpoint, async () => {
    await s3.send(new PutBucketPolicyCommand({ ...at, Policy: JSON.stringify(properties.PolicyDocument) }));
    return { physicalId: properties.Bucket, attributes: {} };
  });
}

async function livePolicy(context: Context, bucket: string): Promise<string | undefined> {
  const { s3, at } = targetOf(context, bucket);
  return (await ignoring(MISSING, s3.send(new GetBucketPolicyCommand(at))))?.Policy;
}
