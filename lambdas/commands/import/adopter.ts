import { Call, echoesOf } from '../../apply/call';
import { ownedBy } from '../../apply/claims';
import type { WaveContext } from '../../apply/context';
import { signed } from '../../apply/identity';
import type { Journal } from '../../apply/journal';
import { withoutNewStrays } from '../../apply/read-back/attachments';
import { checkDrift } from '../../apply/read-back/check';
import { comparable } from '../../apply/read-back/observe';
import { nestedStackId } from '../../apply/stack-id';
import { NESTED_STACK } from '../../contract/address';
import { CdkwaveError, type Failure } from '../../contract/errors';
import { warning } from '../../contract/journal';
import { isObject, type Json, type JsonObject, mapStrings, mapValues, own } from '../../contract/json';
import { differences } from '../../contract/likeness';
import { annotated, physicalIdOf, type ResourceRecord } from '../../contract/state';
import { isUnknown } from '../../plan/compare';
import { evaluate, evaluateOutputs, type Evaluator, outputAttributes } from '../../plan/evaluate';
import type { Plan, Step } from '../../plan/plan';
import { desiredRecord } from '../../plan/records';
import { identify } from '../../providers/import-ids';
import { withoutUnknownHash } from '../../providers/lambda/code-hash';
import { type Live, type Made, OPERATION_TAG } from '../../providers/provider';
import { isCustomResource } from '../../providers/registry';
import { tagsIn } from '../../providers/shared/tags';
import { possibleSecrets } from '../../secrets/unexplained';
import { UNKNOWN } from '../../template/compiled';
import { isRecordedAs, otherOwnerOf } from './second-owner';

/** What reading an import's resources takes. A dry run has all of it, though no journal. */
export interface ImportContext extends Pick<
  WaveContext,
  'services' | 'working' | 'access' | 'attributes' | 'evaluator' | 'ownership'
> {
  plan: Pick<Plan, 'steps' | 'scopes' | 'stackId' | 'adoption' | 'options'>;
  journal: Pick<Journal, 'append'>;
}

/** Something that this resource reads has failed, and has said why. */
class Blocked extends Error {}

/** Makes the records of an import by reading alone. */
export class Adopter {
  readonly failures: Failure[] = [];
  /** Custom resources whose data is read. Only their handlers know it, so the next deploy has to ask them. */
  private readonly unanswered = new Set<string>();
  private readonly records = new Map<string, Promise<ResourceRecord | undefined>>();
  private readonly identified = new Map<string, ResourceRecord>();
  private readonly evaluator: Evaluator;

  constructor(private readonly context: ImportContext) {
    const { plan, working, attributes, evaluator } = context;
    this.evaluator = {
      ...evaluator,
      valueOf: async (reference, reader) => {
        const { address } = reference;
        const step = own(plan.steps, address);
        const record = step ? await this.recordOf(address, step) : working.state.resources.get(address);
        if (!record && step) throw new Blocked();
        if (!record)
          throw new CdkwaveError(
            'IMPORT_REFUSED',
            `It reads ${address}, which is neither in state nor imported. Give that with --resource too.`,
          );
        return attributes.valueOf(reference, record, reader).catch(() => {
          if (step && isCustomResource(record.resourceType)) this.unanswered.add(address);
          return UNKNOWN;
        });
      },
    };
  }

  /** The record of each resource, by address. They count only if there are no `failures`. */
  async all(): Promise<[string, ResourceRecord][]> {
    const read = await Promise.all(
      Object.entries(this.context.plan.steps).map(
        async ([address, step]) => [address, await this.recordOf(address, step)] as const,
      ),
    );
    return read.flatMap(([address, record]): [string, ResourceRecord][] =>
      record ? [[address, this.unanswered.has(address) ? annotated(record, { suspect: true }) : record]] : [],
    );
  }

  private recordOf(address: string, step: Step): Promise<ResourceRecord | undefined> {
    const { access, plan } = this.context;
    const subject = {
      address,
      resourceType: step.resource.type,
      path: step.resource.path,
      stackId: plan.stackId,
      token: '',
    };
    const make = (): Promise<ResourceRecord | undefined> => {
      const call = new Call(access, subject, step.route);
      return this.make(call, address, step).catch((error: unknown) => {
        if (!(error instanceof Blocked)) this.failures.push(call.failure(error));
        return undefined;
      });
    };
    const record = this.records.get(address) ?? Promise.resolve().then(make);
    this.records.set(address, record);
    return record;
  }

