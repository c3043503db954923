import { CdkwaveError } from '../../lambdas/contract/errors';
import type { StackRef } from '../../lambdas/contract/keys';
import type { Host } from '../host';
import { listed } from '../names';
import type { RunFlags } from './flags';

/** Returns only if the user agrees to `action` (such as "Destroy") on these stacks, or a flag says so. */
export async function confirm(action: string, stacks: StackRef[], flags: RunFlags, host: Host): Promise<void> {
  if (flags.yes || flags.force || flags.dryRun) return;
  const names = stacks.map(({ name, region }) => `${name} (${region})`);
  if (!host.interactive) {
    throw new CdkwaveError(
      'CONFIRMATION_REQUIRED',
      `There is no terminal on which to ask "${action} ${listed(names)}?", so nothing was changed. Pass --yes to go ahead.`,
    );
  }
  if (!(await host.confirm(`${action} ${names.join(', ')}?`))) {
    throw new CdkwaveError('CONFIRMATION_REQUIRED', 'The answer was not "y", so nothing was changed.');
  }
}
