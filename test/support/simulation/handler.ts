import type { Clock } from '../../../lambdas/contract/clock';
import { runKeys } from '../../../lambdas/contract/keys';
import type { ResponseStore } from '../../../lambdas/providers/custom-resource/response-store';
import { putOnce } from '../../../lambdas/store/objects';
import type { MemoryBucket, Wire } from './bucket';
import type { Cloud, Thing } from './cloud';

export const CUSTOM = 'Custom::Thing';
export const HANDLER = 'arn:aws:lambda:us-east-1:111111111111:function:handler';

/**
 * - `fail`: answers FAILED, and does nothing.
 * - `quote`: the same, with `Value` in its Reason, or the `password` field of a `Value` that is JSON.
 * - `fail-late`: does its work, and answers FAILED with the id.
 * - `silent`: does its work, and never answers.
 * - `no-data`: does its work, and answers without `Data`.
 */
export type Behaviour = 'fail' | 'quote' | 'fail-late' | 'silent' | 'no-data';

/**
 * A custom resource's handler, which manages one of the cloud's things. It reads these properties:
 *
 * - `Value` and `Needs`, as any thing. `Data` has `Arn` and `Value`.
 * - `Name`: the thing's id. A Create takes over what has that id. Without it, the handler draws one.
 * - `Shape`: an Update that changes it, or `Name`, makes a new thing and answers with the new id.
 * - `NoEcho`: `Data` also has a generated `Password`, and is marked as secret.
 * - `OnCreate`, `OnUpdate`, `OnDelete`: a `Behaviour`.
 */
export class Handler {
  /** Every event that it was sent. */
  readonly requests: any[] = [];
  /** Comes before the properties. An object is laid over the response. */
  script: (event: any) => Behaviour | object | undefined | false = () => undefined;
  answerAfterMs = 100;
  /** By request. One that is repeated before its answer was collected is recognised, and a later one is not. */
  private readonly made = new Map<string, Thing>();
  /** Things whose ids it never told, by stack and logical id. A Delete with an unknown id removes them. */
  private readonly untold = new Map<string, Thing>();

  constructor(
    private readonly cloud: Cloud,
    private readonly clock: Clock,
    private readonly runs: MemoryBucket,
  ) {}

  readonly commands = {
    InvokeCommand: ({ Payload }: any) => (this.handle(JSON.parse(Payload)), { StatusCode: 202 }),
  };

  private handle(event: any) {
    this.requests.push(event);
    const { RequestId, RequestType, StackId, LogicalResourceId, ResourceProperties: properties } = event;
    const scripted = this.script(event) || properties[`On${RequestType}`];
    const response = { RequestId, StackId, LogicalResourceId, ...this.outcome(event, scripted) };
    if (scripted === 'silent') return;
    const body = JSON.stringify({ ...response, ...(typeof scripted === 'object' && scripted) });
    void this.clock.sleep(this.answerAfterMs).then(() => this.runs.write(event.ResponseURL, body));
  }

  private outcome(event: any, behaviour: unknown) {
    const { Value, NoEcho } = event.ResourceProperties;
    const failed = (Reason: string, PhysicalResourceId = event.PhysicalResourceId) => ({
      Status: 'FAILED',
      Reason,
      PhysicalResourceId,
    });
    if (behaviour === 'fail') return failed('It was told to fail');
    if (behaviour === 'quote')
      return failed(`Cannot use ${Value?.startsWith('{"') ? JSON.parse(Value).password : Value}`);
    let id: string;
    try {
      id = this.work(event, behaviour === 'silent');
    } catch (error: any) {
      return failed(error.message);
    }
    if (behaviour === 'fail-late') return failed('It failed half way', id);
    const Data = { Arn: this.cloud.arnOf(id), Value, ...(NoEcho && { Password: passwordOf(id) }) };
    return { Status: 'SUCCESS', PhysicalResourceId: id, ...(behaviour !== 'no-data' && { Data, NoEcho }) };
  }

  private work(event: any, silent: boolean): string {
    const { cloud } = this;
    const { RequestId, RequestType, PhysicalResourceId: id, OldResourceProperties: old } = event;
    const { Name, Shape, Value, Needs } = event.ResourceProperties;
    const place = `${event.StackId} ${event.LogicalResourceId} ${Shape}`;
    if (RequestType === 'Delete') {
      const told = [...this.made.values()].some((thing) => thing.id === id) || cloud.things.has(id);
      cloud.drop(told ? id : (this.untold.get(place)?.id ?? id));
      return id;
    }
    if (RequestType === 'Update' && old.Name === Name && old.Shape === Shape) {
      cloud.change(id, { Value, Needs });
      return id;
    }
    const collected = this.runs.written.some(({ key, body }) => key === event.ResponseURL && body !== AWAITED);
    const earlier = this.made.get(RequestId);
    if (earlier && (!collected || this.runs.objects.has(event.ResponseURL))) return earlier.id;
    const thing = cloud.things.get(cloud.make(CUSTOM, Name ?? '', { Name, Shape, Value, Needs }, {}, RequestId))!;
    if (thing.madeBy !== RequestId) cloud.change(thing.id, { Value, Needs });
    this.made.set(RequestId, thing);
    if (silent) this.untold.set(place, thing);
    return thing.id;
  }
}

export const passwordOf = (id: string) => `generated-canary-${id}`;

const AWAITED = '"awaited"';

/** As the real one, but its `ResponseURL` is a key of the runs bucket. */
export function responseStoreIn(runs: MemoryBucket, wire: Wire): ResponseStore {
  const objects = runs.over(wire);
  return {
    url: async (requestId) => runKeys.response(requestId),
    markAwaited: async (requestId) => {
      await putOnce(objects, runKeys.response(requestId), AWAITED);
    },
    async read(requestId) {
      const text = (await objects.get(runKeys.response(requestId)))?.body;
      return text === undefined ? 'empty' : text === AWAITED ? 'awaited' : { bytes: Buffer.byteLength(text), text };
    },
    clear: (requestId) => objects.delete(runKeys.response(requestId)),
  };
}
