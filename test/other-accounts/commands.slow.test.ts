import { stackEvents } from '../../lambdas/store/feed';
import { ANY_CHANGE } from '../approval/support';
import { exporting, imported } from '../exports/support';
import { getAtt, ref, resource } from '../support/apps';
import { child, custom, logGroup, type Simulation, thing } from '../support/simulation';
import { alarm, Alarms } from '../support/simulation/alarms';
import { FakeCloudFormation } from '../support/simulation/cloudformation';
import { app, complaints, DEV, HOME, Organization, outcomes, PROD } from './support';

let sim: Organization;
beforeEach(() => void (sim = new Organization()));

const everywhere = (word: string) => [app(HOME, `home ${word}`), app(PROD, `prod ${word}`), app(DEV, `dev ${word}`)];
/** For the fakes that take a simulation, and use only its clock and its cloud. */
const inProd = () => ({ clock: sim.clock, cloud: sim.prod.cloud }) as unknown as Simulation;

describe.each([
  ['in the dispatcher', true],
  ['in executions of their own', false],
])('%s', (_, takesShortCuts) => {
  beforeEach(() => void (sim.takesShortCuts = takesShortCuts));

  test('one name in three accounts is three stacks, each with its own state, result, events and history', async () => {
    const ending = await sim.deployed(everywhere('1'));
    expect(sim.values()).toEqual(['home 1', 'prod 1', 'dev 1']);
    expect(outcomes(ending)).toEqual({ App: 'succeeded', [`${PROD} App`]: 'succeeded', [`${DEV} App`]: 'succeeded' });
    const made = ending.events.filter(({ eventType }) => eventType === 'RESOURCE_SUCCEEDED');
    expect(made.map(({ account = HOME }) => account).sort()).toEqual([HOME, PROD, DEV]);
    const ofProd = await stackEvents(sim.runs.over(), ending.runId, 1, {
      name: 'App',
      region: 'us-east-1',
      account: PROD,
    });
    expect(ofProd).toEqual(expect.arrayContaining(ending.events.filter(({ account }) => account === PROD)));
    expect(ofProd.filter(({ account }) => account !== PROD)).toEqual([]);
    for (const prefix of ['cdkd', sim.prod.prefix, sim.dev.prefix]) {
      const keys = [...sim.state.objects.keys()].filter((key) => key.startsWith(`${prefix}/App/`));
      expect(keys.filter((key) => /lock|journal/.test(key))).toEqual([]);
      expect(sim.state.json(`${prefix}/App/us-east-1/deployments/index.json`).runs).toHaveLength(1);
    }

    const [home, , dev] = everywhere('1');
    const again = await sim.deployed([home!, app(PROD, 'prod 2'), dev!]);
    expect(again.stacks.filter(({ counts }) => counts.updated > 0)).toMatchObject([{ account: PROD }]);
    expect(sim.values()).toEqual(['home 1', 'prod 2', 'dev 1']);

    await sim.run('destroy', { account: PROD });
    expect([sim.values(), sim.prod.record(), sim.prod.cloud.things.size]).toEqual([
      ['home 1', undefined, 'dev 1'],
      undefined,
      0,
    ]);
  });

  test('a diff assumes only the read role, and a deploy the deploy role once it has something to do', async () => {
    await sim.run('diff', app(PROD, '1'));
    expect(sim.prod.sessions).toEqual(['read']);
    await sim.deployed(app(PROD, '1'));
    await sim.deployed(app(PROD, '1'));
    expect([sim.prod.sessions, sim.dev.sessions]).toEqual([['read', 'read', 'deploy', 'read'], []]);
  });

  test.each(['read', 'deploy'] as const)(
    'without its %s role, that stack alone fails, with the remedy and before any change or question',
    async (role) => {
      await sim.deployed(everywhere('1'));
      sim.prod.missing.add(role);
      const before = [...sim.prod.cloud.changes];
      const ending = await sim.attended(everywhere('2'), ANY_CHANGE);
      const { unchanged, warnings, failures } = ending.stacks.find(({ account }) => account === PROD)!;
      expect([unchanged, warnings, failures]).toMatchObject([
        true,
        undefined,
        [{ code: 'ACCESS_DENIED', action: 'sts:AssumeRole' }],
      ]);
      expect(complaints(ending)).toBe(
        `AWS denied the control plane sts:AssumeRole on arn:aws:iam::${PROD}:role/cdkwave/cdkwave-${role}-${HOME}-us-east-1. Account ${PROD} does not have that role, or it does not trust this control plane. With credentials for ${PROD}, run "cdkwave bootstrap --trust ${HOME} --control-plane-region us-east-1".`,
      );
      expect(ending.questions.map(({ account = HOME }) => account).sort()).toEqual([HOME, DEV]);
      expect([sim.values(), sim.prod.cloud.changes, sim.prod.journal(), sim.crashes]).toEqual([
        ['home 2', 'prod 1', 'dev 2'],
        before,
        undefined,
        [],
      ]);
    },
  );
});

