import {
  CloudControlClient,
  CreateResourceCommand,
  DeleteResourceCommand,
  GetResourceCommand,
  GetResourceRequestStatusCommand,
  ListResourceRequestsCommand,
  UpdateResourceCommand,
} from '@aws-sdk/client-cloudcontrol';
import { CloudFormationClient, DescribeTypeCommand } from '@aws-sdk/client-cloudformation';
import { mockClient } from 'aws-sdk-client-mock';
import { applyPatch } from 'fast-json-patch';
import { refusal } from './mocked-calls';

export interface FakeType {
  /** As the registry has it. Without `handlers`, it has them all. */
  schema: any;
  /** What the service adds to a new resource: its read-only values and its defaults. */
  assign?: (model: any, serial: number) => object;
}

/** How a handler is to fail. `leaves` is how far it gets: it names the identifier, or it applies the request too. */
export interface HandlerFailure {
  code: string;
  message?: string;
  leaves?: 'identifier' | 'effect';
}

interface Request {
  input: string;
  event: any;
  pollsLeft: number;
  ending: object;
}

const ALL_HANDLERS = { create: {}, read: {}, update: {}, delete: {} };
const copy = <T>(value: T): T => JSON.parse(JSON.stringify(value));
const pathsOf = (pointers: string[] = []) => pointers.map((pointer) => pointer.split('/').slice(2));

function valuesAt(value: any, [key, ...rest]: string[]): any[] {
  if (value === undefined || key === undefined) return value === undefined ? [] : [value];
  return (key === '*' ? Object.values(value) : [value[key]]).flatMap((inner) => valuesAt(inner, rest));
}

/**
 * Cloud Control and DescribeType, after their API references. A request takes effect at once, and reports its end only
 * after some polls. It stands in for every client of those two services until `restore`.
 */
export class FakeCloudControl {
  readonly cloudControl = mockClient(CloudControlClient);
  readonly registry = mockClient(CloudFormationClient);
  /** By type and identifier, with their write-only values. */
  readonly resources = new Map<string, any>();
  /** By client token. */
  readonly requests = new Map<string, Request>();
  /** Each of the next requests takes one. */
  readonly failures: HandlerFailure[] = [];
  polls = 2;
  retryAfter?: Date;
  private serial = 0;

  constructor(private readonly types: Record<string, FakeType>) {
    const answering = (answer: (input: any) => object) => async (input: any) => answer(input);
    this.registry.on(DescribeTypeCommand).callsFake(answering(({ TypeName }) => this.describe(TypeName)));
    this.cloudControl.on(CreateResourceCommand).callsFake(answering((input) => this.start('CREATE', input)));
    this.cloudControl.on(UpdateResourceCommand).callsFake(answering((input) => this.start('UPDATE', input)));
    this.cloudControl.on(DeleteResourceCommand).callsFake(answering((input) => this.start('DELETE', input)));
    this.cloudControl.on(GetResourceRequestStatusCommand).callsFake(answering((input) => this.poll(input)));
    this.cloudControl.on(ListResourceRequestsCommand).callsFake(answering((input) => this.list(input)));
    this.cloudControl.on(GetResourceCommand).callsFake(
      answering(({ TypeName, Identifier }) => ({
        ResourceDescription: { Identifier, Properties: JSON.stringify(this.read(TypeName, Identifier)) },
      })),
    );
  }

  restore() {
    this.cloudControl.restore();
    this.registry.restore();
  }

  stored(type: string, identifier: string) {
    return this.resources.get(`${type} ${identifier}`);
  }

  private schemaOf(type: string) {
    if (!this.types[type]) throw refusal('TypeNotFoundException', `The type '${type}' cannot be found.`);
    return { handlers: ALL_HANDLERS, ...this.types[type].schema };
  }

  private describe(type: string) {
    const schema = this.schemaOf(type);
    const provisionable = schema.handlers.create && schema.handlers.delete;
    const mutability = schema.handlers.update ? 'FULLY_MUTABLE' : 'IMMUTABLE';
    return { Schema: JSON.stringify(schema), ProvisioningType: provisionable ? mutability : 'NON_PROVISIONABLE' };
  }

  private read(type: string, identifier: string) {
    if (!this.stored(type, identifier)) throw refusal('ResourceNotFoundException', `${identifier} was not found.`);
    const model = copy(this.stored(type, identifier));
    for (const path of pathsOf(this.schemaOf(type).writeOnlyProperties))
      for (const parent of valuesAt(model, path.slice(0, -1))) delete parent[path.at(-1)!];
    return model;
  }

