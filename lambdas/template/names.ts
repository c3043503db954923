import { addressIn, NESTED_STACK, recordName } from '../contract/address';
import { own } from '../contract/json';
import { hasReference } from '../contract/references';
import { report, type Scope, type Site, waitsOnResource } from './scope';
import { asReason, atTurn } from './turn';
import { fail, FAILED, isScalar, NO_VALUE, type Optional, Pending, show } from './values';

const PSEUDO_PARAMETERS: Record<string, (scope: Scope) => Optional> = {
  'AWS::AccountId': (scope) => scope.compilation.input.env.account,
  'AWS::Region': (scope) => scope.compilation.input.env.region,
  'AWS::Partition': (scope) => scope.compilation.input.env.partition,
  'AWS::URLSuffix': (scope) => scope.compilation.input.env.urlSuffix,
  'AWS::StackName': (scope) => recordName(scope.compilation.input.stackName, scope.address).replaceAll('~', '-'),
  'AWS::StackId': (scope) => scope.compiled.stackId,
  'AWS::NotificationARNs': (scope) => scope.notificationArns,
  [NO_VALUE]: () => undefined,
};

export const OUTPUTS = 'Outputs.';

export function isDeclared(scope: Scope, name: string): boolean {
  return Object.hasOwn(PSEUDO_PARAMETERS, name) || scope.parameters.has(name) || Boolean(scope.resources?.has(name));
}

export function ref(site: Site, name: string): Optional {
  const pseudo = own(PSEUDO_PARAMETERS, name);
  if (pseudo) return pseudo(site.scope);
  const parameter = site.scope.parameters.get(name);
  if (parameter) return parameter.value;
  const type = readResource(site, name, 'a parameter or a resource');
  return type === undefined ? FAILED : new Pending('Ref', addressIn(site.scope.address, name));
}

export function getAtt(site: Site, name: string, attribute: string, at: string): Pending {
  const type = readResource(site, name, 'a resource');
  if (type === undefined) return FAILED;
  if (attribute === '') fail(`Fn::GetAtt of ${show(name)} names no attribute. Write [resource, attribute].`);
  const address = addressIn(site.scope.address, name);
  if (type === NESTED_STACK && attribute.startsWith(OUTPUTS)) {
    site.nestedOutputs.push({ address, output: attribute.slice(OUTPUTS.length), at });
  }
  return new Pending('Fn::GetAtt', [address, attribute]);
}

/** The resource's type, or `undefined` when it has a problem of its own. */
function readResource(site: Site, name: string, expected: string): string | undefined {
  const { resources } = site.scope;
  if (!resources) fail(`${show(name)} is not a parameter, and resources cannot be read here. Declare a parameter.`);
  const found = resources.get(name);
  if (!found) fail(`${show(name)} is not ${expected} of this template. Correct the name, or declare it.`);
  if (found.is === 'absent') {
    fail(
      `${show(name)} is not created, because its condition ${show(found.condition)} is false. ` +
        'Put the reference inside an Fn::If, or use the same condition here.',
    );
  }
  site.reads.add(name);
  return found.is === 'present' ? found.type : undefined;
}

/** Call it once the nested stacks of the site's template are compiled. */
export function checkNestedOutputs(site: Site): void {
  for (const { address, output, at } of site.nestedOutputs) {
    const { outputs, deferred } = own(site.scope.compilation.stack.scopes, address) ?? {};
    if (!outputs || deferred?.incomplete) continue;
    const found = own(outputs, output);
    const subject = `The output ${show(output)} of the nested stack ${address}`;
    if (!found) {
      report(site, at, `${subject} does not exist, or its condition is false. Correct the name, or add the output.`);
    } else if (found.unresolved !== undefined) {
      const message = `${subject} has no value. ${found.unresolved}`;
      if (site.unresolved) site.unresolved.push(message);
      else report(site, at, message);
    }
  }
}

/**
 * A value that is needed now, and may be stored and shown, such as a name to look up. Gives `undefined` when the value
 * has failed already, or is decided at its nested stack's turn.
 */
export function knownText(site: Site, given: Optional, what: string): string | undefined {
  const value = atTurn(site.scope, given, asReason(what));
  if (value === FAILED) return undefined;
  if (value instanceof Pending) fail(waitsOnResource(what));
  if (!isScalar(value)) fail(`${what} must be text, but is ${show(value)}. Correct it.`);
  if (hasReference(String(value))) {
    fail(`${what} cannot come from a NoEcho parameter or a dynamic reference. Use a plain value.`);
  }
  return String(value);
}
