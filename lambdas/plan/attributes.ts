import { NESTED_STACK } from '../contract/address';
import type { Environment } from '../contract/environment';
import { CdkwaveError, messageOf } from '../contract/errors';
import { type Json, type JsonObject, own, valueAt } from '../contract/json';
import { physicalIdOf, type ResourceRecord, routeOf } from '../contract/state';
import { type Catalog, isNeverGuessed, specOf } from '../providers/catalog';
import type { Reference } from '../template/compiled';

export interface AttributeSources {
  env: Environment;
  catalog: Pick<Catalog, 'traits'>;
  strict: boolean;
  /** The resource's attributes as AWS has them now, and as they may be stored. Undefined if it is not there. */
  read(address: string, record: ResourceRecord): Promise<JsonObject | undefined>;
  /** `place` is the same each time that one reader asks for one attribute. */
  guessed(guess: { place: string; reader: string; text: string }): void;
}

/** Answers `Ref` and `Fn::GetAtt` for resources that exist: from the record, the id, one read, or else a guess. */
export class Attributes {
  private readonly reads = new Map<string, Promise<JsonObject | Error>>();

  constructor(private readonly sources: AttributeSources) {}

  /** `reader` is the address of the resource or output that asks. */
  async valueOf({ address, attribute }: Reference, record: ResourceRecord | undefined, reader: string): Promise<Json> {
    if (!record)
      throw new CdkwaveError('REFERENCE_UNRESOLVED', `${address} is not in the stack's state. Deploy again.`);
    const recorded = attribute === undefined ? record.cdkwave?.ref : pick(record.attributes, attribute);
    if (recorded !== undefined) return recorded;

    const type = record.resourceType;
    const name = record.cdkwave?.path ?? address;
    if (type === NESTED_STACK && attribute !== undefined) {
      throw new CdkwaveError(
        'ATTRIBUTE_UNRESOLVED',
        `The nested stack ${name} has no value for ${attribute}. Mend that output.`,
      );
    }
    const physicalId = usableId(address, record);
    const constructed = this.sources.catalog.traits(type, routeOf(record)).attributesOf?.(physicalId, this.sources.env);
    if (attribute === undefined) {
      const [ref, part] = [pick(constructed, 'Ref'), refAttributeOf(record)];
      return ref ?? (part === undefined ? physicalId : this.valueOf({ address, attribute: part }, record, reader));
    }
    const known = pick(constructed, attribute);
    if (known !== undefined) return known;

    const live = await this.read(address, physicalId, record);
    const read = live instanceof Error ? undefined : pick(live, attribute);
    const neverGuessed = isNeverGuessed(type, attribute);
    if (read !== undefined && !(neverGuessed && read === '')) return read;

    const subject = `Cannot resolve ${attribute} of ${name} (${type})`;
    if (neverGuessed) {
      const observed = live instanceof Error ? `reading it failed: ${live.message}` : 'AWS has not assigned it a value';
      const remedy = 'Deploy again once the resource is ready and can be read, or stop reading this attribute.';
      throw new CdkwaveError('ATTRIBUTE_UNRESOLVED', `${subject}: ${observed}. ${remedy}`);
    }
    const objection = this.objectionTo(physicalId, attribute);
    if (objection) {
      const remedy = `Check its name under "Return values" in CloudFormation's reference for ${type}. If it is right, cdkwave cannot read it yet: build the value from Ref or another attribute.`;
      throw new CdkwaveError(
        'ATTRIBUTE_UNRESOLVED',
        `${subject}: it is not recorded, AWS did not supply it, and ${objection}. ${remedy}`,
      );
    }
    const text = `Unknown attribute ${attribute} for resource type ${type}, returning physical ID`;
    this.sources.guessed({ place: `${reader} ${address}.${attribute}`, reader, text });
    return physicalId;
  }

  private objectionTo(physicalId: string, attribute: string): string | undefined {
    if (this.sources.strict) return '--strict-getatt forbids using the physical ID in its place';
    if (attribute.endsWith('Arn') && !physicalId.startsWith('arn:')) return 'the physical ID is not an ARN';
    if (attribute.endsWith('Url') && !/^https?:\/\//.test(physicalId)) return 'the physical ID is not a URL';
    return undefined;
  }

  private read(address: string, physicalId: string, record: ResourceRecord): Promise<JsonObject | Error> {
    const key = `${address} ${physicalId}`;
    const reading =
      this.reads.get(key) ??
      this.sources.read(address, record).then(
        (attributes) => attributes ?? new Error('the resource was not found'),
        (error: unknown) => new Error(messageOf(error)),
      );
    this.reads.set(key, reading);
    return reading;
  }
}

/** For a few types, `Ref` is an attribute that Cloud Control's identifier does not hold. */
function refAttributeOf(record: ResourceRecord): string | undefined {
  const { ref = [], attributes = [], identifier = [] } = specOf(record.resourceType) ?? {};
  const apart = routeOf(record) === 'cc-api' && ref.length === 1;
  return apart ? ref.find((name) => attributes.includes(name) && !identifier.includes(name)) : undefined;
}

/** `Endpoint.Address` may be one key, or a path. */
function pick(attributes: JsonObject | undefined, name: string): Json | undefined {
  return own(attributes, name) ?? valueAt(attributes, name.split('.')) ?? undefined;
}

export function usableId(address: string, record: ResourceRecord): string {
  const physicalId = physicalIdOf(record);
  if (physicalId !== undefined) return physicalId;
  throw unusableId(address);
}

export function unusableId(address: string): CdkwaveError {
  return new CdkwaveError(
    'STATE_RESOURCES_MALFORMED',
    `The state record of ${address} has no usable physical id, so nothing was sent. Repair its "physicalId" in state.json and run again.`,
  );
}