test('an account that was not added refuses the run with both commands, and home may be named twice over', async () => {
  const refused = await sim.deploy([app(HOME, '1'), app('444444444444', '1')]);
  expect([refused.failure?.code, sim.state.written]).toEqual(['WRONG_ACCOUNT', []]);
  expect(complaints(refused)).toMatch(/bootstrap --trust 111111111111.*bootstrap --account 444444444444/);
  expect(complaints(await sim.deploy([app(HOME, '1'), {}]))).toContain('Two stacks are named App in us-east-1');
});

test('a run that an earlier release accepted may name the home account, and goes on at home', async () => {
  const { runId, asked, ended } = await sim.asking(app(HOME, '1'));
  const run = sim.runs.json(`runs/${runId}/run.json`);
  sim.runs.write(`runs/${runId}/run.json`, JSON.stringify({ ...run, stacks: [{ ...run.stacks[0], account: HOME }] }));
  await sim.answer(asked, 'approve');
  expect([outcomes(await ended()), sim.values()[0]]).toEqual([{ App: 'succeeded' }, '1']);
});

test("pseudo parameters are the account's, in nested stacks and for a custom resource, whose handler is there", async () => {
  const resources = { A: thing({ Value: ref('AWS::AccountId') }), Child: child(), C: custom({ Value: 'x' }) };
  const nested = { Child: { Resources: { B: thing({ Value: ref('AWS::AccountId') }) } } };
  await sim.deployed([HOME, PROD].map((account) => ({ account, resources, nested })));
  expect([sim.values(), sim.values('B', 'App~Child')]).toEqual([
    [HOME, PROD, undefined],
    [HOME, PROD, undefined],
  ]);
  const ids = [sim, sim.prod].flatMap(({ cloud }) => cloud.handler.requests.map(({ StackId }) => StackId));
  expect(ids.map((id) => id.split(':')[4])).toEqual([HOME, PROD]);
  // Apps build global names, such as a bucket's, from the end of the id.
  expect(new Set(ids.map((id) => id.split('/')[2])).size).toBe(2);
});

test("secrets, SSM parameters and Cloud Control's schemas are read in each stack's own account", async () => {
  const asked: string[] = [];
  for (const [name, { cloud }] of Object.entries({ home: sim, prod: sim.prod })) {
    cloud.secrets.set('db', `password-of-${name}-canary`);
    const { DescribeTypeCommand } = cloud.sdk;
    cloud.sdk.DescribeTypeCommand = (...call) => (asked.push(name), DescribeTypeCommand!(...call));
    cloud.sdk.GetParameterCommand = () => ({ Parameter: { Type: 'String', Value: `size of ${name}` } });
  }
  const resources = {
    A: thing({ Value: '{{resolve:secretsmanager:db}}' }),
    B: thing({ Value: ref('Size') }),
    Logs: logGroup(),
  };
  const template = { Parameters: { Size: { Type: 'AWS::SSM::Parameter::Value<String>', Default: '/size' } } };
  await sim.deployed([HOME, PROD].map((account) => ({ account, resources, template })));
  expect([sim.values(), sim.values('B'), [...new Set(asked)].sort()]).toEqual([
    ['password-of-home-canary', 'password-of-prod-canary', undefined],
    ['size of home', 'size of prod', undefined],
    ['home', 'prod'],
  ]);
  expect(JSON.stringify([sim.state.written, sim.runs.written])).not.toContain('-canary');

  expect(complaints(await sim.deploy({ account: DEV, resources: { A: resources.A } }))).toContain(
    'The secret db could not be read',
  );
});

