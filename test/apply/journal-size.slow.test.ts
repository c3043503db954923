import { ref } from '../support/apps';
import { Simulation, thing } from '../support/simulation';

async function bytesForChain(length: number) {
  const sim = new Simulation();
  const link = (place: number) => [`R${place}`, thing(place > 0 ? { Needs: [ref(`R${place - 1}`)] } : {})];
  const { exitCode } = await sim.deploy({ resources: Object.fromEntries(Array.from({ length }, (_, at) => link(at))) });
  expect(exitCode).toBe(0);
  return [...sim.state.written, ...sim.runs.written].reduce((sum, { body }) => sum + body.length, 0);
}

test('a chain ten times as long writes about ten times the bytes', async () => {
  expect((await bytesForChain(250)) / (await bytesForChain(25))).toBeLessThan(12);
});
