import type { Environment } from '../contract/environment';
import type { JsonObject } from '../contract/json';
import type { Route } from '../contract/state';

// All that `plan/` and `template/` may know about resource types. Nothing that this file loads uses an SDK.

export { propertyNamedAfter, renewalOf, seatOf } from './move-facts';
export { specOf } from './spec';
export { seriesPropertyOf } from './superseded';
export {
  defaultPolicyOf,
  isCustomResource,
  isEverydaySetting,
  isNeverGuessed,
  isRefUnknown,
  mayWriteAnything,
  namingPropertiesOf,
  parameterOf,
  sharesName,
} from './type-facts';

/** What CloudFormation's registry says of a type. A path is property names, and passes through lists. */
export interface Registered {
  /** Where a change needs a new resource. */
  createOnly: string[][];
  /** Where only an attempt tells whether it does. */
  conditionallyCreateOnly: string[][];
  identifier: string[];
}

/**
 * What planning needs to know of a provider. `Provider` explains each field. Without the registry's facts, those of
 * `specOf` hold.
 */
export interface Traits extends Partial<Registered> {
  naming?: { property?: string };
  tagProperty?: string;
  echoes?: Record<string, string>;
  volatile?: string[] | 'all';
  replaces?(previous: JsonObject, desired: JsonObject): string[];
  attributesOf?(physicalId: string, env: Environment): JsonObject;
  fixedType?: boolean;
  slots?: unknown;
  snapshot?: unknown;
}

export interface RouteQuestion {
  type: string;
  /** They may hold unknown values and secret references. */
  properties: JsonObject;
  /** The route by which the resource is managed now. */
  recorded?: Route;
  forced?: Route;
  /** A new resource is to be made, so it need not be one that the recorded route made. */
  anew: boolean;
  /** Changed properties that need a new resource only for the direct provider, because AWS has relaxed them since. */
  relaxed?: string[];
}

export interface Catalog {
  traits(type: string, route: Route): Traits;
  /**
   * The same with the registry's facts, for a type that Cloud Control manages. A direct provider has code for each
   * change that it makes in place, so its rules are those that it was written to. Throws if the registry cannot be read.
   */
  currentTraits(type: string, route: Route): Promise<Traits>;
  /** Undefined for a type that Cloud Control cannot manage. Throws if the registry cannot be read. */
  registered(type: string): Promise<Registered | undefined>;
  /** The route that can apply every property, or why there is none. */
  route(question: RouteQuestion): Promise<{ route: Route; problems: string[] }>;
}