describe('exports', () => {
  const producer = (account: string, value?: string) =>
    app(account, '', {
      name: 'Producer',
      resources: { A: thing() },
      template: exporting(value ? { word: value } : {}),
    });
  const reader = (account: string) => app(account, imported('word'), { name: 'Reader' });

  test('each account has its own, which order only its own stacks', async () => {
    const { runId } = await sim.deployed([reader(HOME), reader(PROD), producer(PROD, 'prod'), producer(HOME, 'home')]);
    expect(sim.values('A', 'Reader')).toEqual(['home', 'prod', undefined]);
    expect(sim.runs.json(`runs/${runId}/run.json`).after).toEqual([[3], [2], [], []]);

    const stranger = { ...reader(DEV), dependencies: [0] };
    for (const command of ['diff', 'deploy'] as const)
      expect(complaints(await sim.run(command, [producer(PROD, 'prod'), stranger]))).toContain(
        `no stack in ${DEV}/us-east-1 exports "word"`,
      );
  });

  test("an importer holds back its own account's producer, whatever namesake is in the run", async () => {
    await sim.deployed([producer(HOME, 'home'), producer(PROD, 'prod'), reader(PROD)]);
    const namesake = app(HOME, 'plain', { name: 'Reader' });
    expect(outcomes(await sim.deploy([producer(HOME), producer(PROD), namesake]))).toEqual({
      Producer: 'succeeded',
      Reader: 'succeeded',
      [`${PROD} Producer`]: 'failed EXPORT_CONFLICT',
    });
    const dry = await sim.run('destroy', [producer(PROD), namesake], { dryRun: true });
    expect(outcomes(dry)[`${PROD} Producer`]).toBe('failed EXPORT_CONFLICT');
    expect((await sim.run('destroy', [producer(PROD), reader(PROD), namesake])).exitCode).toBe(0);
  });

  test('a postponed clean-up waits for the reader of its own account, whose later deploy frees it', async () => {
    const table = (account: string, Shape: string) => ({
      account,
      name: 'Producer',
      resources: { Table: thing({ Shape }) },
      template: exporting({ word: ref('Table') }),
    });
    const user = (account: string, more = {}) => ({
      account,
      name: 'Reader',
      resources: { A: thing({ Needs: [imported('word')], ...more }) },
    });
    await sim.deployed([HOME, PROD].flatMap((account) => [table(account, 'old'), user(account)]));
    const { stacks } = await sim.deploy([
      table(HOME, 'new'),
      user(HOME),
      table(PROD, 'new'),
      user(PROD, { Refuse: 'Update' }),
    ]);
    expect(stacks.filter(({ postponed }) => postponed)).toMatchObject([
      { account: PROD, postponed: { readers: [{ name: 'Reader', account: PROD }] } },
    ]);
    expect([sim.cloud.things.size, sim.prod.cloud.things.size]).toEqual([2, 3]);

    const freeing = await sim.deployed([user(PROD), table(HOME, 'new')]);
    expect([outcomes(freeing)[`${PROD} Producer`], sim.prod.cloud.things.size]).toEqual(['succeeded', 2]);
  });
});

