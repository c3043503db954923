import { ref } from '../support/apps';
import { child, thing } from '../support/simulation';
import { app, fail, REF, SECRET, World } from './support';

// A plaintext that was deployed once, and that the top-level template no longer leads to.

let world: World;
beforeEach(() => void (world = new World()));
afterEach(() => world.checkDiscretion());

const PURGE = { purgeHistory: true, fail: true };

describe('a password that was a literal, then a reference, and is then no longer used', () => {
  /** As the CDK writes the reference to a secret of the same stack. */
  const BUILT = { 'Fn::Join': ['', ['{{resolve:secretsmanager:', ref('Secret'), '}}']] };
  async function deployEach(...values: unknown[]) {
    for (const Value of values)
      await world.deploy({ resources: { Secret: thing({ Name: 'db' }), A: thing({ Value }) } });
  }

  test('is reported, and is gone after --purge-history', async () => {
    await deployEach(SECRET, BUILT, 'harmless');
    expect((await world.sweep(true)).exitCode).toBe(1);
    const { exitCode, scrub } = await world.scrub([], PURGE);
    expect([exitCode, scrub.rotate, world.holders()]).toEqual([0, [REF], []]);
  });

  test('is gone too when the stack was destroyed several deploys later', async () => {
    await deployEach(SECRET, BUILT, 'one', 'two', 'three');
    await world.run('destroy');
    expect([(await world.scrub([], PURGE)).exitCode, world.holders()]).toEqual([0, []]);
  });

  test('is no finding when it is a common word, or its secret has been deleted', async () => {
    world.secrets.set('db', ['postgres']);
    await deployEach(REF, 'postgres', 'harmless');
    expect((await world.sweep()).statuses).toEqual({ App: 'clean' });
    world.secrets.delete('db');
    expect((await world.sweep()).statuses).toEqual({ App: 'clean' });
  });

  test.each([
    ['password', true],
    ['endpoint', false],
  ])('is reported when the template spells out the field %s in its place: %s', async (field, isFound) => {
    world.secrets.set('db', [JSON.stringify({ [field]: SECRET })]);
    await deployEach(`{{resolve:secretsmanager:db:SecretString:${field}}}`, SECRET);
    expect((await world.sweep(true)).stack.findings.some(({ kind }) => kind === 'literal')).toBe(isFound);
  });

  test('cannot be ruled out while a kept file is unreadable', async () => {
    await deployEach('harmless');
    world.s3 = (call) => call.endsWith('.ndjson') && fail('AccessDenied');
    expect((await world.sweep()).statuses).toEqual({ App: 'not-fully-examined' });
  });
});

test("a nested stack's parameter that was given in the clear, and is NoEcho now, is gone after --purge-history", async () => {
  const passing = (P: string, NoEcho: boolean) => ({
    resources: { Child: child({ P }) },
    nested: { Child: { Parameters: { P: { Type: 'String', NoEcho } }, Resources: { A: thing({ Value: ref('P') }) } } },
  });
  await world.deploy(passing('was-in-clear', false));
  await world.deploy(passing(await world.seal('was-in-clear'), true));
  expect([(await world.scrub([], PURGE)).exitCode, world.holders('was-in-clear')]).toEqual([0, []]);
});

test("a secret in a stack's tag is reported while it is deployed, and removed afterwards", async () => {
  await world.deploy({ ...app(), tags: { note: SECRET } });
  const { exitCode, found } = await world.scrub([], PURGE);
  expect([exitCode, found]).toEqual([1, expect.arrayContaining(["literal the stack's tags"])]);
  await world.deploy(app());
  expect([(await world.scrub([], PURGE)).exitCode, world.holders()]).toEqual([0, []]);
});
