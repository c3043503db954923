import { addressIn, enclosing, isWithin, logicalIdOf, recordName, scopeOf } from '../contract/address';
import { own } from '../contract/json';
import { masked } from '../contract/sealing';
import type { CompiledStack } from './compiled';
import { sortGraph } from './graph';
import { referencesIn } from './resolve';
import type { Compilation, OwnExports, Site } from './scope';
import { canDefer, defer } from './turn';
import { fail, FAILED, fromExpression, isScalar, Pending, show, toExpression, type Value } from './values';

// One template of a tree may import what another exports. Both are deployed by one run, so the import is compiled to a
// read of that output, and the reader is put after it. The exports index is not involved.

export function ownExportsOf({ scopes }: CompiledStack): OwnExports {
  const found: OwnExports = { byName: new Map(), unnamedIn: [] };
  for (const [scope, { outputs, deferred }] of Object.entries(scopes)) {
    for (const [name, output] of Object.entries(outputs))
      if (output.exportName !== undefined) found.byName.set(output.exportName, { scope, name, output });
    if (deferred?.incomplete || Object.values(outputs).some(({ undecided }) => undecided?.includes('Export')))
      found.unnamedIn.push(scope);
  }
  return found;
}

/** Sealing one value twice gives two texts, so sealed values are not compared. */
export function sameExports(a: OwnExports | undefined, b: OwnExports): boolean {
  const textOf = ({ byName, unnamedIn }: OwnExports): string =>
    JSON.stringify([
      unnamedIn,
      [...byName].map(([name, { scope, output }]) => [name, scope, { ...output, value: masked(output.value) }]),
    ]);
  return a !== undefined && textOf(a) === textOf(b);
}

/** The value of an export of another template in the tree, or `undefined` if none exports that name. */
export function importOwn(site: Site, exportName: string): Value | undefined {
  const { scope } = site;
  const { compilation } = scope;
  if (!compilation.isTree) return undefined;
  compilation.readsOwnExports = true;
  if (!compilation.ownExports) return FAILED;
  const found = compilation.ownExports.byName.get(exportName);
  if (!found || found.scope === scope.address) return undefined;

  const { output } = found;
  if (output.unresolved !== undefined) {
    const message = `The export ${show(exportName)} has no value. ${output.unresolved}`;
    if (!site.unresolved) fail(message);
    site.unresolved.push(message);
    return FAILED;
  }
  // A stack around the reader ends after it, so the reader cannot wait for its outputs, only for what they read.
  const value = isWithin(scope.address, found.scope)
    ? (fromExpression(output.value) ?? FAILED)
    : new Pending('Fn::GetAtt', [found.scope, `Outputs.${found.name}`]);
  for (const { address } of referencesIn(toExpression(value))) orderAfter(site, address);
  if (output.undecided && canDefer(scope) && !isWithin(found.scope, scope.address))
    return defer(scope, `the import ${show(exportName)}`);
  return isScalar(value) ? String(value) : value;
}

/** Whether an export that is nowhere to be found may yet come from a nested stack before this one. */
export function mayBeExportedLater({ scope }: Site): boolean {
  const others = scope.compilation.ownExports?.unnamedIn.filter(
    (other) => other !== scope.address && !isWithin(other, scope.address),
  );
  return canDefer(scope) && Boolean(others?.length);
}

/** Dependencies lie within one template, so this one goes in the innermost that holds both sides. */
function orderAfter(site: Site, address: string): void {
  const from = site.scope.address;
  const shared = [from, ...enclosing(from), ''].find((scope) => isWithin(address, scope)) ?? '';
  const inShared = (inner: string): string =>
    [inner, ...enclosing(inner)].find((each) => scopeOf(each) === shared) ?? inner;
  if (shared === from) site.reads.add(logicalIdOf(inShared(address)));
  else site.scope.compilation.importOrder.push({ reader: inShared(from), after: inShared(address) });
}

/** Adds the dependencies that imports call for, and reports each cycle that they close. */
export function orderImports({ stack, importOrder, problems, input }: Compilation): void {
  for (const { reader, after } of importOrder) {
    const row = own(stack.resources, reader);
    if (row)
      stack.resources[reader] = {
        ...row,
        dependencies: [...new Set([...row.dependencies, logicalIdOf(after)])].sort(),
      };
  }
  if (importOrder.length === 0 || problems.length > 0) return;
  const edges = Object.entries(stack.resources).map(([address, { dependencies }]): [string, string[]] => [
    address,
    dependencies.map((logicalId) => addressIn(scopeOf(address), logicalId)),
  ]);
  for (const cycle of sortGraph(new Map(edges)).cycles) {
    const paths = cycle.map((address) => own(stack.resources, address)?.path ?? recordName(input.stackName, address));
    problems.push({
      where: paths[0] ?? input.stackName,
      message: `Dependency cycle through Fn::ImportValue: ${paths.join(' → ')}. Remove one import, reference or DependsOn among them.`,
    });
  }
}