test("CloudFormation's stack of the same name stops a first deploy only in its own account", async () => {
  sim.prod.cloud.cloudFormationStacks.set('App', {});
  for (const { cloud } of [sim, sim.prod, sim.dev])
    cloud.sdk.ListStacksCommand = () => ({
      StackSummaries: [...cloud.cloudFormationStacks.keys()].map((StackName) => ({ StackName })),
    });
  // So many stacks share one listing for each account.
  const others = [HOME, PROD, DEV].map((account) => ({ account, name: 'Other', resources: { A: thing() } }));
  const ending = await sim.deploy([...others, ...everywhere('1')]);
  expect(Object.entries(outcomes(ending)).filter(([, outcome]) => outcome !== 'succeeded')).toEqual([
    [`${PROD} App`, 'failed CLOUDFORMATION_STACK_EXISTS'],
  ]);
  expect(complaints(ending)).toContain(`"cdkwave import App"`);
});

describe('a release', () => {
  const staged = (word: string, dev = {}) => [app(DEV, word, { stage: 0, ...dev }), app(PROD, word, { stage: 1 })];

  test('asks once for each stage, and is reverted in one account', async () => {
    await sim.deployed(staged('1'));
    const { questions, exitCode } = await sim.attended(staged('2'), { ...ANY_CHANGE, askOnce: true });
    expect([exitCode, questions.map(({ release }) => release?.stacks.map(({ account }) => account))]).toEqual([
      0,
      [[DEV], [PROD]],
    ]);
    expect((await sim.run('revert', { account: PROD })).exitCode).toBe(0);
    expect(sim.values()).toEqual([undefined, '1', '2']);
  });

  test("runs the code that each account's bucket had when it was approved", async () => {
    const publish = (suffix: string) => {
      for (const [name, { cloud }] of Object.entries({ dev: sim.dev, prod: sim.prod }))
        cloud.sdk.HeadObjectCommand = () => ({ VersionId: `${name}-${suffix}` });
    };
    const S3Bucket = { 'Fn::Sub': 'cdk-hnb659fds-assets-${AWS::AccountId}-${AWS::Region}' };
    const resources = { Fn: resource('AWS::Lambda::Function')({ Code: { S3Bucket, S3Key: 'code.zip' } }) };
    publish('approved');
    const stacks = [DEV, PROD].map((account) => ({ account, resources }));
    const { asked, ended } = await sim.asking(stacks, { ...ANY_CHANGE, askOnce: true });
    publish('later');
    await sim.answer(asked, 'approve');
    await ended();
    expect([sim.dev, sim.prod].map((each) => each.live('Fn')?.properties)).toMatchObject([
      { Code: { S3ObjectVersion: 'dev-approved' } },
      { Code: { S3ObjectVersion: 'prod-approved' } },
    ]);
  });

  test('says which namesake stopped the later stage', async () => {
    const { stacks } = await sim.deploy(staged('1', { resources: { A: thing({ Refuse: 'Make' }) } }));
    expect([stacks[1], sim.prod.sessions.includes('deploy')]).toMatchObject([
      { account: PROD, cancelledBecause: `App (${DEV}), of stage 1, did not succeed` },
      false,
    ]);
  });

  test("bakes on the alarms of the stack's own account", async () => {
    const [atHome, there] = [new Alarms(sim), new Alarms(inProd())];
    const both = (word: string) => [app(HOME, word), app(PROD, word)];
    await sim.deployed(both('1'));
    for (const alarms of [atHome, there]) alarms.add('errors', 'OK');
    const { ending } = sim.start('deploy', both('2'), { bakeMs: 120_000, alarms: ['errors'] });
    await sim.pass(30_000);
    there.set('errors', 'ALARM');
    expect(outcomes(await sim.clock.until(ending))).toEqual({
      App: 'succeeded',
      [`${PROD} App`]: 'failed ALARM_FIRED',
    });
    expect(sim.values()).toEqual(['2', '1', undefined]);

    const maker = { account: HOME, name: 'Maker', resources: { Alarm: alarm({ AlarmName: 'new' }) } };
    const options = { bakeMs: 1000, alarms: ['new'], dryRun: true };
    const preview = await sim.deploy([maker, app(PROD, '3', { dependencies: [0] })], options);
    expect(complaints(preview)).toContain('There is no alarm of that name');
  });
});

