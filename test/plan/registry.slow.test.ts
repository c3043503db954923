import { questionLines } from '../../cli/render/questions';
import { summary } from '../../cli/render/summary';
import { slackMessage, topicNotice } from '../../lambdas/approval/messages';
import { Office } from '../approval/support';
import { queue, ref, resource } from '../support/apps';
import { application, type Ending, logGroup, thing } from '../support/simulation';
import { APPLICATION, CLOUD_CONTROL_TYPES, LOG_GROUP } from '../support/simulation/cloud-control';
import { refusal } from '../support/simulation/refusal';

// The simulated registry is told what to say here, so that none of it can come from a table of ours.

let sim: Office;
beforeEach(() => void (sim = new Office()));

const RETAIN = { UpdateReplacePolicy: 'Retain' };
const FORCE = { forceStatefulRecreation: true };

function registrySays(type: string, facts: object) {
  const { DescribeTypeCommand: describe } = sim.cloud.sdk;
  sim.cloud.sdk.DescribeTypeCommand = (input, region) => {
    const answer: any = describe!(input, region);
    if (input.TypeName !== type) return answer;
    return { ...answer, Schema: JSON.stringify({ ...JSON.parse(answer.Schema), ...facts }) };
  };
}

function registryRefuses(error: Error) {
  sim.cloud.sdk.DescribeTypeCommand = () => {
    throw error;
  };
}

/** As a handler does: the request is accepted, and then fails. */
function handlerDeclines(ErrorCode = 'NotUpdatable') {
  const { GetResourceRequestStatusCommand: status } = sim.cloud.sdk;
  sim.cloud.sdk.UpdateResourceCommand = () => ({
    ProgressEvent: { RequestToken: 'declined', OperationStatus: 'IN_PROGRESS' },
  });
  sim.cloud.sdk.GetResourceRequestStatusCommand = (input, region) =>
    input.RequestToken === 'declined'
      ? { ProgressEvent: { Operation: 'UPDATE', OperationStatus: 'FAILED', ErrorCode, StatusMessage: 'No' } }
      : status!(input, region);
}

const conditional = (type: string, name: string) =>
  registrySays(type, { conditionalCreateOnlyProperties: [`/properties/${name}`] });
const changesTo = async (stack: object) => (await sim.run('diff', stack)).result.changes!;
const describes = () => sim.calls.filter(({ name }) => name === 'aws DescribeType');
const messages = ({ result }: Ending) =>
  result.failures.flatMap(({ message, problems }) => problems?.map((each) => each.message) ?? message).join('\n');
const app = (Description: string, more = {}) => ({
  resources: { A: application({ Description }), Reader: thing({ Value: ref('A') }), ...more },
});
const logs = (KmsKeyId: string, rest = {}, more = {}) => ({ resources: { A: logGroup({ KmsKeyId, ...more }, rest) } });

describe('what is create-only', () => {
  test.each([
    ['the registry lists', { createOnlyProperties: ['/properties/Description'] }],
    ['has no update handler', { handlers: { create: {}, read: {}, delete: {} } }],
  ])('a change replaces a resource whose type %s', async (_, facts) => {
    registrySays(APPLICATION, facts);
    await sim.deploy(app('one'));
    const old = sim.live('A')!.id;
    expect((await changesTo(app('two'))).resources[0]).toMatchObject({ impact: 'will be replaced' });
    expect((await sim.deploy(app('two'))).result.status).toBe('succeeded');
    expect(sim.cloud.things.has(old)).toBe(false);
    expect(sim.live('Reader')!.properties.Value).toBe(sim.live('A')!.id);
  });

  test('a property that the registry has relaxed since this release is updated in place', async () => {
    registrySays(LOG_GROUP, { createOnlyProperties: [] });
    await sim.deploy(logs('key', {}, { LogGroupName: 'one' }));
    const { resources } = await changesTo(logs('key', {}, { LogGroupName: 'two' }));
    expect(resources.map(({ action, impact }) => [action, impact])).toEqual([['update', undefined]]);
  });

  test('the registry is asked once for a type, and not at all to plan what has not changed', async () => {
    const many = (Description: string) => app(Description, { B: application({ Description }) });
    await sim.deploy(many('one'));
    const before = describes().length;
    await sim.deploy(many('one'));
    expect(describes()).toHaveLength(before);
    await changesTo(many('two'));
    expect(describes()).toHaveLength(before + 1);
  });

  test.each([
    [refusal('AccessDenied', 'no', 403), /Allow cloudformation:DescribeType/],
    [refusal('Throttling', 'Rate exceeded'), /./],
  ])('nothing is guessed when the registry answers %s', async (error, said) => {
    await sim.deploy(app('one'));
    registryRefuses(error);
    const ending = await sim.deploy(app('two'));
    expect([ending.result.status, sim.live('A')!.properties.Value]).toEqual(['failed', 'one']);
    expect(messages(ending)).toMatch(said);
  });

  test('a property that the registry requires is missed before anything is made', async () => {
    registrySays(APPLICATION, { required: ['Name', 'Description'] });
    registrySays(LOG_GROUP, { required: ['LogGroupName'] });
    const ending = await sim.deploy({ resources: { A: application(), B: logGroup() } });
    expect(messages(ending)).toMatch(/^[^\n]*The type requires Description\. Add that in the app\.$/);
    expect(sim.cloud.things.size).toBe(0);
  });

  test("the registry's identifier tells that two resources have one name", async () => {
    registrySays(APPLICATION, { primaryIdentifier: ['/properties/Name'] });
    expect(messages(await sim.deploy({ resources: { A: application(), B: application() } }))).toMatch(/same name/);
  });
});

