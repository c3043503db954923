import { execFileSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer as createProxy, type Server } from 'node:http';
import { createServer } from 'node:https';
import { type AddressInfo, connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Aws } from '../../cli/aws';
import { configure } from '../../cli/configuration';
import { PROXY_VARIABLES } from '../../cli/network';
import { cli } from '../support/control-plane';
import { assemblyOf, folderWith } from './fixtures';

// The built CLI, behind a proxy, talking TLS to a stand-in for AWS whose certificate only a CA bundle vouches for.

const folder = folderWith({ 'junk.pem': 'junk' });
const [KEY, CA] = [join(folder, 'key.pem'), join(folder, 'ca.pem')];
const ACCOUNT = '111111111111';

/** Each request that reached the stand-in, and whether it came out of one of the proxy's tunnels. */
const seen: { call: string; proxied: boolean }[] = [];
const tunnels = new Set<Socket>();
let proxyStatus = 200;
let aws: Server;
let endpoint: string;
let proxyUrl: string;

const xml = (call: string, inner: string) =>
  `<${call}Response><${call}Result>${inner}</${call}Result></${call}Response>`;
const PLANE = {
  contract: 1,
  version: '0.1.0',
  account: ACCOUNT,
  region: 'us-east-1',
  stateBucket: 'state',
  statePrefix: 'cdkd',
  runsBucket: 'runs',
  keyArn: 'key',
  runMachineArn: 'run',
  stackMachineArn: 'stack',
};
const keys = '<AccessKeyId>a</AccessKeyId><SecretAccessKey>b</SecretAccessKey><SessionToken>c</SessionToken>';

function answer(call: string, body: string): [status: number, body: string] {
  if (call === 'GetCallerIdentity')
    return [200, xml(call, `<Account>${ACCOUNT}</Account><Arn>arn:aws:iam::${ACCOUNT}:user/me</Arn>`)];
  if (call === 'AssumeRole' && body.includes('publishing')) {
    const message = 'User: me is not authorized to perform: sts:SetSourceIdentity';
    return [
      403,
      `<ErrorResponse><Error><Code>AccessDenied</Code><Message>${message}</Message></Error></ErrorResponse>`,
    ];
  }
  if (call === 'AssumeRole')
    return [200, xml(call, `<Credentials>${keys}<Expiration>2099-01-01T00:00:00Z</Expiration></Credentials>`)];
  if (call === 'GetParameter') return [200, JSON.stringify({ Parameter: { Value: JSON.stringify(PLANE) } })];
  if (call.startsWith('GET /federation')) {
    return [
      200,
      JSON.stringify({
        roleCredentials: { accessKeyId: 'a', secretAccessKey: 'b', sessionToken: 'c', expiration: 4e12 },
      }),
    ];
  }
  if (call === 'StartExecution' || call === 'ListExecutions') return [200, '{}'];
  return [200, ''];
}

const portOf = (server: Server) => (server.address() as AddressInfo).port;
const proxy = createProxy().on('connect', (_, client: Socket) => {
  if (proxyStatus !== 200) return client.end(`HTTP/1.1 ${proxyStatus} No\r\ncontent-length: 6\r\n\r\n<html>`);
  // Whatever it is asked for, it leads only to the stand-in.
  const tunnel = connect(portOf(aws), '127.0.0.1', () => {
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(tunnel).pipe(client);
  });
  for (const socket of [client, tunnel]) socket.on('error', () => undefined);
  return tunnels.add(tunnel);
});

