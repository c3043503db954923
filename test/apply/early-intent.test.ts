import { Simulation, thing } from '../support/simulation';

let sim: Simulation;
beforeEach(async () => {
  sim = new Simulation();
  await sim.deploy({ resources: { X: thing({ Name: 'x' }) } });
});

const isCheck = (name: string) => name.startsWith('aws Get');
const isIntentStored = () =>
  sim.journal()?.cdkwave.entries.some((entry: any) => entry.operation?.kind === 'delete') === true;

test("a delete's intent is stored while its resource is checked, and the delete waits for both", async () => {
  const seen: string[] = [];
  sim.faultAt = ({ name }) => {
    if (name.startsWith('aws ')) seen.push(`${isCheck(name) ? 'check' : name} ${isIntentStored()}`);
  };
  await sim.run('destroy');
  expect(seen.slice(-2)).toEqual(['check true', 'aws Drop true']);
});

test.each([{}, { abort: true }])(
  "a stranger's resource is neither deleted nor counted, if the wave dies (%j) with only the intent stored",
  async (fault) => {
    const { type } = sim.cloud.things.get('x')!;
    sim.cloud.drop('x');
    const theirs = sim.cloud.addForeign('x', type);
    let died = false;
    sim.faultAt = ({ name }) =>
      !died && isCheck(name) && isIntentStored() && (died = true) && { die: 'before', ...fault };
    const first = await sim.run('destroy');
    const { result } = first.aborted ? await sim.run('destroy') : first;
    expect([died, sim.cloud.things.get('x'), result.counts.deleted]).toEqual([true, theirs, 0]);
    expect(result.leftovers).toMatchObject([{ physicalId: 'x' }]);
  },
);
