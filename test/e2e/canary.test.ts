import { setTimeout } from 'node:timers/promises';
import { Lambda } from '@aws-sdk/client-lambda';
import { S3 } from '@aws-sdk/client-s3';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { SSM } from '@aws-sdk/client-ssm';
import { assembly, getAtt, nested, parameter, ref, resource } from '../support/apps';
import { cli, type CliResult, spawnCli, useControlPlane } from '../support/control-plane';
import { functionRole } from '../support/services';
import { APPROVER, CHANNEL, FakeSlack, signed, SLACK_SECRET } from '../support/slack';
import { everyObject, everythingWritten, leaksIn } from '../support/written';

const SLACK_FLAGS = `--slack-secret slack --slack-channel ${CHANNEL} --slack-approvers ${APPROVER}`;
const slack = new FakeSlack();
let server: Awaited<ReturnType<FakeSlack['listen']>>;
beforeAll(async () => void (server = await slack.listen()));
afterAll(() => server.close());
const plane = useControlPlane({
  enforceIam: true,
  flags: () => `--slack-api-url ${server.url} ${SLACK_FLAGS}`.split(' '),
});

/** All but the shortest secrets hold this word, so that a part of one is found too. */
const MARK = 'kanarie';

/** `tag` is one character. */
const awkward = (tag: string) => [
  `${MARK}"${tag}'quoted\\`,
  `${MARK}$&${tag}$1$$`,
  `${MARK}-${tag}\n${MARK}-again`,
  `${MARK}-pässwörd-密码-🔑${tag}`,
  `ж^${tag}`,
  `{{resolve:${/[A-Z]/.test(tag) ? 'ssm' : 'vault'}:${MARK}-${tag}}}`,
];
const PLACES = [...awkward('').keys()];
/** One round for each deploy. Its secrets are tagged in upper case, and its NoEcho values in lower case. */
const ROUNDS = ['a', 'b', 'c'];
const secretsOf = (round: string) => awkward(round.toUpperCase());

const HANDLER = `exports.handler = async (event) => {
  const { Given, Fails } = event.ResourceProperties;
  const body = JSON.stringify({
    Status: Fails && event.RequestType === 'Create' ? 'FAILED' : 'SUCCESS',
    Reason: 'Refused ' + Given.join(' and ') + ' as ' + JSON.stringify(Given),
    RequestId: event.RequestId,
    PhysicalResourceId: event.LogicalResourceId,
    NoEcho: true,
    Data: { Made: ['made', 'kana' + 'rie', Given[0].length].join('-') },
  });
  await fetch(event.ResponseURL, { method: 'PUT', body, headers: { 'content-type': '' } });
};`;

const each = (make: (place: number) => object) => Object.assign({}, ...PLACES.map(make));
const noEcho = { Type: 'String', NoEcho: true };

