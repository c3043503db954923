import { withApp } from '../app/assembly';
import { readConfig } from '../app/config';
import { requestedStacks } from '../app/requested';
import { select } from '../app/select';
import { ControlPlane } from '../control-plane';
import type { Host } from '../host';
import { confirming } from '../run/confirm';
import { optionsOf, type RunFlags } from '../run/flags';
import { launch, submit } from '../run/start';

export async function destroy(patterns: string[], flags: RunFlags, host: Host): Promise<void> {
  const given = optionsOf(flags, host.interactive);
  const config = readConfig();
  const plane = await ControlPlane.find(flags, host, { starting: true });
  const { aws, info } = plane;
  const stacks = await withApp({ options: flags, config, aws: async () => aws, bundle: false }, host, (app) => {
    const include = flags.exclusively ? undefined : 'dependents';
    const chosen = select(app.stacks, { patterns, all: flags.all, byDefault: 'refuse', include });
    return requestedStacks(app, chosen, { account: info.account, region: aws.region });
  });
  const options = await confirming(plane, { command: 'destroy', options: given, stacks }, host);
  const runId = await submit(plane, { command: 'destroy', options, stacks });
  await launch(plane, runId, { ...flags, confirmations: options.confirm ? stacks.length : 0 }, host);
}
