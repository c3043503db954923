import { ref } from '../support/apps';
import { thing } from '../support/simulation';
import { runScrub } from '../support/simulation/scrub';
import { Account, fromS3, siblings } from './support';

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
