import { rulesOf } from '../../lambdas/commands';
import { agendaOf } from '../../lambdas/run/agenda';

// A stack is a letter. `needs` and `stages` are by letter, and a job is written as "B", "preview B" or "clean-up B".
const NAMES = ['A', 'B', 'C', 'D'];
const placeOf = (name) => NAMES.indexOf(name);
const REJECTED = { code: 'APPROVAL_REJECTED', message: 'No.' };

function agenda({ count = 3, needs = {}, stages = {}, options = {}, command = 'deploy', jobs = {}, ...rest }: any) {
  const names = NAMES.slice(0, count);
  const run = {
    stacks: names.map((name) => ({ name, stage: stages[name], onlyCleanUp: name === rest.onlyCleanUp })),
    after: names.map((name) => (needs[name] ?? []).map(placeOf)),
    options: { dryRun: false, allowUnaddressed: false, ...options },
  };
  const started = Object.entries<any>(jobs).map(([job, how]) => {
    const [name, pass = 'apply'] = job.split(' ').reverse();
    return { stack: placeOf(name), pass, ...(typeof how === 'string' ? { status: how } : how) };
  });
  const progress = { jobs: started, answers: [], isCancelled: false, ...rest };
  const { start, cancel, ask, isDone } = agendaOf(run, rulesOf(command), progress);
  return [
    ...start.map(({ stack, pass }) => (pass === 'apply' ? NAMES[stack] : `${pass} ${NAMES[stack]}`)),
    ...cancel.map(({ stack, because, failure }) => `${NAMES[stack]}: ${because}${failure ? ` (${failure.code})` : ''}`),
    ...(ask === undefined ? [] : [`ask ${ask}`]),
    ...(isDone ? ['done'] : []),
  ];
}

const [ok, running] = ['succeeded', {}];
const chain = { B: ['A'], C: ['B'] };
const stages = { A: 0, B: 0, C: 1 };
const chained = { A: { status: ok, readers: [1] }, B: { status: ok, readers: [2] }, C: ok };
const cleaning = { A: { status: ok, readers: [1] }, B: ok };
const askOnce = { askOnce: true };
const previewed = { 'preview A': ok, 'preview B': ok, 'preview C': ok };

