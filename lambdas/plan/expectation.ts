import type { JsonObject } from '../contract/json';
import type { ResourceRecord } from '../contract/state';
import type { Traits } from '../providers/catalog';
import type { Difference } from './compare';
import type { Step } from './plan';

/** What the deploy is expected to do to one resource. */
export interface Expectation {
  address: string;
  step: Step;
  record: ResourceRecord | undefined;
  /** With `UNKNOWN` for what only the deploy can know. */
  properties: JsonObject;
  difference: Difference;
  traits: Traits;
}
