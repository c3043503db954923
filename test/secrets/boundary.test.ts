import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { guarded } from '../../lambdas/secrets/boundary';
import { reveal } from '../../lambdas/store/masking';
import { StateBucket } from '../../lambdas/store/state-bucket';
import { Vault } from '../../lambdas/store/vault';
import { getAtt } from '../support/apps';
import { custom, Simulation, thing } from '../support/simulation';
import { MemoryBucket } from '../support/simulation/bucket';
import { addProviders, gadget, Gadgets, writtenWith } from './gadgets';

const SECRET = 'pa"ss-canary';
const REFERENCE = '{{resolve:secretsmanager:db}}';

describe('the boundary', () => {
  const [RECORD, JOURNAL] = ['state.json', 'rollback-journal.json'].map((file) => `cdkd/App/us-east-1/${file}`);
  const RESULT = 'runs/r/results/0.json';

  function boundary(secret = SECRET) {
    const [state, runs] = [new MemoryBucket('state'), new MemoryBucket('runs')];
    const key = randomBytes(32);
    const vault = new Vault({ generate: async () => ({ plain: key, wrapped: key }), unwrap: async () => key });
    vault.notice(secret);
    const stores = guarded({ state: new StateBucket(state.over(), 'cdkd'), runs: runs.over() }, vault);
    const pass = async (at: string, value: unknown) => {
      const [objects, bucket] = at.startsWith('cdkd/') ? [stores.state.objects, state] : [stores.runs, runs];
      await objects.put(at, typeof value === 'string' ? value : JSON.stringify(value));
      return bucket.objects.get(at)!.body;
    };
    return { vault, pass, runs, stores };
  }

  test.each([
    ['as it is', SECRET],
    ['escaped for JSON', JSON.stringify(SECRET).slice(1, -1)],
    ['in base64', Buffer.from(SECRET).toString('base64')],
    ['URL-encoded', encodeURIComponent(SECRET)],
  ])('masks a secret %s, in a file and a field that it has never heard of', async (_, spelt) => {
    expect(await boundary().pass('runs/r/new.json', { novel: [`a ${spelt} b`] })).toBe('{"novel":["a *** b"]}');
  });

  test('masks keys that are shown, each line of a history, and text that is not JSON', async () => {
    const { pass } = boundary();
    const line = (message: string) => `${JSON.stringify({ message })}\n`;
    expect([
      await pass(RESULT, { outputs: { [SECRET]: 1 } }),
      await pass('cdkd/App/us-east-1/deployments/r.jsonl', line('fine') + line(SECRET)),
      await boundary('plain-canary').pass('runs/r/note', 'a plain-canary'),
    ]).toEqual(['{"outputs":{"***":1}}', line('fine') + line('***'), 'a ***']);
  });

  test("seals a journal's data, so that it can still be used, and masks its prose", async () => {
    const { pass, vault } = boundary();
    const properties = { id: `${SECRET} ${REFERENCE}` };
    const written = JSON.parse(await pass(JOURNAL!, [{ before: { properties }, failure: { message: SECRET } }]))[0];
    const { id } = written.before.properties;
    expect([id.includes('canary'), vault.open(id), written.failure]).toEqual([
      false,
      properties.id,
      { message: '***' },
    ]);
  });

  test('seals in a record as a record does, and keeps the index in step with it', async () => {
    const { pass, vault } = boundary();
    const record = {
      resources: { message: { attributes: { A: SECRET } } },
      outputs: { O: SECRET },
      cdkwave: { format: 1 },
    };
    const written = JSON.parse(await pass(RECORD!, record));
    expect(written).toMatchObject({ resources: { message: { attributes: { A: '***' } } }, outputs: { O: '***' } });
    const real = [reveal(written.resources.message).attributes.A, reveal(written).outputs.O];
    expect(real.map((text) => vault.open(text))).toEqual([SECRET, SECRET]);
    const index = await pass('cdkd/_index/us-east-1/exports.json', { exports: { O: { value: SECRET } } });
    expect(index).toBe('{"exports":{"O":{"value":"***"}}}');
  });

  test.each<[string, string, object]>([
    ['a short secret', 'abc', { message: 'abc' }],
    ['a word', 'production', { message: 'production' }],
    ['a region', 'eu-central-1', { message: 'in eu-central-1' }],
    ["an ARN's account", '111111111111', { message: 'arn:aws:iam::111111111111:role/r' }],
    ['an ARN', 'arn:aws:s3:::bucket', { attributes: { Arn: 'arn:aws:s3:::bucket' } }],
    ['a name built from a secret', 'name-1234', { physicalId: 'q-name-1234', attributes: { Name: 'name-1234' } }],
    ['one of our own words', 'RESOURCE_FAILED', { eventType: 'RESOURCE_FAILED' }],
    ['a date', '2027-01-01', { timestamp: '2027-01-01T00:00:00Z' }],
    ['part of a hash', 'deadbeef01', { planHash: '00deadbeef01' }],
    ["a secret's own name", 'prod/db-1', { properties: { A: '{{resolve:secretsmanager:prod/db-1}}' } }],
  ])('is not led into damage by %s', async (_, secret, document) => {
    const { pass } = boundary(secret);
    const text = JSON.stringify(document);
    expect([await pass(RESULT, document), await pass(JOURNAL!, document)]).toEqual([text, text]);
  });

  test('leaves text that the uploaded template spells out', async () => {
    const { pass, runs, stores } = boundary();
    runs.write('uploads/r/stacks/0.json', JSON.stringify({ Value: SECRET }));
    await stores.runs.get('uploads/r/stacks/0.json');
    expect(JSON.parse(await pass(RESULT, { message: SECRET }))).toEqual({ message: SECRET });
  });
});

