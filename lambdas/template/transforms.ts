import { isObject, own, type Json, type JsonObject } from '../contract/json';

export const LANGUAGE_EXTENSIONS = 'AWS::LanguageExtensions';
export const TRANSFORM = 'Fn::Transform';

/** True when CloudFormation must expand the template before it can be compiled. */
export function needsMacroExpansion(template: JsonObject): boolean {
  return macrosIn(template).length > 0;
}

export function usesLanguageExtensions(template: JsonObject): boolean {
  return namesOf(template.Transform).includes(LANGUAGE_EXTENSIONS);
}

/** The distinct macros that a template calls, in its `Transform` section or by `Fn::Transform` anywhere. */
export function macrosIn(template: JsonObject): string[] {
  const names = new Set(namesOf(template.Transform).filter((name) => name !== LANGUAGE_EXTENSIONS));
  const nodes: Json[] = [template];
  for (let node = nodes.pop(); node !== undefined; node = nodes.pop()) {
    if (typeof node !== 'object' || node === null) continue;
    if (isObject(node)) for (const name of namesOf(own(node, TRANSFORM))) names.add(name);
    for (const member of Object.values(node)) nodes.push(member);
  }
  return [...names];
}

function namesOf(transform: Json | undefined): string[] {
  if (transform === undefined) return [];
  return (Array.isArray(transform) ? transform : [transform]).map((entry) => {
    const name = isObject(entry) ? entry.Name : entry;
    return typeof name === 'string' ? name : '(unnamed)';
  });
}
