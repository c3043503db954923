import {
  type BucketLocationConstraint,
  CreateBucketCommand,
  DeleteBucketCommand,
  DeleteBucketTaggingCommand,
  GetBucketTaggingCommand,
  HeadBucketCommand,
  PutBucketTaggingCommand,
} from '@aws-sdk/client-s3';
import * as z from 'zod';
import type { Environment } from '../../contract/environment';
import { CdkwaveError, errorFields, isNamed } from '../../contract/errors';
import { type JsonObject, own, sameValue } from '../../contract/json';
import { type Context, type Found, OPERATION_TAG, type Provider, type Tags } from '../provider';
import { explain, ignoring } from '../shared/errors';
import { idLike, PLAIN } from '../shared/ids';
import { toJson, unlessEmpty } from '../shared/properties';
import { flag, tagList, text } from '../shared/schema';
import { retrying, runSubsteps } from '../shared/steps';
import { fromTagList, tagListOrNone, toTagList } from '../shared/tags';
import { ABORTED, NO_SUCH_BUCKET, STILL_BLOCKED, type Target, targetOf } from './api';
import { refuseToUnlock, turnOnObjectLock } from './bucket-protection';
import { liveSettings, settingSchemas, settingSubsteps } from './bucket-settings';

const schema = z.strictObject({
  ...settingSchemas,
  BucketName: text.optional(),
  ObjectLockEnabled: flag.optional(),
  Tags: tagList.optional(),
});
type Properties = z.infer<typeof schema>;

/** S3 checks a setting against others, and against other resources' policies, before it has seen their latest change. */
const TRANSIENT = [
  ABORTED,
  STILL_BLOCKED,
  { name: 'InvalidArgument', message: /unable to validate the following destination/i },
  { name: 'InvalidRequest', message: /must have versioning enabled|versioning must be/i },
  { name: 'InvalidBucketState', message: /versioning must be/i },
];

/** The oldest regions put a dash before their name in a website's address, and the rest put a dot. */
const DASHED_WEBSITES = /^(us-east-1|us-west-[12]|eu-west-1|ap-southeast-[12]|ap-northeast-1|sa-east-1|us-gov-west-1)$/;

export const bucket: Provider<Properties> = {
  type: 'AWS::S3::Bucket',
  schema,
  recovery: 'name',
  naming: { property: 'BucketName', maxLength: 63, lowerCase: true },
  tagProperty: 'Tags',
  isId: idLike(PLAIN, 'Arn'),
  attributesOf,
  find: (context, { name }) => find(context, name),

  // S3 changes a bucket's creation date along with its policy, so that is no birthmark.
  async identify(context, { physicalId }) {
    const tags = await ignoring([NO_SUCH_BUCKET], liveTags(targetOf(context, physicalId))).catch((error: unknown) => {
      // The name has gone to a bucket in another region.
      if (!isNamed(error, 'PermanentRedirect')) throw error;
      return {};
    });
    return tags && { tags: async () => tags };
  },

  create: (context, { name, properties, tags, checkpoint }) =>
    retrying(context.now, [ABORTED], checkpoint, async () => {
      const { region } = context.env;
      const made = { physicalId: name, attributes: attributesOf(name, context.env) };
      const isDefaultRegion = region === 'us-east-1';
      if (isDefaultRegion && properties.BucketName && (await alreadyMade(context, name, tags))) return made;
      const configuration = {
        ...(isDefaultRegion ? {} : { LocationConstraint: region as BucketLocationConstraint }),
        ...(unlessEmpty(tags) && { Tags: toTagList(tags) }),
      };
      const command = new CreateBucketCommand({
        Bucket: name,
        ObjectLockEnabledForBucket: properties.ObjectLockEnabled || undefined,
        CreateBucketConfiguration: unlessEmpty(configuration),
      });
      await targetOf(context, name).s3.send(command);
      return made;
    }),

  complete: (context, { physicalId, properties, checkpoint }) =>
    runSubsteps(
      context.now,
      { transient: [...TRANSIENT, NO_SUCH_BUCKET] },
      checkpoint,
      settingSubsteps(targetOf(context, physicalId), {}, properties),
    ),

  update(context, { physicalId, previous, properties, previousTags, tags, checkpoint }) {
    const target = targetOf(context, physicalId);
    const [wasLocked, isLocked] = [previous.ObjectLockEnabled === true, properties.ObjectLockEnabled === true];
    return runSubsteps(context.now, { transient: TRANSIENT }, checkpoint, [
      wasLocked && !isLocked && !('ObjectLockConfiguration' in properties) && (() => refuseToUnlock(target)),
      ...settingSubsteps(target, previous, properties),
      isLocked && !wasLocked && (() => turnOnObjectLock(target)),
      !sameValue(previousTags, tags) && (() => retag(target, previousTags, tags)),
    ]);
  },

  delete: (context, { physicalId, checkpoint }) =>
    runSubsteps(context.now, { transient: [ABORTED] }, checkpoint, [() => deleteBucket(targetOf(context, physicalId))]),

  async read(context, { physicalId, properties }) {
    const target = targetOf(context, physicalId);
    const tags = await ignoring([NO_SUCH_BUCKET], liveTags(target));
    if (!tags) return undefined;
    const settings = await liveSettings(target, properties);
    return {
      attributes: attributesOf(physicalId, context.env),
      properties: toJson({
        ...settings,
        BucketName: physicalId,
        ObjectLockEnabled: settings.ObjectLockConfiguration !== undefined,
        Tags: tagListOrNone(tags),
      }),
    };
  },
};