describe('in a run, the boundary catches', () => {
  let sim: Simulation;
  let gadgets: Gadgets;
  beforeEach(() => {
    [sim, gadgets] = [new Simulation(), new Gadgets()];
    addProviders(gadgets.provider);
    sim.cloud.secrets.set('db', SECRET);
  });
  afterEach(() => jest.restoreAllMocks());

  test("a provider's checkpoint, which the next wave gets back as it was", async () => {
    const { exitCode, waits } = await sim.deploy({ resources: { A: gadget({ Remembered: REFERENCE }) } });
    expect([exitCode, waits.length > 0, gadgets.checkpoints]).toEqual([0, true, [[SECRET]]]);
    expect(writtenWith(sim, 'canary')).toEqual([]);
  });

  test.each([
    ['Reason', { Status: 'FAILED', Reason: `I found ${SECRET}` }, undefined],
    ['Data', { Data: { Value: SECRET } }, SECRET],
  ])('a handler that was not given the secret, and has it in its %s', async (_, answer, received) => {
    sim.cloud.handler.script = () => answer;
    await sim.deploy({
      resources: {
        A: thing({ Value: REFERENCE }),
        B: custom({}, { DependsOn: 'A' }),
        C: gadget({ Value: getAtt('B', 'Value') }),
      },
      template: { Outputs: { O: { Value: getAtt('B', 'Value'), Export: { Name: 'o' } } } },
    });
    expect([writtenWith(sim, 'canary'), gadgets.live.get('C')?.Value]).toEqual([[], received]);
  });
});

describe('nothing goes round the boundary:', () => {
  const root = join(__dirname, '../../lambdas');
  const files = (readdirSync(root, { recursive: true }) as string[]).filter((file) => file.endsWith('.ts'));
  const sources = files.map((file) => ({ file, text: readFileSync(join(root, file), 'utf8') }));

  // Whoever adds a file here has made a new exit: guard it, and list it in docs/secrets.md.
  test.each<[string, RegExp, string[]]>([
    [
      'writes an object',
      /\b(PutObject|CopyObject|UploadPart)Command\(|lib-storage/,
      [
        'commands/export/requests.ts',
        'commands/import/retire.ts',
        'providers/custom-resource/response-store.ts',
        'store/s3-objects.ts',
      ],
    ],
    [
      'opens a bucket',
      /new S3Objects\(/,
      ['handlers/entry.ts', 'handlers/scrub.ts', 'providers/custom-resource/response-store.ts'],
    ],
    ['makes a vault', /new Vault\(/, ['handlers/resource-task.ts', 'handlers/scrub.ts']],
    [
      'reads a secret',
      /new GetSecretValueCommand\(/,
      ['aws/values.ts', 'notices/channels.ts', 'providers/secretsmanager/target-attachment.ts'],
    ],
    ['logs', /powertools\/logger|process\.std(out|err)|PutLogEventsCommand/, ['handlers/entry.ts']],
    [
      'publishes',
      /new (Publish|SendMessage|PutEvents)Command\(/,
      ['notices/topic.ts', 'providers/custom-resource/call-handler.ts'],
    ],
    ['posts', /typeof fetch\b|\bfetch\(|from 'node:https?'/, ['notices/slack.ts']],
    ['makes a channel', /\bchannelsOf\(/, ['handlers/control.ts', 'handlers/slack.ts', 'notices/channels.ts']],
  ])('only the known code %s', (_, pattern, allowed) => {
    expect(sources.flatMap(({ file, text }) => (pattern.test(text) ? [file] : [])).sort()).toEqual(allowed);
  });
});