describe('a conditionally create-only change', () => {
  beforeEach(() => {
    conditional(APPLICATION, 'Description');
    conditional(LOG_GROUP, 'KmsKeyId');
  });

  test('may replace, and is made in place if AWS accepts it', async () => {
    await sim.deploy(app('one'));
    const { id } = sim.live('A')!;
    expect((await changesTo(app('two'))).resources).toMatchObject([
      { impact: 'may be replaced', properties: [{ name: 'Description', mayRequireReplacement: true }] },
      { logicalId: 'Reader', properties: [{ after: '(known after deploy)' }] },
    ]);
    expect((await sim.deploy(app('two'))).result.counts).toMatchObject({ updated: 1, unchanged: 1 });
    expect(sim.live('A')).toMatchObject({ id, properties: { Value: 'two' } });
  });

  test('replaces if AWS declines it', async () => {
    await sim.deploy(app('one'));
    const old = sim.live('A')!.id;
    handlerDeclines();
    const { result, events } = await sim.deploy(app('two'));
    expect(result).toMatchObject({ status: 'succeeded', counts: { created: 0, updated: 2, deleted: 0 } });
    expect(sim.live('A')!.properties.Value).toBe('two');
    expect(sim.live('Reader')!.properties.Value).toBe(sim.live('A')!.id);
    expect(sim.cloud.things.has(old)).toBe(false);
    expect(events.map(({ eventType }) => eventType)).not.toContain('RESOURCE_FAILED');
    expect(events.map(({ message }) => message)).toContainEqual(expect.stringMatching(/cannot change .*A in place/));
  });

  test('does not replace for any other failure', async () => {
    await sim.deploy(app('one'));
    handlerDeclines('InvalidRequest');
    expect((await sim.deploy(app('two'))).result.status).toBe('failed');
    expect(sim.cloud.makes).toHaveLength(2);
  });

  test('does not replace once the run has failed', async () => {
    await sim.deploy(app('one'));
    handlerDeclines();
    const { result } = await sim.deploy(app('two', { Bad: thing({ Refuse: 'Make' }) }), { rollback: false });
    expect(result.failures.map(({ logicalId }) => logicalId)).toEqual(['Bad', 'A']);
    expect(sim.cloud.makes).toHaveLength(2);
  });

  test('is not replaced where the plan showed an update', async () => {
    await sim.deploy({ resources: { A: application() } });
    handlerDeclines();
    const { result } = await sim.deploy({ resources: { A: application({ Name: 'other' }) } });
    expect(result.failures[0]!.code).toBe('ResourceUpdateNotSupportedError');
    expect(sim.cloud.makes).toHaveLength(1);
  });

  test('that replaced is rolled back to the old resource', async () => {
    await sim.deploy(app('one'));
    const before = sim.record().resources;
    handlerDeclines();
    const { result } = await sim.deploy(app('two', { Bad: thing({ Refuse: 'Make' }, { DependsOn: 'Reader' }) }));
    expect(result.rollback).toBe('completed');
    expect(sim.record().resources.A).toEqual(before.A);
    expect(sim.live('Reader')!.properties.Value).toBe(before.A.physicalId);
    expect(sim.cloud.things.size).toBe(2);
  });

  test('replaces exactly once, at whichever call its wave dies', async () => {
    const stack = (Description: string) => ({ resources: { A: application({ Description }) } });
    let died = true;
    for (let point = 0; died; point++) {
      sim = new Office();
      conditional(APPLICATION, 'Description');
      await sim.deploy(stack('one'));
      handlerDeclines();
      let calls = 0;
      died = false;
      sim.faultAt = ({ task, name }) =>
        task === 'wave' && /^aws|^put .*journal/.test(name) && calls++ === point && (died = true) && { die: 'after' };
      const { result } = await sim.deploy(stack('two'));
      expect([point, result.status, sim.cloud.makes.length]).toEqual([point, 'succeeded', 2]);
      expect([...sim.cloud.things.values()]).toMatchObject([{ id: sim.live('A')!.id, properties: { Value: 'two' } }]);
    }
  });

  test('of a resource that holds data is refused, unless the old one is retained or the loss is accepted', async () => {
    await sim.deploy(logs('one'));
    const refused = await sim.deploy(logs('two'));
    expect(refused.result.failures[0]!.code).toBe('PLAN_REFUSED');
    expect(messages(refused)).toMatch(/If AWS cannot change KmsKeyId in place, .* --force-stateful-recreation/);
    expect(sim.live('A')!.properties.Value).toBe('one');
    expect((await sim.deploy(logs('two'), FORCE)).result.status).toBe('succeeded');

    const old = sim.live('A')!.id;
    handlerDeclines();
    expect((await sim.deploy(logs('three', RETAIN))).result.leftovers).toMatchObject([
      { reason: 'UpdateReplacePolicy: Retain', physicalId: old },
    ]);
    expect(sim.live('A')!.id).not.toBe(old);
  });

  test("of a database's everyday setting is tried without the flag, and the guard stops only a replacement", async () => {
    const DATABASE = 'AWS::RDS::DBInstance';
    CLOUD_CONTROL_TYPES[DATABASE] = { id: 'DBInstanceIdentifier', text: 'DBParameterGroupName', readOnly: () => ({}) };
    conditional(DATABASE, 'DBParameterGroupName');
    const stack = (DBParameterGroupName: string) => ({
      resources: { A: resource(DATABASE)({ DBParameterGroupName }) },
    });
    await sim.deploy(stack('one'));
    expect(await changesTo(stack('two'))).toMatchObject({
      resources: [{ impact: 'may be replaced' }],
      warnings: [expect.stringContaining('the deploy stops instead')],
    });
    expect((await sim.deploy(stack('two'))).result.status).toBe('succeeded');

    handlerDeclines();
    expect(messages(await sim.deploy(stack('three')))).toMatch(/would delete its data\. Pass --force-stateful/);
    expect([sim.cloud.makes.length, sim.live('A')!.properties.Value]).toEqual([1, 'two']);
  });

  test('cannot replace a resource that keeps its name', async () => {
    await sim.deploy(logs('one', {}, { LogGroupName: 'kept' }));
    handlerDeclines();
    const { result } = await sim.deploy(logs('two', {}, { LogGroupName: 'kept' }), FORCE);
    expect(result).toMatchObject({ status: 'failed', failures: [{ code: 'NAME_TAKEN' }] });
    expect(sim.live('A')).toMatchObject({ id: 'kept', properties: { Value: 'one' } });
  });

  test('counts as destructive, for the requester and for a protected stack', async () => {
    await sim.deploy(app('one'));
    expect((await sim.attended(app('two'), { requireApproval: 'destructive' })).questions).toHaveLength(1);
    sim.settings.protect = [{ pattern: 'App', level: 'destructive' }];
    expect((await sim.attended(app('three'), {})).questions).toMatchObject([{ protected: true }]);
  });
});

