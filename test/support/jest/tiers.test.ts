import { installEmulator } from '../../../cli/local/install';
import { useBrowser } from '../browser';
import { emptyEmulator, newHome } from '../emulator';

test.each<[string, () => unknown]>([
  ['an emulator', emptyEmulator],
  ["a control plane's home", newHome],
  ['a browser', useBrowser],
])('A file in the quick tier that asks for %s is told where it belongs', async (_, ask) => {
  await expect(async () => ask()).rejects.toThrow('End its name with .integration.test.ts');
});

test("The product's own code cannot find or install the emulator from the quick tier", async () => {
  await expect(installEmulator(() => undefined, process.env)).rejects.toThrow('no-emulator-in-this-test-tier');
});
