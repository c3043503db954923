import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EMULATOR_VERSION } from './install';
import type { Instance } from './instance';

/** The Python program that closes the emulator's gaps, and then starts it. */
export const LAUNCHER = join(__dirname, '..', '..', 'emulator');

const SOURCE = /\.(py|yaml|[cm]js)$/;

export function launcherDigest(): string {
  const hash = createHash('sha256');
  const files = readdirSync(LAUNCHER, { recursive: true, encoding: 'utf8' }).filter((file) => SOURCE.test(file));
  for (const file of files.sort()) hash.update(`${file}\0`).update(readFileSync(join(LAUNCHER, file)));
  return hash.digest('hex').slice(0, 16);
}

/** How that emulator differs from the one that this release would start. Undefined if it does not. */
export function whyOutdated({ emulatorVersion, launcher }: Instance): string | undefined {
  if (emulatorVersion !== EMULATOR_VERSION) {
    return `MiniStack ${emulatorVersion} is running, and this release needs ${EMULATOR_VERSION}`;
  }
  return launcher === launcherDigest()
    ? undefined
    : 'Another release of cdkwave started the emulator, so Cloud Control types, layers and other local features may not work';
}
