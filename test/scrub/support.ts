import { CONTRACT_VERSION } from '../../lambdas/contract/control-plane';
import { runKeys } from '../../lambdas/contract/keys';
import { type ScrubOptions, scrubResult } from '../../lambdas/contract/scrub';
import { batchTask } from '../../lambdas/scrub/batch';
import { indexTask } from '../../lambdas/scrub/index-task';
import { listTask } from '../../lambdas/scrub/list';
import { reportTask } from '../../lambdas/scrub/report';
import type { ScrubServices } from '../../lambdas/scrub/services';
import type { Versions } from '../../lambdas/store/versions';
import { type SimulatedStack, Simulation, thing } from '../support/simulation';
import type { MemoryBucket, Wire } from '../support/simulation/bucket';
import { NAMED, refusal } from '../support/simulation/cloud';

export const SECRET = 'hunter2-correct-horse';
export const REF = '{{resolve:secretsmanager:db}}';
export const INDEX = 'cdkd/_index/us-east-1/exports.json';
export const keyOf = (name = 'App', file = 'state.json') => `cdkd/${name}/us-east-1/${file}`;

export const app = (properties: object = { Value: REF }, template?: object) => ({
  resources: { A: thing(properties) },
  template,
});

export const row = (properties: object, rest: object = {}) => ({
  physicalId: 'id-1',
  resourceType: NAMED,
  properties,
  ...rest,
});

/** Every write to a `MemoryBucket` is a version, until it is deleted here. */
export class MemoryVersions {
  /** S3 reports a failure for each of these ids. */
  readonly protectedIds = new Set<string>();
  private readonly deleted = new Set<string>();

  constructor(private readonly bucket: MemoryBucket) {}

  /** Oldest first. */
  all(key?: string) {
    return this.bucket.written.flatMap((each, index) =>
      (key ?? each.key) === each.key && !this.deleted.has(`${index}`) ? [{ ...each, id: `${index}` }] : [],
    );
  }

  over(wire: Wire): Versions {
    const { objects } = this.bucket;
    const versions = () => this.all();
    return {
      async *keys(prefix) {
        const keys = [...objects.keys()].filter((key) => key.startsWith(prefix)).sort();
        do yield await wire('GetKeys', () => keys.splice(0, 1000));
        while (keys.length > 0);
      },
      of: (key) =>
        wire('GetVersions', () =>
          this.all(key)
            .reverse()
            .map(({ id }, age) => ({ id, isLatest: age === 0 && objects.has(key) })),
        ),
      async *under(prefix) {
        yield await wire('GetVersions', () => {
          const all = versions().filter(({ key }) => key.startsWith(prefix));
          const newest = new Map(all.map(({ key, id }) => [key, id]));
          return all
            .reverse()
            .map(({ key, id }) => ({ key, id, isLatest: newest.get(key) === id && objects.has(key) }));
        });
      },
      read: (key, id) => wire('GetVersions', () => this.all(key).find((each) => each.id === id)?.body),
      delete: (_, ids) =>
        wire('DeleteVersions', () => {
          for (const id of ids) if (!this.protectedIds.has(id)) this.deleted.add(id);
          return ids.filter((id) => this.protectedIds.has(id));
        }),
    };
  }
}

class WireClient {
  send(_command: never): unknown {
    throw new Error('The simulation replaces this.');
  }
}

export type AppStack = SimulatedStack & {
  selected?: boolean;
  malformedTree?: boolean;
  account?: string;
  uploaded?: boolean;
};

/** The simulation, with the `scrub` machine and with secrets that have a history. */
export class World extends Simulation {
  readonly versions = new MemoryVersions(this.state);
  /** Oldest first. */
  readonly secrets = new Map<string, string[]>([['db', [SECRET]]]);
  readonly parameters = new Map<string, { Type: string; values: string[] }>();
  /** What went into and came out of each task. */
  readonly payloads: object[] = [];
  /** Throws to make S3 refuse a call, such as `put KEY`. */
  s3: (call: string) => unknown = () => undefined;
  private scrubs = 0;

  constructor() {
    super();
    this.latencyMs = () => 1;
    const secret = (id: string) => this.secrets.get(id) ?? fail('ResourceNotFoundException');
    const parameter = (name: string) => this.parameters.get(name) ?? fail('ParameterNotFound');
    Object.assign(this.cloud.sdk, {
      GetSecretValueCommand: ({ SecretId, VersionId, VersionStage }: any) => ({
        SecretString: secret(SecretId).at(VersionId ? Number(VersionId) : VersionStage === 'AWSPREVIOUS' ? -2 : -1),
      }),
      ListSecretVersionIdsCommand: ({ SecretId }: any) => ({
        Versions: secret(SecretId).map((_, index, all) => ({
          VersionId: `${index}`,
          VersionStages: [['AWSCURRENT'], ['AWSPREVIOUS']][all.length - 1 - index],
        })),
      }),
      GetParameterCommand: ({ Name }: any) => ({
        Parameter: { Type: parameter(Name).Type, Value: parameter(Name).values.at(-1) },
      }),
      GetParameterHistoryCommand: ({ Name }: any) => ({
        Parameters: parameter(Name).values.map((Value) => ({ Value })),
      }),
    });
  }

  /** Writes a record as cdkd would. */
  plant(name: string, fields: object, key = keyOf(name)) {
    const record = {
      version: 9,
      stackName: name,
      region: 'us-east-1',
      resources: {},
      outputs: {},
      lastModified: 1,
      ...fields,
    };
    this.state.write(key, JSON.stringify(record, null, 2));
    return record;
  }

