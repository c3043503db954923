import type { Naming } from '../provider';

// Deployments and integrations have no name, tags or client token. A generated name at the end of the description
// is the only thing by which one can be found when the answer to its create is lost.

export const MARK: Naming<unknown> = { maxLength: 24 };

export function marked(description: string | undefined, name: string): string {
  return [description, `[cdkwave:${name}]`].filter(Boolean).join(' ');
}

export function hasMark(description: string | undefined, name: string): boolean {
  return description?.endsWith(marked(undefined, name)) ?? false;
}

export function unmarked(description: string | undefined): string | undefined {
  return description?.replace(/ ?\[cdkwave:[\w-]+\]$/, '');
}