function deployArguments(round: string, { fails = false } = {}) {
  const secret = (place: number) => `{{resolve:secretsmanager:${round}-${place}}}`;
  const both = (place: number) => ({ 'Fn::Join': ['|', [secret(place), ref(`Hidden${place}`)]] });
  const thing = resource('Custom::Thing', {
    ServiceToken: getAtt('Handler', 'Arn'),
    Given: PLACES.map((place) => ref(`Hidden${place}`)),
  });
  const Resources = {
    ...each((place) => ({
      [`Direct${place}`]: parameter(`/direct/${place}`, both(place)),
      [`Encoded${place}`]: parameter(`/encoded/${place}`, { 'Fn::Base64': both(place) }),
    })),
    Child: nested(
      'child.json',
      each((place) => ({ [`Passed${place}`]: both(place) })),
    ),
    Handler: resource('AWS::Lambda::Function')({
      Runtime: 'nodejs22.x',
      Handler: 'index.handler',
      Role: 'arn:aws:iam::000000000000:role/any',
      Timeout: 30,
      Code: { ZipFile: HANDLER },
    }),
    Thing: thing(),
    Made: parameter('/made', getAtt('Thing', 'Made')),
    User: resource('AWS::IAM::User')(),
    Key: resource('AWS::IAM::AccessKey')({ UserName: ref('User') }),
    Kept: parameter('/key', getAtt('Key', 'SecretAccessKey')),
  };
  const Broken = thing({ Fails: true }, { DependsOn: Object.keys(Resources) });
  const Outputs = {
    ...each((place) => ({
      [`Echoed${place}`]: { Value: getAtt(`Direct${place}`, 'Value') },
      [`Shared${place}`]: { Value: getAtt('Child', `Outputs.Back${place}`) },
    })),
    Made: { Value: getAtt('Thing', 'Made') },
    Key: { Value: getAtt('Key', 'SecretAccessKey'), Export: { Name: 'key' } },
    // An export that is in use cannot change.
    Fixed: { Value: { 'Fn::Sub': '{{resolve:secretsmanager:a-1}}|${Fixed}' }, Export: { Name: 'fixed' } },
  };
  const Parameters = {
    ...each((place) => ({ [`Hidden${place}`]: noEcho })),
    Fixed: { ...noEcho, Default: awkward('a')[0] },
  };
  const child = {
    Parameters: each((place) => ({ [`Passed${place}`]: { Type: 'String' } })),
    Resources: each((place) => ({ [`Inner${place}`]: parameter(`/nested/${place}`, ref(`Passed${place}`)) })),
    Outputs: each((place) => ({ [`Back${place}`]: { Value: getAtt(`Inner${place}`, 'Value') } })),
  };
  const imported = (name: string) => parameter(`/imported/${name}`, { 'Fn::ImportValue': name });
  const app = assembly(
    {
      Maker: { template: { Parameters, Resources: { ...Resources, ...(fails && { Broken }) }, Outputs } },
      Reader: { template: { Resources: { Key: imported('key'), Fixed: imported('fixed') } }, dependencies: ['Maker'] },
    },
    { 'child.json': child },
  );
  const values = awkward(round).flatMap((value, place) => ['--parameters', `Hidden${place}=${value}`]);
  return ['--all', '--verbose', '--app', app, ...values];
}

const valueOf = async (Name: string) => (await new SSM().getParameter({ Name })).Parameter!.Value!;

async function expectDeployed(round: string) {
  const values = PLACES.map((place) => `${secretsOf(round)[place]}|${awkward(round)[place]}`);
  const read = (folder: string) => Promise.all(PLACES.map((place) => valueOf(`/${folder}/${place}`)));
  expect(await Promise.all(['direct', 'nested', 'encoded'].map(read))).toEqual([
    values,
    values,
    values.map((value) => Buffer.from(value).toString('base64')),
  ]);
}

async function approveInSlack() {
  const { FunctionUrl } = await new Lambda().getFunctionUrlConfig({ FunctionName: 'cdkwave-slack' });
  // The URL has a real AWS host name, so only its id is used, in the emulator's own route.
  const url = `${plane.url}/_aws/lambda-url/${new URL(FunctionUrl!).hostname.split('.')[0]}/`;
  const { body, headers } = signed(slack.click('approve'), Date.now());
  const form = { 'content-type': 'application/x-www-form-urlencoded' };
  expect((await fetch(url, { method: 'POST', body, headers: { ...headers, ...form } })).status).toBe(200);
}

