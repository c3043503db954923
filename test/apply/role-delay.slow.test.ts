import { CdkwaveError } from '../../lambdas/contract/errors';
import { getAtt, ref, resource } from '../support/apps';
import { child, custom, type Fault, logGroup, Simulation, tagged, thing, tokened } from '../support/simulation';
import { refusal } from '../support/simulation/cloud';
import { expectNothingLost } from '../support/simulation/promises';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const role = (Value = 'first', more: object = {}) => resource('AWS::IAM::Role')({ Value, ...more });
const lambda = (Value: unknown = ref('Role')) => resource('AWS::Lambda::Function')({ Value });
const arnOf = (name: string) => ({ 'Fn::Sub': `arn:aws:lambda:us-east-1:111111111111:function:\${${name}}` });
const handled = (more: object = {}, rest?: object) => custom({ ServiceToken: arnOf('Fn'), ...more }, rest);
const usesRole = { DependsOn: 'Role' };

/** It has no word for a role or for access, as some of AWS's have none. */
const VAGUE = 'One or more security group IDs are invalid.';
const DENIED = { Status: 'FAILED', Reason: 'User: x is not authorized to perform: s3:GetObject' };

/** Notes when each role is made or changed. The result tells how old the last such change is. */
function roleAge() {
  let changedAt = -Infinity;
  sim.cloud.watch = ({ action, thing: { type } }) => {
    if (type === 'AWS::IAM::Role' && action !== 'drop') changedAt = sim.clock.now();
  };
  return () => sim.clock.now() - changedAt;
}

/** Refuses to make or change anything of this `Value` until the role is so old. Gives the times of the refusals. */
function refuseFor(ms: number, error = refusal('InvalidParameterValue', VAGUE)) {
  const [age, refusals] = [roleAge(), [] as number[]];
  const [make, change] = [sim.cloud.make.bind(sim.cloud), sim.cloud.change.bind(sim.cloud)];
  const check = ({ Value, Extra }: any) => {
    if (![Value, Extra].includes('picky') || age() >= ms) return;
    refusals.push(age());
    throw error;
  };
  sim.cloud.make = (...args) => (check({ Value: args[2].Value }), make(...args));
  sim.cloud.change = (...args) => (check(args[1]), change(...args));
  return refusals;
}

/** Cloud Control's handler makes the resource and then fails, for each request that it gets while the role is new. */
function halfMakeFor(ms: number) {
  const [age, early] = [roleAge(), new Map<string, boolean>()];
  const create = sim.cloud.sdk.CreateResourceCommand!;
  sim.cloud.sdk.CreateResourceCommand = (input, region) => {
    if (!early.has(input.ClientToken)) early.set(input.ClientToken, age() < ms);
    const DesiredState = input.DesiredState.replace('picky', early.get(input.ClientToken) ? 'half-made' : 'picky');
    return create({ ...input, DesiredState }, region);
  };
}

/** The age of the role at each request that the handler gets. */
function agesAtRequests() {
  const [age, ages] = [roleAge(), [] as [string, number][]];
  sim.cloud.handler.script = ({ RequestType }) => void ages.push([RequestType, Math.floor(age() / 1000)]);
  return ages;
}

function denyHandlerFor(ms: number, answer: object = DENIED) {
  const age = roleAge();
  sim.cloud.handler.script = ({ RequestType }) => RequestType !== 'Delete' && age() < ms && answer;
}

const requestTypes = () => sim.cloud.handler.requests.map(({ RequestType }) => RequestType);
const responsesLeft = () => [...sim.runs.objects.keys()].filter((key) => key.startsWith('responses/'));

