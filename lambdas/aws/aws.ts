/** What we need of an SDK client. */
export interface SdkClient {
  send(command: never, options?: never): unknown;
}

/** Every SDK client's class fits this. Its configuration is the factory's business. */
export type ClientClass<C extends SdkClient> = new (config: never) => C;

/**
 * Hands out SDK clients. Their `send` backs off when a service throttles, repeats a read that met a passing fault,
 * and never repeats a mutating call that may have taken effect: it throws `OutcomeUnknown`.
 */
export interface Aws {
  client<C extends SdkClient>(type: ClientClass<C>, region?: string): C;
}

/** A mutating call that timed out, lost its connection or met a server fault. It may or may not have happened. */
export class OutcomeUnknown extends Error {
  override readonly name = 'OutcomeUnknown';
}