test('drift is found and reverted in one account', async () => {
  await sim.deployed(everywhere('1'));
  sim.prod.cloud.change('shared-name', { Value: 'edited' });
  const { stacks } = await sim.run('drift', everywhere(''));
  expect(stacks.filter(({ drift }) => drift?.[0]?.status === 'drifted')).toMatchObject([{ account: PROD }]);
  await sim.run('drift', { account: PROD }, { driftAction: 'revert' });
  expect(sim.values()).toEqual(['home 1', 'prod 1', 'dev 1']);

  sim.prod.missing.add('deploy');
  expect(outcomes(await sim.run('drift', { account: PROD }))).toEqual({ [`${PROD} App`]: 'failed ACCESS_DENIED' });
});

test('a failed deploy that was kept is rolled back in its account', async () => {
  await sim.deployed(everywhere('1'));
  const resources = { ...app(PROD, '2').resources, Bad: thing({ Refuse: 'Make' }, { DependsOn: 'A' }) };
  await sim.deploy({ account: PROD, resources }, { rollback: false });
  expect(sim.values()[1]).toBe('2');
  expect((await sim.run('rollback', { account: HOME })).exitCode).toBe(1);
  expect([(await sim.run('rollback', { account: PROD })).exitCode, sim.values()[1]]).toEqual([0, 'prod 1']);
});

test("a stack is exported to its account's CloudFormation, and imported from there", async () => {
  const [atHome, there] = [new FakeCloudFormation(sim), new FakeCloudFormation(inProd())];
  await sim.deployed(everywhere('1'));
  expect(complaints(await sim.run('export', { account: PROD }))).toBe('');
  expect([there.held(), atHome.held(), sim.prod.record()]).toEqual([['shared-name'], [], undefined]);
  expect(complaints(await sim.run('import', app(PROD, 'prod 1'), { migrateFromCloudformation: true }))).toBe('');
  expect([there.held(), sim.values()]).toEqual([[], ['home 1', 'prod 1', 'dev 1']]);
});

test("an id is imported although another account's stack has a resource of that id", async () => {
  await sim.deployed(app(HOME, 'home', { name: 'Other' }));
  sim.prod.cloud.addForeign('shared-name');
  const importing = (name: string) =>
    sim.run('import', app(PROD, 'foreign', { name }), { importIds: { A: 'shared-name' } });
  expect(complaints(await importing('App'))).toBe('');
  expect(complaints(await importing('Second'))).toContain(
    `"cdkwave state orphan App --stack-region us-east-1 --stack-account ${PROD} `,
  );
});

test.each([`arn:aws:sns:us-east-1:${HOME}:news`, `https://sqs.us-east-1.amazonaws.com/${HOME}/jobs`])(
  '%s is not imported from another account that can read it, where a stack may own it',
  async (id) => {
    sim.prod.cloud.addForeign(id);
    for (const dryRun of [true, false]) {
      const ending = await sim.run(
        'import',
        { account: PROD, resources: { A: thing() } },
        { importIds: { A: id }, dryRun },
      );
      expect(complaints(ending)).toContain(`is in account ${HOME}, and this stack is in ${PROD}`);
    }
    expect(sim.prod.record()).toBeUndefined();
  },
);

test('a stack is orphaned although its account can no longer be reached', async () => {
  await sim.deployed(everywhere('1'));
  sim.prod.missing.add('read').add('deploy');
  expect(complaints(await sim.run('orphan', { account: PROD }, { orphan: ['Z'] }))).toContain(
    `--stack-account ${PROD}`,
  );
  expect((await sim.run('orphan', { account: PROD })).exitCode).toBe(0);
  expect([sim.prod.record(), sim.prod.cloud.things.size, sim.values()[0]]).toEqual([undefined, 1, 'home 1']);
});

