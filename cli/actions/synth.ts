import { relative } from 'node:path';
import { MASK } from '../../lambdas/contract/sealing';
import { type AppSource, checkAnnotations, withApp } from '../app/assembly';
import { readConfig } from '../app/config';
import { sealed } from '../app/seal';
import { select } from '../app/select';
import { readTemplates } from '../app/templates';
import type { Host } from '../host';
import type { GlobalOptions } from '../options';
import { table } from '../render/format';

function sourceOf(options: GlobalOptions, host: Host, bundle: boolean): AppSource {
  return {
    options,
    config: readConfig(),
    bundle,
    aws: async () => (await import('../aws')).Aws.connect(options, host),
  };
}

export function synth(
  patterns: string[],
  options: GlobalOptions & { all?: boolean; quiet?: boolean },
  host: Host,
): Promise<void> {
  return withApp(sourceOf(options, host, true), host, async (app) => {
    const stacks = select(app.stacks, { patterns, all: options.all, byDefault: 'all' });
    await checkAnnotations(app, stacks, host);
    const templates = stacks.map((stack) => {
      const masked = sealed({ templates: readTemplates(app, stack).templates, parameters: {} }, () => MASK);
      return [stack.id, masked.templates['']] as const;
    });
    host.say(`Synthesized to ${app.directory}`);
    if (options.quiet && !host.jsonMode) return;
    if (templates.length === 1) host.json(templates[0]?.[1]);
    else if (host.jsonMode) host.json(Object.fromEntries(templates));
    else
      host.out(
        ...table(
          ['STACK', 'TEMPLATE'],
          stacks.map(({ id, artifact }) => [id, relative('.', artifact.templateFullPath)]),
        ),
      );
  });
}

export function list(patterns: string[], options: GlobalOptions & { long?: boolean }, host: Host): Promise<void> {
  return withApp(sourceOf(options, host, false), host, (app) => {
    const stacks =
      app.stacks.length === 0 && patterns.length === 0 ? [] : select(app.stacks, { patterns, byDefault: 'all' });
    const ids = stacks.map(({ id }) => id);
    if (!options.long) return host.jsonMode ? host.json(ids) : host.out(...ids);
    const rows = stacks.map(({ id, name, account = null, region = null, dependencies }) => ({
      id,
      name,
      account,
      region,
      dependencies,
    }));
    if (host.jsonMode) return host.json(rows);
    const cells = rows.map((row) => [
      row.id,
      row.name,
      row.account ?? 'any',
      row.region ?? 'any',
      row.dependencies.join(', '),
    ]);
    host.out(...table(['STACK', 'NAME', 'ACCOUNT', 'REGION', 'DEPENDS ON'], cells));
  });
}
