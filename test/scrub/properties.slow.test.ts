import fc from 'fast-check';
import { valueAt } from '../../lambdas/contract/json';
import { child, thing } from '../support/simulation';
import { REF, World } from './support';

const noEcho = { Ref: 'P' };
const expression = fc.constantFrom<unknown>(
  'plain text',
  REF,
  `pg://u:${REF}@db`,
  `${REF}{{resolve:ssm:/secure}}`,
  '{{resolve:ssm:/plain}}',
  noEcho,
  { 'Fn::Sub': 'pw=${P};' },
  { 'Fn::Base64': `user:${REF}` },
  { 'Fn::Join': ['/', [noEcho, REF]] },
);
const secret = (tag: string) =>
  fc
    .tuple(fc.constantFrom('', '"', '$&', '\n', 'é密', '\\', '@/:'), fc.stringMatching(/^[a-z]{3,8}$/))
    .map((parts) => `${tag}#${parts.join('')}#`);
const scenario = fc.record({
  values: fc.tuple(expression, expression, expression, expression),
  secrets: fc.tuple(secret('DB'), secret('SSM'), secret('NE')),
  rotated: fc.boolean(),
  byCdkd: fc.boolean(),
});

/** Deploys, and then puts the live values into state, as an old cdkd would have. */
async function leaked({ values, secrets, rotated, byCdkd }: typeof scenario extends fc.Arbitrary<infer T> ? T : never) {
  const world = new World();
  world.secrets.set('db', [secrets[0]]);
  world.parameters.set('/secure', { Type: 'SecureString', values: [secrets[1]] });
  world.parameters.set('/plain', { Type: 'String', values: ['public'] });
  const app = {
    resources: {
      A: thing({ Value: values[0], Extra: values[1] }),
      B: thing({ Value: { 'Fn::GetAtt': ['A', 'Value'] }, Shape: values[2] }),
      Child: child({ In: values[3] }),
    },
    nested: { Child: { Parameters: { In: { Type: 'String' } }, Resources: { C: thing({ Value: { Ref: 'In' } }) } } },
    template: {
      Parameters: { P: { Type: 'String', NoEcho: true } },
      Outputs: { Out: { Value: values[0], Export: { Name: 'shared' } } },
    },
    parameters: { P: await world.seal(secrets[2]) },
  };
  expect((await world.deploy(app)).exitCode).toBe(0);
  expect((await world.sweep()).statuses).toEqual({ App: 'clean' });

  const live = (id: string, name?: string) => JSON.parse(JSON.stringify(world.live(id, name)!.properties));
  const rows = { App: { A: live('A'), B: live('B') }, 'App~Child': { C: live('C', 'App~Child') } };
  for (const [name, properties] of Object.entries(rows)) {
    world.editRecord((record) => {
      for (const [id, each] of Object.entries<any>(properties)) {
        Object.assign(record.resources[id], { properties: each, observedProperties: each });
        record.resources[id].attributes.Value = each.Value;
        if (byCdkd) delete record.resources[id].cdkwave.sealed;
      }
      if (name === 'App') {
        record.outputs = { Out: rows.App.A.Value, shared: rows.App.A.Value };
        record.resources.Child.properties.Parameters.In = valueAt(rows, ['App~Child', 'C', 'Value']);
      }
      if (byCdkd) delete record.cdkwave;
    }, name);
  }
  if (rotated) world.secrets.get('db')!.push('a-newer-value');
  const first = await world.scrub(byCdkd ? { ...app, parameters: {} } : [], { fail: true });
  expect(first.exitCode).toBe(0);
  return { world, app };
}

test('a deploy leaves nothing to scrub; a scrub leaves no secret, and a second one finds and writes nothing', async () => {
  await fc.assert(
    fc.asyncProperty(scenario, async (each) => {
      const { world } = await leaked(each);
      const encoded = Buffer.from(`user:${each.secrets[0]}`).toString('base64');
      expect([...each.secrets, encoded].flatMap((text) => world.holders(text))).toEqual([]);
      const writes = world.state.written.length;
      expect([(await world.sweep()).statuses, world.state.written.length]).toEqual([{ App: 'clean' }, writes]);
    }),
    { seed: 6, numRuns: 15 },
  );
});

test('a deploy after a scrub plans no change, unless a secret was rotated and no template says what was deployed', async () => {
  await fc.assert(
    fc.asyncProperty(scenario, async (each) => {
      const { world, app } = await leaked({ ...each, rotated: each.rotated && !each.byCdkd });
      const { result } = await world.run('diff', app);
      expect(result.changes).toMatchObject({ resources: [], outputs: [] });
      const calls = world.cloud.changes.length;
      expect([(await world.deploy(app)).exitCode, world.cloud.changes.length]).toEqual([0, calls]);
    }),
    { seed: 7, numRuns: 15 },
  );
});
