import { NESTED_STACK } from '../../contract/address';
import { isObject, type Json, type JsonObject, mapValues, own, stringsIn } from '../../contract/json';
import { isMasked } from '../../contract/sealing';
import type { ResourceRecord } from '../../contract/state';
import type { HandedStack } from '../../plan/handover';
import { toTagList } from '../../providers/shared/tags';
import { templateHash } from '../../store/template-hash';
import { resourcesOf } from '../import/source';
import { SealedParameters } from './sealed-parameters';

// The templates that CloudFormation is given. They keep the app's own properties and add no names: a resource is found
// by its identifier, and is replaced only when a later template differs from the one that it was imported with.

/** Stands in a stack that has nothing to import, because a stack needs one resource. */
const FIRST_PLACEHOLDER = 'CdkwaveExportBegun';
/** Only the retaining template has it. So it shows how far a stack has come, and makes both updates real changes. */
export const RETAINING_PLACEHOLDER = 'CdkwaveExportRetains';

const RETAINED = { DeletionPolicy: 'Retain', UpdateReplacePolicy: 'Retain' };
const PLACEHOLDER = { Type: 'AWS::CloudFormation::WaitConditionHandle', ...RETAINED };
const IMPORTED_SECTIONS = ['Description', 'Parameters', 'Mappings', 'Conditions', 'Rules'];

export function isPlaceholder(logicalId: string): boolean {
  return logicalId === FIRST_PLACEHOLDER || logicalId === RETAINING_PLACEHOLDER;
}

export function templateKey(template: JsonObject): string {
  return `cdkwave-export/${templateHash(template)}.json`;
}

/** What one stack's templates are made from. */
export interface Material extends Pick<HandedStack, 'parameters' | 'tags'> {
  /** As it was deployed. */
  template: JsonObject;
  /** The records of what is imported, by logical id. Nested stacks are not among them. */
  imported: Map<string, ResourceRecord>;
  /** By logical id. */
  nested: Map<string, HandedStack>;
  /** A nested stack may import another's export, which CloudFormation does not have until later. */
  hasNestedExports: boolean;
  urlOf(template: JsonObject): string;
}

export function templatesFor(given: Material): Pick<HandedStack, 'parameters' | 'importing' | 'retaining' | 'final'> {
  const { template, parameters } = withoutSealedDefaults(given.template, given.parameters);
  const material = { ...given, template };
  const sealed = new SealedParameters();
  const importing = sealed.lift(importingTemplate(material));
  const retaining = sealed.lift({
    ...template,
    Resources: { ...retained(withRows(material, 'retaining')), [RETAINING_PLACEHOLDER]: PLACEHOLDER },
  });
  const final = sealed.lift({ ...template, Resources: withRows(material, 'final') });
  return { importing, retaining, final, parameters: { ...parameters, ...sealed.values } };
}

/** Those of a stack's parameters that one of its templates declares. */
export function parametersFor(template: JsonObject, parameters: Record<string, string>): Record<string, string> {
  const declared = isObject(template.Parameters) ? template.Parameters : {};
  return Object.fromEntries(Object.entries(parameters).filter(([name]) => Object.hasOwn(declared, name)));
}

/** A sealed default becomes a given value. Any parameter with a sealed value becomes `NoEcho`, as a nested one may not be. */
function withoutSealedDefaults(
  template: JsonObject,
  given: Record<string, string>,
): { template: JsonObject; parameters: Record<string, string> } {
  if (!isObject(template.Parameters)) return { template, parameters: given };
  const parameters = { ...given };
  const Parameters = mapValues(template.Parameters, (declaration, name) => {
    if (!isObject(declaration)) return declaration;
    const { Default, ...rest } = declaration;
    const isSealed = typeof Default === 'string' && isMasked(Default);
    if (isSealed && !Object.hasOwn(given, name)) parameters[name] = Default;
    return { ...(isSealed ? rest : declaration), ...(isMasked(own(parameters, name) ?? '') && { NoEcho: true }) };
  });
  return { template: { ...template, Parameters }, parameters };
}

