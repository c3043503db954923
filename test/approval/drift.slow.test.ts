import { createHash } from 'node:crypto';
import { questionLines } from '../../cli/render/questions';
import { summary } from '../../cli/render/summary';
import { slackMessage } from '../../lambdas/approval/messages';
import { reasonFor } from '../../lambdas/contract/approval';
import { runKeys } from '../../lambdas/contract/keys';
import { plain } from '../cli/fixtures';
import { thing } from '../support/simulation';
import { takingTurns } from '../support/simulation/crash-points';
import { Office } from './support';

let sim: Office;
const meddle = (id: string, properties: object) => Object.assign(sim.cloud.things.get(id)!.properties, properties);
const asking = (driftAction: any) => sim.asking({}, { driftAction, approvalVia: 'console', yes: true }, 'drift');
const values = () => ['a', 'b', 'c'].map((id) => sim.cloud.things.get(id)?.properties.Value);

async function drifted(resources = {}) {
  sim = new Office();
  const named = (Name: string) => thing({ Name, Value: 'ours' });
  await sim.deploy({ resources: { A: named('a'), B: named('b'), C: named('c'), ...resources } });
  meddle('a', { Value: 'theirs' });
  meddle('b', { Value: 'theirs' });
  sim.settings.protect = [{ pattern: '*', level: 'destructive' }];
}
beforeEach(() => drifted());

test.each([
  ['revert', 'drift --revert', '"theirs" -> "ours"', 2],
  ['accept', 'drift --accept', '"ours" -> "theirs"', 2],
  ['refresh', 'state refresh-observed', '"ours" -> "theirs"', 3],
])('The question of %s names the action and each change, on every channel', async (action, words, change, count) => {
  const before = sim.cloud.changes.length;
  const { asked } = await asking(action);
  const terminal = [...plain(questionLines(asked)), reasonFor(asked)].join('\n');
  const slack = (slackMessage(asked).blocks as any[]).map(({ text }) => text?.text.replaceAll('&gt;', '>')).join();
  for (const text of [terminal, slack, sim.notices[0]!.message]) {
    expect(text).toContain(words);
    expect(text).toContain(`${count} to update`);
    expect(text.split(`Value: ${change}`)).toHaveLength(3);
  }
  expect(sim.cloud.changes).toHaveLength(before);
});

test('The hash is that of the stored plan, which holds the changes', async () => {
  const { asked, runId } = await asking('revert');
  const { body } = sim.runs.objects.get(runKeys.plan(runId, 0))!;
  expect(createHash('sha256').update(body).digest('hex')).toBe(asked.planHash);
  expect(JSON.parse(body).changes.resources).toMatchObject([{ logicalId: 'A' }, { logicalId: 'B' }]);
});

test.each([
  ['revert', ['ours', 'later', 'later'], ['ours', 'ours', 'ours']],
  ['accept', ['theirs', 'later', 'later'], ['theirs', 'ours', 'ours']],
  ['refresh', ['theirs', 'later', 'later'], ['theirs', 'ours', 'ours']],
])('Drift that appears while %s is asked about is left and reported', async (action, live, baselines) => {
  const { asked, ended } = await asking(action);
  meddle('b', { Value: 'later' });
  meddle('c', { Value: 'later' });
  await sim.answer(asked, 'approve', 'approver');
  const ending = await ended();
  expect([ending.exitCode, values()]).toEqual([2, live]);
  expect(Object.values<any>(sim.record().resources).map((each) => each.observedProperties.Value)).toEqual(baselines);
  expect(plain(summary(ending)).join('\n')).toMatch(/B \(left as it is\)[^]*C \(left as it is\)[^]*Warning: B is no/);
});

test('A resource that is deleted while the question is open keeps its record', async () => {
  sim.cloud.things.delete('a');
  const { asked, ended } = await asking('accept');
  expect(asked.changes.resources[0]).toMatchObject({ logicalId: 'A', action: 'delete' });
  sim.cloud.things.delete('b');
  await sim.answer(asked, 'approve', 'approver');
  expect([(await ended()).exitCode, Object.keys(sim.record().resources)]).toEqual([2, ['B', 'C']]);
});

test.each([
  ['revert', '2 of 3 resource(s) have drifted'],
  ['refresh', 'properties of 0 resource(s)'],
] as const)('A rejected %s claims neither that it acted nor that there is no drift', async (driftAction, words) => {
  const ending = await sim.attended({}, { driftAction }, { command: 'drift', reject: 'App' });
  expect(plain(summary(ending)).join('\n')).toContain(words);
  expect(ending.result.unchanged).toBe(true);
});

test('With no drift there is nothing to ask', async () => {
  for (const id of ['a', 'b']) meddle(id, { Value: 'ours' });
  expect(await sim.attended({}, { driftAction: 'revert' }, { command: 'drift' })).toMatchObject({
    exitCode: 0,
    askers: [],
  });
});

test('The question says what could not be read, and holds no secret', async () => {
  sim.cloud.secrets.set('key', 'first-canary');
  sim.settings.protect = [];
  await sim.deploy({ resources: { A: thing({ Value: '{{resolve:secretsmanager:key}}' }), B: thing({ Name: 'b' }) } });
  sim.cloud.secrets.set('key', 'second-canary');
  sim.cloud.unreadable.add('b');
  const { questions } = await sim.attended({}, { driftAction: 'revert', confirm: true }, { command: 'drift' });
  expect(questions[0]!.changes).toMatchObject({
    resources: [{ logicalId: 'A' }],
    warnings: [expect.stringMatching(/^B .*could not be read/)],
  });
  expect(JSON.stringify([sim.runs.written, sim.notices])).not.toContain('canary');
});

test('A wave may die at any call around the question', async () => {
  const attempt = async (at: number) => {
    await drifted();
    let seen = 0;
    sim.faultAt = ({ task }) => task === 'wave' && seen++ === at && { die: 'after' };
    const { exitCode, askers } = await sim.attended({}, { driftAction: 'revert' }, { command: 'drift' });
    expect([at, exitCode, askers, values()]).toEqual([at, 0, ['App'], ['ours', 'ours', 'ours']]);
    return seen;
  };
  for (const at of takingTurns([...Array(await attempt(-1)).keys()], 1)) await attempt(at);
});

test.each([
  ['all of its drift', [], 0, { result: 'SUCCEEDED' }],
  ['what it can read', ['b'], 2, { result: 'FAILED', ending: 'partial' }],
])('The history of a run that accepts %s agrees with its exit code', async (_, unreadable, code, entry) => {
  for (const id of unreadable) sim.cloud.unreadable.add(id);
  const { exitCode } = await sim.attended({}, { driftAction: 'accept' }, { command: 'drift' });
  const { runs } = sim.state.json('cdkd/App/us-east-1/deployments/index.json');
  expect([exitCode, runs[0]]).toMatchObject([code, { command: 'drift', ...entry }]);
});

test('A run that only reports drift exits 1, and has succeeded', async () => {
  const { exitCode, result } = await sim.run('drift');
  expect([exitCode, result.status]).toEqual([1, 'succeeded']);
});
