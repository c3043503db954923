import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { mockClient } from 'aws-sdk-client-mock';
import { Aws } from '../../cli/aws';
import { explain } from '../../cli/aws-errors';
import { CONTRACT_VERSION } from '../../lambdas/contract/control-plane';
import { testConfig } from './fixtures';

const ssm = mockClient(SSMClient);
const named = (name: string, fields = {}) => Object.assign(new Error('It said no.'), { name }, fields);

test.each([
  [named('CredentialsProviderError'), 'NO_CREDENTIALS', '--profile'],
  [named('ExpiredTokenException'), 'NO_CREDENTIALS', 'have expired'],
  [named('InvalidClientTokenId'), 'NO_CREDENTIALS', 'rejected'],
  [named('AccessDeniedException'), 'ACCESS_DENIED', 'deployer policy'],
  [named('Error', { code: 'ECONNREFUSED' }), 'AWS_UNREACHABLE', 'cdkwave local start'],
  [named('InternalError', { $metadata: { httpStatusCode: 503 } }), 'AWS_UNREACHABLE', 'Try again'],
  [named('NoSuchBucket'), 'NO_CONTROL_PLANE', 'cdkwave bootstrap'],
])('An SDK error gets a code and a remedy: %#, %s', (error, code, remedy) => {
  expect(explain(error, testConfig())).toMatchObject({ code, message: expect.stringContaining(remedy) });
});

test('An error that is not understood stays as it is', () => {
  const error = new TypeError('ours');
  expect(explain(error, testConfig())).toBe(error);
});

test.each([
  [
    'is newer',
    JSON.stringify({ contract: CONTRACT_VERSION + 1, version: '9.0.0' }),
    'VERSION_MISMATCH',
    'Upgrade the CLI to 9.0.0',
  ],
  [
    'is older',
    JSON.stringify({ contract: CONTRACT_VERSION - 1, version: '0.0.1' }),
    'VERSION_MISMATCH',
    'Upgrade the control plane',
  ],
  ['has a damaged description', '{"contr', 'NO_CONTROL_PLANE', 'does not describe'],
])('A control plane that %s is refused', async (_, Value, code, remedy) => {
  ssm.on(GetParameterCommand).resolves({ Parameter: { Value } });
  await expect((await Aws.connect(testConfig())).controlPlane()).rejects.toMatchObject({
    code,
    message: expect.stringContaining(remedy),
  });
});

test('A missing control plane is reported with the region that was searched', async () => {
  ssm.on(GetParameterCommand).rejects(named('ParameterNotFound'));
  const aws = await Aws.connect(testConfig({ controlPlaneRegion: 'eu-west-1' }));
  await expect(aws.controlPlane()).rejects.toThrow(/in eu-west-1.*cdkwave bootstrap/);
  expect(await ssm.calls().at(-1)!.thisValue.config.region()).toBe('eu-west-1');
  expect(aws.region).toBe('us-east-1');
});
