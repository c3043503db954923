import { setTimeout } from 'node:timers/promises';

const GATHERING_MS = 5;

/**
 * Looks up one name through a call that takes many, together with the others that are asked for at the same moment.
 * Clients for one region and role share their `config`, and so their batches.
 */
export function batched<C extends { config: object }, T>(
  size: number,
  lookUp: (client: C, names: string[]) => Promise<Map<string | undefined, T>>,
): (client: C, name: string) => Promise<T | undefined> {
  const gathering = new WeakMap<object, { names: Set<string>; found: Promise<Map<string | undefined, T>> }>();
  return async (client, name) => {
    let batch = gathering.get(client.config);
    if (!batch || batch.names.size >= size) {
      const names = new Set<string>();
      const found = setTimeout(GATHERING_MS).then(() => {
        if (gathering.get(client.config)?.names === names) gathering.delete(client.config);
        return lookUp(client, [...names]);
      });
      gathering.set(client.config, (batch = { names, found }));
    }
    batch.names.add(name);
    const { names, found } = batch;
    // One name that is refused must not fail the others.
    const answers = await found.catch((error: unknown) =>
      names.size > 1 ? lookUp(client, [name]) : Promise.reject(error),
    );
    return answers.get(name);
  };
}
