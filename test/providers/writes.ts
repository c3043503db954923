import type { JsonObject } from '../../lambdas/contract/json';
import type { Provider } from '../../lambdas/providers/provider';
import { Driven } from '../support/provider';

/** The calls that a mocked client got, apart from reads, as [operation, input]. */
export function writesOf(mock: { calls(): { args: any[] }[] }): [string, any][] {
  return mock
    .calls()
    .map(({ args: [command] }): [string, any] => [command.constructor.name.replace(/Command$/, ''), command.input])
    .filter(([name]) => !/^(Get|List|Describe|Head)/.test(name));
}

/** A resource that is taken to exist already, for tests against a mocked client. */
export function existing(provider: Provider<any>, physicalId: string, properties: JsonObject): Driven {
  return Object.assign(new Driven(provider, properties), { made: { physicalId, attributes: {} } });
}
