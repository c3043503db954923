import type { Question } from '../../lambdas/contract/approval';
import { Office } from '../approval/support';
import { Alarms } from '../support/simulation/alarms';
import { type Effect, refusal, type Thing, TOKENED } from '../support/simulation/cloud';
import { CUSTOM } from '../support/simulation/handler';
import { APPROVER, CHANNEL } from '../support/slack';
import { Books } from './books';
import { type Declarations, Design } from './design';
import type { WantedMove } from './moves';
import { EXPOSED, secretAt } from './secrets';
import { type Stack, STACKS } from './steps';
import { SHARED } from './templates';

export type Owner = Stack | 'a stranger';

/** The truth about a thing. It comes from what was done, and never from what the product recorded. */
export interface Life {
  thing: Thing;
  /** Who made it, or was last told to import it. */
  owner: Owner;
  /** Who put the policy that it has now. */
  policyOwner?: Owner;
  endedBy?: Owner;
  /** The newest version of the secret when it was made. */
  secretVersion: number;
  imported?: boolean;
  /** The stacks between which it may be moving. */
  parties?: Stack[];
  /** All that ever were, had it still been there. A move calls no service, so it also moves the row of what is gone. */
  movedBy?: Set<Stack>;
  /** A run has said that it is left in AWS. */
  reported?: boolean;
  /**
   * Its value is not its stack's doing. Once `acknowledged`, drift may have taken it as the baseline. Once `accepted`, the
   * next deploy must apply the template again.
   */
  stray?: 'unnoticed' | 'acknowledged' | 'accepted';
  /** What a stranger has done to its row in state. */
  row?: 'garbled' | 'deleted with its record' | 'rewound';
}

/** A mutating call, with who owned what it hit at that moment. */
export interface Deed extends Effect {
  stack: Stack;
  runId: string;
  owner: Owner;
  policyOwner?: Owner;
  /** The run had no plan yet, so it was finishing what a stopped run had begun. */
  settling: boolean;
  /** The questions that had been approved by then, in any run. */
  approvals: number;
  at: number;
}

/** The truth about a stack. */
export class StackTruth {
  /** A stranger has put an older record, or another stack's, in its place. Its runs are misled from then on. */
  misled = false;
  /** A stranger has changed its things or its state. */
  disturbed = false;
  /** One of its policies was cleared by a stranger, or reported as left behind. */
  loosePolicies = false;
  /** A stranger has written the exposed password into its record. */
  planted = false;
  /** The stacks whose exports it is known to import, and whether it is known to export. */
  imports: string[] = [];
  exporting = false;
  /** What `rollback` has to bring back, where that is known. */
  baseline?: Snapshot;
  /** Its committed deploys, oldest first. `isPlain` holds if nothing else has changed the stack since the one before. */
  readonly versions: { runId: string; declarations: Declarations; exporting: boolean; isPlain: boolean }[] = [];
  isAsLastDeployed = true;
  /** `state orphan` or `import` has changed its records, and with them what it is known to export or import. */
  hasForgotten = false;

  constructor(
    readonly design: Design,
    readonly books: Books,
  ) {}
}

/** A stack at one moment. */
export interface Snapshot {
  /** The things that it owns, and the policies that it has put. */
  things: Map<Thing, Thing['properties']>;
  policies: Map<Thing, string>;
  rows: ReturnType<Books['rows']>;
  records: string[];
  journal: ReturnType<Books['journal']>;
  isPastUndoing: boolean;
  handedOn: ReturnType<Books['handedOn']>;
}

/** The simulation, and the truth about all that is in it. */
export class World extends Office {
  readonly lives = new Map<Thing, Life>();
  readonly deeds: Deed[] = [];
  readonly approved: Question[] = [];
  readonly stacks = Object.fromEntries(
    STACKS.map((name) => [name, new StackTruth(new Design(name), new Books(this.state, name))]),
  ) as Record<Stack, StackTruth>;
  /** Things whose handler has answered an update without `Data`. */
  readonly unanswered = new Set<string>();
  /** By run. */
  readonly faults = new Map<string, World['faultAt']>();
  readonly alarms = new Alarms(this);
  wantedMoves: WantedMove[] = [];
  secretVersion = 1;
  indexTampered = false;
  private readonly onQuestion: (() => void)[] = [];

  constructor() {
    super();
    const { cloud } = this;
    this.settings.protect = [{ pattern: 'P', level: 'any-change' }];
    this.settings.slack = { secret: 'slack', channel: CHANNEL, approvers: [APPROVER] };
    cloud.arnOf = (id) => `arn:aws:test:us-east-1:111111111111:${id}`;
    cloud.secrets
      .set('db', JSON.stringify(secretAt(0)))
      .set('db', JSON.stringify(secretAt(1)))
      .set('exposed', EXPOSED);
    this.faultAt = (call) => this.faults.get(call.runId)?.(call);
    cloud.withholdingExtra.add(TOKENED);
    cloud.watch = (effect) => this.witness(effect);
    cloud.handler.script = ({
      RequestType,
      PhysicalResourceId,
      ResourceProperties: now,
      OldResourceProperties: old,
    }) => {
      if (RequestType !== 'Update') return undefined;
      // Nobody can learn of a new thing that an update makes without a word, so such an update only fails.
      if (now.Name !== old.Name || now.Shape !== old.Shape) return now.OnUpdate === 'silent' && 'fail';
      if (now.Terse) this.unanswered.add(PhysicalResourceId);
      return now.Terse && 'no-data';
    };
    this.runs.onWrite = (key) => {
      if (key.startsWith('questions/')) for (const look of this.onQuestion) look();
    };
    this.addStrangers(SHARED);
    this.alarms.add(ALARM);
    this.addRulesOfAws();
  }

