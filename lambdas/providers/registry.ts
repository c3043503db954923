import type * as z from 'zod';
import { NESTED_STACK } from '../contract/address';
import { type JsonObject, valueAt } from '../contract/json';
import { hasReference } from '../contract/references';
import type { Route } from '../contract/state';
import type { Catalog, Registered, RouteQuestion } from './catalog';
import type { Context, Provider } from './provider';
import { specOf } from './spec';
import { isCustomResource } from './type-facts';

export interface FamilyProvider<P = unknown> extends Provider<P> {
  /** Undefined for a type that the region does not have, or that cannot be provisioned. */
  registered?(context: Context): Promise<Registered | undefined>;
}

/** A way to manage many types: Cloud Control, or custom resources. */
export interface Family {
  providerFor(type: string): FamilyProvider;
  /** Why it cannot manage a resource with these properties, which may hold unknown values and references. */
  refusals(context: Context, type: string, properties: JsonObject): Promise<string[]>;
}

export { isCustomResource };

/** Finds the provider for a resource, and chooses the route for a new or changed one. */
export class Providers {
  private readonly direct: Map<string, Provider>;

  constructor(
    direct: Provider[],
    private readonly families: { cloudControl: Family; customResources: Family },
  ) {
    this.direct = new Map(direct.map((provider) => [provider.type, provider]));
  }

  /** cdkd has direct providers for more types than we do, so a record's `sdk` may lead to Cloud Control. */
  get(type: string, route: Route): FamilyProvider {
    if (isCustomResource(type)) return this.families.customResources.providerFor(type);
    return (route === 'sdk' ? this.direct.get(type) : undefined) ?? this.families.cloudControl.providerFor(type);
  }

  catalog(context: Context): Catalog {
    const traits: Catalog['traits'] = (type, route) => (type === NESTED_STACK ? {} : this.get(type, route));
    const registered = async (type: string, route: Route): Promise<Registered | undefined> =>
      type === NESTED_STACK ? undefined : this.get(type, route).registered?.(context);
    return {
      traits,
      currentTraits: async (type, route) => ({ ...traits(type, route), ...(await registered(type, route)) }),
      registered: (type) => registered(type, 'cc-api'),
      route: (question) => this.route(context, question),
    };
  }

  private async route(context: Context, question: RouteQuestion): Promise<{ route: Route; problems: string[] }> {
    const { type, properties, recorded, forced, anew, relaxed = [] } = question;
    if (isCustomResource(type)) {
      const problems = await this.families.customResources.refusals(context, type, properties);
      return {
        route: 'sdk',
        problems: forced === 'cc-api' ? ['Cloud Control cannot manage a custom resource.'] : problems,
      };
    }
    const provider = this.direct.get(type);
    let preface = `cdkwave has no provider for ${type}.`;
    if (provider && (forced ?? recorded) !== 'cc-api') {
      const { unhandled, invalid } = inspect(provider.schema, properties);
      if (unhandled.length + relaxed.length === 0) return { route: 'sdk', problems: invalid };
      preface =
        unhandled.length > 0
          ? `The ${type} provider does not handle ${unhandled.join(', ')}.`
          : `The ${type} provider cannot change ${relaxed.join(', ')} in place, though AWS now can.`;
      if (forced !== 'sdk' && !anew && !idSuitsCloudControl(provider)) {
        return {
          route: 'sdk',
          problems: [
            `${preface} Pass --recreate-via-cc-api with its logical id to make it anew through Cloud Control.`,
          ],
        };
      }
    } else if (provider) {
      preface = 'It is managed through Cloud Control.';
    }
    if (forced === 'sdk')
      return { route: 'sdk', problems: [`${preface} Leave it out of --recreate-via-sdk-provider.`] };
    const refusals = await this.families.cloudControl.refusals(context, type, properties);
    return { route: 'cc-api', problems: refusals.map((refusal) => `${preface} ${refusal}`) };
  }
}

function idSuitsCloudControl({ type, slots }: Provider): boolean {
  return !slots && specOf(type)?.identifier.length === 1;
}

/** A value that is still unknown or secret is checked when it is resolved. */
function inspect(schema: z.ZodType, properties: JsonObject): { unhandled: string[]; invalid: string[] } {
  const issues = schema.safeParse(properties).error?.issues ?? [];
  const isDeferred = (path: string[]): boolean =>
    path.some((_, index) => {
      const value = valueAt(properties, path.slice(0, index + 1));
      return typeof value === 'string' && hasReference(value);
    });
  return {
    unhandled: issues.flatMap((issue) =>
      issue.code === 'unrecognized_keys' ? issue.keys.map((key) => [...issue.path, key].join('.')) : [],
    ),
    invalid: issues
      .filter(({ code, path }) => code !== 'unrecognized_keys' && !isDeferred(path.map(String)))
      .map(
        ({ path, message }) =>
          `Properties${path.map((key) => `.${String(key)}`).join('')}: ${message.replace(/\.$/, '')}. Correct it in the app.`,
      ),
  };
}
