import { isDeeperThan, isObject, type Json, type JsonObject, MAX_INPUT_DEPTH } from '../contract/json';
import { SEALED_REFERENCE } from '../contract/sealing';

export const MAX_TEMPLATE_BYTES = 1024 * 1024;
export const MAX_TREE_RESOURCES = 2500;
/** Inside one another. */
export const MAX_NESTED_STACKS = 20;
export const MAX_NAME_LENGTH = 255;
/** A construct's path is in every event about it, and a search for moves hashes each of its beginnings. */
export const MAX_PATH_LENGTH = 2000;
export const MAX_PARAMETER_BYTES = 4096;
export const MAX_MAPPING_KEYS = 200;
const MAX_DESCRIPTION_BYTES = 1024;
export const MAX_TREE_BYTES = 10 * MAX_TEMPLATE_BYTES;

const SECTIONS: [section: string, most: number, remedy: string][] = [
  ['Resources', 500, 'Move some to another stack or a nested stack.'],
  ['Parameters', 200, 'Merge some into lists, or use mappings.'],
  ['Outputs', 200, 'Remove some, or split the stack.'],
  ['Mappings', 200, 'Merge some, or split the stack.'],
];

/** A template that exceeds one of these is not looked at any further. */
export function exceededLimits(template: JsonObject): string[] {
  const messages = SECTIONS.flatMap(([section, most, remedy]) => {
    const count = countOf(template[section]);
    return count > most ? [`The template has ${count} ${section.toLowerCase()}; the limit is ${most}. ${remedy}`] : [];
  });
  if (typeof template.Description === 'string' && Buffer.byteLength(template.Description) > MAX_DESCRIPTION_BYTES) {
    messages.push(`The description is longer than the limit of ${MAX_DESCRIPTION_BYTES} bytes. Shorten it.`);
  }
  if (isDeeperThan(template, MAX_INPUT_DEPTH))
    return [...messages, `The template nests more than ${MAX_INPUT_DEPTH} levels deep. Flatten it.`];
  const bytes = bytesIn(template);
  if (bytes > MAX_TEMPLATE_BYTES) {
    messages.push(`The template is ${bytes} bytes; the limit is 1 MB. Split the stack, or move text into assets.`);
  }
  return messages;
}

/** A sealed default is longer than what the user wrote, and does not count. */
export function bytesIn(template: JsonObject): number {
  return Buffer.byteLength(JSON.stringify(template).replace(SEALED_REFERENCE, ''));
}

export function exceededTreeSize(bytes: number): string[] {
  if (bytes <= MAX_TREE_BYTES) return [];
  return [
    `The templates of the stack and its nested stacks are ${bytes} bytes; the limit is 10 MB. Move some to another top-level stack.`,
  ];
}

export function exceededTreeLimit(resources: number): string[] {
  if (resources <= MAX_TREE_RESOURCES) return [];
  return [
    `The stack and its nested stacks have ${resources} resources; the limit is ${MAX_TREE_RESOURCES}. ` +
      'Move some to another top-level stack.',
  ];
}

export function countOf(section: Json | undefined): number {
  return isObject(section) ? Object.keys(section).length : 0;
}
