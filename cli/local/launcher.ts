import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EMULATOR_VERSION } from './install';
import type { Instance } from './instance';

/** The Python program that closes the emulator's gaps, and then starts it. */
export const LAUNCHER = join(__dirname, '..', '..', 'emulator');

export function launcherDigest(): string {
  const hash = createHash('sha256');
  const files = readdirSync(LAUNCHER, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.py'));
  for (const file of files.sort()) hash.update(`${file}\0`).update(readFileSync(join(LAUNCHER, file)));
  return hash.digest('hex').slice(0, 16);
}

/** Why this release's control plane cannot be installed on that emulator. Undefined if it can. */
export function whyOutdated({ emulatorVersion, launcher }: Instance): string | undefined {
  if (emulatorVersion !== EMULATOR_VERSION) {
    return `MiniStack ${emulatorVersion} is running, and this release needs ${EMULATOR_VERSION}`;
  }
  return launcher === launcherDigest()
    ? undefined
    : 'Another release of cdkwave started the emulator, without the additions that this one needs';
}