  plantIndex(entries: Record<string, [producerStack: string, value: unknown]>) {
    const exports = Object.entries(entries).map(([name, [producerStack, value]]) => [
      name,
      { value, producerStack, producerRegion: 'us-east-1' },
    ]);
    this.state.write(
      INDEX,
      JSON.stringify({ indexVersion: 1, region: 'us-east-1', exports: Object.fromEntries(exports) }),
    );
  }

  /** The keys, in either bucket, with a surviving version that holds a text. */
  holders(text = SECRET) {
    const all = [...this.versions.all(), ...[...this.runs.objects].map(([key, { body }]) => ({ key, body }))];
    return [
      ...new Set(all.filter(({ body }) => body.includes(JSON.stringify(text).slice(1, -1))).map(({ key }) => key)),
    ];
  }

  /** Throws if a task crashed, or if a scrub passed the secret on in a file or a payload. */
  checkDiscretion() {
    const stored = JSON.stringify([this.runs.written.filter(({ key }) => key.startsWith('runs/scrub')), this.payloads]);
    if (stored.includes(SECRET) || this.crashes.length > 0)
      throw new Error(`A secret was reported, or: ${String(this.crashes[0])}`);
  }

  /** With no app, the whole bucket. */
  scrub(stack: AppStack | AppStack[] = [], options: Partial<ScrubOptions> = {}, request: object = {}) {
    return this.clock.until(this.startScrub(stack, options, request));
  }

  /** Makes S3 refuse to list the state bucket. Like S3, it then calls a missing key AccessDenied. */
  forbidListing() {
    this.s3 = (call) => {
      const [method, key = ''] = call.split(' ');
      return (call === 'list GetKeys' || (method === 'get' && !this.state.objects.has(key))) && fail('AccessDenied');
    };
  }

  sweep(dryRun = false) {
    return this.clock.until(
      this.scrubMachine(`sweep-${++this.scrubs}`, { contract: CONTRACT_VERSION, sweep: { dryRun } }),
    );
  }

  startScrub(stack: AppStack | AppStack[] = [], options: Partial<ScrubOptions> = {}, request: object = {}) {
    const runId = `scrub-${++this.scrubs}`;
    const stacks = [stack]
      .flat()
      .map(({ name = 'App', resources, template, nested, parameters = {}, uploaded = true, ...rest }, index) => {
        const templates = { '': { Resources: resources, ...template }, ...nested };
        const upload = { templates, paths: {}, parameters, tags: {}, notificationArns: [] };
        if (uploaded) this.runs.write(runKeys.upload(runId, index), JSON.stringify(upload));
        return { name, region: 'us-east-1', uploaded, ...rest };
      });
    const body = { contract: CONTRACT_VERSION, command: 'scrub', requester: 'tester', stacks, ...request };
    this.runs.write(
      runKeys.request(runId),
      JSON.stringify({ ...body, options: { all: stacks.length === 0, ...options } }),
    );
    return this.scrubMachine(runId, { contract: body.contract, runId });
  }

  private async scrubMachine(runId: string, input: any) {
    let listed: Awaited<ReturnType<typeof listTask>> | undefined;
    let ended: Awaited<ReturnType<typeof reportTask>> | undefined;
    await this.execute(`arn:aws:states:us-east-1:111111111111:execution:scrub:${runId}`, runId, async (retrying) => {
      const task = async <T extends object>(
        name: string,
        run: (services: ScrubServices, input: any) => Promise<T>,
        payload: object,
      ) => {
        const output = await retrying(name, (services) => run(this.equip(services), payload));
        this.payloads.push(payload, output ?? {});
        return output;
      };
      listed = await task('list', listTask, input);
      for (const wave of listed?.waves ?? [])
        await Promise.all(wave.map((batch) => task('batch', batchTask, { ...input, batch })));
      await task('index', indexTask, input);
      ended = await task('report', reportTask, input);
    });
    const stored = this.runs.json(runKeys.result(runId));
    const result = stored && scrubResult.parse(stored);
    const stacks: ReturnType<typeof scrubResult.parse>['scrub']['stacks'] = result?.scrub.stacks ?? [];
    return {
      ...(result as ReturnType<typeof scrubResult.parse>),
      ...ended,
      runId,
      waves: listed?.waves ?? [],
      stack: stacks[0]!,
      statuses: Object.fromEntries(
        stacks.map(({ stack, status, failure }) => [stack, status === 'refused' ? failure?.code : status]),
      ),
      found: stacks.flatMap(({ findings }) => findings.map(({ kind, place }) => `${kind} ${place}`)),
      text: [...stacks.flatMap(({ lines }) => lines), ...(result?.scrub.summary ?? [])].join('\n'),
    };
  }

  private equip(services: ScrubServices): ScrubServices {
    const client = services.clients.in('us-east-1').client(WireClient);
    const wire: Wire = (name, effect) =>
      client.send({ schema: [0, '', name], id: '', effect } as never) as Promise<any>;
    const { objects } = services.state;
    for (const method of ['get', 'put', 'delete'] as const) {
      const call: any = objects[method];
      objects[method] = async (key: string, ...rest: unknown[]) => (this.s3(`${method} ${key}`), call(key, ...rest));
    }
    const listing: Wire = async (name, effect) => (
      name.startsWith('Get') && this.s3(`list ${name}`),
      wire(name, effect)
    );
    return { ...services, versions: this.versions.over(listing) };
  }
}

export function fail(name: string): never {
  throw refusal(name, name);
}
