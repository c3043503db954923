import { nextBaseline } from '../../lambdas/apply/read-back/check';
import { inlineCodeHash } from '../../lambdas/providers/lambda/inline-code';
import { isHashOfDeclared } from '../../lambdas/providers/lambda/code-hash';
import { resource } from '../support/apps';
import { marked, Simulation, thing } from '../support/simulation';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const drift = async (driftAction: any = 'report') => {
  const { exitCode, result } = await sim.run('drift', {}, { driftAction });
  return { exitCode, found: result.drift?.filter(({ status }) => status !== 'clean') };
};
const CLEAN = { exitCode: 0, found: [] };
const liveProperties = (id: string): any => sim.live(id)!.properties;

describe('a role', () => {
  const inline = (PolicyName: string, Action = '*') => ({ PolicyName, PolicyDocument: { Action } });
  const own = inline('own', 's3:GetObject');
  const app = (more = {}) => ({ resources: { Role: resource('AWS::IAM::Role')({ Policies: [own], ...more }) } });
  const attach = (policy: object) => (liveProperties('Role').Policies = [...liveProperties('Role').Policies, policy]);

  /** Another stack, in another region, whose record has this resource on our role. */
  async function otherStackHas(resourceType: string, physicalId: string, properties: object = {}) {
    await sim.deploy({ name: 'Other', region: 'eu-west-1', resources: { A: thing({ Name: 'other' }) } });
    const record = sim.record('Other', 'eu-west-1');
    record.resources.P = { resourceType, physicalId, properties: { Roles: [sim.live('Role')!.id], ...properties } };
    sim.state.write('cdkd/Other/eu-west-1/state.json', JSON.stringify(record));
  }

  test.each([true, false])(
    'has drifted by a policy added by hand, with captureObservedState %s',
    async (captureObservedState) => {
      await sim.deploy(app(), { captureObservedState });
      attach(inline('admin'));
      liveProperties('Role').ManagedPolicyArns = ['arn:admin'];
      const differences = [
        { name: 'Policies', before: [own], after: [own, inline('admin')] },
        { name: 'ManagedPolicyArns', after: ['arn:admin'] },
      ];
      expect(await drift()).toMatchObject({ exitCode: 1, found: [{ differences }] });
      expect([(await drift('accept')).exitCode, await drift()]).toEqual([0, CLEAN]);
    },
  );

  test("has not drifted by another stack's policy, even if its own holds a secret", async () => {
    sim.cloud.secrets.set('key', 'canary-value');
    await sim.deploy(app({ Policies: [inline('own', '{{resolve:secretsmanager:key}}')] }));
    await otherStackHas('AWS::IAM::Policy', 'grant', { PolicyName: 'grant' });
    attach(inline('grant'));
    expect(await drift()).toEqual(CLEAN);
  });

  test("has not drifted when another stack's managed policy comes or goes, though an earlier baseline has it", async () => {
    await sim.deploy(app());
    await otherStackHas('AWS::IAM::ManagedPolicy', 'arn:theirs');
    liveProperties('Role').ManagedPolicyArns = ['arn:theirs'];
    expect(await drift()).toEqual(CLEAN);
    sim.editRecord(
      ({ resources }) => (resources.Role.observedProperties.ManagedPolicyArns = ['arn:theirs', 'arn:gone']),
    );
    expect(await drift()).toEqual(CLEAN);
  });

  test("reads other stacks' records only for a policy that it cannot account for", async () => {
    await sim.deploy(app());
    sim.state.write('cdkd/Other/us-east-1/state.json', 'damaged');
    expect(await drift()).toEqual(CLEAN);
    attach(inline('admin'));
    expect(await drift()).toMatchObject({ exitCode: 2, found: [{ status: 'unreadable' }] });
  });

  test('does not adopt a policy added by hand when a deploy changes something else', async () => {
    await sim.deploy(app({ Policies: undefined, Value: 'one' }));
    liveProperties('Role').Policies = [inline('admin')];
    await sim.deploy(app({ Policies: undefined, Value: 'two' }));
    expect((await drift()).found).toMatchObject([{ differences: [{ name: 'Policies' }] }]);
  });
});

describe("a function's code", () => {
  const record = (properties: object, more = {}): any => ({
    resourceType: 'AWS::Lambda::Function',
    properties: { Code: { ImageUri: 'image' }, ...properties },
    observedProperties: { Code: { ImageUri: 'image', CodeSha256: 'old' } },
    cdkwave: { observed: true, ...more },
  });
  const [inline, asset] = [{ Code: { ZipFile: 'code' } }, { Code: { S3Key: 'key' } }];

  test.each([
    ['another setting', record({}), { Timeout: 9 }, 'old'],
    ["an asset's runtime", record({ ...asset, Runtime: 'a' }), { ...asset, Runtime: 'b' }, 'old'],
    ["inline code's runtime", record({ ...inline, Runtime: 'a' }), { ...inline, Runtime: 'b' }, 'new'],
    ['the code', record({}), { Code: { ImageUri: 'other' } }, 'new'],
    ['the architecture', record({}), { Architectures: ['arm64'] }, 'new'],
    ['accepted code', record({}, { attempted: { properties: { Code: { CodeSha256: 'old' } } } }), {}, 'new'],
  ])('after a deploy that changes %s has the expected hash', (_, before, after, CodeSha256) => {
    const live = { Code: { ImageUri: 'image', CodeSha256: 'new' } };
    expect(nextBaseline(live, record(after), before, 'Tags').Code).toMatchObject({ CodeSha256 });
  });

  test('is as declared when it has the hash of the inline code, whatever archive was first deployed', () => {
    const declared = record({ ...inline, Runtime: 'nodejs22.x' });
    const hashes = ['code', 'other'].map((source) => inlineCodeHash(source, 'nodejs22.x'));
    expect(hashes.map((hash) => isHashOfDeclared(hash, declared))).toEqual([true, false]);
  });

  test('is listed as not compared while the baseline has no hash, and is compared after a refresh', async () => {
    await sim.deploy({ resources: { Fn: resource('AWS::Lambda::Function')(asset) } });
    sim.editRecord(({ resources }) => delete resources.Fn.observedProperties.Code);
    liveProperties('Fn').Code = { CodeSha256: 'first' };
    expect((await sim.run('drift')).result.drift).toMatchObject([{ status: 'clean', notCompared: ['Code'] }]);
    await drift('refresh');
    liveProperties('Fn').Code = { CodeSha256: 'second' };
    expect((await drift()).found).toMatchObject([
      { differences: [{ name: 'Code.CodeSha256', before: 'first', after: 'second' }] },
    ]);
  });
});

test("a stranger's resource under our name is reported as ours deleted, and is neither shown nor reverted", async () => {
  await sim.deploy({ resources: { A: marked({ Name: 'a', Value: 'one' }) } });
  const theirs = sim.cloud.addForeign('a', sim.live('A')!.type);
  const reason = expect.stringContaining('not the one that this stack made');
  expect(await drift()).toMatchObject({ exitCode: 1, found: [{ status: 'deleted', differences: [], reason }] });
  await drift('revert');
  expect(sim.cloud.things.get('a')).toEqual(theirs);
});

test('a malformed id is unreadable, and not deleted', async () => {
  await sim.deploy({ resources: { A: thing({ Name: 'a' }) } });
  sim.editRecord(({ resources }) => (resources.A.physicalId = 'garbage'));
  expect(await drift()).toMatchObject({ exitCode: 2, found: [{ status: 'unreadable' }] });
});