function attributesOf(name: string, { partition, region, urlSuffix }: Environment): JsonObject {
  return {
    Arn: `arn:${partition}:s3:::${name}`,
    DomainName: `${name}.s3.${urlSuffix}`,
    DualStackDomainName: `${name}.s3.dualstack.${region}.${urlSuffix}`,
    RegionalDomainName: `${name}.s3.${region}.${urlSuffix}`,
    WebsiteURL: `http://${name}.s3-website${DASHED_WEBSITES.test(region) ? '-' : '.'}${region}.${urlSuffix}`,
  };
}

async function find(context: Context, name: string): Promise<Found | undefined> {
  const target = targetOf(context, name);
  const made = { physicalId: name, attributes: attributesOf(name, context.env) };
  try {
    await target.s3.send(new HeadBucketCommand(target.at));
    return { ...made, tags: () => liveTags(target) };
  } catch (error) {
    const status = errorFields(error).$metadata?.httpStatusCode;
    if (status === 404) return undefined;
    // The name is taken, in another account or region, by a bucket whose tags can prove nothing.
    if (status === 403 || status === 301) return { ...made, tags: async () => ({}) };
    // An answer to HEAD has no body, so another call is needed to hear what is wrong.
    if (status === 400) await liveTags(target);
    throw error;
  }
}

/** In us-east-1, CreateBucket on a bucket that the account has succeeds and resets its ACL. So look just before. */
async function alreadyMade(context: Context, name: string, tags: Tags): Promise<boolean> {
  const found = await find(context, name);
  if (!found) return false;
  const operation = tags[OPERATION_TAG];
  if (operation !== undefined && (await found.tags?.())?.[OPERATION_TAG] === operation) return true;
  throw new CdkwaveError('NAME_TAKEN', `A bucket named ${name} already exists. Choose another name, or import it.`);
}

async function liveTags({ s3, at }: Target): Promise<Tags> {
  return fromTagList((await ignoring(['NoSuchTagSet'], s3.send(new GetBucketTaggingCommand(at))))?.TagSet);
}

/** S3 replaces the whole set, so tags that someone else added are sent back with ours. */
async function retag(target: Target, previous: Tags, tags: Tags): Promise<unknown> {
  const foreign = Object.entries(await liveTags(target)).filter(([key]) => own(previous, key) === undefined);
  const TagSet = toTagList({ ...Object.fromEntries(foreign), ...tags });
  const { s3, at } = target;
  return TagSet.length > 0
    ? s3.send(new PutBucketTaggingCommand({ ...at, Tagging: { TagSet } }))
    : s3.send(new DeleteBucketTaggingCommand(at));
}

async function deleteBucket({ s3, at }: Target): Promise<void> {
  const message =
    `Bucket ${at.Bucket} is not empty, and cdkwave never empties a bucket. Delete its objects and their versions, ` +
    'or deploy it with autoDeleteObjects, then run again. To keep it, deploy it with RemovalPolicy.RETAIN.';
  await ignoring([NO_SUCH_BUCKET], s3.send(new DeleteBucketCommand(at))).catch(explain('BucketNotEmpty', message));
}
