import { randomBytes, randomUUID } from 'node:crypto';
import { Clients } from '../../lambdas/aws/clients';
import { environmentOf } from '../../lambdas/contract/environment';
import type { JsonObject } from '../../lambdas/contract/json';
import type { Context, Made, Provider, Step } from '../../lambdas/providers/provider';
import { fromTagList } from '../../lambdas/providers/shared/tags';
import { recordRequests } from './requests/record';

recordRequests();

export const env = environmentOf('000000000000', 'us-east-1');

let skippedMs = 0;

/** The time that providers see. `finish` moves it on in place of sleeping. */
export const now = () => Date.now() + skippedMs;

export function contextFor(): Context {
  return { env, now, aws: new Clients({ callTimeoutMs: 20_000 }).in(env.region) };
}

/** Repeats a step as the engine would, but skips its delays. */
export async function finish<T>(step: (checkpoint: any) => Promise<Step<T>>): Promise<T> {
  let last: Step<T> | undefined;
  for (let polls = 0; polls < 400; polls++) {
    last = await step(last?.status === 'pending' ? last.checkpoint : undefined);
    if (last.status === 'done') return last.value;
    skippedMs += last.delayMs;
  }
  throw new Error(`Still pending: ${JSON.stringify(last)}`);
}

/** One resource, taken through its provider's steps with properties as a template has them. */
export class Driven {
  readonly context = contextFor();
  readonly token = randomUUID();
  readonly name: string;
  made: Made = { physicalId: '', attributes: {} };

  constructor(
    readonly provider: Provider<any>,
    public properties: JsonObject,
  ) {
    const { naming } = provider;
    const generated = `test-${randomBytes(5).toString('hex')}`;
    const chosen = naming?.property ? (properties[naming.property] as string | undefined) : undefined;
    this.name = naming ? (chosen ?? naming.decorate?.(generated, provider.schema.parse(properties)) ?? generated) : '';
  }

  request(properties = this.properties, checkpoint?: any) {
    const tags = this.provider.tagProperty ? properties[this.provider.tagProperty] : undefined;
    return {
      type: this.provider.type,
      logicalId: 'Thing',
      stackId: `arn:aws:cloudformation:us-east-1:000000000000:stack/Test/${this.token}`,
      properties: this.provider.schema.parse(properties),
      tags: Array.isArray(tags) ? fromTagList(tags as any) : ((tags as any) ?? {}),
      token: this.token,
      name: this.name,
      keep: new Set<string>(),
      checkpoint,
      ...this.made,
    };
  }

  async create() {
    const { provider, context } = this;
    this.made = await finish((at) => provider.create(context, this.request(undefined, at)));
    const more = provider.complete && (await finish((at) => provider.complete!(context, this.request(undefined, at))));
    this.made = { ...this.made, attributes: { ...this.made.attributes, ...more } };
    return this;
  }

  async update(properties: JsonObject, keep: string[] = []) {
    const { properties: previous, tags: previousTags } = this.request();
    const change = { previous, previousTags, keep: new Set(keep), token: randomUUID() };
    const more = await finish((at) =>
      this.provider.update(this.context, { ...this.request(properties, at), ...change }),
    );
    this.made = { ...this.made, ...more, attributes: { ...this.made.attributes, ...more?.attributes } };
    this.properties = properties;
  }

  delete(keep: string[] = []) {
    const change = { keep: new Set(keep), token: randomUUID() };
    return finish((at) => this.provider.delete(this.context, { ...this.request(undefined, at), ...change }));
  }

  read() {
    return this.provider.read(this.context, this.request());
  }

  find() {
    return this.provider.find!(this.context, this.request());
  }
}
