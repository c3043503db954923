import { questionLines } from '../../cli/render/questions';
import { summary } from '../../cli/render/summary';
import { plain } from '../cli/fixtures';
import { type Ending, thing } from '../support/simulation';
import { Office } from './support';

// A diff, a dry run and a question tell what the real run then does.

const told = (ending: Ending) => plain(summary(ending)).join('\n');
const exporting = (Value: unknown) => ({
  resources: { A: thing({ Name: 'a' }) },
  template: { Outputs: { Out: { Value, Export: { Name: 'out' } } } },
});

let sim: Office;
beforeEach(async () => {
  sim = new Office();
  await sim.deploy(exporting('one'));
});

test("An import's question shows the outputs that it records", async () => {
  const options = { importIds: { A: 'a' }, confirm: true };
  const { questions } = await sim.attended(exporting('two'), options, { command: 'import' });
  expect([plain(questionLines(questions[0]!)).join('\n'), sim.record().outputs.out]).toEqual([
    expect.stringContaining('Out: "one" -> "two"'),
    'two',
  ]);
});

test('An import of a part of the stack shows no outputs, and records none', async () => {
  const app = { ...exporting('two'), resources: { A: thing({ Name: 'a' }), New: thing() } };
  const { questions } = await sim.attended(app, { importIds: { A: 'a' }, confirm: true }, { command: 'import' });
  expect([questions[0]!.changes.outputs, sim.record().outputs.out]).toEqual([[], 'one']);
});

test('A diff warns of what a deploy refuses', async () => {
  const app = { ...exporting('one'), resources: { A: thing({ Name: 'a', Shape: 'other' }) } };
  const [diff, deploy] = [await sim.run('diff', app), await sim.deploy(app)];
  const [{ message }] = deploy.result.failures[0]!.problems as [{ message: string }];
  expect([diff.exitCode, diff.result.changes!.warnings]).toEqual([
    0,
    [`A deploy of App would be refused. A: ${message}`],
  ]);
});

test.each([
  [false, 0],
  [true, 1],
])(
  'With an output that cannot be resolved and --strict-getatt %s, a dry run exits %d too',
  async (strictGetatt, code) => {
    const app = exporting({ 'Fn::ImportValue': 'nothing' });
    const [dry, real] = [
      await sim.deploy(app, { strictGetatt, dryRun: true }),
      await sim.deploy(app, { strictGetatt }),
    ];
    expect([dry.exitCode, real.exitCode]).toEqual([code, code]);
  },
);

test.each(['deploy', 'destroy'] as const)('A delete that a %s will skip for its id is foreseen', async (command) => {
  sim.editRecord(({ resources }) => (resources.A.physicalId = 'garbage'));
  const app = { resources: { B: thing() } };
  const previews = [await sim.run(command, app, { dryRun: true }), await sim.run('diff', app)];
  const real = await sim.attended(app, { requireApproval: 'destructive', confirm: command === 'destroy' }, { command });
  for (const text of [...previews.map(told), plain(questionLines(real.questions[0]!)).join('\n')])
    expect(text).toContain('The delete of A will be skipped');
  expect(real.exitCode).toBe(2);
});
