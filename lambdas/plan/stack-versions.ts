import { isWithin, logicalIdOf, scopeOf } from '../contract/address';
import { type JsonObject, mapStrings, own, valueAt } from '../contract/json';
import type { StackUpload } from '../contract/request';
import { isMasked } from '../contract/sealing';
import { type KeptTemplate, shelved, type StackVersion, stackVersion } from '../contract/stack-versions';
import type { StackFacts, StackState } from '../contract/state';

/** What a plan carries for the version that its commit will keep. */
export interface VersionPart extends Pick<StackVersion, 'templates' | 'stackTags' | 'notificationArns'> {
  /** The version that the stack had before the run, if its record does not list it. */
  unlisted?: StackVersion;
}

type Source = Pick<StackUpload, 'templates' | 'paths' | 'tags' | 'notificationArns'>;

/** For the whole tree, or for the nested stack whose turn it is. `hashes` are the templates', by scope. */
export function versionPart(source: Source, hashes: Record<string, string>, state: StackState, turn = ''): VersionPart {
  const templates = Object.entries(hashes)
    .filter(([scope]) => scope === turn || isWithin(scope, turn))
    .map(([scope, hash]) => keptOf(source, scope, hash));
  const unlisted = turn === '' ? unlistedVersion(state) : undefined;
  return shelved({ templates, stackTags: source.tags, notificationArns: source.notificationArns, unlisted });
}

export function keptOf({ templates, paths }: Source, scope: string, templateHash: string): KeptTemplate {
  const template = own(templates, scope) ?? {};
  const sealed: KeptTemplate['sealed'] = [];
  mapStrings(template, (value, at) => (isMasked(value) ? sealed.push({ at, value }) : value));
  const unstated = Object.entries(paths).filter(
    ([address, path]) => scopeOf(address) === scope && path !== statedPath(template, address),
  );
  return {
    scope,
    templateHash,
    ...(unstated.length > 0 && { paths: Object.fromEntries(unstated) }),
    ...(sealed.length > 0 && { sealed }),
  };
}

function statedPath(template: JsonObject, address: string): unknown {
  return valueAt(template, ['Resources', logicalIdOf(address), 'Metadata', 'aws:cdk:path']);
}

/** The versions that a record lists, newest first. A damaged one ends the list, and is never a reason to stop a deploy. */
export function listedVersions({ facts }: StackState): StackVersion[] {
  const stored = facts.get('')?.cdkwave?.versions;
  const parsed = (Array.isArray(stored) ? stored : []).map((each) => stackVersion.safeParse(each).data);
  const damaged = parsed.indexOf(undefined);
  return parsed.slice(0, damaged < 0 ? undefined : damaged).flatMap((each) => each ?? []);
}

/** The stack's present version as far as its records tell, if they do not list it. They lack nested sealed values. */
export function unlistedVersion(state: StackState): StackVersion | undefined {
  const top = state.facts.get('');
  const hash = top?.cdkwave?.templateHash;
  if (!top || hash === undefined || hash === topHashOf(listedVersions(state)[0])) return undefined;
  const parameters = givenIn(top);
  const sealedDefaults = Object.entries(top.cdkwave?.parameters ?? {})
    .filter(([name, value]) => !Object.hasOwn(parameters, name) && isMasked(value))
    .map(([name, value]) => ({ at: ['Parameters', name, 'Default'], value }));
  const templates = [...state.facts].flatMap(([scope, { cdkwave }]): KeptTemplate[] => {
    if (cdkwave?.templateHash === undefined) return [];
    const sealed = scope === '' ? sealedDefaults : [];
    return [{ scope, templateHash: cdkwave.templateHash, paths: recordedPaths(state, scope), sealed }];
  });
  const tags = [...state.resources.values()].flatMap(({ cdkwave }) => Object.entries(cdkwave?.stackTags ?? {}));
  return { templates, parameters, stackTags: Object.fromEntries(tags), notificationArns: [] };
}

function recordedPaths({ resources }: StackState, scope: string): Record<string, string> {
  return Object.fromEntries(
    [...resources].flatMap(([address, { cdkwave }]) =>
      cdkwave?.path && scopeOf(address) === scope ? [[address, cdkwave.path]] : [],
    ),
  );
}

export function topHashOf(version: StackVersion | undefined): string | undefined {
  return version?.templates.find(({ scope }) => scope === '')?.templateHash;
}

/** The parameters of a top-level stack that did not follow their defaults. */
export function givenIn({ cdkwave }: StackFacts): Record<string, string> {
  const given = Object.entries(cdkwave?.parameters ?? {}).filter(([name]) => cdkwave?.givenParameters?.includes(name));
  return Object.fromEntries(given);
}

/** A record's facts as a plan would state them. Only the commit adds the versions. */
export function withoutVersions(facts: StackFacts | undefined): StackFacts | undefined {
  if (!facts?.cdkwave) return facts;
  const { versions: _, ...cdkwave } = facts.cdkwave;
  return { ...facts, cdkwave };
}
