import * as z from 'zod';
import type { Clock } from '../../../lambdas/contract/clock';
import { OPERATION_TAG } from '../../../lambdas/providers/provider';
import { number, tagList, text } from '../../../lambdas/providers/shared/schema';
import type { MemoryBucket, Wire } from './bucket';
import { CloudControl } from './cloud-control';
import { Handler } from './handler';
import { refusal } from './refusal';
import { Secrets } from './secrets';

export { refusal };

export const NAMED = 'Test::Named::Thing';
/** Like SSM, it refuses a name that is taken. It has a birthmark as well as tags. */
export const STRICT = 'Test::Strict::Thing';
export const TAGGED = 'Test::Tagged::Thing';
export const TOKENED = 'Test::Tokened::Thing';
export const BLIND = 'Test::Blind::Thing';
/** Named, with a birthmark and no tags. */
export const MARKED = 'Test::Marked::Thing';
/** Named, with neither. */
export const BARE = 'Test::Bare::Thing';
/** Named. Its provider does not say that an update can change its attributes. */
export const QUIET = 'Test::Quiet::Thing';
export const POLICY = 'Test::Named::Policy';

export const schema = z
  .strictObject({
    Name: text,
    /** Create-only. */
    Shape: text,
    Value: text,
    /** An update moves the thing to this id, as a change of type does to a DNS record. */
    MovedTo: text,
    /** Applied by a second call, so that a create or an update can be half done. */
    Extra: text,
    /** Ids that must exist for as long as this does. */
    Needs: z.array(text),
    /**
     * The call that AWS refuses: Make, Configure or Drop. `Update` is a change that it cannot do at all. With
     * `AfterMake`, the provider itself throws once its create has taken effect.
     */
    Refuse: text,
    ReadyAfterSeconds: number,
    Tags: tagList,
  })
  .partial();
export type Properties = z.infer<typeof schema>;

export interface Thing {
  id: string;
  type: string;
  properties: Properties;
  tags: Record<string, string>;
  /** The token of the operation that made it. Absent for a foreign one. */
  madeBy?: string;
  readyAt: number;
  /** No two things share it, whatever their ids. It is the birthmark of the types that have one. */
  birth: number;
}

/** The run that made a call, and the top-level stack that it was working on. */
export interface Caller {
  runId: string;
  stack?: string;
}

/** What a mutating call did to a thing that existed, or that it made. */
export interface Effect {
  action: 'make' | 'change' | 'drop' | 'put policy' | 'clear policy';
  thing: Thing;
  /** Absent when a test did it. */
  caller?: Caller;
}

/** An account with one service of each kind of recovery. Like SQS, it answers a create of a taken name with success. */
export class Cloud {
  readonly things = new Map<string, Thing>();
  readonly policies = new Map<string, string>();
  readonly secrets = new Secrets();
  /** CloudFormation's stacks, by name, with what DescribeStacks is to say of each besides its name. */
  readonly cloudFormationStacks = new Map<string, object>();
  readonly handler: Handler;
  /** Told of each effect, just before a change and just after a make. */
  watch: (effect: Effect) => void = () => undefined;
  arnOf = (id: string) => `arn:${id}`;
  private caller?: Caller;
  private births = 0;
  readonly snapshots: string[] = [];
  /** The token of every create that made something. */
  readonly makes: string[] = [];
  /** Every call that changed something, as `Action id`. */
  readonly changes: { call: string; at: number }[] = [];
  /** Ids that cannot be deleted for now. */
  readonly undeletable = new Set<string>();
  readonly unreadable = new Set<string>();
  /** The types whose `Extra` is not given back, as a state machine's `DefinitionSubstitutions` are not. */
  readonly withholdingExtra = new Set<string>();
  /** How long a search by name goes on finding a thing after its delete. */
  lingerMs = 0;
  private readonly dropped: { thing: Thing; at: number }[] = [];
  /** Answers the real SDK's commands, by their name. */
  readonly sdk: Record<string, (input: any, region: string) => object> = {
    ...this.secrets.commands,
    ...new CloudControl(this).commands,
    ListExportsCommand: () => ({ Exports: [] }),
    DescribeStacksCommand: ({ StackName }) => {
      const stack = this.cloudFormationStacks.get(StackName);
      if (!stack) throw refusal('ValidationError', `Stack with id ${StackName} does not exist`);
      return { Stacks: [{ StackName, StackStatus: 'CREATE_COMPLETE', ...stack }] };
    },
  };