beforeAll(async () => {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=stand-in';
  execFileSync(
    'openssl',
    [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1,DNS:localhost', '-keyout', KEY, '-out', CA],
    { stdio: 'pipe' },
  );
  aws = createServer({ key: readFileSync(KEY), cert: readFileSync(CA) }, (request, response) => {
    void text(request).then((body) => {
      const target = (request.headers['x-amz-target'] as string | undefined)?.split('.')[1];
      const call =
        target ?? /^(?:.*&)?Action=(\w+)/.exec(body.slice(0, 500))?.[1] ?? `${request.method} ${request.url}`;
      const region = /\/([\w-]+)\/\w+\/aws4_request/.exec(request.headers.authorization ?? '')?.[1];
      const proxied = [...tunnels].some(({ localPort }) => localPort === request.socket.remotePort);
      seen.push({ call: region === 'eu-west-1' ? `${call} in ${region}` : call, proxied });
      const [status, answered] = answer(call, body);
      response.writeHead(status).end(answered);
    });
  });
  for (const server of [aws, proxy]) await once(server.listen(0, '127.0.0.1'), 'listening');
  endpoint = `https://127.0.0.1:${portOf(aws)}`;
  proxyUrl = `http://me:proxy-password@127.0.0.1:${portOf(proxy)}`;
});
beforeEach(() => {
  seen.length = 0;
  proxyStatus = 200;
});
afterAll(() => {
  for (const tunnel of tunnels) tunnel.destroy();
  for (const server of [aws, proxy]) server.close().closeAllConnections();
});

const noProxy = Object.fromEntries(
  Object.keys(process.env).flatMap((name) => (PROXY_VARIABLES.test(name) ? [[name, undefined]] : [])),
);
const run = (args: string[], env: Record<string, string | undefined>, cwd = folder) =>
  cli(args, {
    cwd,
    env: { ...noProxy, AWS_ENDPOINT_URL: endpoint, AWS_MAX_ATTEMPTS: '1', HOME: folder, CDK_HOME: folder, ...env },
  });
const behindProxy = () => ({ HTTPS_PROXY: proxyUrl, AWS_CA_BUNDLE: CA });
const calls = () => seen.map(({ call }) => call).join('\n');
const routes = () => [...new Set(seen.map(({ proxied }) => (proxied ? 'proxied' : 'direct')))];

test("a deploy's own calls, its profile's role and its assets go through HTTPS_PROXY, also when the publishing role refuses the session", async () => {
  const app = assemblyOf(
    { App: { template: { Resources: {} }, assets: { 'large.bin': 'large.bin' } } },
    { 'large.bin': randomBytes(1_500_000).toString('hex') },
  );
  const manifest = JSON.parse(readFileSync(join(app, 'App.assets.json'), 'utf8'));
  manifest.files['large.bin'].destinations.here.assumeRoleArn = `arn:aws:iam::${ACCOUNT}:role/cdk-file-publishing-role`;
  writeFileSync(join(app, 'App.assets.json'), JSON.stringify(manifest));
  const config = `[profile a]\nrole_arn = arn:aws:iam::${ACCOUNT}:role/ci\nsource_profile = b\n[profile b]\naws_access_key_id = a\naws_secret_access_key = b\n`;
  const env = { ...behindProxy(), AWS_CONFIG_FILE: join(folderWith({ config }), 'config') };

  expect(await run(['deploy', '--detach', '--app', app, '--profile', 'a'], env)).toMatchObject({
    code: 0,
    stderr: expect.not.stringContaining('Error'),
  });
  expect(calls()).toMatch(/^AssumeRole.*\nAssumeRole.*PUT \/cdk-hnb659fds-assets-\S+\/large.bin.*StartExecution/s);
  expect(routes()).toEqual(['proxied']);
});

test("the CDK library's context lookups go through the proxy that cdk.json names", async () => {
  const missing = [
    { key: 'value', provider: 'ssm', props: { account: ACCOUNT, region: 'eu-west-1', parameterName: '/a' } },
  ];
  const app = `const missing = 'value' in JSON.parse(process.env.CDK_CONTEXT_JSON ?? '{}') ? [] : ${JSON.stringify(missing)};
    require('fs').writeFileSync(process.env.CDK_OUTDIR + '/manifest.json', JSON.stringify({ version: '41.0.0', missing }));`;
  await run(
    ['list'],
    {},
    folderWith({ 'app.js': app, 'cdk.json': { app: 'node app.js', proxy: proxyUrl, caBundlePath: CA } }),
  );
  expect([calls(), routes()]).toEqual([expect.stringContaining('GetParameter in eu-west-1'), ['proxied']]);
});

test('an SSO profile gets its credentials through the proxy', async () => {
  const start = 'https://sso.invalid/start';
  const home = folderWith({
    config: `[profile sso]\nsso_start_url = ${start}\nsso_region = eu-north-1\nsso_account_id = ${ACCOUNT}\nsso_role_name = r\n`,
    [`.aws/sso/cache/${createHash('sha1').update(start).digest('hex')}.json`]: {
      accessToken: 't',
      expiresAt: '2099-01-01T00:00:00Z',
    },
  });
  const result = await run(['runs', '--profile', 'sso', '--proxy', proxyUrl, '--ca-bundle-path', CA], {
    HOME: home,
    AWS_CONFIG_FILE: join(home, 'config'),
  });
  expect([result.code, calls(), routes()]).toEqual([0, expect.stringMatching(/^GET \/federation/), ['proxied']]);
});

test('NO_PROXY exempts a host, and the CA bundle still counts', async () => {
  expect([(await run(['runs'], { ...behindProxy(), no_proxy: 'a.invalid,127.0.0.1' })).code, routes()]).toEqual([
    0,
    ['direct'],
  ]);
});

test.each<[string, () => [string[], Record<string, string | undefined>], RegExp]>([
  ['no CA bundle', () => [[], { HTTPS_PROXY: proxyUrl }], /AWS_UNREACHABLE.*not trusted.*--ca-bundle-path/],
  [
    'a proxy that wants a password',
    () => ((proxyStatus = 407), [[], behindProxy()]),
    /AWS_UNREACHABLE.*proxy http:\/\/127.* status 407/,
  ],
  [
    'a proxy that forbids AWS',
    () => ((proxyStatus = 403), [[], behindProxy()]),
    /AWS_UNREACHABLE.*proxy http:\/\/127.* status 403/,
  ],
  [
    'a proxy that is down',
    () => [['--proxy', 'me:proxy-password@127.0.0.1:9'], {}],
    /AWS_UNREACHABLE.*127.0.0.1:9 .*HTTPS_PROXY/,
  ],
  [
    'a proxy that is no address',
    () => [[], { HTTPS_PROXY: 'gopher://me:proxy-password@127.0.0.1' }],
    /USAGE.*HTTPS_PROXY/,
  ],
  ['a CA bundle that is none', () => [['--ca-bundle-path', 'junk.pem'], {}], /USAGE.*junk.pem.*PEM/],
])("%s is explained, without the proxy's password", async (_, given, message) => {
  const [args, env] = given();
  const { code, stderr } = await run(['runs', ...args], env);
  expect([code, stderr, stderr.includes('proxy-password')]).toEqual([1, expect.stringMatching(message), false]);
});

test('the emulator is reached directly, whatever proxy is set', async () => {
  jest.replaceProperty(process, 'env', { ...process.env, HTTP_PROXY: proxyUrl, ALL_PROXY: proxyUrl });
  const local = configure({ local: true, proxy: proxyUrl }, process.env, {
    AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
    AWS_REGION: 'us-east-1',
  });
  expect((await Aws.connect(local)).agent).toBeUndefined();
  jest.restoreAllMocks();
});
