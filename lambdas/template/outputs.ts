import type { Json, JsonObject } from '../contract/json';
import { type CompiledOutput, UNKNOWN } from './compiled';
import { exists } from './conditions';
import { checkReferences, evaluate } from './evaluate';
import { MAX_NAME_LENGTH } from './limits';
import { checkNestedOutputs, knownText } from './names';
import { attempt, keep, placeIn, report, siteAt, type Scope, type Site } from './scope';
import { checkName, outputShape, parseDeclaration } from './shape';
import { canDefer, defer } from './turn';
import { fail, show, toExpression } from './values';

/** Call it once the template's nested stacks are compiled. */
export function compileOutputs(scope: Scope, section: JsonObject): Record<string, CompiledOutput> {
  const outputs = new Map<string, CompiledOutput>();
  for (const [name, node] of Object.entries(section)) {
    const site = siteAt(scope, placeIn(scope, 'Outputs', name));
    checkName(site, name);
    const declared = parseDeclaration(site, outputShape, node);
    const wanted = declared && exists(site, declared.Condition);
    // One that has a problem is listed, so that its readers are not reported as well.
    if (!declared || wanted === undefined) outputs.set(name, { value: null });
    if (!declared || !wanted) continue;

    const exportName = declared.Export && attempt(site, 'Export.Name', () => claimExport(site, declared.Export?.Name));
    const undecided: CompiledOutput['undecided'] = [];
    if (site.tentative) undecided.push('Condition');
    if (declared.Export && typeof exportName !== 'string' && canDefer(scope)) {
      defer(scope, 'an export name');
      undecided.push('Export');
    }
    outputs.set(name, {
      ...(site.tentative ? { value: UNKNOWN } : valueOf(site, declared.Value)),
      ...(typeof exportName === 'string' && { exportName }),
      ...(undecided.length > 0 && { undecided }),
    });
  }
  return Object.fromEntries(outputs);
}

function valueOf(place: Site, node: Json): CompiledOutput {
  const unresolved: string[] = [];
  const site = { ...place, unresolved };
  const value = evaluate(site, node, 'Value') ?? null;
  keep(site, value);
  if (value === null) report(site, 'Value', 'an output needs a value. To leave it out, give it a Condition.');
  checkReferences(site, value, 'Value');
  checkNestedOutputs(site);
  if (unresolved.length > 0) return { value: null, unresolved: [...new Set(unresolved)].join(' ') };
  return { value: toExpression(value) };
}

function claimExport(site: Site, node: Json | undefined): string | undefined {
  const name = knownText(site, evaluate(site, node ?? null, 'Export.Name'), 'An export name');
  if (name === undefined) return undefined;
  if (!/^[A-Za-z0-9:-]+$/.test(name) || name.length > MAX_NAME_LENGTH) {
    fail(`${show(name)} must be 1 to ${MAX_NAME_LENGTH} letters, digits, colons and hyphens. Rename the export.`);
  }
  if (site.tentative) return name;
  const { exports } = site.scope.compilation;
  const other = exports.get(name);
  if (other !== undefined) fail(`${show(name)} is also exported by ${other}. Rename one of the two exports.`);
  exports.set(name, site.where);
  return name;
}
