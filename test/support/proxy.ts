import { once } from 'node:events';
import {
  Agent,
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  request,
  type ServerResponse,
} from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';

export interface Call {
  /** The name that the request is signed for: `s3`, `sqs`, `ssm`, `states`, `iam`, `lambda`, `logs`… */
  service: string;
  /** The API's name for it. Where a REST call's is not known, its method and path: `PUT /2017-10-31/functions/f/concurrency`. */
  action: string;
  region: string;
  method: string;
  /** Decoded, and without the query. For S3, `/BUCKET/KEY`. */
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  body: string;
  /** What the caller was answered, once it has been. */
  status?: number;
  /** When it arrived and when it was answered, by `performance.now()`. */
  startedAt?: number;
  endedAt?: number;
}

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer | string;
}

/** Decides one call's fate. `forward` sends it to the emulator. Returning undefined cuts the connection. */
export type Effect = (call: Call, forward: () => Promise<Answer>) => Promise<Answer | undefined>;

/** Every field that is given must match. `path` and `body` match by containing the text. */
export type Match =
  | { service?: string; action?: string | RegExp; path?: string | RegExp; body?: string | RegExp }
  | ((call: Call) => boolean);

export interface Rule {
  /** The calls that it has caught. */
  calls: Call[];
  /** Resolves with the first of them. */
  caught: Promise<Call>;
  remove(): void;
}

export const delay =
  (ms: number): Effect =>
  (_, forward) =>
    setTimeout(ms).then(forward);

/** The call takes effect, and the caller never learns of it. */
export const dropAnswer: Effect = (_, forward) => forward().then(() => undefined);

export const rewrite =
  (change: (body: string, call: Call) => string): Effect =>
  async (call, forward) => {
    const answer = await forward();
    return { ...answer, body: change(answer.body.toString(), call) };
  };

/** Answers with an AWS error in the service's own protocol, and forwards nothing. */
export const fail =
  (code: string, status = 400, message = `${code} from the test proxy`): Effect =>
  async ({ service, headers }) => {
    const id = { 'x-amzn-requestid': 'proxy-request', 'x-amz-request-id': 'proxy-request' };
    const query = headers['content-type']?.includes('x-www-form-urlencoded');
    if (!['s3', 'route53', 'cloudfront'].includes(service) && !query) {
      const body = JSON.stringify({ __type: code, message });
      return { status, headers: { ...id, 'content-type': 'application/json', 'x-amzn-errortype': code }, body };
    }
    const text = message.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
    const error = `<Error><Code>${code}</Code><Message>${text}</Message></Error>`;
    const wrapped =
      service === 'ec2' ? `<Response><Errors>${error}</Errors></Response>` : `<ErrorResponse>${error}</ErrorResponse>`;
    return { status, headers: { ...id, 'content-type': 'text/xml' }, body: service === 's3' ? error : wrapped };
  };

