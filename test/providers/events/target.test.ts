import { fromApi, target, toApi } from '../../../lambdas/providers/events/target';
import { resourceOf, spec } from '../../support/service-spec';

const sampleOf = (properties: any): any =>
  Object.fromEntries(Object.entries<any>(properties).map(([name, { type }]) => [name, sample(type)]));
const sample = (type: any): any => {
  if (type.type === 'ref') return sampleOf(spec.get('typeDefinition', type.reference.$ref).properties);
  if (type.type === 'array') return [sample(type.element)];
  if (type.type === 'map') return { key: sample(type.element) };
  return { string: 'x', integer: 1, boolean: true, tag: { Key: 'k', Value: 'v' } }[type.type as string];
};

test("every field of a rule's target survives the way to the API's names and back", () => {
  const [full] = sample(resourceOf('AWS::Events::Rule').properties.Targets.type);
  expect(fromApi(toApi(target.parse(full)))).toEqual(full);
});
