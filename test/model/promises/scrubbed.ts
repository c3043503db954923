import type { Finding, ScrubResult } from '../../../lambdas/contract/scrub';
import { keyOf, type Row } from '../books';
import { KINDS } from '../kinds';
import { EXPOSED, EXPOSED_REFERENCE, REGION_REFERENCE } from '../secrets';
import { type Scrub, type Stack, STACKS } from '../steps';
import type { World } from '../world';

/** Promise 5 for scrub: after `--fail` exits 0, nothing that is kept for a stack that refers to a secret spells it out. */
export function* scrubbed(world: World, { purge }: Scrub, result: ScrubResult | undefined) {
  const internal = result?.scrub.stacks.find(({ failure }) => failure?.code === 'INTERNAL');
  if (!result || internal) yield `internal error: scrub ended with ${JSON.stringify(internal ?? world.crashes)}`;
  const isExposed = world.runs.written.some(({ body }) => body.includes(EXPOSED) || body.includes(REGION_REFERENCE));
  const isQuiet = Object.values(world.stacks).every(({ books, disturbed }) => !disturbed && books.journal() !== 'open');
  // `state orphan` can take an export away from its reader, and that reader has to be refused.
  const lacksExport = (stack: string) =>
    (world.state.json(keyOf(stack))?.imports ?? [])
      .concat(world.state.json(keyOf(`${stack}~Child`))?.imports ?? [])
      .some(({ sourceStack }: any) => world.stacks[sourceStack as Stack].hasForgotten);
  // An orphan's literal, where the app now has a reference, may well be the password that the reference took over from.
  const isFairDoubt = (finding: Finding) =>
    (finding.place.startsWith('orphans.') && finding.kind === 'unidentified') ||
    spellsNoEcho(world, finding) ||
    namesMissingVersion(world, finding);
  const alarm = result?.scrub.stacks.find(
    ({ stack, status, failure, findings }) =>
      (failure || findings.length === 0 || !findings.every(isFairDoubt)) &&
      status !== 'clean' &&
      status !== 'not-deployed' &&
      !(failure?.code === 'SCRUB_CROSS_STACK_READ_UNRESOLVED' && lacksExport(stack)),
  );
  if (alarm && !isExposed && isQuiet && !world.indexTampered) yield `scrub cried wolf: ${alarm.lines.join(' ')}`;
  if (result?.exitCode !== 0) return;
  const current = (bucket: World['state']) => [...bucket.objects].map(([key, { body }]) => ({ key, body }));
  for (const stack of STACKS) {
    const { books, planted, misled } = world.stacks[stack];
    const refers = books.records().some((key) => world.state.objects.get(key)!.body.includes(EXPOSED_REFERENCE));
    if (misled || !(refers || planted)) continue;
    const isRecord = (key: string) => key === keyOf(stack) || key === keyOf(`${stack}~Child`);
    const isOfItsRuns = (key: string) => {
      const [, runId, place] = /^\w+\/(run-\d+)\/(?:stacks|plans|results)\/(\d+)/.exec(key) ?? [];
      return runId !== undefined && world.runs.json(`runs/${runId}/run.json`)?.stacks[place!].name === stack;
    };
    const kept = purge
      ? [
          ...world.state.versions().filter(({ key }) => isRecord(key) || (refers && key.startsWith(keyOf(stack, '')))),
          ...current(world.runs).filter(({ key }) => refers && isOfItsRuns(key)),
        ]
      : current(world.state).filter(({ key }) => refers && isRecord(key));
    const holder = kept.find(({ body }) => body.includes(EXPOSED));
    if (holder) yield `scrub missed it: it exits 0, and the password is still in ${holder.key}`;
  }
}

/** A handler's `NoEcho` answer repeats its value. So a failed deploy's literal can be the very secret that it replaced. */
function spellsNoEcho(world: World, { stack, place, kind }: Finding) {
  const [name, ...scope] = stack.split('~') as [Stack, ...string[]];
  const { books } = world.stacks[name];
  const valueOf = (row?: Row) => world.lifeOf(row?.physicalId)?.thing.properties.Value;
  const value = valueOf(books.rows().get([...scope, place.split('.')[1]].join('~')));
  const isSource = (row: Row) => row.resourceType === KINDS.secretCustom.type && valueOf(row) === value;
  return (
    kind === 'no-echo' && books.journal() === 'kept' && value !== undefined && [...books.rows().values()].some(isSource)
  );
}

/** A stack that has never committed is scrubbed by the template last tried, which may pin a version that is not there yet. */
function namesMissingVersion(world: World, { stack, kind, detail }: Finding) {
  const hasCommitted = world.state.json(keyOf(stack.split('~')[0]!))?.cdkwave?.templateHash !== undefined;
  return kind === 'unresolved' && !hasCommitted && Boolean(detail?.includes('ResourceNotFoundException'));
}