test.each<[string, object, string[]]>([
  ['stacks that need nothing start together', {}, ['A', 'B', 'C']],
  ['a stack waits for what it needs', { needs: chain, jobs: { A: running } }, []],
  ['it waits for nothing else', { needs: { C: ['A'] }, jobs: { A: ok, B: running } }, ['C']],
  ['a commit is enough', { needs: chain, jobs: { A: { hasCommitted: true } } }, ['B']],
  ['but not in a destroy', { command: 'destroy', needs: chain, jobs: { A: { hasCommitted: true } } }, []],
  ['the run ends with its last stack', { jobs: { A: ok, B: 'failed', C: ok } }, ['done']],
  [
    'a failure cancels all that follows from it',
    { needs: chain, jobs: { A: 'failed' } },
    ['B: A did not finish', 'C: B did not finish', 'done'],
  ],
  ['a leftover does not block a deploy', { needs: chain, jobs: { A: 'partial' } }, ['B']],
  [
    'it blocks a destroy',
    { command: 'destroy', count: 2, needs: chain, jobs: { A: 'partial' } },
    ['B: A did not finish', 'done'],
  ],
  ['nothing blocks a diff', { command: 'diff', needs: chain, jobs: { A: 'failed' } }, ['B']],
  ['the limit counts running stacks', { options: { stackConcurrency: 2 }, jobs: { A: running } }, ['B']],
  ['a full run is not done', { options: { stackConcurrency: 1 }, jobs: { A: running } }, []],
  [
    'a stack that asks gives up its place',
    { options: { stackConcurrency: 1 }, jobs: { A: { isAsking: true } } },
    ['B'],
  ],
  [
    'cancelling spares only what has begun',
    { isCancelled: true, jobs: { A: running, B: ok } },
    ['C: the run was cancelled (RUN_CANCELLED)'],
  ],

  ['only the first stage starts', { stages }, ['A', 'B']],
  ['a commit does not end a stage', { stages, jobs: { A: ok, B: { hasCommitted: true } } }, []],
  ['the next stage follows its success', { stages, jobs: { A: ok, B: ok } }, ['C']],
  ['a stage may have no stacks', { stages: { A: 1, B: 3, C: 3 }, jobs: { A: ok } }, ['B', 'C']],
  [
    'a failure cancels later stages, and not its own',
    { stages, jobs: { A: 'failed' } },
    ['B', 'C: A, of stage 1, did not succeed'],
  ],
  [
    'a leftover stops a stage',
    { stages, jobs: { A: ok, B: 'partial' } },
    ['C: B, of stage 1, left something undone', 'done'],
  ],
  ['unless it is allowed', { stages, options: { allowUnaddressed: true }, jobs: { A: ok, B: 'partial' } }, ['C']],

  ['--ask-once previews first', { options: askOnce, needs: { C: ['A'] } }, ['preview A', 'preview B']],
  ['a consumer follows its producer', { options: askOnce, needs: chain, jobs: { 'preview A': ok } }, ['preview B']],
  ['the question waits for every preview', { options: askOnce, jobs: { ...previewed, 'preview C': running } }, []],
  ['and is then put', { options: askOnce, jobs: previewed }, ['ask 0']],
  [
    'an approval starts the stacks',
    { options: askOnce, needs: chain, jobs: previewed, answers: [{ stage: 0 }] },
    ['A'],
  ],
  [
    'a rejection cancels them, and later stages',
    {
      options: askOnce,
      stages,
      jobs: { 'preview A': ok, 'preview B': ok },
      answers: [{ stage: 0, failure: REJECTED }],
    },
    [
      'A: the release was not approved (APPROVAL_REJECTED)',
      'B: the release was not approved (APPROVAL_REJECTED)',
      'C: A, of stage 1, did not succeed',
      'done',
    ],
  ],
  [
    'after a refusal the other previews still run, to show every refusal',
    { options: askOnce, jobs: { 'preview A': 'failed', 'preview B': ok } },
    ['preview C'],
  ],
  [
    'and then nothing is asked or applied',
    { options: askOnce, jobs: { ...previewed, 'preview B': 'failed' } },
    ['A: the preview of B failed', 'C: the preview of B failed', 'done'],
  ],
  [
    'a stage is previewed when it is reached',
    { options: askOnce, stages, jobs: { A: ok, B: ok }, answers: [{ stage: 0 }] },
    ['preview C'],
  ],
  [
    'and has its own question',
    { options: askOnce, stages, jobs: { ...previewed, A: ok, B: ok }, answers: [{ stage: 0 }] },
    ['ask 1'],
  ],
  ['a dry run asks nothing', { options: { askOnce: true, dryRun: true } }, ['A', 'B', 'C']],

  ['a clean-up waits for the readers', { jobs: { A: { status: ok, readers: [1, 2] }, B: ok, C: running } }, []],
  ['and then runs', { jobs: { A: { status: ok, readers: [1, 2] }, B: ok, C: ok } }, ['clean-up A']],
  ['once', { jobs: { A: { status: ok, readers: [1] }, B: ok, C: ok, 'clean-up A': ok } }, ['done']],
  ['there is none for readers outside the run', { jobs: { A: { status: ok, readers: [] }, B: ok, C: ok } }, ['done']],
  ['nor after a cancel', { isCancelled: true, jobs: { A: { status: ok, readers: [1] }, B: ok, C: ok } }, ['done']],
  ['a reader cleans up before its producer', { jobs: chained }, ['clean-up B']],
  ['which waits for that to end', { jobs: { ...chained, 'clean-up B': running } }, []],
  ['and then follows', { jobs: { ...chained, 'clean-up B': ok } }, ['clean-up A']],
  [
    'of two that read each other, one goes first',
    { jobs: { ...chained, B: { status: ok, readers: [0] } } },
    ['clean-up A'],
  ],
  ['but not before their other readers', { jobs: { ...chained, B: { status: ok, readers: [0, 2] }, C: running } }, []],
  ['a stack that only cleans up is not applied', { onlyCleanUp: 'C' }, ['A', 'B']],
  ['it waits for all else', { onlyCleanUp: 'C', jobs: { A: ok, B: running } }, []],
  ['and comes last', { onlyCleanUp: 'C', jobs: { A: ok, B: ok } }, ['clean-up C']],
  ['a stage waits for a clean-up within it', { stages, jobs: cleaning }, ['clean-up A']],
  ['also in a ring', { stages, jobs: { ...cleaning, B: { status: ok, readers: [0] } } }, ['clean-up A']],
  ['and goes on after it', { stages, jobs: { ...cleaning, 'clean-up A': ok } }, ['C']],
  [
    'unless it fails',
    { stages, jobs: { ...cleaning, 'clean-up A': 'failed' } },
    ['C: A, of stage 1, did not succeed', 'done'],
  ],
  [
    'one that waits for a later stage does not hold that back',
    { stages, jobs: { A: { status: ok, readers: [2] }, B: ok } },
    ['C'],
  ],
])('%s', (_, given, expected) => {
  expect(agenda(given)).toEqual(expected);
});
