import * as s3 from '@aws-sdk/client-s3';
import { CreateSecretCommand, PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { mockClient } from 'aws-sdk-client-mock';
import { Clients } from '../../lambdas/aws/clients';
import { SecretReader } from '../../lambdas/scrub/secret-reader';
import { S3Versions } from '../../lambdas/store/s3-versions';
import { useEmulator } from '../support/emulator';
import { inputsOf } from '../support/mocked-calls';

describe('on the emulator', () => {
  useEmulator();

  test("one key's versions are listed newest first and deleted for good, and a longer key's are not", async () => {
    const [client, Bucket] = [new s3.S3Client({ forcePathStyle: true }), 'versions'];
    await client.send(new s3.CreateBucketCommand({ Bucket }));
    await client.send(new s3.PutBucketVersioningCommand({ Bucket, VersioningConfiguration: { Status: 'Enabled' } }));
    const put = async (Key: string, Body: string) =>
      (await client.send(new s3.PutObjectCommand({ Bucket, Key, Body }))).VersionId!;
    const [one, two, three, other] = [
      await put('p/a', '1'),
      await put('p/a', '2'),
      await put('p/a', '3'),
      await put('p/ab', '4'),
    ];
    const versions = new S3Versions(new s3.S3Client({ forcePathStyle: true }), Bucket);

    expect(await versions.of('p/a')).toEqual([three, two, one].map((id) => ({ id, isLatest: id === three })));
    expect(await versions.delete('p/a', [one, two])).toEqual([]);
    const { Versions = [] } = await client.send(new s3.ListObjectVersionsCommand({ Bucket }));
    expect(Versions.map(({ VersionId }) => VersionId)).toEqual([three, other]);

    await client.send(new s3.DeleteObjectCommand({ Bucket, Key: 'p/a' }));
    expect(await versions.of('p/a')).toEqual([{ id: three, isLatest: false }]);
    const all = [];
    for await (const page of versions.under('p/')) all.push(...page);
    expect(all).toEqual([
      { key: 'p/a', id: three, isLatest: false },
      { key: 'p/ab', id: other, isLatest: true },
    ]);
    expect([await versions.read('p/a', three), await versions.read('p/a', one)]).toEqual(['3', undefined]);
    const pages = [];
    for await (const page of versions.keys('p/')) pages.push(page);
    expect(pages).toEqual([['p/ab']]);
  });

  test('a secret and a SecureString are read with their earlier values', async () => {
    const [secrets, ssm] = [new SecretsManagerClient(), new SSMClient()];
    await secrets.send(new CreateSecretCommand({ Name: 'db', SecretString: 'first' }));
    await secrets.send(new PutSecretValueCommand({ SecretId: 'db', SecretString: 'second' }));
    for (const Value of ['first', 'second'])
      await ssm.send(new PutParameterCommand({ Name: '/db', Type: 'SecureString', Value, Overwrite: true }));
    const clients = new Clients({ callTimeoutMs: 30_000 });
    const reader = new SecretReader(clients.in(await ssm.config.region()), { seal: String, open: String });
    const readings = await Promise.all(['{{resolve:secretsmanager:db}}', '{{resolve:ssm:/db}}'].map(reader.read));
    clients.close();
    expect(readings).toEqual(Array(2).fill({ current: 'second', earlier: ['first'] }));
  });
});

describe('as S3 documents it', () => {
  const client = new s3.S3Client();
  const mock = mockClient(client);
  const versions = new S3Versions(client, 'bucket');

  test('a listing is followed for as long as it stays on the key', async () => {
    mock
      .on(s3.ListObjectVersionsCommand)
      .resolvesOnce({
        Versions: [{ Key: 'a', VersionId: '2', IsLatest: true }],
        IsTruncated: true,
        NextKeyMarker: 'a',
        NextVersionIdMarker: '2',
      })
      .resolvesOnce({
        Versions: [
          { Key: 'a', VersionId: '1' },
          { Key: 'ab', VersionId: '0' },
        ],
        IsTruncated: true,
        NextKeyMarker: 'ab',
      });
    expect((await versions.of('a')).map(({ id }) => id)).toEqual(['2', '1']);
    expect(inputsOf(mock, s3.ListObjectVersionsCommand).map(({ VersionIdMarker }) => VersionIdMarker)).toEqual([
      undefined,
      '2',
    ]);
  });

  test('deletes go a thousand at a time, and the failures inside a successful answer are returned', async () => {
    mock
      .on(s3.DeleteObjectsCommand)
      .resolvesOnce({ Errors: [{ VersionId: '7', Code: 'AccessDenied' }] })
      .resolves({});
    expect(
      await versions.delete(
        'a',
        Array.from({ length: 1001 }, (_, id) => `${id}`),
      ),
    ).toEqual(['7']);
    expect(inputsOf(mock, s3.DeleteObjectsCommand).map(({ Delete }) => Delete.Objects.length)).toEqual([1000, 1]);
  });
});
