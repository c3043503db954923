import type { Environment } from '../contract/environment';
import type { JsonObject } from '../contract/json';
import type { Route } from '../contract/state';

// All that `plan/` and `template/` may know about resource types. Nothing that this file loads uses an SDK.

export { specOf } from './spec';
export {
  defaultPolicyOf,
  isNeverGuessed,
  mayWriteAnything,
  namingPropertiesOf,
  parameterOf,
  sharesName,
} from './type-facts';

/** What planning needs to know of a provider. `Provider` explains each field. */
export interface Traits {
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
}

export interface Catalog {
  traits(type: string, route: Route): Traits;
  /** The route that can apply every property, or why there is none. */
  route(question: RouteQuestion): Promise<{ route: Route; problems: string[] }>;
}
