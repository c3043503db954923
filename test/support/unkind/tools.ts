import type { Answer, Call } from '../proxy';
import type { UnkindOptions } from '.';

export type Kind = 'throttle' | 'role' | 'conflict' | 'lag' | 'slow';
export type Wording = [status: number, code: string, message: string];

/** What each kind of unkindness is given. */
export interface Tools extends Required<UnkindOptions> {
  fired(this: void, service: string): void;
  refuse(this: void, call: Call, wording: Wording): Promise<Answer | undefined>;
  /** A number from 0 up to 1, which follows from the seed. */
  draw(this: void, subject: string): number;
}

/** On a busy machine, the first caller may come this late. */
const FIRST_CALLER_MS = 10_000;

/** States that pass, by key. One lasts for its time, and until a caller has met it, so that no test depends on speed. */
export class Spells {
  private readonly all = new Map<string, { since: number; met: boolean }>();

  constructor(
    private readonly now: () => number,
    private readonly ms: number,
  ) {}

  begin(key: string) {
    this.all.set(key, { since: this.now(), met: false });
  }

  keys() {
    return [...this.all.keys()];
  }

  ageOf(key = '') {
    return this.now() - (this.all.get(key)?.since ?? -Infinity);
  }

  /** Whether a caller that comes now meets the state. */
  meets(key = '', firstCallerMs = FIRST_CALLER_MS) {
    const spell = this.all.get(key);
    if (!spell || this.ageOf(key) >= (spell.met ? this.ms : Math.max(this.ms, firstCallerMs))) return false;
    return (spell.met = true);
  }
}

export function isRead({ action, method }: Call) {
  return method === 'GET' || method === 'HEAD' || /^(Get|List|Describe)/.test(action);
}

/** A top-level field of a request in JSON, or in a form. */
export function field({ body }: Call, name: string): string | undefined {
  return body.startsWith('{') ? JSON.parse(body)[name] : (new URLSearchParams(body).get(name) ?? undefined);
}

export function functionOf(call: Call) {
  return (/\/functions\/([^/]+)/.exec(call.path)?.[1] ?? field(call, 'FunctionName'))?.replace(/.*:function:/, '');
}

export const bucketOf = ({ path }: Call) => path.split('/')[1];

export const jsonAnswer = (body: object, status = 200): Answer => ({
  status,
  headers: { 'content-type': 'application/x-amz-json-1.0' },
  body: JSON.stringify(body),
});
