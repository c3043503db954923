import { topLevelOf } from '../../lambdas/contract/address';
import { describeDecision } from '../../lambdas/contract/approval';
import type { MoveChange } from '../../lambdas/contract/changes';
import { groupBy } from '../../lambdas/contract/groups';
import type { Postponement } from '../../lambdas/contract/postponed';
import { releaseName } from '../../lambdas/contract/release';
import { withAccount } from '../../lambdas/contract/stack-words';
import { duration } from '../render/format';
import { whyCancelled } from '../render/summary';
import type { RunRecord, StackRecord } from './load';
import { moment } from './markup';
import { changesOf, failuresOf, type Outcome, stackOutcome } from './outcome';
import { approvalsIn } from './spans';

// What concerns a run's stacks together, in the words that the page and the job summary share.

export interface Stage {
  name: string;
  stacks: StackRecord[];
  outcome: Outcome;
}

/** One line of the release's story. `about` is a stack or a resource, and `text` may hold anyone's words. */
export interface Item {
  about: string;
  outcome?: Outcome;
  text: string;
}

/** In their order. There are none without `--stage`. */
export function stagesOf(run: RunRecord): Stage[] {
  const staged = run.stacks.filter(({ stage }) => stage !== undefined);
  return [...groupBy(staged, ({ stage = 0 }) => stage)]
    .sort(([a], [b]) => a - b)
    .map(([stage, stacks]) => ({ name: `Stage ${stage + 1}`, stacks, outcome: stageOutcome(run, stacks) }));
}

function stageOutcome(run: RunRecord, stacks: StackRecord[]): Outcome {
  const { asked, decision } =
    approvalsIn(run.questions).find((each) => each.asked.stackName === releaseName(stacks[0]?.stage)) ?? {};
  if (decision && decision.verdict !== 'approved') return { tone: 'bad', words: decision.verdict };
  if (asked && !decision && run.state === 'running') return { tone: 'open', words: 'waiting for approval' };
  const tones = new Set(stacks.map((stack) => stackOutcome(stack, run).tone));
  if (tones.has('bad')) return { tone: 'bad', words: 'failed' };
  if (tones.has('open'))
    return { tone: 'open', words: stacks.some(({ events }) => events.length > 0) ? 'running' : 'not started' };
  const statuses = new Set(stacks.map(({ result }) => result?.status));
  if (statuses.has('cancelled')) return { tone: 'warn', words: 'cancelled' };
  return statuses.has('partial')
    ? { tone: 'warn', words: 'left something over' }
    : { tone: 'good', words: 'succeeded' };
}

/** Every question of the run: the release's, and then those that stacks asked by themselves. */
export function questionItems(run: RunRecord): Item[] {
  return [run.questions, ...run.stacks.map(({ events }) => events)].flatMap(approvalsIn).map(({ asked, decision }) => {
    const words = decision?.verdict ?? (run.state === 'running' ? 'waiting' : 'never decided');
    return {
      about: `${withAccount(asked.stackName, asked)}, plan ${asked.planHash?.slice(0, 12)}`,
      outcome: { tone: words === 'approved' ? 'good' : decision ? 'bad' : 'open', words },
      text: decision ? describeDecision(decision) : (asked.message ?? ''),
    };
  });
}

/** The lists that have something in them, each under its title. */
export function releaseLists(run: RunRecord): [title: string, items: Item[]][] {
  const { stacks } = run;
  return Object.entries({
    Bakes: stacks.flatMap((stack) => bakeOf(stack, run)),
    Moves: stacks.flatMap((stack) => movesInto(stack, run)),
    'Postponed clean-up': stacks.flatMap(cleanUpOf),
    Cancelled: cancelledIn(stacks),
  }).filter(([, items]) => items.length > 0);
}

function bakeOf(stack: StackRecord, { state }: RunRecord): Item[] {
  const { events, result } = stack;
  const about = withAccount(stack.name, stack);
  const began = events.find(({ eventType }) => eventType === 'BAKE_STARTED');
  if (!began) return [];
  const length = duration(Date.parse(began.expiresAt ?? '') - Date.parse(began.timestamp));
  const text = `A bake of ${length}. ${began.message ?? ''}`;
  if (result?.committed) return [{ about, outcome: { tone: 'good', words: 'passed' }, text }];
  const [cause] = failuresOf(stack);
  if (!cause && state !== 'running') return [{ about, outcome: { tone: 'open', words: 'never ended' }, text }];
  if (!cause) {
    const until = `It ends at ${moment(began.expiresAt ?? '')}.`;
    return [{ about, outcome: { tone: 'open', words: 'baking' }, text: `${text} ${until}` }];
  }
  const words = cause.code === 'ALARM_FIRED' ? 'an alarm fired' : 'stopped';
  return [{ about, outcome: { tone: 'bad', words }, text: `${text} ${cause.message}` }];
}

/** Both stacks list a move between them, and the one that it goes to carries it out. */
function movesInto(stack: StackRecord, { state }: RunRecord): Item[] {
  const { name, result } = stack;
  const isPlanned = result ? result.status === 'succeeded' && !result.committed : state === 'running';
  const outcome: Outcome = result?.committed
    ? { tone: 'good', words: 'moved' }
    : isPlanned
      ? { tone: 'open', words: 'to move' }
      : {
          tone: 'warn',
          words: result?.rollback === 'kept' || result?.rollback === 'failed' ? 'unfinished' : 'not moved',
        };
  const end = ({ stack: where, logicalId }: MoveChange['from']): string => `${where}.${logicalId}`;
  return (changesOf(stack)?.moves ?? [])
    .filter(({ to }) => topLevelOf(to.stack) === name)
    .map(({ resourceType, from, to }) => ({
      about: withAccount(to.path, stack),
      outcome,
      text: `${resourceType}: ${end(from)} → ${end(to)}`,
    }));
}

function cleanUpOf(stack: StackRecord): Item[] {
  const { result, postponed } = stack;
  const about = withAccount(stack.name, stack);
  const namesOf = ({ readers }: Postponement): string =>
    readers.map((reader) => withAccount(reader.name, stack)).join(', ');
  const whatOf = ({ exports, resources }: Postponement): string =>
    [...exports.map((name) => `the old export ${name}`), ...resources].join(', ') || 'its old outputs';
  if (result?.postponed) {
    const text = `It keeps ${whatOf(result.postponed)} for ${namesOf(result.postponed)}. A later deploy finishes this.`;
    return [{ about, outcome: { tone: 'warn', words: 'still to do' }, text }];
  }
  if (!postponed) return [];
  const outcome: Outcome =
    result?.status === 'succeeded' ? { tone: 'good', words: 'done' } : { tone: 'warn', words: 'incomplete' };
  return [{ about, outcome, text: `It kept ${whatOf(postponed)} until ${namesOf(postponed)} had moved on.` }];
}

/** Stacks that were cancelled for one reason share a line. */
function cancelledIn(stacks: StackRecord[]): Item[] {
  const cancelled = stacks.flatMap(({ name, account, result }) =>
    result?.status === 'cancelled' ? [{ why: whyCancelled(result), name: withAccount(name, { account }) }] : [],
  );
  const byReason = groupBy(cancelled, ({ why }) => why);
  return [...byReason].map(([text, group]) => ({ about: group.map(({ name }) => name).join(', '), text }));
}
