import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Gives this test file an emulator of its own, with no control plane, and points every SDK client at it. */
export function useEmulator() {
  let child: ReturnType<typeof spawn>;
  beforeAll(async () => {
    const port = await freePort();
    process.env.AWS_ENDPOINT_URL = `http://127.0.0.1:${port}`;
    child = spawn(`${process.env.MINISTACK_VENV}/bin/python`, ['-m', 'ministack'], {
      stdio: 'ignore',
      env: {
        PATH: process.env.PATH,
        BIND_HOST: '127.0.0.1',
        MINISTACK_HOST: '127.0.0.1',
        GATEWAY_PORT: `${port}`,
        LAMBDA_EXECUTOR: 'local',
        IOT_MTLS_ENABLED: '0',
        SFTP_ENABLED: '0',
        DOCKER_HOST: 'unix:///nonexistent',
        AWS_ACCESS_KEY_ID: 'test',
        AWS_SECRET_ACCESS_KEY: 'test',
        AWS_EC2_METADATA_DISABLED: 'true',
        AWS_ENDPOINT_URL: process.env.AWS_ENDPOINT_URL,
      },
    });
    while (!(await fetch(`${process.env.AWS_ENDPOINT_URL}/_ministack/health`).catch(() => undefined))?.ok) {
      await setTimeout(100);
    }
  });
  afterAll(() => void child.kill());
}