/** Stands between the Lambdas and the emulator, for `cdkwave local start --via`. */
export class AwsProxy {
  readonly calls: Call[] = [];
  url = '';
  private rules: { match: Match; effect: Effect; times: number; lasting?: boolean; record(call: Call): void }[] = [];
  private readonly releases: (() => void)[] = [];
  // The emulator may close an idle connection just as it is reused, which would be a fault that no test asked for.
  private readonly agent = new Agent({ keepAlive: true, timeout: 30_000 });
  private readonly server = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, (incoming, outgoing) => {
    this.handle(incoming, outgoing).catch(() => outgoing.destroy());
  });

  private constructor(private readonly emulatorPort: number) {}

  static async start(emulatorPort: number) {
    const proxy = new AwsProxy(emulatorPort);
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    proxy.url = `http://127.0.0.1:${(proxy.server.address() as AddressInfo).port}`;
    return proxy;
  }

  /** Applies `effect` to the next `times` calls that match. Where several rules match, the first added is outermost. */
  on(match: Match, effect: Effect, times = Infinity): Rule {
    const calls: Call[] = [];
    let resolve: (call: Call) => void;
    const caught = new Promise<Call>((done) => (resolve = done));
    const rule = { match, effect, times, record: (call: Call) => (calls.push(call), resolve(call)) };
    this.rules.push(rule);
    return { calls, caught, remove: () => void (rule.times = 0) };
  }

  /** Like `on`, but `reset` leaves the rule in place. */
  always(match: Match, effect: Effect): Rule {
    const rule = this.on(match, effect);
    this.rules.at(-1)!.lasting = true;
    return rule;
  }

  /**
   * Keeps matching calls waiting, `before` the emulator sees them or `after` it has acted; `caught` resolves at that point.
   * `release` lets them go on, and `drop` cuts them off. Either ends the rule.
   */
  hold(match: Match, when: 'before' | 'after' = 'before', times = Infinity) {
    let open: (pass: boolean) => void;
    let arrive: (call: Call) => void;
    const opened = new Promise<boolean>((done) => (open = done));
    const caught = new Promise<Call>((done) => (arrive = done));
    const effect: Effect = async (call, forward) => {
      const answer = when === 'after' ? await forward() : undefined;
      arrive(call);
      return (await opened) ? (answer ?? forward()) : undefined;
    };
    const rule = this.on(match, effect, times);
    const end = (pass: boolean) => () => (rule.remove(), open(pass));
    this.releases.push(end(true));
    return { calls: rule.calls, caught, release: end(true), drop: end(false) };
  }

  matching(match: Match) {
    return this.calls.filter((call) => matches(match, call));
  }

  /** Forgets the calls and the rules, and lets held calls go on. */
  reset() {
    for (const release of this.releases.splice(0)) release();
    this.rules = this.rules.filter(({ lasting }) => lasting);
    this.calls.length = 0;
  }

  async close() {
    const closed = once(this.server.close(), 'close');
    this.server.closeAllConnections();
    this.agent.destroy();
    await closed;
  }

  private async handle(incoming: IncomingMessage, outgoing: ServerResponse) {
    const body = await buffer(incoming);
    const call: Call = { ...callOf(incoming, body.toString()), startedAt: performance.now() };
    this.calls.push(call);

    const rules = [...this.rules];
    const from = async (index: number): Promise<Answer> => {
      const rule = rules[index];
      if (!rule) return this.forward(incoming, body);
      if (rule.times <= 0 || !matches(rule.match, call)) return from(index + 1);
      rule.times--;
      rule.record(call);
      const answer = await rule.effect(call, () => from(index + 1));
      if (!answer) throw new Error('dropped');
      return answer;
    };
    const { status, headers, body: answer } = await from(0);
    call.status = status;
    call.endedAt = performance.now();
    const length = call.method === 'HEAD' ? {} : { 'content-length': Buffer.byteLength(answer) };
    outgoing.writeHead(status, { ...without(headers, 'transfer-encoding', 'x-amz-crc32'), ...length }).end(answer);
  }

  private async forward({ method, url: path, headers }: IncomingMessage, body: Buffer): Promise<Answer> {
    const whole = { ...without(headers, 'transfer-encoding', 'expect'), 'content-length': body.length };
    const sent = request({
      host: '127.0.0.1',
      port: this.emulatorPort,
      agent: this.agent,
      method,
      path,
      headers: whole,
    });
    const [response] = (await once(sent.end(body), 'response')) as [IncomingMessage];
    sent.on('error', () => undefined);
    return { status: response.statusCode!, headers: response.headers, body: await buffer(response) };
  }
}

function without(headers: IncomingHttpHeaders, ...names: string[]) {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !names.includes(name)));
}

function matches(match: Match, call: Call) {
  if (typeof match === 'function') return match(call);
  const has = (text: string, wanted: string | RegExp = '') =>
    typeof wanted === 'string' ? text.includes(wanted) : wanted.test(text);
  const { service = call.service, action = call.action, path, body } = match;
  const named = typeof action === 'string' ? action === call.action : action.test(call.action);
  return service === call.service && named && has(call.path, path) && has(call.body, body);
}

const REST_ACTIONS: Record<string, [request: RegExp, action: string][]> = {
  s3: [
    [/^GET \/[^/?]+\/?\?(.*&)?list-type=2/, 'ListObjectsV2'],
    [/^PUT \/[^/?]+\/?$/, 'CreateBucket'],
    [/^HEAD \/[^/?]+\/?$/, 'HeadBucket'],
    [/^DELETE \/[^/?]+\/?$/, 'DeleteBucket'],
    [/^HEAD \/[^/?]+\/[^?]/, 'HeadObject'],
  ],
  lambda: [
    [/^POST \/[\d-]+\/functions\/?$/, 'CreateFunction'],
    [/^GET \/[\d-]+\/functions\/[^/]+$/, 'GetFunction'],
    [/^DELETE \/[\d-]+\/functions\/[^/]+$/, 'DeleteFunction'],
    [/^GET .*\/configuration(\?|$)/, 'GetFunctionConfiguration'],
    [/^PUT .*\/configuration$/, 'UpdateFunctionConfiguration'],
    [/^PUT .*\/code$/, 'UpdateFunctionCode'],
    [/^POST .*\/invocations(\?|$)/, 'Invoke'],
    [/^POST .*\/policy(\?|$)/, 'AddPermission'],
    [/^POST .*\/event-source-mappings\/?$/, 'CreateEventSourceMapping'],
  ],
};

function callOf({ method = '', url = '', headers }: IncomingMessage, body: string): Call {
  const { pathname, searchParams: query } = new URL(`http://proxy${url}`);
  const credential = /Credential=([^,]+)/.exec(headers.authorization ?? '')?.[1] ?? query.get('X-Amz-Credential') ?? '';
  const [, , region = '', service = ''] = credential.split('/');
  const form = headers['content-type']?.includes('x-www-form-urlencoded') ? new URLSearchParams(body) : undefined;
  const action =
    (headers['x-amz-target'] as string | undefined)?.split('.').at(-1) ??
    form?.get('Action') ??
    query.get('x-id') ??
    REST_ACTIONS[service]?.find(([pattern]) => pattern.test(`${method} ${url}`))?.[1] ??
    `${method} ${url}`;
  return { service, action, region, method, path: decodeURIComponent(pathname), query, headers, body };
}
