import { withoutSealed } from '../../../cli/render/state';
import { stateRecord } from '../../../lambdas/contract/state';

test('No sealed value is shown, wherever in a record it lies', () => {
  const record = (cdkwave: object, attempted: string) => {
    const resource = {
      resourceType: 'A::B::C',
      properties: { Password: '***', sealed: 'yes' },
      cdkwave: { ...cdkwave, attempted: { properties: { Password: attempted } } },
    };
    return stateRecord.parse({
      version: 9,
      stackName: 'Shop',
      resources: { One: resource },
      orphans: [{ logicalId: 'Two', state: resource }],
      supersededResources: [resource],
      cdkwave: { format: 1, ...cdkwave },
    });
  };
  const value = '{{resolve:sealed:key:box}}';
  expect(withoutSealed(record({ sealed: [{ at: ['properties', 'Password'], value }] }, value))).toEqual(
    record({}, '***'),
  );
});

test('The versions that are kept for a revert are left out, with their sealed values', () => {
  const record = (cdkwave: object) => stateRecord.parse({ version: 9, stackName: 'Shop', resources: {}, cdkwave });
  const versions = [{ parameters: { Password: '{{kept:sealed:key:box}}' } }];
  expect(withoutSealed(record({ format: 1, versions }))).toEqual(record({ format: 1 }));
});
