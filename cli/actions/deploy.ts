import type { StackUpload } from '../../lambdas/contract/request';
import { checkAnnotations, withApp } from '../app/assembly';
import { manifestsToPublish, publishAssets } from '../app/assets';
import { readConfig } from '../app/config';
import { assignParameters, parseParameters } from '../app/parameters';
import { requestedStacks } from '../app/requested';
import { select } from '../app/select';
import { readTemplates, sectionOf } from '../app/templates';
import { sealAll } from '../app/vault';
import { ControlPlane } from '../control-plane';
import { parseImportIds } from '../flag-values';
import type { Host } from '../host';
import { usage } from '../options';
import { confirming } from '../run/confirm';
import { optionsOf, type RunFlags } from '../run/flags';
import { checkOutputsFile } from '../run/outputs-file';
import { launch, submit } from '../run/start';

/** `deploy`, and `diff` and `import`, which are the same up to the plan. Whatever can be refused is, before anything is sent. */
export async function deploy(
  command: 'deploy' | 'diff' | 'import',
  patterns: string[],
  flags: RunFlags & { resource?: string[] },
  host: Host,
): Promise<void> {
  const config = readConfig();
  const importIds = parseImportIds(flags.resource);
  let options = optionsOf({ requireApproval: config.requireApproval, ...flags, importIds }, host.interactive);
  const given = parseParameters(flags.parameters);
  const changing = command === 'deploy' && !options.dryRun;
  if (flags.detach && flags.outputsFile !== undefined) {
    throw usage('--detach returns before there are outputs. Give --outputs-file to "cdkwave attach" instead.');
  }
  const outputsFile = changing && !flags.detach ? (flags.outputsFile ?? config.outputsFile) : undefined;
  if (outputsFile !== undefined) checkOutputsFile(outputsFile);

  const plane = await ControlPlane.find(flags, host, { starting: true });
  const { aws, info } = plane;
  const runId = await withApp({ options: flags, config, aws: async () => aws, bundle: true }, host, async (app) => {
    const chosen = select(app.stacks, {
      patterns,
      all: flags.all,
      byDefault: command === 'diff' ? 'all' : 'refuse',
      include: flags.exclusively ? undefined : 'dependencies',
    });
    const stacks = requestedStacks(app, chosen, { account: info.account, region: aws.region });
    await checkAnnotations(app, chosen, host);
    if (command === 'import' && stacks.length > 1) throw usage('An import takes one stack. Name it.');
    if (options.migrateFromCloudformation) options = await confirming(plane, { command, options, stacks }, host);
    const read = chosen.map((stack) => ({ ...stack, ...readTemplates(app, stack) }));
    const values = assignParameters(
      given,
      read.map(({ id, name, templates }) => ({
        id,
        name,
        declared: sectionOf(templates[''], 'Parameters').map(([key]) => key),
      })),
    );
    const plain = read.map(({ templates, paths, artifact }, place): StackUpload => ({
      templates,
      paths,
      parameters: { ...artifact.parameters, ...values[place] },
      tags: artifact.tags,
      notificationArns: artifact.notificationArns ?? [],
    }));
    const manifests = changing ? manifestsToPublish(chosen, new Set(read.flatMap(({ files }) => [...files]))) : [];
    const [submitted] = await Promise.all([
      sealAll(plain, plane).then((uploads) => submit(plane, { command, options, stacks, uploads })),
      publishAssets(manifests, aws, host),
    ]);
    return submitted;
  });
  await launch(plane, runId, { ...flags, outputsFile, confirmations: options.confirm ? 1 : 0 }, host);
}