  addStrangers(id: string, type?: string) {
    this.cloud.addForeign(id, type);
    const thing = this.cloud.things.get(id)!;
    this.lives.set(thing, { thing, owner: 'a stranger', secretVersion: this.secretVersion });
  }

  /** Resolves once a run has asked its nth question. */
  question(runId: string, nth: number) {
    const asked = () => this.runs.written.filter(({ key }) => key.startsWith(`questions/${runId}/`))[nth];
    return new Promise<Question>((resolve) => {
      const look = () => {
        const write = asked();
        if (write) resolve(JSON.parse(write.body));
      };
      this.onQuestion.push(look);
      look();
    });
  }

  living(owner?: Owner) {
    return [...this.lives.values()].filter((life) => !life.endedBy && life.owner === (owner ?? life.owner));
  }

  /** What has this id now. */
  lifeOf(id: string | undefined) {
    return this.lives.get(this.cloud.things.get(id!)!);
  }

  snapshotOf(stack: Stack): Snapshot {
    const { books } = this.stacks[stack];
    const holders = this.living().filter(({ policyOwner }) => policyOwner === stack);
    return {
      things: new Map(this.living(stack).map(({ thing }) => [thing, thing.properties])),
      policies: new Map(holders.map(({ thing }) => [thing, this.cloud.policies.get(thing.id)!])),
      rows: books.rows(),
      records: books.records(),
      journal: books.journal(),
      isPastUndoing: books.isPastUndoing(),
      handedOn: books.handedOn(),
    };
  }

  private witness(effect: Effect) {
    const { action, thing, caller } = effect;
    const { runId, stack } = caller as { runId: string; stack: Stack };
    // What a handler makes in the place of a thing that is moving goes back with that thing's row.
    const parties =
      thing.type === CUSTOM ? this.living().find((each) => each.parties?.includes(stack))?.parties : undefined;
    if (action === 'make') this.lives.set(thing, { thing, owner: stack, secretVersion: this.secretVersion, parties });
    if (action === 'make') repeatValues(thing);
    const life = this.lives.get(thing)!;
    const place = this.runs.json(`uploads/${runId}/request.json`).stacks.findIndex(({ name }: any) => name === stack);
    // A stack settles its own stopped run before it is planned, and that of a move's source before it takes anything.
    const source = life.owner === stack || life.owner === 'a stranger' ? undefined : this.stacks[life.owner].books;
    const isOfSource = source?.isBeingSettledBy(runId) === true && source.name(thing);
    const settling = isOfSource || !this.runs.objects.has(`runs/${runId}/plans/${place}.json`);
    const owner = life.parties?.includes(stack) ? stack : life.owner;
    const [approvals, at] = [this.approved.length, this.clock.now()];
    this.deeds.push({ ...effect, stack, runId, owner, policyOwner: life.policyOwner, settling, approvals, at });
    if (action === 'drop') life.endedBy = stack;
    if (action === 'put policy') life.policyOwner = stack;
    if (action === 'clear policy') life.policyOwner = undefined;
  }

  /** A policy needs its holder, and a thing can use a grant only while that stands. */
  private addRulesOfAws() {
    const { cloud } = this;
    const [putPolicy, change] = [cloud.putPolicy.bind(cloud), cloud.change.bind(cloud)];
    cloud.putPolicy = (id, body) => {
      if (!cloud.things.has(id)) throw refusal('NotFound', `${id} does not exist`);
      putPolicy(id, body);
    };
    cloud.change = (id, properties, tags) => {
      const grantor = cloud.things.get(properties.Needs?.[0] ?? '');
      if (properties.Value === 'granted' && grantor && grantor.properties.Value !== 'grant')
        throw refusal('AccessDenied', NOT_GRANTED);
      change(id, properties, tags);
      if ('Value' in properties) this.lifeOf(id)!.stray = undefined;
      repeatValues(cloud.things.get(id)!);
    };
  }
}

/** AWS gives values back inside a property that no template sets, as it does a state machine's substitutions. */
function repeatValues(thing: Thing) {
  const { Value, Extra } = thing.properties;
  const Summary = `It uses ${Value}${thing.type === TOKENED && Extra !== undefined ? ` and ${Extra}` : ''}.`;
  thing.properties = { ...thing.properties, Summary } as Thing['properties'];
}

export const ALARM = 'health';
export const NOT_GRANTED = 'It lacks the grant';
