/**
 * Nested stacks are flattened into their top-level stack. A resource's address is its logical id after those of the
 * nested stacks around it: `Queue`, `Child~Queue`. A scope is the address of a nested stack, or '' for the top.
 */
export const NESTED_STACK = 'AWS::CloudFormation::Stack';
export const CDK_METADATA = 'AWS::CDK::Metadata';

export function addressIn(scope: string, logicalId: string): string {
  return scope === '' ? logicalId : `${scope}~${logicalId}`;
}

export function scopeOf(address: string): string {
  return address.slice(0, Math.max(0, address.lastIndexOf('~')));
}

export function logicalIdOf(address: string): string {
  return address.slice(address.lastIndexOf('~') + 1);
}

/** The nested stacks around an address, innermost first. */
export function enclosing(address: string): string[] {
  const scope = scopeOf(address);
  return scope === '' ? [] : [scope, ...enclosing(scope)];
}

/** Whether an address lies inside a scope, at any depth. A nested stack's own row lies outside it. */
export function isWithin(address: string, scope: string): boolean {
  return scope === '' ? address !== '' : address.startsWith(`${scope}~`);
}

/** The top-level stack of a record's name. */
export function topLevelOf(name: string): string {
  return name.split('~')[0] ?? '';
}

/** The name of a scope's state record: `Parent`, `Parent~Child`. */
export function recordName(stack: string, scope: string): string {
  return scope === '' ? stack : `${stack}~${scope}`;
}

/** The output that an attribute of a nested stack stands for: `Url` for `Outputs.Url`. */
export function outputNameIn(attribute: string): string {
  return attribute.replace(/^Outputs\./, '');
}
