import { Lambda } from '@aws-sdk/client-lambda';
import { PutObjectCommand, S3 } from '@aws-sdk/client-s3';
import { getSignedUrl } from '@aws-sdk/s3-request-presigner';
import { zipInlineCode } from '../../lambdas/providers/lambda/inline-code';
import { useEmulator } from '../support/emulator';

useEmulator();

test("a URL that was signed for a function's endpoint is accepted at the emulator's own, and no other is", async () => {
  const [known, unknown] = ['http://127.0.0.1:1', 'http://127.0.0.1:2'];
  await new S3().createBucket({ Bucket: 'answers' });
  await new Lambda().createFunction({
    FunctionName: 'signer',
    Role: 'arn:aws:iam::000000000000:role/any',
    Runtime: 'nodejs24.x',
    Handler: 'index.handler',
    Code: { ZipFile: zipInlineCode('exports.handler = async () => {};', 'nodejs24.x') },
    Environment: { Variables: { AWS_ENDPOINT_URL: known } },
  });
  const uploadSignedFor = async (endpoint: string) => {
    const signer = new S3({ endpoint, requestChecksumCalculation: 'WHEN_REQUIRED' });
    const url = await getSignedUrl(signer, new PutObjectCommand({ Bucket: 'answers', Key: 'one' }));
    const response = await fetch(url.replace(endpoint, process.env.AWS_ENDPOINT_URL!), { method: 'PUT', body: 'text' });
    await response.arrayBuffer();
    return response.status;
  };
  expect([await uploadSignedFor(known), await uploadSignedFor(unknown)]).toEqual([200, 403]);
});
