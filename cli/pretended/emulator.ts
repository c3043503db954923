import { type IncomingMessage, request } from 'node:http';
import { json } from 'node:stream/consumers';
import * as z from 'zod';
import type { ResourceChange } from '../../lambdas/contract/changes';

const PATIENCE_MS = 30_000;

/** With `properties`, the resource is real and only their change is pretended. */
const pretence = z.object({ properties: z.array(z.string()).optional() });
export type Pretence = z.infer<typeof pretence>;

const existing = pretence.extend({ account: z.string(), region: z.string(), type: z.string(), identifier: z.string() });
export type Existing = z.infer<typeof existing>;

const answer = z.object({ existing: z.array(existing), changes: z.array(pretence.nullable()) });
export type Answer = z.infer<typeof answer>;

/** Gives what is pretended now, and for each of these changes how it would be, or null if it would be real. */
export type AskEmulator = (changes: ResourceChange[]) => Promise<Answer>;

/** What a plan lists beside a resource's properties, and the property by which each reaches the service, if any. */
const SETTINGS = new Map([
  ['StackTags', ['Tags']],
  ['Type', []],
  ['DeletionPolicy', []],
  ['UpdateReplacePolicy', []],
  ['UpdatePolicy', []],
]);

/** The emulator listens on this address only. emulator/gaps/cloud_control/report.py answers. */
export function emulatorAt(endpoint: string | undefined): AskEmulator | undefined {
  if (!/^http:\/\/(127\.0\.0\.1|localhost):\d+\/?$/.test(endpoint ?? '')) return undefined;
  return async (changes) => {
    const body = JSON.stringify({
      changes: changes.map((each) => ({ type: each.resourceType, updated: updatedBy(each) })),
    });
    // Not `fetch`, which takes a tenth of a second to load.
    const options = { method: 'POST', agent: false, signal: AbortSignal.timeout(PATIENCE_MS) };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(new URL('/_cdkwave/pretended', endpoint), options, resolve).on('error', reject).end(body);
    });
    // Some other program may stand in for AWS there, and then nothing is known to be pretended.
    return answer.safeParse(await json(response).catch(() => undefined)).data ?? { existing: [], changes: [] };
  };
}

function updatedBy({ action, impact, properties }: ResourceChange): string[] {
  if (action !== 'update' || impact === 'will be replaced') return [];
  // A property that requires a replacement is never sent in an update.
  return properties.filter((each) => !each.requiresReplacement).flatMap(({ name }) => SETTINGS.get(name) ?? name);
}
