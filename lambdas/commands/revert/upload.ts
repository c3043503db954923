import { recordName } from '../../contract/address';
import type { Problem } from '../../contract/errors';
import { type JsonObject, jsonObject, mapStrings, sameValue } from '../../contract/json';
import type { StackRef } from '../../contract/keys';
import { inParallel } from '../../contract/parallel';
import type { StackUpload } from '../../contract/request';
import { isMasked } from '../../contract/sealing';
import { type KeptTemplate, type StackVersion, unshelved } from '../../contract/stack-versions';
import { urlOf } from '../../store/objects';
import type { StateBucket } from '../../store/state-bucket';
import { templateHash } from '../../store/template-hash';

/** A version as the CLI would have uploaded it, with what stands in the way of using it. */
export async function uploadFor(
  state: StateBucket,
  stack: StackRef,
  kept: StackVersion,
): Promise<{ upload: StackUpload; problems: Problem[] }> {
  const version = unshelved(kept);
  const problems: Problem[] = [];
  const templates = await inParallel(version.templates, async (each): Promise<[string, JsonObject]> => {
    const where = recordName(stack.name, each.scope);
    const key = state.keys.template(stack, each.templateHash);
    const stored = await state.objects.get(key);
    const template = stored && state.parse(key, stored.body, jsonObject);
    if (!template || templateHash(template) !== each.templateHash) {
      const fault = template ? 'has been edited' : 'is gone';
      const message = `Its template, ${urlOf(state.objects, key)}, ${fault}. Restore it from an earlier version in S3. If scrub has purged those, deploy the earlier app instead.`;
      problems.push({ where, message });
      return [each.scope, {}];
    }
    const unknown = (at: string): void => {
      const message = `The sealed value at ${at} was not kept, because an earlier release deployed this version.`;
      problems.push({ where, message });
    };
    return [each.scope, withSealedValues(template, each, version, unknown)];
  });
  const upload = {
    templates: Object.fromEntries(templates),
    paths: Object.fromEntries(version.templates.flatMap(({ paths = {} }) => Object.entries(paths))),
    parameters: version.parameters,
    tags: version.stackTags,
    notificationArns: version.notificationArns,
  };
  return { upload, problems };
}

/** The file has the sealed values of the first deploy that used it, which may not be this version's. */
function withSealedValues(
  template: JsonObject,
  { scope, sealed = [] }: KeptTemplate,
  { parameters }: StackVersion,
  unknown: (at: string) => void,
): JsonObject {
  return mapStrings(template, (text, at) => {
    if (!isMasked(text)) return text;
    const kept = sealed.find((each) => sameValue(each.at, at));
    const isUnused = scope === '' && at[0] === 'Parameters' && Object.hasOwn(parameters, at[1] ?? '');
    if (!kept && !isUnused) unknown(at.join('.'));
    return kept?.value ?? text;
  });
}
