import type { JsonObject } from '../../lambdas/contract/json';
import { MASK } from '../../lambdas/contract/sealing';
import { type AppStack, checkAnnotations, withApp } from '../app/assembly';
import { readCdkJson } from '../app/config';
import { sealed } from '../app/seal';
import { select } from '../app/select';
import { readTemplates } from '../app/templates';
import type { Session } from '../configuration';

export interface Synthesized {
  id: string;
  file: string;
  /** With the values of `NoEcho` parameters masked. */
  template?: JsonObject;
}

export function synth(session: Session, patterns: string[], { all }: { all?: boolean }): Promise<Synthesized[]> {
  return withApp(session, { cdkJson: readCdkJson(), bundle: true }, async (app) => {
    const stacks = select(app.stacks, { patterns, all, byDefault: 'all' });
    await checkAnnotations(app, stacks, session.host);
    const synthesized = stacks.map((stack) => {
      const masked = sealed({ templates: readTemplates(app, stack).templates, parameters: {} }, () => MASK);
      return { id: stack.id, file: stack.artifact.templateFullPath, template: masked.templates[''] };
    });
    session.host.say(`Synthesized to ${app.directory}`);
    return synthesized;
  });
}

export function list(session: Session, patterns: string[]): Promise<AppStack[]> {
  return withApp(session, { cdkJson: readCdkJson(), bundle: false }, ({ stacks }) =>
    stacks.length === 0 && patterns.length === 0 ? [] : select(stacks, { patterns, byDefault: 'all' }),
  );
}