describe('a custom resource', () => {
  const app = (grant: string, more: object = {}) => ({
    resources: { Role: role(grant), Fn: lambda(), Custom: handled({ Value: grant }), ...more },
  });

  test("waits until the change to its handler's role is 15 s old, in a deploy and in its rollback", async () => {
    const ages = agesAtRequests();
    const { events } = await sim.deploy(app('first'));
    const failed = await sim.deploy(app('second', { Bad: thing({ Refuse: 'Make' }, { DependsOn: 'Custom' }) }));
    expect([failed.result.rollback, ages]).toEqual([
      'completed',
      [
        ['Create', 15],
        ['Update', 15],
        ['Update', 15],
      ],
    ]);
    expect(events.map(({ message }) => message)).toContain(
      'Custom waits up to 15 s for IAM to spread the change to Role.',
    );
  });

  test.each<[string, object]>([
    ['a role that did not change', { Role: role() }],
    ['a role that only got a tag', { Role: role('first', { Tags: [{ Key: 'a', Value: 'b' }] }) }],
    ["another function's role", { Other: role(), OtherFn: lambda(ref('Other')) }],
  ])('does not wait for %s', async (_, changed) => {
    await sim.deploy(app('first'));
    const { result } = await sim.deploy(app('first', { ...changed, Custom: handled({ Value: 'second' }) }));
    expect([requestTypes(), result.durationMs < 5000]).toEqual([['Create', 'Update'], true]);
  });

  test('does not wait where the control plane says that roles work at once', async () => {
    sim.settings.iamSettleSeconds = 0;
    const ages = agesAtRequests();
    await sim.deploy(app('first'));
    expect(ages).toEqual([['Create', 0]]);
  });

  test('waits for a role in another nested stack, which a second function leads to', async () => {
    const ages = agesAtRequests();
    const framework = lambda({ 'Fn::Sub': '{"onEvent":"arn:aws:lambda:us-east-1:111111111111:function:${OnEvent}"}' });
    await sim.deploy({
      resources: { Provider: child(), User: child({ OnEvent: getAtt('Provider', 'Outputs.Name') }) },
      nested: {
        Provider: { Resources: { Role: role(), Fn: lambda() }, Outputs: { Name: { Value: ref('Fn') } } },
        User: { Parameters: { OnEvent: { Type: 'String' } }, Resources: { Fn: framework, Custom: handled() } },
      },
    });
    expect(ages).toEqual([['Create', 15]]);
  });

  test('waits for a role that an earlier stack of the run changed, if its handler is not in its own stack', async () => {
    const ages = agesAtRequests();
    await sim.deploy([
      { name: 'Handlers', resources: { Role: role(), Fn: lambda() } },
      { name: 'Between', dependencies: [0], resources: { A: thing() } },
      { name: 'App', dependencies: [1], resources: { Custom: custom() } },
    ]);
    expect(ages).toEqual([['Create', 15]]);
  });

  test('is never asked if the run fails while it waits', async () => {
    const { result } = await sim.deploy(app('first', { Bad: thing({ ReadyAfterSeconds: 12, Refuse: 'Configure' }) }));
    expect([result.rollback, requestTypes(), sim.cloud.ours()]).toEqual(['completed', [], []]);
  });

  test('that is denied all the same has its work deleted, and is asked again under a new id', async () => {
    denyHandlerFor(16_000);
    const ending = await sim.deploy(app('first'));
    expect([ending.exitCode, requestTypes()]).toEqual([0, ['Create', 'Delete', 'Create']]);
    expect(new Set(sim.cloud.handler.requests.map(({ RequestId }) => RequestId)).size).toBe(3);
    expect([sim.cloud.ours().length, responsesLeft()]).toEqual([3, []]);
    expectNothingLost(sim, [ending]);
  });

  test('whose Update is denied gets it again, and an id that the failure made up is reported', async () => {
    await sim.deploy(app('first'));
    const { physicalId } = sim.record().resources.Custom;
    denyHandlerFor(16_000, { ...DENIED, PhysicalResourceId: 'log-stream' });
    const { exitCode, result } = await sim.deploy(app('second'));
    expect([exitCode, requestTypes(), responsesLeft()]).toEqual([0, ['Create', 'Update', 'Update'], []]);
    expect(sim.cloud.handler.requests[2].PhysicalResourceId).toBe(physicalId);
    expect(result.warnings).toEqual([expect.stringContaining('named log-stream')]);
  });

  test('that is always denied fails with its reason within about a minute', async () => {
    denyHandlerFor(Infinity);
    const { result } = await sim.deploy(app('first'));
    expect(result).toMatchObject({
      rollback: 'completed',
      failures: [{ message: expect.stringContaining(DENIED.Reason) }],
    });
    expect([Math.round(result.durationMs / 60_000), sim.cloud.ours()]).toEqual([1, []]);
  });

  test.each<[string, object, object]>([
    ['names no access', { Status: 'FAILED', Reason: 'There is no rate for XXX' }, handled()],
    ['made something that is to be retained', DENIED, handled({}, { DeletionPolicy: 'Retain' })],
    ["is not that of the new role's function", DENIED, custom()],
  ])('is not asked again after a failure that %s', async (_, answer, Custom) => {
    sim.cloud.handler.script = ({ RequestType }) => RequestType === 'Create' && answer;
    const { exitCode } = await sim.deploy(app('first', { Custom }));
    expect([exitCode, requestTypes().filter((type) => type === 'Create')]).toEqual([1, ['Create']]);
  });
});

