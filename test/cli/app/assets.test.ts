import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  DescribeImagesCommand,
  DescribeRepositoriesCommand,
  ECRClient,
  GetAuthorizationTokenCommand,
} from '@aws-sdk/client-ecr';
import { mockClient } from 'aws-sdk-client-mock';
import { publishAssets } from '../../../cli/app/assets';
import { Aws } from '../../../cli/aws';
import { folderWith, testConfig, testHost } from '../fixtures';

// The emulator calls every image published, so ECR is a mock here. Docker is a script that notes what it was asked.
const ecr = mockClient(ECRClient);
const REPOSITORY = 'registry.example/assets';

beforeEach(() => {
  ecr.on(DescribeRepositoriesCommand).resolves({ repositories: [{ repositoryUri: REPOSITORY }] });
  ecr.on(DescribeImagesCommand).rejects(Object.assign(new Error('none'), { name: 'ImageNotFoundException' }));
  ecr.on(GetAuthorizationTokenCommand).resolves({
    authorizationData: [{ authorizationToken: btoa('AWS:token'), proxyEndpoint: 'https://registry.example' }],
  });
});

async function publishImage(buildExitCode: number) {
  const directory = folderWith({
    'image/Dockerfile': 'FROM scratch',
    docker: `#!/bin/sh
      echo "$@" >> "$0.log"
      case $1 in inspect) exit 1;; login) cat > /dev/null;; build) echo "Step 1"; exit ${buildExitCode};; esac`,
  });
  chmodSync(join(directory, 'docker'), 0o755);
  Object.assign(process.env, { CDK_DOCKER: join(directory, 'docker'), CDK_DOCKER_CREDS_FILE: join(directory, 'none') });
  const image = {
    source: { directory: 'image' },
    destinations: { here: { repositoryName: 'assets', imageTag: 'abc' } },
  };
  const manifest = { directory, contents: { version: '48.0.0', dockerImages: { abc: image } } };
  const { host, written } = testHost();
  const error = await publishAssets([manifest, manifest], await Aws.connect(testConfig()), host).catch(
    (thrown) => thrown,
  );
  const pushes = readFileSync(join(directory, 'docker.log'), 'utf8').match(/^push .*/gm) ?? [];
  return { error, pushes, stderr: written.stderr };
}

test("An image that two stacks use is built and pushed once, with Docker's output shown", async () => {
  expect(await publishImage(0)).toEqual({
    error: undefined,
    pushes: [`push ${REPOSITORY}:abc`],
    stderr: expect.stringContaining('Step 1\n'),
  });
});

test('An image whose build fails is not pushed', async () => {
  expect(await publishImage(1)).toMatchObject({
    error: { code: 'ASSET_FAILED', problems: [{ where: 'abc' }] },
    pushes: [],
  });
});
