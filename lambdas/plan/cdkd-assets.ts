import { NESTED_STACK } from '../contract/address';
import type { Environment } from '../contract/environment';
import { type Json, mapStrings, mapValues, stringsIn } from '../contract/json';
import type { StackState } from '../contract/state';
import type { CompiledStack } from '../template/compiled';

const ASSET_HASH = /[0-9a-f]{64}/g;

/**
 * cdkd publishes assets to a bucket and a repository of its own, and points templates at them. Pointing back at the
 * CDK's would replace layers and task definitions, so a stack stays with cdkd's until it needs an asset that they lack.
 * Then all of it moves, because a role may read only the one or the other.
 */
export function keepingCdkdAssets(compiled: CompiledStack, state: StackState, env: Environment): CompiledStack {
  const place = `assets-${env.account}-${env.region}`;
  const cdkStore = new RegExp(`(?<![\\w-])cdk-[a-z0-9]+-((?:container-)?${place})(?![\\w-])`, 'g');
  const cdkdStore = new RegExp(`cdkd-(?:container-)?${place}`);

  const records = [...state.resources.values()];
  if (!records.some(({ properties }) => mentions(properties, cdkdStore))) return compiled;

  // Nothing reads a nested stack's template from its row, so what that row names need not exist.
  const recorded = [
    ...records.filter(({ resourceType }) => resourceType !== NESTED_STACK).map(({ properties }) => properties),
    ...[...state.facts.values()].map(({ outputs }) => outputs),
  ];
  if (mentions(recorded, cdkStore)) return compiled;

  const published = new Set(hashesIn(recorded.filter((value) => mentions(value, cdkdStore))));
  const wanted = [
    ...Object.values(compiled.resources).flatMap(({ type, properties }) => (type === NESTED_STACK ? [] : [properties])),
    ...Object.values(compiled.scopes).flatMap(({ outputs }) => Object.values(outputs).map(({ value }) => value)),
  ];
  if (hashesIn(wanted.filter((value) => mentions(value, cdkStore))).some((hash) => !published.has(hash)))
    return compiled;

  const kept = <T extends Json>(value: T): T => mapStrings(value, (text) => text.replace(cdkStore, 'cdkd-$1'));
  return {
    ...compiled,
    resources: mapValues(compiled.resources, (resource, address) =>
      mentions(state.resources.get(address)?.properties, cdkStore)
        ? resource
        : { ...resource, properties: kept(resource.properties) },
    ),
    scopes: mapValues(compiled.scopes, (scope) => ({
      ...scope,
      outputs: mapValues(scope.outputs, (output) => ({ ...output, value: kept(output.value) })),
    })),
  };
}

function mentions(value: Json | undefined, store: RegExp): boolean {
  return stringsIn(value).some((text) => text.search(store) >= 0);
}

function hashesIn(value: Json): string[] {
  return stringsIn(value).flatMap((text) => text.match(ASSET_HASH) ?? []);
}