describe('a refusal in any words', () => {
  const kinds: [string, (value: string, rest?: object) => object][] = [
    ['a named resource', (Value, rest) => thing({ Value }, rest)],
    ['a tagged one', (Value, rest) => tagged({ Value }, rest)],
    ['one with a client token', (Value, rest) => tokened({ Value }, rest)],
    ["a create's second call", (Extra, rest) => thing({ Extra }, rest)],
    ['Cloud Control', (KmsKeyId, rest) => logGroup({ KmsKeyId }, rest)],
  ];

  test.each(kinds)('is retried for %s while its role is new, in a create and in an update', async (_, kind) => {
    const refusals = refuseFor(25_000);
    const created = await sim.deploy({
      resources: { Role: role(), A: kind('picky', usesRole), B: kind('old', usesRole) },
    });
    expect([created.exitCode, refusals.splice(0).length > 3, sim.cloud.makes.length]).toEqual([0, true, 3]);
    const updated = await sim.deploy({
      resources: { Role: role('second'), A: kind('picky', usesRole), B: kind('picky', usesRole) },
    });
    expect([updated.exitCode, refusals.length > 3, updated.result.counts.updated]).toEqual([0, true, 2]);
  });

  test.each<[string, object, Error | undefined]>([
    ['a resource that has no role', thing({ Value: 'picky' }, { DependsOn: 'Later' }), undefined],
    ['a quota', thing({ Value: 'picky' }, usesRole), refusal('LimitExceededException', 'Maximum number of APIs', 429)],
    ['a name that is taken', thing({ Value: 'picky' }, usesRole), refusal('EntityAlreadyExists', 'It is there')],
  ])('is not retried for %s', async (_, A, error) => {
    const refusals = refuseFor(Infinity, error as never);
    const { exitCode } = await sim.deploy({ resources: { Role: role(), Later: thing(), A } });
    expect([exitCode, refusals.length]).toEqual([1, 1]);
  });

  test('is not retried once the role is old', async () => {
    const refusals = refuseFor(Infinity);
    const Slow = thing({ ReadyAfterSeconds: 60 }, usesRole);
    await sim.deploy({ resources: { Role: role(), Slow, A: thing({ Value: 'picky' }, { DependsOn: 'Slow' }) } });
    expect(refusals).toHaveLength(1);
  });

  test('is not retried when it comes minutes after the create began', async () => {
    const refusals = refuseFor(Infinity, refusal('AccessDenied', 'You do not have permission'));
    await sim.deploy({ resources: { Role: role(), A: thing({ ReadyAfterSeconds: 120, Extra: 'picky' }, usesRole) } });
    expect(refusals).toHaveLength(1);
  });

  test("that lasts ends in AWS's own words, with nothing said to be left", async () => {
    const refusals = refuseFor(Infinity);
    const { result } = await sim.deploy({ resources: { Role: role(), A: tokened({ Value: 'picky' }, usesRole) } });
    expect(result).toMatchObject({
      leftovers: [],
      failures: [{ message: VAGUE, awsErrorCode: 'InvalidParameterValue' }],
    });
    expect([Math.floor(refusals.at(-1)! / 10_000), refusals.length < 20]).toEqual([5, true]);
  });

  test('is no longer retried once something else has failed', async () => {
    const refusals = refuseFor(Infinity);
    const Bad = thing({ ReadyAfterSeconds: 3, Refuse: 'Configure' });
    const { result } = await sim.deploy({ resources: { Role: role(), Bad, A: tokened({ Value: 'picky' }, usesRole) } });
    expect([result.rollback, refusals.at(-1)! < 4000, result.leftovers]).toEqual(['completed', true, []]);
  });

  test('is retried when a rollback has just put the grant back', async () => {
    await sim.deploy({ resources: { Role: role(), A: thing({ Value: 'picky' }, usesRole) } });
    const refusals = refuseFor(8000);
    const Bad = thing({ Refuse: 'Make' }, { DependsOn: 'A' });
    sim.settings.iamSettleSeconds = 0;
    const { result } = await sim.deploy({
      resources: { Role: role('none'), A: thing({ Value: 'other' }, usesRole), Bad },
    });
    expect([result.rollback, refusals.length > 0, sim.live('A')!.properties.Value]).toEqual([
      'completed',
      true,
      'picky',
    ]);
  });
});

