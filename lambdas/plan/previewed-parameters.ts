import { KNOWN_AFTER_DEPLOY } from '../contract/changes';
import type { PublicParameter } from '../contract/lookups';
import { hasReference } from '../contract/references';
import { MASK } from '../contract/sealing';
import { parameterOf } from '../providers/catalog';
import { addressOf } from './disclose';
import { UNKNOWN_PARAMETER } from './parameter-writes';
import type { Plan } from './plan';

/** What these plans leave in an SSM parameter that they name. Undefined if none of them writes it. */
export function parameterLeftBy(plans: Plan[], name: string): PublicParameter | undefined {
  const bare = (text: string): string => text.replace(/^\//, '');
  for (const plan of plans) {
    for (const change of plan.changes.resources) {
      const step = change.action === 'delete' ? undefined : plan.steps[addressOf(plan, change)];
      const written = step && parameterOf(step.resource.type, step.resource.properties);
      if (typeof written?.name !== 'string' || bare(written.name) !== bare(name)) continue;
      const { after = written.value } = change.properties.find((each) => each.name === written.valueProperty) ?? {};
      const isPlain =
        typeof after === 'string' && after !== MASK && !after.includes(KNOWN_AFTER_DEPLOY) && !hasReference(after);
      return isPlain ? { type: written.isList ? 'StringList' : 'String', value: after } : UNKNOWN_PARAMETER;
    }
  }
  return undefined;
}
