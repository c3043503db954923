import { applyPatch } from 'fast-json-patch';
import { fromTagList, toTagList } from '../../../lambdas/providers/shared/tags';
import type { Cloud, Thing } from './cloud';
import { refusal } from './refusal';

export const LOG_GROUP = 'AWS::Logs::LogGroup';
export const WORK_GROUP = 'AWS::Athena::WorkGroup';
export const APPLICATION = 'AWS::AppConfig::Application';

/** The types that it knows: the property that is the identifier, one that holds any text, and the read-only ones. */
export const CLOUD_CONTROL_TYPES: Record<
  string,
  { id: string; text: string; readOnly: (thing: Thing, arn: string) => object }
> = {
  /** The user chooses its name, or cdkwave draws one. */
  [LOG_GROUP]: { id: 'LogGroupName', text: 'KmsKeyId', readOnly: (_, Arn) => ({ Arn }) },
  /** The user must choose its name. */
  [WORK_GROUP]: { id: 'Name', text: 'Description', readOnly: ({ birth }) => ({ CreationTime: `${birth}` }) },
  /** The service assigns its id. */
  [APPLICATION]: { id: 'ApplicationId', text: 'Description', readOnly: ({ id }) => ({ ApplicationId: id }) },
};

/**
 * Cloud Control over the cloud's things, whose `Value` is the type's text property. A request takes effect at once, and
 * tells how it ended at the first poll. The text `refused` makes the handler fail, and `half-made` makes a create fail
 * after it has made the thing.
 */
export class CloudControl {
  /** By client token. */
  private readonly requests = new Map<string, { input: string; event: any; ending: object }>();

  constructor(private readonly cloud: Cloud) {}

  readonly commands = {
    DescribeTypeCommand: ({ TypeName }: any) => ({
      Schema: JSON.stringify(schemaOf(TypeName)),
      ProvisioningType: 'FULLY_MUTABLE',
    }),
    GetResourceCommand: ({ TypeName, Identifier }: any) => ({
      ResourceDescription: { Identifier, Properties: JSON.stringify(this.model(TypeName, Identifier)) },
    }),
    CreateResourceCommand: (input: any) => this.start('CREATE', input, () => this.create(input)),
    UpdateResourceCommand: (input: any) => this.start('UPDATE', input, () => this.update(input)),
    DeleteResourceCommand: (input: any) =>
      this.start('DELETE', input, () => {
        this.model(input.TypeName, input.Identifier);
        this.cloud.drop(input.Identifier);
        return {};
      }),
    GetResourceRequestStatusCommand: ({ RequestToken }: any) => {
      const { event, ending } = [...this.requests.values()].find((each) => each.event.RequestToken === RequestToken)!;
      return { ProgressEvent: { ...Object.assign(event, ending) } };
    },
    ListResourceRequestsCommand: ({ ResourceRequestStatusFilter: { Operations, OperationStatuses } }: any) => ({
      ResourceRequestStatusSummaries: [...this.requests.values()]
        .map(({ event }) => ({ ...event }))
        .filter(
          (event) =>
            Operations.includes(event.Operation) && (OperationStatuses?.includes(event.OperationStatus) ?? true),
        ),
    }),
  };

  private model(type: string, id: string) {
    const thing = this.cloud.things.get(id);
    if (!thing) throw refusal('ResourceNotFoundException', `${id} was not found.`);
    const { id: identifier, text, readOnly } = CLOUD_CONTROL_TYPES[type]!;
    const { Name, Value } = thing.properties;
    const Tags = Object.keys(thing.tags).length > 0 ? toTagList(thing.tags) : undefined;
    const name = type === APPLICATION ? { Name } : { [identifier]: id };
    return JSON.parse(JSON.stringify({ ...name, [text]: Value, Tags, ...readOnly(thing, this.cloud.arnOf(id)) }));
  }

  private start(Operation: string, input: any, work: () => object) {
    const { TypeName, Identifier, ClientToken } = input;
    const earlier = this.requests.get(ClientToken);
    if (earlier && earlier.input !== JSON.stringify(input))
      throw refusal('ClientTokenConflictException', 'The token was used for another request.');
    if (earlier) return { ProgressEvent: { ...earlier.event } };
    let ending: object;
    try {
      ending = { OperationStatus: 'SUCCESS', ...work() };
    } catch (error: any) {
      ending = failure(error.name === 'ResourceNotFoundException' ? 'NotFound' : 'InvalidRequest', error.message);
    }
    const serial = this.requests.size;
    const event = {
      TypeName,
      Operation,
      Identifier,
      RequestToken: `request-${serial}`,
      OperationStatus: 'IN_PROGRESS',
      EventTime: new Date(serial * 1000),
    };
    this.requests.set(ClientToken, { input: JSON.stringify(input), event, ending });
    return { ProgressEvent: { ...event } };
  }

  private create({ TypeName, DesiredState, ClientToken }: any) {
    const model = JSON.parse(DesiredState);
    const { id, text } = CLOUD_CONTROL_TYPES[TypeName]!;
    const [name = '', Value] = [model[id], model[text]];
    if (this.cloud.things.has(name)) return { ...failure('AlreadyExists', `${name} already exists`), Identifier: name };
    if (Value === 'refused') return failure('InvalidRequest', 'That text is not allowed');
    const properties = { Name: model.Name ?? name, Value };
    const Identifier = this.cloud.make(TypeName, name, properties, fromTagList(model.Tags ?? []), ClientToken);
    return { Identifier, ...(Value === 'half-made' && failure('NotStabilized', 'It did not become ready')) };
  }

  private update({ TypeName, Identifier, PatchDocument }: any) {
    const model = applyPatch(this.model(TypeName, Identifier), JSON.parse(PatchDocument), true).newDocument;
    const Value = model[CLOUD_CONTROL_TYPES[TypeName]!.text];
    if (Value === 'refused') return failure('InvalidRequest', 'That text is not allowed');
    this.cloud.change(Identifier, { Value, ...(TypeName === APPLICATION && { Name: model.Name }) });
    this.cloud.things.get(Identifier)!.tags = fromTagList(model.Tags ?? []);
    return {};
  }
}

const failure = (ErrorCode: string, StatusMessage: string) => ({ OperationStatus: 'FAILED', ErrorCode, StatusMessage });

function schemaOf(type: string) {
  const { id, text, readOnly } = CLOUD_CONTROL_TYPES[type]!;
  const assigned = Object.keys(readOnly({} as Thing, ''));
  const strings = [id, text, ...assigned, ...(type === APPLICATION ? ['Name'] : [])];
  const pointers = (names: string[]) => names.map((name) => `/properties/${name}`);
  return {
    properties: { ...Object.fromEntries(strings.map((name) => [name, { type: 'string' }])), Tags: { type: 'array' } },
    additionalProperties: false,
    primaryIdentifier: pointers([id]),
    readOnlyProperties: pointers(assigned),
    createOnlyProperties: pointers(assigned.includes(id) ? [] : [id]),
    handlers: { create: {}, read: {}, update: {}, delete: {} },
  };
}
