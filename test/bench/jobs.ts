import { assembly, nested, parameter, queue, ref, resource, stackOf } from '../support/apps';
import { type AwsProxy, type Effect, fail } from '../support/proxy';

export const LATENCY_MS = 50;
const CHAIN = 10;
const PENDING_MS = 30_000;
export const SECRET = 'bench-secret';

export interface Step {
  title: string;
  args: string[];
  /** The least that it could take: the calls that have to follow one another, and what they wait for. */
  criticalPathMs?: number;
  /** Only sets the scene. */
  unmeasured?: boolean;
}

/** Steps that follow one another. `id` keeps the names of each round, and of each tool, apart. */
export interface Job {
  name: string;
  /** cdkd runs it too. */
  compared?: boolean;
  /** It takes long, and is run once. */
  once?: boolean;
  steps(id: string): Step[];
  conditions?(proxy: AwsProxy): void;
}

/** Queues and parameters in turn, in chains of ten. */
function chains(id: string, count: number) {
  const rows = Array.from({ length: count }, (_, i) => {
    const after = i % CHAIN === 0 ? {} : { DependsOn: `R${i - 1}` };
    return [`R${i}`, i % 2 === 0 ? queue({}, after) : parameter(`/${id}/${i}`, ref(`R${i - 1}`))];
  });
  return Object.fromEntries(rows);
}

function lifeCycle(what: string, app: string): Step[] {
  const criticalPathMs = CHAIN * LATENCY_MS;
  return [
    { title: `Deploy ${what}`, args: ['deploy', '--app', app], criticalPathMs },
    { title: 'The same, unchanged', args: ['deploy', '--app', app] },
    { title: 'Destroy it', args: ['destroy', '--app', app, '--force'], criticalPathMs },
  ];
}

function manyStacks(id: string, count: number): Step[] {
  const template = { Resources: { Queue: queue() } };
  const app = assembly(Object.fromEntries(Array.from({ length: count }, (_, i) => [`${id}S${i}`, { template }])));
  const args = ['deploy', '--all', '--app', app];
  return [
    { title: `Deploy ${count} stacks of one queue`, args },
    { title: `The same ${count}, unchanged`, args },
  ];
}

function sweep(id: string, count: number, rounds: number): Step[] {
  const template = (i: number) => ({
    Resources: { P: parameter(`/${id}/${i}`, `{{resolve:secretsmanager:${SECRET}}}`) },
  });
  const app = assembly(
    Object.fromEntries(Array.from({ length: count }, (_, i) => [`${id}S${i}`, { template: template(i) }])),
  );
  const scrub = {
    title: `\`scrub --all --dry-run\`, ${count} stacks`,
    args: ['scrub', '--all', '--dry-run', '--app', app],
  };
  return [{ title: 'Set up', args: ['deploy', '--all', '--app', app], unmeasured: true }, ...Array(rounds).fill(scrub)];
}

const table = resource('AWS::DynamoDB::Table', {
  BillingMode: 'PAY_PER_REQUEST',
  KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
  AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
});

/** Each table reads as CREATING for 30 s. */
function slowTables(): Effect {
  const createdAt = new Map<string, number>();
  return async ({ action, body }, forward) => {
    const { TableName } = JSON.parse(body);
    if (action === 'CreateTable') createdAt.set(TableName, Date.now());
    const answer = await forward();
    const pending = Date.now() - (createdAt.get(TableName) ?? 0) < PENDING_MS;
    return pending ? { ...answer, body: answer.body.toString().replaceAll('"ACTIVE"', '"CREATING"') } : answer;
  };
}

function threePerSecond(): Effect {
  const recent: number[] = [];
  return (call, forward) => {
    if (Date.now() - (recent.at(-3) ?? 0) < 1000)
      return fail('ThrottlingException', 400, 'Rate exceeded')(call, forward);
    recent.push(Date.now());
    return forward();
  };
}

export const JOBS: Job[] = [
  { name: 'version', compared: true, steps: () => [{ title: '`--version`', args: ['--version'] }] },
  {
    name: 'stack',
    compared: true,
    steps: (id) => lifeCycle('200 parameters and queues, in chains of 10', stackOf(id, chains(id, 200))),
  },
  { name: 'stacks', compared: true, steps: (id) => manyStacks(id, 50) },
  { name: 'scrub', compared: true, once: true, steps: (id) => sweep(id, 50, 3) },
  {
    name: 'slow',
    once: true,
    conditions: (proxy) => void proxy.on({ service: 'dynamodb', action: /^(Create|Describe)Table$/ }, slowTables()),
    steps(id) {
      const app = stackOf(id, {
        ...chains(id, 50),
        First: table(),
        Beside: table(),
        Second: table({}, { DependsOn: 'First' }),
        Last: parameter(`/${id}/last`, ref('Second')),
      });
      return [
        {
          title: 'Two 30 s tables in a row, among 52 other resources',
          args: ['deploy', '--app', app],
          criticalPathMs: 2 * PENDING_MS + 3 * LATENCY_MS,
        },
      ];
    },
  },
  {
    name: 'throttled',
    once: true,
    conditions: (proxy) => void proxy.on({ action: 'PutParameter' }, threePerSecond()),
    steps(id) {
      const app = stackOf(
        id,
        Object.fromEntries(Array.from({ length: 60 }, (_, i) => [`P${i}`, parameter(`/${id}/${i}`, 'x')])),
      );
      return [{ title: '60 parameters, at 3 calls a second', args: ['deploy', '--app', app], criticalPathMs: 19_000 }];
    },
  },
  {
    name: 'tree',
    once: true,
    steps(id) {
      const files = Array.from({ length: 10 }, (_, i) => `child${i}.json`);
      const Resources = Object.fromEntries(files.map((file, i) => [`Child${i}`, nested(file)]));
      const children = Object.fromEntries(files.map((file, i) => [file, { Resources: chains(`${id}/${i}`, 200) }]));
      return lifeCycle('a nested tree of 2,000', assembly({ [id]: { template: { Resources } } }, children));
    },
  },
  { name: 'sweep', once: true, steps: (id) => sweep(id, 500, 1) },
];
