import * as z from 'zod';
import { done, type Provider } from '../../lambdas/providers/provider';
import { Providers } from '../../lambdas/providers/registry';
import { changed, toJson } from '../../lambdas/providers/shared/properties';
import { number, text } from '../../lambdas/providers/shared/schema';
import { resource } from '../support/apps';
import type { Simulation } from '../support/simulation';

// This file also runs against the released commit, to write the records that `healing.slow.test.ts` starts from.

const TYPE = 'Test::Regional::Gadget';
export const gadget = resource(TYPE);
export const arnOf = (id: string) => `arn:aws:gadgets:us-east-1:111111111111:gadget/${id}`;

const schema = z
  .strictObject({
    Value: text,
    Other: text,
    Size: number,
    Items: z.array(text),
    /** Create-only. */
    Parent: text,
    /** Write-only. */
    Password: text,
    /** Its create is refused. */
    Broken: text,
    /** Its create waits once, with this in its checkpoint, as a careless provider might. */
    Remembered: text,
  })
  .partial();
type Properties = z.infer<typeof schema>;

/** A service whose ids are bare names, whose ARNs hold a region, and whose provider sends only what has changed. */
export class Gadgets {
  readonly live = new Map<string, Properties>();
  readonly calls: string[] = [];
  /** The properties that each delete was given. */
  readonly deleted = new Map<string, Properties>();
  readonly checkpoints: unknown[] = [];

  readonly provider: Provider<Properties> = {
    type: TYPE,
    schema,
    recovery: 'repeat',
    attributesOf: (id) => ({ Arn: arnOf(id) }),
    replaces: (previous, desired) => (previous.Parent === desired.Parent ? [] : ['Parent']),
    create: async (_, { logicalId, properties, checkpoint }) => {
      if (properties.Broken) throw Object.assign(new Error('Broken'), { $metadata: { httpStatusCode: 400 } });
      if (properties.Remembered && !checkpoint)
        return { status: 'pending', reason: 'It waits', delayMs: 600_000, checkpoint: [properties.Remembered] };
      if (checkpoint) this.checkpoints.push(checkpoint);
      const physicalId = this.live.has(logicalId) ? `${logicalId}2` : logicalId;
      this.live.set(physicalId, properties);
      this.calls.push(`create ${physicalId}`);
      return done({ physicalId, attributes: this.attributesOf(physicalId) });
    },
    update: async (_, request) => {
      const { physicalId, properties } = request;
      if (changed(request, 'Parent')) throw new Error('Parent cannot be changed.');
      for (const name of schema.keyof().options.filter((each) => changed(request, each))) {
        this.live.set(physicalId, { ...this.live.get(physicalId), [name]: properties[name] });
        this.calls.push(`set ${physicalId}.${name}`);
      }
      return done({ attributes: this.attributesOf(physicalId) });
    },
    delete: async (_, { physicalId, properties }) => {
      this.live.delete(physicalId);
      this.deleted.set(physicalId, properties);
      return done();
    },
    read: async (_, { physicalId }) => {
      const found = this.live.get(physicalId);
      const attributes = { ...this.attributesOf(physicalId), Late: `late ${found?.Value}`, Port: '5432' };
      const defaults = { Tier: 'standard', Home: arnOf('home'), Motto: `I hold ${found?.Value}` };
      return found && { properties: toJson({ ...found, ...defaults, Password: undefined }), attributes };
    },
  };

  private attributesOf(id: string) {
    const Summary = `value=${this.live.get(id)?.Value}`;
    return { Arn: arnOf(id), Zone: 'us-east-1a', Region: 'us-east-1', Summary };
  }
}

/** Adds providers to every simulation, until `jest.restoreAllMocks()`. */
export function addProviders(...providers: Provider<any>[]) {
  for (const method of ['get', 'catalog'] as const) {
    const original: any = Providers.prototype[method];
    jest.spyOn(Providers.prototype, method).mockImplementation(function (this: any, ...args: unknown[]) {
      for (const provider of providers) this.direct.set(provider.type, provider);
      return original.apply(this, args);
    });
  }
}

/** The keys of all that was ever written with this text in it. A handler's own response is the promise's exception. */
export function writtenWith(sim: Simulation, text: string) {
  return [...sim.state.written, ...sim.runs.written]
    .filter(({ key, body }) => body.includes(text) && !key.startsWith('responses/'))
    .map(({ key }) => key);
}
