import {
  DeleteObjectsCommand,
  GetObjectCommand,
  ListObjectVersionsCommand,
  paginateListObjectsV2,
  type S3Client,
} from '@aws-sdk/client-s3';
import { isNamed } from '../contract/errors';
import type { KeyedVersion, Version, Versions } from './versions';

const MOST_PER_DELETE = 1000;

export class S3Versions implements Versions {
  constructor(
    private readonly s3: S3Client,
    private readonly bucket: string,
  ) {}

  async *keys(prefix: string): AsyncIterable<string[]> {
    for await (const page of paginateListObjectsV2({ client: this.s3 }, { Bucket: this.bucket, Prefix: prefix })) {
      yield (page.Contents ?? []).map(({ Key = '' }) => Key);
    }
  }

  async of(key: string): Promise<Version[]> {
    const versions: Version[] = [];
    let from: { KeyMarker?: string; VersionIdMarker?: string } | undefined = {};
    while (from) {
      const command: ListObjectVersionsCommand = new ListObjectVersionsCommand({
        Bucket: this.bucket,
        Prefix: key,
        ...from,
      });
      const page = await this.s3.send(command);
      for (const { Key, VersionId = 'null', IsLatest = false } of page.Versions ?? []) {
        if (Key === key) versions.push({ id: VersionId, isLatest: IsLatest });
      }
      // A key sorts before every longer one that it is a prefix of.
      const goesOn = page.IsTruncated && page.NextKeyMarker === key;
      from = goesOn ? { KeyMarker: key, VersionIdMarker: page.NextVersionIdMarker } : undefined;
    }
    return versions;
  }

  async *under(Prefix: string): AsyncIterable<KeyedVersion[]> {
    let from: { KeyMarker?: string; VersionIdMarker?: string } | undefined = {};
    while (from) {
      const command: ListObjectVersionsCommand = new ListObjectVersionsCommand({
        Bucket: this.bucket,
        Prefix,
        ...from,
      });
      const { Versions = [], IsTruncated, NextKeyMarker, NextVersionIdMarker } = await this.s3.send(command);
      yield Versions.map(({ Key = '', VersionId = 'null', IsLatest = false }) => ({
        key: Key,
        id: VersionId,
        isLatest: IsLatest,
      }));
      from = IsTruncated ? { KeyMarker: NextKeyMarker, VersionIdMarker: NextVersionIdMarker } : undefined;
    }
  }

  async read(Key: string, VersionId: string): Promise<string | undefined> {
    try {
      const { Body } = await this.s3.send(new GetObjectCommand({ Bucket: this.bucket, Key, VersionId }));
      return await Body?.transformToString();
    } catch (error) {
      if (isNamed(error, 'NoSuchVersion', 'NoSuchKey')) return undefined;
      throw error;
    }
  }

  async delete(key: string, ids: string[]): Promise<string[]> {
    const refused: string[] = [];
    for (let start = 0; start < ids.length; start += MOST_PER_DELETE) {
      const Objects = ids.slice(start, start + MOST_PER_DELETE).map((VersionId) => ({ Key: key, VersionId }));
      const { Errors = [] } = await this.s3.send(
        new DeleteObjectsCommand({ Bucket: this.bucket, Delete: { Objects, Quiet: true } }),
      );
      refused.push(...Errors.filter(({ Code }) => Code !== 'NoSuchVersion').map(({ VersionId = '' }) => VersionId));
    }
    return refused;
  }
}