  constructor(
    private readonly clock: Clock,
    runs: MemoryBucket,
  ) {
    this.handler = new Handler(this, clock, runs);
    Object.assign(this.sdk, this.handler.commands);
  }

  addForeign(id: string, type = NAMED) {
    const thing = { id, type, properties: { Value: 'foreign' }, tags: {}, readyAt: 0, birth: ++this.births };
    this.things.set(id, thing);
    return structuredClone(thing);
  }

  ours() {
    return [...this.things.values()].filter(({ madeBy }) => madeBy !== undefined);
  }

  findable() {
    const lingering = this.dropped.filter(({ at }) => this.clock.now() < at + this.lingerMs);
    return [...this.things.values(), ...lingering.map(({ thing }) => thing)];
  }

  called(action: string) {
    return this.changes.map(({ call }) => call).filter((call) => call.startsWith(action));
  }

  /** Stands in for every SDK client of one invocation, underneath the real `Clients`. */
  clientOver(wire: Wire, region: string, caller?: Caller) {
    return {
      config: {},
      send: (command: any) => {
        const name = command.schema?.[2] ?? '';
        return wire(`aws ${name}`, () => {
          this.caller = caller;
          try {
            if (!command.effect) return this.sdk[command.constructor.name]!(command.input, region);
            const result = command.effect(this);
            if (!name.startsWith('Get')) this.changes.push({ call: `${name} ${command.id}`, at: this.clock.now() });
            return result;
          } finally {
            this.caller = undefined;
          }
        });
      },
    };
  }

  make(type: string, name: string, properties: Properties, tags: Thing['tags'], token: string) {
    if (properties.Refuse === 'Make')
      throw refusal('InvalidParameter', `Cannot make ${JSON.stringify(properties.Value)}`);
    const existing =
      this.things.get(name) ?? (type === TOKENED ? this.ours().find(({ madeBy }) => madeBy === token) : undefined);
    if (existing && type === STRICT) throw refusal('AlreadyExists', 'It exists');
    if (existing) return existing.id;
    this.checkNeeds(properties);
    const id = name || `id-${this.makes.length}`;
    const readyAt = this.clock.now() + (properties.ReadyAfterSeconds ?? 0) * 1000;
    const birth = ++this.births;
    this.things.set(id, {
      id,
      type,
      properties: { ...properties, Extra: undefined },
      tags,
      madeBy: token,
      readyAt,
      birth,
    });
    this.makes.push(token);
    this.tell('make', id);
    return id;
  }

  change(id: string, properties: Properties, tags?: Thing['tags']) {
    const thing = this.things.get(id);
    if (!thing) throw refusal('NotFound', `${id} does not exist`);
    this.checkNeeds(properties);
    this.tell('change', id);
    thing.properties = { ...thing.properties, ...properties };
    if (tags)
      thing.tags = { ...tags, ...(OPERATION_TAG in thing.tags && { [OPERATION_TAG]: thing.tags[OPERATION_TAG]! }) };
  }

  drop(id: string) {
    const user = [...this.things.values()].find(({ properties }) => properties.Needs?.includes(id));
    if (user && this.things.has(id)) throw refusal('DependencyViolation', `${id} is in use by ${user.id}`);
    if (this.undeletable.has(id)) throw refusal('NotEmpty', `${id} is not empty`);
    this.tell('drop', id);
    if (this.things.has(id)) this.dropped.push({ thing: this.things.get(id)!, at: this.clock.now() });
    this.things.delete(id);
    this.policies.delete(id);
  }

  putPolicy(id: string, body: string) {
    this.tell('put policy', id);
    this.policies.set(id, body);
  }

  clearPolicy(id: string) {
    if (this.policies.has(id)) this.tell('clear policy', id);
    this.policies.delete(id);
  }

  private tell(action: Effect['action'], id: string) {
    const thing = this.things.get(id);
    if (thing) this.watch({ action, thing, caller: this.caller });
  }

  private checkNeeds({ Needs = [] }: Properties) {
    const missing = Needs.find((id) => !this.things.has(id));
    if (missing) throw refusal('InvalidParameter', `${missing} does not exist`);
  }
}
