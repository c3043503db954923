import type { StackRef } from '../../contract/keys';
import type { JournalHome } from '../journal';
import { readWorkingState } from '../other-stacks';

/** Those of these stacks that have taken a resource from `source` and not committed, so that a rollback would return it. */
export async function mayGiveBack(home: JournalHome, source: StackRef, receivers: string[]): Promise<string[]> {
  const checks = [...new Set(receivers)].map(async (name) => {
    const { owned } = await readWorkingState(home, { ...source, name });
    const undoables = [...owned.undoables.values()];
    const holds = undoables.some(
      ({ operation }) => operation.kind === 'move' && operation.move.from.stack === source.name,
    );
    return holds ? [name] : [];
  });
  return (await Promise.all(checks)).flat();
}
