import * as z from 'zod';
import { directProviders } from '../../lambdas/providers';
import { env } from '../support/provider';
import { resourceOf, sampleOf, spec } from '../support/service-spec';
import { without } from './messaging-and-settings';

/** Every path of keys in a JSON Schema, such as `Targets.Id`. */
function schemaPaths(node: any, path: string[] = []): string[][] {
  const {
    properties = {},
    items,
    prefixItems = [],
    anyOf = [],
    oneOf = [],
    allOf = [],
    additionalProperties,
  } = node ?? {};
  const inner = [items, additionalProperties, ...prefixItems, ...anyOf, ...oneOf, ...allOf].filter(Boolean);
  return [
    ...Object.entries(properties).flatMap(([name, child]) => [[...path, name], ...schemaPaths(child, [...path, name])]),
    ...inner.flatMap((child) => schemaPaths(child, path)),
  ];
}

function objectsIn(node: any): any[] {
  if (typeof node !== 'object' || node === null) return [];
  return [...(node.type === 'object' && node.properties ? [node] : []), ...Object.values(node).flatMap(objectsIn)];
}

function specHas(type: any, path: string[]): boolean {
  const [name, ...rest] = path;
  if (name === undefined || type.type === 'json') return true;
  if (type.type === 'array' || type.type === 'map') return specHas(type.element, path);
  if (type.type === 'union') return type.types.some((each: any) => specHas(each, path));
  if (type.type === 'tag') return name === 'Key' || name === 'Value';
  const property = (type.type === 'ref' ? spec.get('typeDefinition', type.reference.$ref) : type).properties?.[name];
  // A property's earlier types still work in templates.
  return !!property && [property.type, ...(property.previousTypes ?? [])].some((each) => specHas(each, rest));
}

/** Names that a provider answers to though CloudFormation does not. */
const EXTRA_ATTRIBUTES: Record<string, string> = {
  'AWS::DynamoDB::Table': 'TableName',
  'AWS::IAM::Policy': 'PolicyName',
  'AWS::Lambda::Function': 'FunctionName',
  // The registry has this one.
  'AWS::Logs::LogGroup': 'LogGroupArn',
};

describe.each(directProviders)('$type', (provider) => {
  const { type, schema, naming, tagProperty, echoes = {}, volatile = [] } = provider;
  const { properties, attributes } = resourceOf(type);
  const described = z.toJSONSchema(schema, { unrepresentable: 'any' });
  const paths = schemaPaths(described);

  test('takes only properties that the service spec has, and refuses others at every depth', () => {
    expect(paths.length > 0).toBe(Object.keys(properties).length > 0);
    expect(paths.filter((path) => !specHas({ properties }, path)).map((path) => path.join('.'))).toEqual([]);
    expect(objectsIn(described).filter((each) => each.additionalProperties !== false)).toEqual([]);
    expect(schema.safeParse({ Unknown: 1 }).error!.issues).toContainEqual(
      expect.objectContaining({ code: 'unrecognized_keys' }),
    );
  });

  test('takes every required property, and the ones that it names', () => {
    const required = Object.keys(properties).filter((name) => properties[name].required);
    // A global table's tags are its replica's.
    const named = [
      naming?.property,
      type === 'AWS::DynamoDB::GlobalTable' ? undefined : tagProperty,
      ...Object.values(echoes),
    ];
    expect(paths.map((path) => path.join('.'))).toEqual(
      expect.arrayContaining([...required, ...named.filter(Boolean)]),
    );
  });

  // That a resource gets every attribute is checked by the conformance test.
  test('names only attributes that the service spec has', () => {
    const derived = Object.keys({ ...provider.attributesOf?.('id', env), ...echoes });
    const known = [
      'Ref',
      EXTRA_ATTRIBUTES[type],
      ...Object.keys(attributes).flatMap((name) => [name, name.split('.')[0]]),
    ];
    expect([...derived, ...(volatile === 'all' ? [] : volatile)].filter((name) => !known.includes(name))).toEqual([]);
  });

  test('has what its recovery needs', () => {
    const { recovery } = provider;
    const needs = { name: ['find', 'naming'], tag: ['find', 'tagProperty'], repeat: [], none: [] }[recovery];
    expect([...needs, ...(provider.slots ? ['occupied'] : [])].filter((name) => !(name in provider))).toEqual([]);
  });
});

/** These never need Cloud Control, or a read for an attribute. */
const WHOLE = /^AWS::(SSM::Parameter|SQS::|SNS::|Logs::LogGroup|SecretsManager::Secret$|Events::Rule)/;

describe.each(directProviders.filter(({ type }) => WHOLE.test(type)))('$type, which is whole,', (provider) => {
  const { properties, attributes } = resourceOf(provider.type);

  test('takes every property', () => {
    const full = sampleOf(properties);
    const variants =
      'SecretString' in full ? [without(full, 'SecretString'), without(full, 'GenerateSecretString')] : [full];
    for (const each of variants) expect(provider.schema.parse(each)).toEqual(each);
  });

  test('has every attribute', () => {
    const known = Object.keys({ ...provider.attributesOf!('id', env), ...provider.echoes });
    expect(known).toEqual(expect.arrayContaining(Object.keys(attributes)));
  });
});
