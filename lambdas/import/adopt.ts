import { randomUUID } from 'node:crypto';
import { Call, echoesOf } from '../apply/call';
import type { WaveContext } from '../apply/context';
import { nestedStackId } from '../apply/stack-id';
import { NESTED_STACK } from '../contract/address';
import { CdkwaveError, type Failure } from '../contract/errors';
import { isObject, type Json, type JsonObject, mapStrings, mapValues, own } from '../contract/json';
import { annotated, physicalIdOf, type ResourceRecord } from '../contract/state';
import { survey } from '../drift/survey';
import { isUnknown } from '../plan/compare';
import { evaluate, evaluateOutputs, type Evaluator, outputAttributes } from '../plan/evaluate';
import type { Step } from '../plan/plan';
import { desiredRecord } from '../plan/records';
import type { Live } from '../providers/provider';
import { isCustomResource } from '../providers/registry';
import { UNKNOWN } from '../template/compiled';
import { identify } from './ids';

/** Makes the records of an import by reading alone. Either all of them enter the journal, or none does. */
export async function adopt(context: WaveContext): Promise<void> {
  const { plan, journal } = context;
  const adopter = new Adopter(context);
  const records = await Promise.all(
    Object.entries(plan.steps).map(
      async ([address, step]) => [address, await adopter.recordOf(address, step)] as const,
    ),
  );
  for (const failure of adopter.failures) journal.append({ type: 'stopped', failure });
  for (const [address, record] of adopter.failures.length === 0 ? records : []) {
    if (!record) continue;
    const after = adopter.unanswered.has(address) ? annotated(record, { suspect: true }) : record;
    const { runId, stackId } = plan;
    const [id, path] = [`${runId} import ${address}`, record.cdkwave?.path ?? address];
    const operation = {
      id,
      runId,
      stackId,
      address,
      path,
      resourceType: record.resourceType,
      token: randomUUID(),
      after,
    };
    journal.append({ type: 'intent', operation: { ...operation, kind: 'record', label: 'IMPORT', final: true } });
    journal.append({ type: 'done', id });
  }
}

/** Something that this resource reads has failed, and has said why. */
class Blocked extends Error {}

class Adopter {
  readonly failures: Failure[] = [];
  /** Custom resources whose data is read. Only their handlers know it, so the next deploy has to ask them. */
  readonly unanswered = new Set<string>();
  private readonly records = new Map<string, Promise<ResourceRecord | undefined>>();
  private readonly evaluator: Evaluator;

  constructor(private readonly context: WaveContext) {
    const { plan, ledger, attributes, evaluator } = context;
    this.evaluator = {
      ...evaluator,
      valueOf: async (reference, reader) => {
        const { address } = reference;
        const step = own(plan.steps, address);
        const record = step ? await this.recordOf(address, step) : ledger.state.resources.get(address);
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

  recordOf(address: string, step: Step): Promise<ResourceRecord | undefined> {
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
    const { plan, ledger, journal } = this.context;
    const warn = (text: string): void => journal.append({ type: 'message', key: text, level: 'WARNING', text });
    const { type, path } = step.resource;
    const declared = desiredRecord(step, await evaluate(step.resource.properties, address, this.evaluator));
    if (type === NESTED_STACK) {
      const { values } = await evaluateOutputs(address, plan.scopes[address]?.outputs ?? {}, this.evaluator);
      return { ...declared, physicalId: nestedStackId(plan.stackId, address), attributes: outputAttributes(values) };
    }
    const given = own(plan.adoption?.ids, address) ?? '';
    if (isCustomResource(type)) return { ...declared, physicalId: given, attributes: {} };

    const request = await call.existing({ ...declared, physicalId: given }, 'recorded');
    const made = await identify(call.provider, step.route, call.context, request);
    const live = await call.provider.read(call.context, { ...request, ...made });
    if (!live)
      throw new CdkwaveError(
        'NOT_FOUND',
        `There is no ${type} with the id ${given}. Give the id that "Ref" gives for it.`,
      );
    const twin = [...ledger.state.resources].find(
      ([, other]) => other.resourceType === type && physicalIdOf(other) === made.physicalId,
    );
    if (twin && !call.provider.sharedIds)
      throw new CdkwaveError('IMPORT_REFUSED', `${given} is already in state as ${twin[0]}. Correct the id.`);

    const properties = await this.filledIn(declared.properties, live);
    const { attributes, ref } = await call.storable({ ...live, ...made }, declared);
    const record = annotated(
      {
        ...declared,
        physicalId: made.physicalId,
        properties,
        attributes: { ...attributes, ...echoesOf(call.provider, properties) },
      },
      { ref },
    );
    const { finding, live: observedProperties } = await survey(call, this.context, address, record);
    if (finding.status === 'clean') return annotated({ ...record, observedProperties }, { observed: true });
    if (finding.status === 'drifted') {
      warn(
        `${path} differs from the template in ${finding.differences.map(({ name }) => name).join(', ')}. "cdkwave drift --revert" applies the template.`,
      );
    }
    return record;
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
