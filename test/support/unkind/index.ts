import { createHash } from 'node:crypto';
import { type AwsProxy, type Call, fail } from '../proxy';
import { conflicts } from './conflicts';
import { lag } from './lag';
import { roles } from './roles';
import { slowness } from './slowness';
import { throttling } from './throttling';
import type { Kind, Tools } from './tools';

export interface UnkindOptions {
  /** Decides which calls are throttled, and which wording a refusal has. */
  seed?: string;
  /** How long a new role or policy is refused. */
  roleMs?: number;
  /** How long reads lag behind a write. */
  lagMs?: number;
  /** How long a resource takes. */
  slowMs?: number;
  /** The share of calls that are throttled. */
  throttleRate?: number;
  now?: () => number;
}

/** The first is outermost. */
const KINDS = { throttle: throttling, role: roles, conflict: conflicts, lag, slow: slowness };

/** The calls by which the control plane itself works. Other tests fail those. */
function isSpared({ service, path }: Call) {
  return ['', 'sts', 'states', 'kms'].includes(service) || (service === 's3' && /^\/cdk(wave)?-/.test(path));
}

/**
 * Makes the emulator behind a proxy as unkind as AWS can be, in AWS's own words: new roles are refused, reads lag, resources
 * take time, changes conflict and calls are throttled.
 */
export class UnkindAws {
  /** Each unkindness that a caller has met, as `kind service`, and how often. */
  readonly fired = new Map<string, number>();
  readonly options: Required<UnkindOptions>;
  private readonly draws = new Map<string, number>();

  constructor(options: UnkindOptions = {}) {
    const seed = process.env.SEED ?? '1';
    this.options = { seed, roleMs: 2000, lagMs: 700, slowMs: 1000, throttleRate: 0.03, now: Date.now, ...options };
  }

  /** It outlasts the proxy's `reset`. Gives a function that ends it. */
  standAt(proxy: AwsProxy, kinds = Object.keys(KINDS) as Kind[]) {
    const rules = kinds.map((kind) => proxy.always((call) => !isSpared(call), KINDS[kind](this.toolsFor(kind))));
    return () => rules.forEach((rule) => rule.remove());
  }

  private toolsFor(kind: Kind): Tools {
    const fired = (what: string) =>
      void this.fired.set(`${kind} ${what}`, (this.fired.get(`${kind} ${what}`) ?? 0) + 1);
    return {
      ...this.options,
      fired,
      refuse: (call, [status, code, message]) => (fired(call.service), fail(code, status, message)(call, undefined!)),
      // Each subject has its own series, so the order in which calls arrive makes no difference.
      draw: (subject) => {
        const count = this.draws.set(subject, (this.draws.get(subject) ?? 0) + 1).get(subject);
        return (
          createHash('sha256').update(`${this.options.seed} ${subject} ${count}`).digest().readUInt32BE() / 2 ** 32
        );
      },
    };
  }
}
