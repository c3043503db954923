import { GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { mockClient } from 'aws-sdk-client-mock';
import { Conflict } from '../../lambdas/store/objects';
import { S3Objects } from '../../lambdas/store/s3-objects';
import { inputsOf } from '../support/mocked-calls';
import { refusal } from '../support/simulation/cloud';

const s3 = mockClient(S3Client);
const objects = new S3Objects(new S3Client(), 'state');
beforeEach(() => void s3.reset());

function losingTo(body: string) {
  s3.on(PutObjectCommand).rejects(refusal('PreconditionFailed', 'The ETag differs', 412));
  s3.on(GetObjectCommand).resolves({ ETag: 'current', Body: { transformToString: async () => body } as any });
}

test('a write is conditional on the ETag that was read, or on there being no object', async () => {
  s3.on(PutObjectCommand).resolves({ ETag: 'next' });
  await objects.put('key', 'body', null);
  await objects.put('key', 'body', 'read');
  expect(inputsOf(s3, PutObjectCommand)).toMatchObject([{ IfNoneMatch: '*' }, { IfMatch: 'read' }]);
});

test('a 412 is a success when a read finds our own body', async () => {
  losingTo('ours');
  expect(await objects.put('key', 'ours', 'read')).toBe('current');
});

test("a 412 is a conflict when a read finds another writer's body", async () => {
  losingTo('theirs');
  await expect(objects.put('key', 'ours', 'read')).rejects.toThrow(Conflict);
});