test('No awkward secret is written down by a deploy, an approved update, a failure, its rollback or a drift', async () => {
  await functionRole('any');
  const manager = new SecretsManager();
  await manager.createSecret({ Name: 'slack', SecretString: SLACK_SECRET });
  for (const round of ROUNDS)
    for (const [place, SecretString] of secretsOf(round).entries())
      await manager.createSecret({ Name: `${round}-${place}`, SecretString });
  const printed: string[] = [];
  const exits = async (code: number, running: Promise<CliResult>) => {
    const { code: actual, stdout, stderr } = await running;
    if (actual !== code) throw new Error(`It exited ${actual}:\n${stderr}${stdout}`);
    printed.push(stdout, stderr);
    return stdout + stderr;
  };

  await exits(0, cli(['deploy', ...deployArguments('a')]));
  await expectDeployed('a');
  const accessKey = await valueOf('/key');
  expect(accessKey).toMatch(/^.{30,}$/);
  expect(await Promise.all(['/imported/key', '/imported/fixed', '/made'].map(valueOf))).toEqual([
    accessKey,
    `${secretsOf('a')[1]}|${awkward('a')[0]}`,
    expect.stringContaining(MARK),
  ]);

  await exits(0, cli(['diff', '--recursive', ...deployArguments('b')]));
  const asking = ['--require-approval', 'any-change', '--approval-via', 'slack', '--json'];
  const update = spawnCli(['deploy', ...deployArguments('b'), ...asking], { input: '' });
  // The nested stack asks too.
  for (let answered = 0; update.exitCode === null; await setTimeout(100)) {
    if (slack.messages.size === answered) continue;
    answered = slack.messages.size;
    await approveInSlack();
  }
  expect(await exits(0, update.finished)).toContain(`by ${APPROVER}`);
  await expectDeployed('b');

  expect(await exits(1, cli(['deploy', ...deployArguments('c', { fails: true })]))).toMatch(/Refused \*\*\*/);
  await expectDeployed('b');

  await new SSM().putParameter({ Name: '/direct/0', Value: `${MARK}-by-hand`, Type: 'String', Overwrite: true });
  expect(await exits(1, cli(['drift', 'Maker']))).toContain('Direct0');
  await exits(0, cli(['drift', 'Maker', '--revert', '--yes', '--json']));
  await expectDeployed('b');

  const [scrubbed] = await Promise.all([
    exits(0, cli(['scrub', '--all', '--dry-run', '--fail', '--verbose'])),
    exits(0, cli(['state', 'show', 'Maker', '--show-nested', '--json'])),
  ]);
  expect(scrubbed).toContain('2 stack(s): 2 clean');

  const written = await everythingWritten(plane);
  written.set('slack', JSON.stringify([...slack.messages.values()])).set('output', printed.join('\n'));
  const textAt = (start: string) =>
    [...written].flatMap(([place, text]) => (place.startsWith(start) ? text : [])).join();
  expect(['state', 'runs', 'history', 'log /', 'slack'].map(textAt)).toEqual(
    ['Direct0', 'Direct0', 'LambdaFunctionSucceeded|TaskSucceeded', 'Task ended', 'Maker'].map((sign) =>
      expect.stringMatching(sign),
    ),
  );
  expect(leaksIn(written, [MARK, 'ж^', accessKey])).toEqual([]);
});

test('The search finds a secret that is planted in an overwritten version', async () => {
  const at = { Bucket: plane.info.stateBucket, Key: 'planted' };
  for (const Body of ['planted-value', 'harmless']) await new S3({ forcePathStyle: true }).putObject({ ...at, Body });
  const planted = [...(await everyObject(plane))].filter(([place]) => place.startsWith('state planted'));
  expect(leaksIn(new Map(planted), ['planted-value'])).toHaveLength(1);
});

const base64 = (text: string) => Buffer.from(text).toString('base64');
test.each<[string, (text: string) => string]>([
  ['as it is', (text) => text],
  ['in JSON inside JSON', (text) => JSON.stringify(JSON.stringify(text))],
  [
    'in ASCII-only JSON',
    (text) => text.replace(/[^ -[]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`),
  ],
  ['URL-encoded', encodeURIComponent],
  ["in Slack's markup", (text) => text.replaceAll('&', '&amp;')],
  ['in base64, after other text', (text) => `"${base64(`x${text} and more`)}"`],
  ['in the base64 of JSON, inside JSON', (text) => JSON.stringify({ text: base64(JSON.stringify([text])) })],
  ['in one of our wrappers', (text) => `{{resolve:base64:${Buffer.from(text).toString('base64url')}}}`],
])('The search finds each awkward secret %s', (_, spell) => {
  for (const secret of awkward('a')) expect(leaksIn(new Map([['here', spell(secret)]]), [secret])).toHaveLength(1);
});