describe('moves', () => {
  const kept = thing({ Value: 'data' });
  const holding = (account: string, name: string, more = {}) => ({
    account,
    name,
    resources: { Own: thing({ Value: name }), ...more },
  });

  test('are made between the stacks of each account, beside namesakes', async () => {
    const all = (from: object, to: object) =>
      [HOME, PROD].flatMap((account) => [holding(account, 'From', from), holding(account, 'To', to)]);
    await sim.deployed(all({ Table: kept }, {}));
    const before = [sim, sim.prod].map((each) => each.live('Table', 'From')!.id);
    await sim.deployed(all({}, { Table: kept }), { refactor: true });
    expect([sim, sim.prod].map((each) => each.live('Table', 'To')?.id)).toEqual(before);
    expect([...sim.state.objects.keys()].filter((key) => key.endsWith('lock.json'))).toEqual([]);
  });

  test('never cross accounts: --move is refused, and --refactor matches nothing', async () => {
    await sim.deployed([holding(HOME, 'From', { Table: kept }), holding(PROD, 'To')]);
    const next = [holding(HOME, 'From'), holding(PROD, 'To', { Table: kept })];
    expect(complaints(await sim.deploy(next, { moves: [{ from: 'From.Table', to: 'To.Table' }] }))).toContain(
      `A resource cannot move from us-east-1 to ${PROD}/us-east-1.`,
    );
    const { stacks } = await sim.run('diff', next, { refactor: true });
    expect(stacks.flatMap(({ changes }) => changes?.moves ?? [])).toEqual([]);
    expect(stacks.flatMap(({ changes }) => changes!.resources.map(({ action }) => action)).sort()).toEqual([
      'create',
      'delete',
    ]);
  });
});

test("a lock holds only its own account's stack", async () => {
  const waiting = await sim.asking(app(PROD, '1'));
  await sim.deployed([app(HOME, '1'), app(DEV, '1')], { lockTimeoutMs: 0 });
  expect(outcomes(await sim.deploy(app(PROD, '2'), { lockTimeoutMs: 0 }))[`${PROD} App`]).toBe('failed LOCK_TIMEOUT');
  await sim.answer(waiting.asked, 'approve');
  expect([(await waiting.ended()).exitCode, sim.values()]).toEqual([0, ['1', '1', '1']]);
});

test('a trust that is withdrawn during a run leaves its journal for the next run to settle', async () => {
  const stack = {
    account: PROD,
    resources: { A: thing({ ReadyAfterSeconds: 600 }), B: thing({ Value: getAtt('A', 'Arn') }) },
  };
  const { ending } = sim.start('deploy', stack);
  await sim.pass(120_000);
  sim.prod.missing.add('deploy');
  const { result } = await sim.clock.until(ending);
  expect([result.failures[0]?.code, result.unchanged, sim.prod.cloud.things.size]).toEqual([
    'ACCESS_DENIED',
    undefined,
    1,
  ]);
  expect(outcomes(await sim.deploy(stack))).toEqual({ [`${PROD} App`]: 'failed ACCESS_DENIED' });
  sim.prod.missing.clear();
  await sim.deployed(stack);
  expect([sim.prod.cloud.makes.length, sim.prod.journal()]).toEqual([2, undefined]);
});

test('a stack whose account was closed during a run is orphaned, and what that run made is named', async () => {
  const { ending } = sim.start('deploy', {
    account: PROD,
    resources: { A: thing({ Name: 'slow', ReadyAfterSeconds: 600 }) },
  });
  await sim.pass(120_000);
  sim.prod.missing.add('read').add('deploy');
  await sim.clock.until(ending);
  const { result } = await sim.run('orphan', { account: PROD });
  expect([result.failures, result.leftovers.map(({ physicalId }) => physicalId)]).toEqual([[], ['slow']]);
  expect([sim.prod.record(), sim.prod.journal()]).toEqual([undefined, undefined]);
});
