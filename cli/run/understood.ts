import { CdkwaveError } from '../../lambdas/contract/errors';
import { unknownWords } from '../../lambdas/contract/vocabulary';
import type { ControlPlaneInfo } from '../../lambdas/contract/control-plane';
import { UPGRADE } from '../aws';

/** The flags that are not named after their fields. */
const FLAGS: Record<string, string> = {
  'options.alarms': '--alarm',
  'options.moves': '--move',
  'options.revertTo': '--to',
  'stacks.stage': '--stage',
};

/** Refuses a request of which an older control plane would carry out only a part. */
export function checkUnderstood(request: { command: string }, info: ControlPlaneInfo): void {
  const unknown = unknownWords(request, info);
  if (unknown.length === 0) return;
  throw new CdkwaveError(
    'VERSION_MISMATCH',
    `The control plane is older than this CLI and does not know ${unknown.map(shown).join(', ')}, so no run was started. ${UPGRADE}`,
  );
}

/** A word as the user would have typed it. */
function shown(word: string): string {
  const [field = '', choice] = word.split('=');
  if (field === 'command') return `the command "${choice}"`;
  const option = /^options\.(\w+?)(Ms)?$/.exec(field)?.[1];
  const flag = FLAGS[field] ?? (option && `--${option.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`);
  return flag ? [flag, choice ?? []].flat().join(' ') : `the field "${word}" of a request`;
}
