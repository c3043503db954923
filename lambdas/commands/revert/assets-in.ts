import type { DescribeImagesCommandInput } from '@aws-sdk/client-ecr';
import type { HeadObjectCommandInput } from '@aws-sdk/client-s3';
import { s3LocationOf } from '../../aws/s3-text';
import { isObject, type Json, stringsIn } from '../../contract/json';
import { hasReference } from '../../contract/references';

/** Something that was published before a deploy. `name` is how a user would write it. */
export type Asset =
  | { kind: 'object'; name: string; request: HeadObjectCommandInput }
  | { kind: 'image'; name: string; region: string; request: DescribeImagesCommandInput };

/** The CDK names a file asset after its hash, behind a prefix if the synthesizer has one. */
const ASSET_KEY = /^[\w./-]*[0-9a-f]{64}(\.\w+)*$/;
const ASSET_BUCKET = /^cdkd?-[a-z0-9-]*assets-\d{12}-[a-z0-9-]+$/;
const URL = /\b(?:s3|https):\/\/[\w./-]+/g;
const IMAGE = /\b(\d{12})\.dkr\.ecr\.([a-z0-9-]+)\.[a-z0-9.-]+\/([a-z0-9._/-]+)(?:@(sha256:[0-9a-f]{64})|:([\w.-]+))/g;

/** The assets that a resource's properties name, as far as those are known before the deploy. */
export function assetsIn(properties: Json): Asset[] {
  const texts = stringsIn(properties).filter((text) => !hasReference(text));
  const inUrls = texts.flatMap((text) => text.match(URL) ?? []).flatMap((url) => s3LocationOf(url) ?? []);
  // Such as two variables of a function's environment.
  const [bucket, ...others] = new Set(texts.filter((text) => ASSET_BUCKET.test(text)));
  const paired = pairsIn(properties);
  const apart = texts.filter(
    (text) => /\.\w+$/.test(text) && isAssetKey(text) && !paired.some(({ Key }) => Key === text),
  );
  const objects = [
    ...paired,
    ...inUrls.filter(({ key }) => isAssetKey(key)).map(({ bucket: Bucket, key: Key }) => ({ Bucket, Key })),
    ...(bucket === undefined || others.length > 0 ? [] : apart.map((Key) => ({ Bucket: bucket, Key }))),
  ].map((request): Asset => ({ kind: 'object', name: nameOf(request), request }));
  const images = texts
    .flatMap((text) => [...text.matchAll(IMAGE)])
    .map(([name, registryId, region = '', repositoryName, imageDigest, imageTag]): Asset => {
      const request = { registryId, repositoryName, imageIds: [{ imageDigest, imageTag }] };
      return { kind: 'image', name, region, request };
    });
  return [...new Map([...objects, ...images].map((asset) => [asset.name, asset])).values()];
}

function isAssetKey(key: string): boolean {
  return ASSET_KEY.test(key);
}

function nameOf({ Bucket, Key, VersionId }: HeadObjectCommandInput): string {
  return `s3://${Bucket}/${Key}${VersionId === undefined ? '' : `?versionId=${VersionId}`}`;
}

/** The objects that are named by a bucket and a key side by side: code, a definition, or a deployment's sources. */
function pairsIn(node: Json | undefined): HeadObjectCommandInput[] {
  if (Array.isArray(node)) return node.flatMap(pairsIn);
  if (!isObject(node)) return [];
  const { S3Bucket, S3Key, S3ObjectVersion, Bucket, Key, SourceBucketNames: buckets, SourceObjectKeys: keys } = node;
  const isKnown = (value: Json | undefined): value is string => typeof value === 'string' && !hasReference(value);
  const pair = (bucket?: Json, key?: Json, version?: Json): HeadObjectCommandInput[] =>
    isKnown(bucket) && isKnown(key)
      ? [{ Bucket: bucket, Key: key, VersionId: isKnown(version) ? version : undefined }]
      : [];
  return [
    ...pair(S3Bucket, S3Key, S3ObjectVersion),
    // These two words may also name an object that is yet to be written.
    ...(isKnown(Key) && isAssetKey(Key) ? pair(Bucket, Key) : []),
    ...(Array.isArray(buckets) && Array.isArray(keys) ? keys.flatMap((key, place) => pair(buckets[place], key)) : []),
    ...Object.values(node).flatMap(pairsIn),
  ];
}