/** The resources, with each nested stack pointing at our copy of its template, and given what that has no default for. */
function withRows(material: Material, stage: 'retaining' | 'final'): JsonObject {
  const { Resources } = material.template;
  return mapValues(isObject(Resources) ? Resources : {}, (row, logicalId) => {
    const nested = material.nested.get(logicalId);
    if (!nested || !isObject(row)) return row;
    const properties = isObject(row.Properties) ? row.Properties : {};
    const passed = {
      ...parametersFor(nested[stage], nested.parameters),
      ...(isObject(properties.Parameters) && properties.Parameters),
    };
    const Parameters = Object.keys(passed).length > 0 && { Parameters: passed };
    return { ...row, Properties: { ...properties, TemplateURL: material.urlOf(nested[stage]), ...Parameters } };
  });
}

/** An `Fn::ForEach` is a list, whose last item holds more resources. */
function retained(resources: JsonObject): JsonObject {
  return mapValues(resources, (each) => {
    if (Array.isArray(each)) return each.map((item, place) => (place === 2 && isObject(item) ? retained(item) : item));
    return isObject(each) ? { ...each, ...RETAINED } : each;
  });
}

/** A transformed template does not list its resources one by one, so the records stand in for it. */
function importingTemplate(material: Material): JsonObject {
  const { imported, nested, hasNestedExports } = material;
  const template = material.template.Transform ? {} : material.template;
  const declared = resourcesOf(template);
  const absent = new Set(Object.keys(declared).filter((logicalId) => !imported.has(logicalId)));
  const isUsable = (value: Json): boolean =>
    !mentionsAny(value, absent) && !(hasNestedExports && JSON.stringify(value).includes('"Fn::ImportValue"'));

  const resources = [...imported].map(([logicalId, record]): [string, Json] => {
    const { Properties = record.properties, Metadata } = own(declared, logicalId) ?? {};
    const properties = usableProperties(Properties, record.properties, isUsable);
    const metadata = Metadata !== undefined && isUsable(Metadata) && { Metadata };
    return [logicalId, { Type: record.resourceType, Properties: properties, ...metadata, ...RETAINED }];
  });
  const rows = [...nested].map(([logicalId, { retaining, parameters, tags }]): [string, Json] => {
    const Properties = {
      TemplateURL: material.urlOf(retaining),
      Parameters: parametersFor(retaining, parameters),
      // CloudFormation checks them against those that the stack has.
      ...(Object.keys(tags).length > 0 && { Tags: toTagList(tags) as Json }),
    };
    return [logicalId, { Type: NESTED_STACK, Properties, ...RETAINED }];
  });
  return {
    ...Object.fromEntries(Object.entries(template).filter(([section]) => IMPORTED_SECTIONS.includes(section))),
    Resources: {
      ...(imported.size === 0 && { [FIRST_PLACEHOLDER]: PLACEHOLDER }),
      ...Object.fromEntries([...resources, ...rows]),
    },
  };
}

/** A property that reads what CloudFormation does not have yet is given the value that was deployed. */
function usableProperties(written: Json, recorded: JsonObject, isUsable: (value: Json) => boolean): Json {
  if (isUsable(written)) return written;
  if (!isObject(written) || Object.hasOwn(written, 'Fn::If')) return recorded;
  return Object.fromEntries(
    Object.entries(written).flatMap(([name, value]) => {
      const used = isUsable(value) ? value : own(recorded, name);
      return used === undefined ? [] : [[name, used]];
    }),
  );
}

/** Whether a value may refer to one of these names. A text that only looks so does no harm. */
export function mentionsAny(value: Json | undefined, names: Set<string>): boolean {
  return stringsIn(value).some((text) =>
    [text, ...[...text.matchAll(/\$\{\s*([^}\s]+)/g)].map(([, name = '']) => name)].some((each) =>
      names.has(each.split('.')[0] ?? ''),
    ),
  );
}
