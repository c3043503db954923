import { logicalIdOf, scopeOf } from '../../contract/address';
import { type Json, own, stringsIn, valueAt } from '../../contract/json';
import { hasReference } from '../../contract/references';
import { isDistinctive } from '../../secrets/spellings';
import type { Examination } from '../examine';
import type { Needle } from '../known';
import { noEchoIn, type Source } from '../templates';
import { sealedIn } from '../text';
import { physicalIdsIn } from './mask';

/**
 * The values of a stack's `NoEcho` parameters, and of its nested stacks'. A parameter may have been given in the clear
 * before the app made it `NoEcho`.
 */
export function noEchoValues({ views, files, known }: Examination): Needle[] {
  const sources = views.map(({ source }) => source);
  const declarations = ({ templates }: Source): Json => Object.values(templates).map((each) => each.Parameters ?? null);
  const sealed = sources
    .flatMap((source) => stringsIn([source.parameters, declarations(source), passedDown(source)]))
    .flatMap((text) => sealedIn(text, known));
  // A parent is kept as it was uploaded if its nested stack's template was not known until that one's turn.
  const exposed = sources
    .slice(0, 1)
    .flatMap(passedDown)
    .filter((text) => !hasReference(text))
    .flatMap((text) => sealedIn(known.sealer.seal(text), known))
    .map((needle) => ({ ...needle, isTelling: true }));
  const names = physicalIdsIn([...files.values()].map(({ edited }) => edited)).join('\n');
  return [...sealed, ...exposed].filter(
    ({ text }) => isDistinctive(text) && !known.isPublic(text) && !names.includes(text),
  );
}

/** The whole texts that parents pass to their nested stacks' `NoEcho` parameters. */
function passedDown({ templates }: Source): string[] {
  return Object.entries(templates).flatMap(([scope, template]) => {
    const row = valueAt(own(templates, scopeOf(scope)), ['Resources', logicalIdOf(scope), 'Properties', 'Parameters']);
    return noEchoIn(template)
      .map((name) => valueAt(row, [name]))
      .filter((value) => typeof value === 'string');
  });
}
