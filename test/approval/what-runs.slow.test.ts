import { destructiveLines } from '../../lambdas/contract/change-text';
import type { Command, RunOptions } from '../../lambdas/contract/request';
import { ref } from '../support/apps';
import { child, thing } from '../support/simulation';
import { Office } from './support';

let sim: Office;
beforeEach(() => void (sim = new Office()));

const protect = () => void (sim.settings.protect = [{ pattern: '*', level: 'destructive' }]);

test('A value that was looked up is the one that is applied, though it changes while the question is open', async () => {
  const stored = (Value: string) => {
    sim.cloud.sdk.GetParameterCommand = () => ({ Parameter: { Type: 'String', Value } });
  };
  stored('planned');
  const { asked, ended } = await sim.asking({
    template: { Parameters: { Typed: { Type: 'AWS::SSM::Parameter::Value<String>', Default: 'typed' } } },
    resources: { A: thing({ Value: ref('Typed'), Extra: '{{resolve:ssm:dynamic}}' }) },
  });
  stored('swapped');
  await sim.answer(asked, 'approve');
  expect((await ended()).exitCode).toBe(0);
  expect(sim.live('A')!.properties).toMatchObject({ Value: 'planned', Extra: 'planned' });
});

test('A resource that is put into state while the question is open is not deleted', async () => {
  await sim.deploy({ resources: { A: thing(), Gone: thing({ Name: 'gone' }) } });
  const { asked, ended } = await sim.asking({ resources: { A: thing() } });
  sim.cloud.addForeign('late');
  sim.editRecord(({ resources }) => (resources.Late = { ...resources.Gone, physicalId: 'late' }));
  await sim.answer(asked, 'approve');
  await ended();
  expect(sim.cloud.called('Drop')).toEqual(['Drop gone']);
});

test("A parent's approval does not answer for its nested stack", async () => {
  const family = (Shape: string) => ({
    resources: { A: thing({ Shape }), Child: child() },
    nested: { Child: { Resources: { Inner: thing({ Shape }) } } },
  });
  await sim.deploy(family('1'));
  protect();
  const { asked } = await sim.asking(family('2'), { approvalVia: 'console' });
  await sim.answer(asked, 'approve', 'approver');
  await sim.pass(60_000);
  expect([asked.stack, sim.open()]).toMatchObject(['App', [{ stack: 'App~Child', protected: true }]]);
  expect([sim.live('Inner', 'App~Child')!.properties.Shape, sim.cloud.called('Drop')]).toEqual(['1', []]);
});

describe('After a deploy that failed and was not rolled back', () => {
  const first = { Kept: thing({ Name: 'kept' }), Moved: thing({ Name: 'old' }) };
  beforeEach(async () => {
    await sim.deploy({ resources: first });
    const added = {
      Moved: thing({ Name: 'new' }),
      Half: thing({ Name: 'half', Refuse: 'Configure' }, { DependsOn: 'Moved' }),
    };
    await sim.deploy({ resources: { ...first, ...added } }, { rollback: false });
    protect();
  });

  type Case = [command: Command, options: Partial<RunOptions>, shown: string[], alive: string[]];
  const check = async (...[command, options, shown, alive]: Case) => {
    const { questions } = await sim.attended({}, options, { command });
    const lines = destructiveLines(questions[0]!.changes).map((line) => line.split(' ').slice(3).join(' '));
    expect([lines.sort(), [...sim.cloud.things.keys()].sort()]).toEqual([shown, alive]);
  };

  // prettier-ignore
  test.each<Case>([
    ['destroy', {}, ['Half will be destroyed', 'Kept will be destroyed', 'Moved will be destroyed', 'Moved will be destroyed'], []],
    ['rollback', {}, ['Half will be destroyed', 'Moved will be replaced'], ['kept', 'old']],
    ['rollback', { orphan: ['Half'] }, ['Half will be orphaned', 'Moved will be replaced'], ['half', 'kept', 'old']],
    ['rollback', { orphan: ['Moved'] }, ['Half will be destroyed'], ['kept', 'new', 'old']],
  ])('the question of %s %j shows all that it deletes or lets go of', check);

  // prettier-ignore
  test.each<Case>([
    ['orphan', {}, ['Half will be orphaned', 'Kept will be orphaned', 'Moved will be orphaned', 'Moved will be orphaned'], ['half', 'kept', 'new', 'old']],
    ['orphan', { orphan: ['Half'] }, ['Half will be orphaned'], ['half', 'kept', 'new', 'old']],
  ])('the question of %s %j shows all that it forgets', check);
});

test('A protected stack asks before an import, and a rejection records nothing', async () => {
  sim.cloud.addForeign('theirs');
  protect();
  const stack = { resources: { A: thing({ Name: 'theirs', Value: 'foreign' }) } };
  const importing = (reject?: string) =>
    sim.attended(stack, { yes: true, importIds: { A: 'theirs' } }, { command: 'import', reject });
  const rejected = await importing('App');
  expect(rejected.questions).toMatchObject([{ protected: true, changes: { resources: [{ action: 'import' }] } }]);
  expect([rejected.exitCode, sim.record()]).toEqual([1, undefined]);
  expect([(await importing()).exitCode, sim.record().resources.A.physicalId]).toEqual([0, 'theirs']);
});

test.each(['accept', 'revert'] as const)('A protected stack asks before drift --%s', async (driftAction) => {
  await sim.deploy({ resources: { A: thing({ Value: 'recorded' }) } });
  sim.live('A')!.properties.Value = 'meddled';
  protect();
  const before = sim.snapshot();
  const { exitCode, askers } = await sim.attended({}, { yes: true, driftAction }, { command: 'drift', reject: 'App' });
  expect([exitCode, askers, sim.snapshot()]).toEqual([1, ['App'], before]);
});