describe('a replacement of a resource that holds data', () => {
  const RETAINED = 'so the app is pointed at a new, empty one: no data is copied. The old one is retained';
  const named = (Name: string, rest = {}) => ({
    resources: { A: queue({ Name }, rest), B: thing({ Name: `${Name}!` }) },
  });

  test('that is retained is spelled out in the diff, in every form of the question, and in the summary', async () => {
    await sim.deploy(named('one', RETAIN));
    const diff = await sim.run('diff', named('two', RETAIN));
    expect(diff.result.changes!.warnings).toHaveLength(1);
    const ending = await sim.attended(named('two', RETAIN), { requireApproval: 'destructive' });
    const asked = ending.questions[0]!;
    const shown = [summary(diff), questionLines(asked), slackMessage(asked), topicNotice(asked, sim.settings)];
    for (const each of [...shown, summary(ending)]) expect(JSON.stringify(each)).toContain(RETAINED);
  });

  test('that is forced says that the data goes', async () => {
    await sim.deploy(named('one'));
    expect((await sim.deploy(named('two'), FORCE)).result.warnings).toEqual([
      expect.stringContaining('The old one is deleted with its data.'),
    ]);
  });
});

describe('Ref of a compound identifier', () => {
  const [MODEL, ATTACHMENT] = ['AWS::ApiGateway::Model', 'AWS::EC2::VolumeAttachment'];
  beforeAll(() => {
    for (const type of [MODEL, ATTACHMENT])
      CLOUD_CONTROL_TYPES[type] = { id: 'Id', text: 'Text', readOnly: () => ({}) };
  });
  const stack = (type: string) => ({
    resources: { A: resource(type)({ Id: 'left|right' }), Reader: thing({ Value: ref('A') }) },
  });

  test('that an earlier release got wrong is mended by the next deploy', async () => {
    registrySays(MODEL, { primaryIdentifier: [] });
    await sim.deploy(stack(MODEL));
    sim.editRecord(({ resources }) => {
      delete resources.A.cdkwave.ref;
      resources.Reader.properties.Value = 'left|right';
    });
    const { result } = await sim.deploy(stack(MODEL));
    expect([result.counts.updated, result.warnings]).toEqual([1, undefined]);
    expect(sim.record().resources.Reader.properties.Value).toBe('right');
  });

  test('that is not documented is said to be a guess, before the deploy and after it', async () => {
    const guess = [expect.stringContaining(`does not know what Ref gives for ${ATTACHMENT}`)];
    expect((await changesTo(stack(ATTACHMENT))).warnings).toEqual(guess);
    expect((await sim.deploy(stack(ATTACHMENT))).result.warnings).toEqual(guess);
    expect(sim.live('Reader')!.properties.Value).toBe('left|right');
  });
});
