import { fromApi, target, toApi } from '../../../lambdas/providers/events/target';
import { resourceOf, sampleOf } from '../../support/service-spec';

test("every field of a rule's target survives the way to the API's names and back", () => {
  const [full] = sampleOf(resourceOf('AWS::Events::Rule').properties).Targets;
  expect(fromApi(toApi(target.parse(full)))).toEqual(full);
});