  private start(Operation: string, input: any) {
    const { TypeName, ClientToken } = input;
    const earlier = this.requests.get(ClientToken);
    if (earlier && earlier.input !== JSON.stringify(input)) throw refusal('ClientTokenConflictException');
    if (earlier) return { ProgressEvent: { ...earlier.event } };
    const schema = this.schemaOf(TypeName);
    if (!schema.handlers[Operation.toLowerCase()]) throw refusal('UnsupportedActionException');

    const model =
      Operation === 'CREATE' ? this.created(input) : Operation === 'UPDATE' ? this.patched(input) : undefined;
    const Identifier =
      input.Identifier ??
      pathsOf(schema.primaryIdentifier)
        .map((path) => valuesAt(model, path)[0])
        .join('|');
    const key = `${TypeName} ${Identifier}`;
    if (
      [...this.requests.values()].some(
        ({ event }) => event.OperationStatus === 'IN_PROGRESS' && `${event.TypeName} ${event.Identifier}` === key,
      )
    )
      throw refusal('ConcurrentOperationException', 'Another operation is in progress.');

    const exists = this.resources.has(key);
    const natural = Operation === 'CREATE' ? exists && 'AlreadyExists' : !exists && 'NotFound';
    const failure = this.failures.shift() ?? (natural ? { code: natural, leaves: 'identifier' } : undefined);
    if (!failure || failure.leaves === 'effect') {
      if (model) this.resources.set(key, model);
      else this.resources.delete(key);
    }
    const event = {
      TypeName,
      Operation,
      Identifier: failure && !failure.leaves ? input.Identifier : Identifier,
      RequestToken: `request-${++this.serial}`,
      OperationStatus: 'IN_PROGRESS',
      EventTime: new Date(this.serial * 1000),
      RetryAfter: this.retryAfter,
    };
    const ending = failure
      ? { OperationStatus: 'FAILED', ErrorCode: failure.code, StatusMessage: failure.message ?? failure.code }
      : { OperationStatus: 'SUCCESS' };
    this.requests.set(ClientToken ?? event.RequestToken, {
      input: JSON.stringify(input),
      event,
      ending,
      pollsLeft: this.polls,
    });
    return { ProgressEvent: { ...event } };
  }

  private created({ TypeName, DesiredState }: any) {
    const model = JSON.parse(DesiredState);
    this.validate(this.schemaOf(TypeName), this.schemaOf(TypeName), model, '#');
    return { ...this.types[TypeName]!.assign?.(model, ++this.serial), ...model };
  }

  /** The patch is applied to what a read gives, and the handler is handed the result as all there is to want. */
  private patched({ TypeName, Identifier, PatchDocument }: any) {
    const schema = this.schemaOf(TypeName);
    const before = this.read(TypeName, Identifier);
    const patch = JSON.parse(PatchDocument);
    if (patch.length === 0) throw refusal('ValidationException', 'The patch is empty.');
    let after;
    try {
      after = applyPatch(copy(before), patch, true).newDocument;
    } catch (error: any) {
      throw refusal('ValidationException', `The patch does not apply: ${error.name}`);
    }
    const touched = (pointers: string[]) =>
      pathsOf(pointers).find(
        (path) =>
          JSON.stringify(valuesAt(before, path)) !== JSON.stringify(valuesAt(after, path)) ||
          patch.some((operation: any) => `${operation.path}/`.startsWith(`/${path.join('/')}/`)),
      );
    if (touched(schema.createOnlyProperties))
      throw refusal('NotUpdatableException', 'createOnlyProperties cannot be updated');
    if (touched(schema.readOnlyProperties))
      throw refusal('ValidationException', 'readOnlyProperties cannot be updated');
    this.validate(schema, schema, after, '#');
    return after;
  }

  private validate(root: any, node: any, value: any, where: string): void {
    if (node.$ref) return this.validate(root, root.definitions[node.$ref.split('/').at(-1)], value, where);
    const kind = Array.isArray(value) ? 'array' : value === null ? 'null' : typeof value;
    const allowed = [node.type ?? kind].flat();
    if (!allowed.includes(kind) && !(Number.isInteger(value) && allowed.includes('integer')))
      throw refusal('ValidationException', `${where}: expected type: ${node.type}, found: ${kind}`);
    if (kind !== 'array' && kind !== 'object') return;
    for (const [key, inner] of Object.entries(value)) {
      const child = node.items ?? node.properties?.[key] ?? Object.values(node.patternProperties ?? {})[0];
      if (child) this.validate(root, child, inner, `${where}/${key}`);
      else if (node.additionalProperties === false)
        throw refusal('ValidationException', `${where}: extraneous key [${key}] is not permitted`);
    }
  }

  private poll({ RequestToken }: any) {
    const request = [...this.requests.values()].find(({ event }) => event.RequestToken === RequestToken);
    if (!request) throw refusal('RequestTokenNotFoundException', `Request ${RequestToken} was not found.`);
    if (--request.pollsLeft <= 0) Object.assign(request.event, request.ending);
    return { ProgressEvent: { ...request.event } };
  }

  /** One to a page, so that a caller has to page. */
  private list({ ResourceRequestStatusFilter: { Operations, OperationStatuses } = {}, NextToken = '0' }: any) {
    const events = [...this.requests.values()]
      .map(({ event }) => ({ ...event }))
      .filter(
        (event) =>
          (Operations?.includes(event.Operation) ?? true) &&
          (OperationStatuses?.includes(event.OperationStatus) ?? true),
      );
    const next = Number(NextToken) + 1;
    return {
      ResourceRequestStatusSummaries: events.slice(next - 1, next),
      NextToken: next < events.length ? `${next}` : undefined,
    };
  }
}
