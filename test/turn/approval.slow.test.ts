import { createHash } from 'node:crypto';
import { destructiveLines } from '../../lambdas/contract/change-text';
import { runKeys } from '../../lambdas/contract/keys';
import { thing } from '../support/simulation';
import { Account, OPTIONAL, siblings } from './support';

let sim: Account;
beforeEach(() => void (sim = new Account()));

const DESTRUCTIVE = { requireApproval: 'destructive' } as const;

test('a nested stack asks at its turn, about what was decided', async () => {
  await sim.deployed(siblings('on', OPTIONAL));
  const { questions, askers, exitCode } = await sim.attended(siblings('off', OPTIONAL), DESTRUCTIVE);
  expect([askers, exitCode, sim.rows()]).toEqual([['App~B'], 0, ['Always']]);
  expect(destructiveLines(questions[0]!.changes)).toEqual([expect.stringMatching(/Optional will be destroyed$/)]);
});

test('it does not ask if nothing comes of it, so nobody needs to be there', async () => {
  await sim.deployed(siblings('off', OPTIONAL));
  await sim.deployed(siblings('on', OPTIONAL), DESTRUCTIVE);
  expect([sim.questions(), sim.rows()]).toEqual([[], ['Always', 'Optional']]);
});

test.each([
  ['is rejected', () => sim.attended(siblings('off', OPTIONAL), DESTRUCTIVE, { reject: 'App~B' }), 'APPROVAL_REJECTED'],
  ['has nobody to answer it', () => sim.deploy(siblings('off', OPTIONAL), DESTRUCTIVE), 'APPROVAL_REQUIRED'],
  [
    'is for an approver, and has only --yes',
    () => {
      sim.settings.protect = [{ pattern: 'App', level: 'destructive' }];
      return sim.deploy(siblings('off', OPTIONAL), { yes: true });
    },
    'APPROVAL_REQUIRED',
  ],
])('when its question %s, the whole tree is rolled back', async (_, deploy, code) => {
  await sim.deployed(siblings('on', OPTIONAL));
  const before = sim.everything();
  const { result } = await deploy();
  expect([result.failures.map((each) => each.code), result.rollback]).toEqual([[code], 'completed']);
  expect(sim.everything()).toEqual(before);
});

test('a change that is certain, with nobody to ask, is refused before anything changes', async () => {
  await sim.deployed(siblings('on', OPTIONAL));
  const { result } = await sim.deploy(
    siblings('off', { Resources: { Optional: OPTIONAL.Resources.Optional } }),
    DESTRUCTIVE,
  );
  expect([result.failures[0]!.code, result.unchanged]).toEqual(['APPROVAL_REQUIRED', true]);
});

test("the parent's question says what is decided later, and each question's plan stays readable", async () => {
  const { runId, questions, askers, exitCode } = await sim.attended(siblings('on', OPTIONAL), {
    requireApproval: 'any-change',
  });
  expect([askers, exitCode]).toEqual([['App', 'App~A', 'App~B'], 0]);
  expect(questions[0]!.changes.resources).toContainEqual(
    expect.objectContaining({ logicalId: 'B', decidedLater: true }),
  );
  expect(questions[2]!.changes.resources.map(({ logicalId, decidedLater }) => [logicalId, decidedLater])).toEqual([
    ['Always', undefined],
    ['Optional', undefined],
  ]);
  const hashOf = (key: string) => createHash('sha256').update(sim.runs.objects.get(key)!.body).digest('hex');
  const [first, last] = [runKeys.earlierPlan(runId, 0, 0), runKeys.plan(runId, 0)].map(hashOf);
  expect(questions.map(({ planHash }) => planHash)).toEqual([first, first, last]);
});

test('an upload that is swapped before the turn changes nothing', async () => {
  const { runId, asked, ended } = await sim.asking(siblings('on', OPTIONAL));
  const upload = sim.runs.json(runKeys.upload(runId, 0));
  upload.templates.B.Resources.Smuggled = thing();
  sim.runs.write(runKeys.upload(runId, 0), JSON.stringify(upload));
  for (let open = [asked]; open[0]; open = sim.open()) {
    await sim.answer(open[0], 'approve');
    await sim.pass(60_000);
  }
  expect([(await ended()).exitCode, sim.rows()]).toEqual([0, ['Always', 'Optional']]);
});
