import { loadAwsServiceSpecSync } from '@aws-cdk/aws-service-spec';

export const spec: any = loadAwsServiceSpecSync();

export const resourceOf = (type: string) => spec.lookup('resource', 'cloudFormationType', 'equals', type)[0];

/** A value for every one of these properties, at every depth. */
export const sampleOf = (properties: any): any =>
  Object.fromEntries(Object.entries<any>(properties).map(([name, { type }]) => [name, sample(type)]));
const sample = (type: any): any => {
  if (type.type === 'ref') return sampleOf(spec.get('typeDefinition', type.reference.$ref).properties);
  if (type.type === 'array') return [sample(type.element)];
  if (type.type === 'map') return { key: sample(type.element) };
  if (type.type === 'union') return sample({ type: 'json' });
  return { string: 'x', integer: 1, boolean: true, json: { a: 1 }, tag: { Key: 'k', Value: 'v' } }[type.type as string];
};
