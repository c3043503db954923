import { ref } from '../support/apps';
import { child, custom, thing } from '../support/simulation';
import { runScrub } from '../support/simulation/scrub';
import { Account, after, fromS3, siblings } from './support';

const [REFERENCE, SECRET] = ['{{resolve:secretsmanager:db}}', 'hunter2-correct-horse'];
const loop = ['Item', { 'Fn::Split': [',', ref('Word')] }, { '${Item}': thing({ Value: REFERENCE }) }];

test.each([
  ['a late condition', siblings('on', { Resources: { It: thing({ Value: REFERENCE }, { Condition: 'On' }) } })],
  ['a late loop', siblings('It', { Transform: 'AWS::LanguageExtensions', Resources: { 'Fn::ForEach::Items': loop } })],
  ['a template in S3', { resources: { B: fromS3('s3://shared/child.json') } }],
])('scrub examines a nested stack with %s', async (_, app) => {
  const sim = new Account();
  sim.cloud.secrets.set('db', SECRET);
  sim.objects.set('shared/child.json', JSON.stringify({ Resources: { It: thing({ Value: REFERENCE }) } }));
  await sim.deployed(app);
  expect(await runScrub(sim, [], { fail: true })).toMatchObject({ exitCode: 0 });
  expect(await runScrub(sim, [app], { fail: true })).toMatchObject({ exitCode: 0 });

  sim.editRecord(({ resources }) => (resources.It.properties.Value = SECRET), 'App~B');
  await runScrub(sim);
  expect(sim.record('App~B').resources.It.properties.Value).toBe(REFERENCE);
});

test('a first deploy that failed before the turn of a nested stack leaves a clean stack', async () => {
  const sim = new Account();
  const app = siblings('on', { Resources: { It: thing({ Value: REFERENCE }, { Condition: 'On' }) } });
  const resources = { ...app.resources, First: thing(), Bad: thing({ Refuse: 'Make' }, after('First')) };
  Object.assign(resources, { A: child({}, after('Bad')) });
  await sim.deploy({ ...app, resources }, { rollback: false });
  expect((await runScrub(sim))?.scrub.stacks).toMatchObject([{ status: 'clean' }]);
});

test.each([
  ['by the plan', {}, 0, []],
  ['at its turn', after('Upload'), 1, ['literal']],
])('a literal for a NoEcho parameter of a template that is read from S3 %s is found', async (_, rest, code, left) => {
  const sim = new Account();
  const Parameters = { P: { Type: 'String', NoEcho: true } };
  sim.objects.set('shared/child.json', JSON.stringify({ Parameters, Resources: { It: thing({ Value: ref('P') }) } }));
  await sim.deployed({ resources: { Upload: custom(), B: fromS3('s3://shared/child.json', { P: SECRET }, rest) } });
  const { exitCode, scrub } = (await runScrub(sim, [], { fail: true }))!;
  const findings = scrub.stacks[0]!.findings;
  const open = findings.filter(({ repaired }) => !repaired).map(({ kind }) => kind);
  expect([exitCode, findings.length, open]).toEqual([code, 1, left]);
});
