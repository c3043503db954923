/** The pattern of a sealed value, without capture groups. */
export const SEALED = String.raw`\{\{resolve:sealed:[\w-]+:[\w-]+\}\}`;

/** Any dynamic reference. It may hold sealed ones, as when a secret's name is built from a `NoEcho` parameter. */
export const REFERENCE = new RegExp(String.raw`(\{\{resolve:[^{}]*(?:${SEALED}[^{}]*)*\}\})`);

export function hasReference(text: string): boolean {
  return REFERENCE.test(text);
}
