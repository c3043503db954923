import { markup } from '../../cli/report/markup';
import { jobSummary, SUMMARY_LIMIT_BYTES } from '../../cli/run/job-summary';
import { Source } from '../../cli/ui/source';
import { runView } from '../../cli/ui/views/run';
import { testSession } from '../cli/fixtures';
import { recordOf, wordsIn } from '../cli/report/support';
import { planeOver } from '../cli/simulated-plane';
import { Simulation, thing } from '../support/simulation';

async function consolePage(sim: Simulation, id: string) {
  const plane = Object.assign(planeOver(sim), { execution: async () => ({ status: 'SUCCEEDED' }) });
  const { body } = await runView(new Source(testSession(), plane, 'ci'), { id });
  return wordsIn(markup`${body}`.html);
}

test.each([
  ["the console's page of the run", consolePage],
  ['a CI job summary', async (sim: Simulation, id: string) => jobSummary(await recordOf(sim, id), SUMMARY_LIMIT_BYTES)],
])("%s shows the drift of our record, and none of the texts of cdkd's", async (_, show) => {
  const sim = new Simulation();
  await sim.deploy({ resources: { Ours: thing({ Value: 'small' }), Theirs: thing({ Value: 'old-canary' }) } });
  sim.editRecord(({ resources }) => delete resources.Theirs.cdkwave);
  sim.live('Ours')!.properties.Value = 'large';
  sim.live('Theirs')!.properties.Value = 'new-canary';
  const shown = await show(sim, (await sim.run('drift')).runId);
  expect(shown).toMatch(/"small".*"large".*Theirs.*"\*\*\*".*"\*\*\*"/s);
  expect(shown).not.toContain('canary');
});
