import { fromTemporaryCredentials } from '@aws-sdk/credential-providers';
import type { ECR } from '@aws-sdk/client-ecr';
import { AssetClients } from '../../../cli/app/asset-clients';
import { Aws } from '../../../cli/aws';
import { testConfig, testHost } from '../fixtures';

jest.mock('@aws-sdk/credential-providers', () => ({ fromTemporaryCredentials: jest.fn() }));

async function keysUsed(assume: () => Promise<object>) {
  jest.mocked(fromTemporaryCredentials).mockReturnValue(assume as never);
  const clients = new AssetClients(await Aws.connect(testConfig()), testHost().host);
  const key = async () => {
    const client = (await clients.ecrClient({
      region: 'eu-west-1',
      assumeRoleArn: 'arn:aws:iam::111111111111:role/publish',
    })) as ECR;
    return (await client.config.credentials()).accessKeyId;
  };
  return Promise.all([key(), key()]);
}

test('A publishing role is assumed once for all its assets', async () => {
  const assume = jest.fn(async () => ({
    accessKeyId: 'role',
    secretAccessKey: 'x',
    expiration: new Date(Date.now() + 3_600_000),
  }));
  expect(await keysUsed(assume)).toEqual(['role', 'role']);
  expect(assume).toHaveBeenCalledTimes(1);
});

test('A caller who may not assume the role publishes as itself', async () => {
  expect(await keysUsed(() => Promise.reject(Object.assign(new Error('no'), { name: 'AccessDenied' })))).toEqual([
    'test',
    'test',
  ]);
});
