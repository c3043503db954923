import { createHash } from 'node:crypto';
import type { JsonObject } from '../contract/json';
import { masked } from '../contract/sealing';

/** A sealed default differs in every upload, and must not make the template look new. */
export function templateHash(template: JsonObject): string {
  return createHash('sha256')
    .update(JSON.stringify(masked(template)))
    .digest('hex');
}
