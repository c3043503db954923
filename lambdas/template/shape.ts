import * as z from 'zod';
import { isObject, json, jsonObject, own, type Json, type JsonObject } from '../contract/json';
import { MAX_MAPPING_KEYS, MAX_NAME_LENGTH } from './limits';
import { placeIn, report, siteAt, type Scope, type Site } from './scope';
import { macrosIn, TRANSFORM } from './transforms';
import { show } from './values';

const scalar = z.union([z.string(), z.number(), z.boolean()], 'expected text, a number or a boolean').transform(String);
const number = z.union([z.number(), z.string().trim().min(1)], 'expected a number').pipe(z.coerce.number());

export const parameterShape = z.object({
  Type: z.string(),
  Default: z.union([scalar, z.array(scalar).transform((items) => items.join(','))], 'expected text').optional(),
  NoEcho: scalar.transform((text) => text.toLowerCase() === 'true').optional(),
  AllowedValues: z.array(scalar).optional(),
  AllowedPattern: z.string().optional(),
  MinLength: number.optional(),
  MaxLength: number.optional(),
  MinValue: number.optional(),
  MaxValue: number.optional(),
  ConstraintDescription: z.string().optional(),
  Description: z.string().optional(),
});
export type ParameterDeclaration = z.infer<typeof parameterShape>;

export const resourceShape = z.object({
  Type: z.string().min(1),
  Properties: jsonObject.nullish(),
  Condition: json.optional(),
  DependsOn: json.optional(),
  DeletionPolicy: json.optional(),
  UpdateReplacePolicy: json.optional(),
  Metadata: json.optional(),
  CreationPolicy: json.optional(),
  UpdatePolicy: json.optional(),
  Description: json.optional(),
  Version: json.optional(),
});
export type ResourceDeclaration = z.infer<typeof resourceShape>;

export const outputShape = z.object({
  Value: json,
  Export: z.strictObject({ Name: json }).optional(),
  Condition: json.optional(),
  Description: json.optional(),
});

export const ruleShape = z.object({
  RuleCondition: json.optional(),
  Assertions: z.array(z.object({ Assert: json, AssertDescription: z.string().optional() })),
});

const SECTIONS = ['Parameters', 'Mappings', 'Conditions', 'Rules', 'Resources', 'Outputs'] as const;
const OTHER_KEYS = ['AWSTemplateFormatVersion', 'Description', 'Metadata', 'Transform', TRANSFORM];

export function checkSections(scope: Scope, template: JsonObject): void {
  const site = siteAt(scope, placeIn(scope));
  for (const macro of macrosIn(template)) {
    report(site, '', `The macro ${show(macro)} was not expanded. Remove it, or deploy the expanded template.`);
  }
  for (const [key, value] of Object.entries(template)) {
    if (SECTIONS.some((section) => section === key)) {
      if (!isObject(value) && value !== null) report(site, key, 'expected an object. Correct the section.');
    } else if (!OTHER_KEYS.includes(key)) {
      report(site, '', `${show(key)} is not a supported section. Use one of ${SECTIONS.join(', ')}, or remove it.`);
    }
  }
  if ((template.AWSTemplateFormatVersion ?? '2010-09-09') !== '2010-09-09') {
    report(site, 'AWSTemplateFormatVersion', 'the only version is "2010-09-09". Use that, or leave it out.');
  }
}

export function sectionOf(template: JsonObject, name: (typeof SECTIONS)[number]): JsonObject {
  const section = own(template, name);
  return isObject(section) ? Object.fromEntries(Object.entries(section).filter(([key]) => key !== TRANSFORM)) : {};
}

export function checkName(site: Site, name: string): boolean {
  if (/^[A-Za-z0-9]+$/.test(name) && name.length <= MAX_NAME_LENGTH) return true;
  report(site, '', `The logical id ${show(name)} must be 1 to ${MAX_NAME_LENGTH} letters and digits. Rename it.`);
  return false;
}

/** Reports all that is wrong with a declaration. One whose only fault is an unknown key is still returned. */
export function parseDeclaration<S extends z.ZodObject>(site: Site, shape: S, node: Json): z.output<S> | undefined {
  const known = Object.keys(shape.shape);
  for (const key of isObject(node) ? Object.keys(node) : []) {
    if (known.includes(key) || key === TRANSFORM) continue;
    report(site, '', `${show(key)} is not allowed here. Use one of ${known.join(', ')}, or remove it.`);
  }
  const parsed = shape.safeParse(node, { reportInput: true });
  for (const issue of parsed.error?.issues ?? []) {
    const fault = issue.input === undefined ? 'it is missing. Add it.' : `${issue.message}. Correct it.`;
    report(site, issue.path.join('.'), fault);
  }
  return parsed.data;
}

export function readMappings(scope: Scope, section: JsonObject): void {
  for (const [name, mapping] of Object.entries(section)) {
    const site = siteAt(scope, placeIn(scope, 'Mappings', name));
    checkName(site, name);
    const valid = isObject(mapping) && Object.values(mapping).every(isObject);
    if (!valid) {
      report(site, '', 'A mapping must have two levels of keys. Write { "Key": { "Name": value } }.');
    } else if ([mapping, ...Object.values(mapping)].some((keys) => Object.keys(keys ?? {}).length > MAX_MAPPING_KEYS)) {
      report(site, '', `A level of the mapping has more keys than the limit of ${MAX_MAPPING_KEYS}. Split it.`);
    }
    scope.mappings.set(name, valid ? mapping : undefined);
  }
}
