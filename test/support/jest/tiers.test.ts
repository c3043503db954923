import { existsSync } from 'node:fs';
import { installEmulator } from '../../../cli/local/install';
import { projects } from '../../../jest.config';
import { useBrowser } from '../browser';
import { ROOT } from '../control-plane';
import { emptyEmulator, newHome } from '../emulator';

test.each<[string, () => unknown]>([
  ['an emulator', emptyEmulator],
  ["a control plane's home", newHome],
  ['a browser', useBrowser],
])('A file in the quick tier that asks for %s is told where it belongs', async (_, ask) => {
  await expect(async () => ask()).rejects.toThrow('Add it to INTEGRATION in jest.config.js');
});

test("The product's own code cannot find or install the emulator from the quick tier", async () => {
  await expect(installEmulator(() => undefined, process.env)).rejects.toThrow('no-emulator-in-this-test-tier');
});

test('Every file that a tier lists exists, so none has slipped into the quick tier by being moved', () => {
  const listed = projects.flatMap(({ testMatch }) => testMatch).filter((pattern) => !pattern.includes('*'));
  expect(listed.filter((file) => !existsSync(file.replace('<rootDir>', ROOT)))).toEqual([]);
});