  private async make(call: Call, address: string, step: Step): Promise<ResourceRecord> {
    const { plan, working, journal, ownership } = this.context;
    const warn = (text: string): void => journal.append(warning(text));
    const { type, path } = step.resource;
    const declared = desiredRecord(step, await evaluate(step.resource.properties, address, this.evaluator));
    if (type === NESTED_STACK) {
      const { values } = await evaluateOutputs(address, plan.scopes[address]?.outputs ?? {}, this.evaluator);
      return { ...declared, physicalId: nestedStackId(plan.stackId, address), attributes: outputAttributes(values) };
    }
    const given = own(plan.adoption?.ids, address) ?? '';
    const imported = Object.keys(plan.options.importIds).length > 0 || undefined;
    if (isCustomResource(type)) {
      const record = { ...declared, physicalId: given, attributes: {} };
      // Two of CloudFormation's stacks may each have made one, to which the handler gave the same id.
      if (imported) await this.refuseSecondOwner(call, address, record);
      return record;
    }

    const request = await call.existing({ ...declared, physicalId: given }, 'recorded');
    const made = await identify(call.provider, step.route, call.context, request);
    const isId = call.provider.isId?.(made.physicalId) ?? true;
    const live = isId ? await call.provider.read(call.context, { ...request, ...made }) : undefined;
    if (!live)
      throw new CdkwaveError(
        'NOT_FOUND',
        `There is no ${type} with the id ${given}. Give the id that "Ref" gives for it.`,
      );
    await this.refuseSecondOwner(call, address, {
      ...declared,
      physicalId: made.physicalId,
      attributes: live.attributes,
    });

    const properties = await this.filledIn(declared.properties, live);
    // CloudFormation's stack was deployed from this very template, so it holds no secret that the template lacks.
    const inherited = imported && (await this.inherited(call, { ...declared, properties }, { ...live, ...made }));
    await call.remember(inherited);
    const { attributes, ref } = await call.storable({ ...live, ...made }, declared);
    // What tells it from a later resource of the same id. Its tag, if it has one, is from the stack that made it.
    const token = own(tagsIn(own(live.properties, call.provider.tagProperty ?? '')), OPERATION_TAG);
    const ours = { ref, token, birthmark: live.birthmark, imported, inherited };
    const record = signed(
      working.stack,
      annotated(
        {
          ...declared,
          physicalId: made.physicalId,
          properties,
          attributes: { ...attributes, ...echoesOf(call.provider, properties) },
        },
        ours,
      ),
    );
    // The claims are taken once every resource has been read. A dry run never gets that far.
    await ownership.claims.checkToImport(await ownership.claims.ofImport(call, record));
    const { finding, live: observedProperties } = await checkDrift(call, this.context, address, record);
    if (finding.status === 'clean') return annotated({ ...record, observedProperties }, { observed: true });
    if (finding.status === 'drifted') {
      warn(
        `${path} differs from the template in ${finding.differences.map(({ name }) => name).join(', ')}. "cdkwave drift --revert" applies the template.`,
      );
    }
    return record;
  }

  /** A resource has one owner, in this stack or in another. */
  private async refuseSecondOwner(call: Call, address: string, record: ResourceRecord): Promise<void> {
    const { working, ownership } = this.context;
    const earlier = [...working.state.resources, ...this.identified];
    this.identified.set(address, record);
    const [twin] = earlier.find(([, other]) => isRecordedAs(call, record, other)) ?? [];
    if (twin !== undefined && !call.provider.sharedIds) {
      throw new CdkwaveError(
        'IMPORT_REFUSED',
        `${physicalIdOf(record)} is already in state as ${twin}. Correct the id.`,
      );
    }
    this.refuseOfOtherAccount(record);
    const owner = await otherOwnerOf(ownership, call, record);
    if (owner) throw ownedBy(owner);
  }

  /**
   * A resource's own policy can open it to this account. Only this account's stacks are searched for an owner, so it could
   * come to have two. A subscription's ARN has its topic's account, and is the subscriber's all the same.
   */
  private refuseOfOtherAccount(record: ResourceRecord): void {
    const { services, access, plan } = this.context;
    const { account: home, accounts = [] } = services.settings;
    const id = physicalIdOf(record) ?? '';
    const [, inArn, inQueueUrl] = /^arn:[^:]*:[^:]*:[^:]*:(\d{12}):|^https?:\/\/[^/]+\/(\d{12})\//.exec(id) ?? [];
    const owner = [home, ...accounts].find((account) => account === (inArn ?? inQueueUrl));
    const isByHand = Object.keys(plan.options.importIds).length > 0;
    const isExempt = record.resourceType === 'AWS::SNS::Subscription' || isCustomResource(record.resourceType);
    if (owner === undefined || owner === access.env.account || !isByHand || isExempt) return;
    throw new CdkwaveError(
      'IMPORT_REFUSED',
      `${id} is in account ${owner}, and this stack is in ${access.env.account}. Import it into a stack of its own account.`,
    );
  }

  /** What the resource holds, the template does not, and may be a secret of its earlier owner. It is sealed. */
  private async inherited(call: Call, record: ResourceRecord, live: Live & Made): Promise<string[] | undefined> {
    const wanted = await call.resolve(comparable(call, record.properties, record.cdkwave?.stackTags), 'recorded');
    const held = comparable(call, withoutNewStrays(live.properties, record));
    const texts = possibleSecrets(differences(wanted, withoutUnknownHash(held, undefined), false), live);
    if (texts.length === 0) return undefined;
    const { vault } = this.context.access;
    await vault.prepare();
    return texts.map((text) => vault.seal(text));
  }

  /** A property that reads what only a create reveals is taken from AWS. It may be a credential, so it is sealed. */
  private async filledIn(properties: JsonObject, live: Live): Promise<JsonObject> {
    const { vault } = this.context.access;
    if (isUnknown(properties)) await vault.prepare();
    const fill = (value: Json, actual: Json | undefined): Json => {
      if (!isUnknown(value)) return value;
      if (isObject(value) && typeof actual === 'object' && actual !== null) {
        return mapValues(value, (item, key) => fill(item, own(actual as JsonObject, key)));
      }
      if (actual !== undefined) return mapStrings(actual, (text) => vault.seal(text));
      throw new CdkwaveError(
        'IMPORT_REFUSED',
        'It reads a value that AWS gives only when a resource is created, and does not give back. Import the others with --resource, and let a deploy make this one anew.',
      );
    };
    return fill(properties, live.properties) as JsonObject;
  }
}