describe('a create that half made something', () => {
  const app = (grant: string, more: object = {}) => ({ resources: { Role: role(grant), Fn: lambda(), ...more } });
  const group = logGroup({ LogGroupName: 'chosen', KmsKeyId: 'picky' }, usesRole);

  test('has it removed, and is sent again', async () => {
    halfMakeFor(2000);
    const ending = await sim.deploy(app('first', { Group: group }));
    expect([ending.exitCode, sim.live('Group')!.properties.Value, sim.cloud.makes.length > 3]).toEqual([
      0,
      'picky',
      true,
    ]);
    expectNothingLost(sim, [ending]);
  });

  test('fails with its first error, and keeps track of the resource, if that cannot be removed', async () => {
    halfMakeFor(2000);
    sim.cloud.undeletable.add('chosen');
    const ending = await sim.deploy(app('first', { Group: group }));
    expect(ending.result).toMatchObject({
      failures: [{ message: expect.stringContaining('It did not become ready') }],
      leftovers: [{ physicalId: 'chosen' }, { logicalId: 'Role' }],
    });
  });

  test('is not taken to have worked while a search still finds what was removed', async () => {
    sim.cloud.lingerMs = 8000;
    const [age, change] = [roleAge(), sim.cloud.change.bind(sim.cloud)];
    sim.cloud.change = (id, properties, tags) => {
      if (age() < 1000) throw new CdkwaveError('RESOURCE_FAILED', 'Lambda could not prepare it');
      change(id, properties, tags);
    };
    const ending = await sim.deploy(app('first', { A: thing({ Extra: 'set' }, usesRole) }));
    expect([ending.exitCode, sim.cloud.called('Make A').length, sim.live('A')?.properties.Extra]).toEqual([
      0,
      2,
      'set',
    ]);
  });

  describe.each<[string, object, () => void]>([
    ['by Cloud Control', { Group: group }, () => halfMakeFor(1000)],
    ['by a handler', { Custom: handled() }, () => denyHandlerFor(1000)],
  ])('%s', (_, more, beUnkind) => {
    /** Deploys once for each call from the first create to the last, with the fault at that call. */
    async function atEveryCall(fault: Fault, check: (ending: any) => Promise<void>) {
      const deployWith = async (at: number) => {
        sim = new Simulation();
        sim.settings.iamSettleSeconds = 0;
        await sim.deploy(app('first'));
        beUnkind();
        const before = sim.calls.length;
        sim.faultAt = () => sim.calls.length - before === at + 1 && fault;
        const ending = await sim.deploy(app('second', more));
        sim.faultAt = () => undefined;
        return { ending, names: sim.calls.slice(before).map(({ name }) => name) };
      };
      const { names } = await deployWith(-1);
      const isRequest = (name: string) => /^aws (CreateResource|Invoke)$/.test(name);
      expect(names.filter(isRequest).length).toBeGreaterThan(1);
      for (let at = names.findIndex(isRequest); at < names.findLastIndex(isRequest) + 4; at++) {
        await check((await deployWith(at)).ending).catch((error) => {
          error.message = `At call ${at}, "${names[at]}": ${error.message}`;
          throw error;
        });
      }
    }

    test.each<[string, Fault]>([
      ['dies before', { die: 'before' }],
      ['dies after', { die: 'after' }],
      ['loses the answer to', { answer: 'lost' }],
      ['is run twice from', { duplicate: true, stallMs: 1200 }],
    ])('exists once in the end, when a Lambda %s any call', (_, fault) =>
      atEveryCall(fault, async (ending) => {
        await sim.quiesce();
        expect([ending.exitCode, ending.result.leftovers, sim.cloud.ours().length]).toEqual([0, [], 3]);
        expectNothingLost(sim, [ending]);
      }),
    );

    test.each(['before', 'after'] as const)('is not lost when the execution is stopped %s any call', (die) =>
      atEveryCall({ die, abort: true }, async () => {
        expect([(await sim.run('destroy')).exitCode, sim.cloud.ours()]).toEqual([0, []]);
      }),
    );
  });
});
