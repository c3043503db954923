import type { Readable } from 'node:stream';
import { GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { getSignedUrl } from '@aws-sdk/s3-request-presigner';
import { CALL_RECORDER } from '../../contract/calls';
import type { Settings } from '../../contract/control-plane';
import { runKeys } from '../../contract/keys';
import { putOnce } from '../../store/objects';
import { S3Objects } from '../../store/s3-objects';
import { ignoring } from '../shared/errors';

/** `text` is absent for an object that is too large to be worth reading. */
export interface UploadedResponse {
  bytes: number;
  text?: string;
}

/** Where handlers leave their responses. */
export interface ResponseStore {
  /** The `ResponseURL` of a request. */
  url(requestId: string, expiresIn: number): Promise<string>;
  /** Notes that the handler has been asked. Leaves a response that is already there. */
  markAwaited(requestId: string): Promise<void>;
  read(requestId: string): Promise<UploadedResponse | 'awaited' | 'empty'>;
  clear(requestId: string): Promise<void>;
}

/** Well over what a response may be, because one that is too long still names a resource that must be deleted. */
const MOST_BYTES_READ = 1 << 20;
const AWAITED = '"cdkwave awaits a response"';

/**
 * One object for each request, in the runs bucket. It holds a marker while the handler works, then the response, and is
 * deleted once the outcome is in the journal. So an answer outlives a Lambda that dies after reading it.
 *
 * It uses the function's own credentials, because the deploy role is denied that bucket.
 */
export class S3ResponseStore implements ResponseStore {
  private readonly s3: S3Client;
  private readonly signer: S3Client;
  private readonly objects: S3Objects;

  constructor({ region, runsBucket }: Settings) {
    const requestHandler = { connectionTimeout: 5000, socketTimeout: 20_000 };
    this.s3 = new S3Client({ region, maxAttempts: 5, requestHandler, logger: CALL_RECORDER });
    this.objects = new S3Objects(this.s3, runsBucket);
    this.signer = new S3Client({
      region,
      // Otherwise the URL would carry the checksum of an empty body.
      requestChecksumCalculation: 'WHEN_REQUIRED',
    });
  }

  url(requestId: string, expiresIn: number): Promise<string> {
    return getSignedUrl(this.signer, new PutObjectCommand(this.objectOf(requestId)), { expiresIn });
  }

  async markAwaited(requestId: string): Promise<void> {
    await putOnce(this.objects, runKeys.response(requestId), AWAITED);
  }

  async read(requestId: string): Promise<UploadedResponse | 'awaited' | 'empty'> {
    const found = await ignoring(['NoSuchKey'], this.s3.send(new GetObjectCommand(this.objectOf(requestId))));
    if (!found) return 'empty';
    const { ContentLength: bytes = 0, Body } = found;
    if (bytes > MOST_BYTES_READ) {
      (Body as Readable | undefined)?.destroy();
      return { bytes };
    }
    const text = (await Body?.transformToString()) ?? '';
    return text === AWAITED ? 'awaited' : { bytes, text };
  }

  clear(requestId: string): Promise<void> {
    return this.objects.delete(runKeys.response(requestId));
  }

  private objectOf(requestId: string): { Bucket: string; Key: string } {
    return { Bucket: this.objects.bucket, Key: runKeys.response(requestId) };
  }
}
