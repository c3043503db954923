import { asDeclared } from '../../lambdas/providers/shared/as-declared';

test.each([
  ['a list of names keeps its declared order', { A: ['y', 'x'] }, { A: ['x', 'y'] }, { A: ['x', 'y'] }],
  ['a list with other names is shown', { A: ['y', 'z'] }, { A: ['x', 'y'] }, { A: ['y', 'z'] }],
  ['an emptied list is missed', { A: [] }, { A: ['x'] }, {}],
  ['empty values that are declared are there', {}, { A: [], B: { C: '' } }, { A: [], B: { C: '' } }],
  ['empty values that are not declared are not', { A: [], B: { C: '' } }, {}, {}],
  ['a default that is not declared is left out', { A: [{ B: 1, Ttl: 300 }] }, { A: [{ B: 1 }] }, { A: [{ B: 1 }] }],
  ['a declared default that AWS omits is there', {}, { Ttl: 300 }, { Ttl: 300 }],
  ['a default in place of the declared value is shown', { Ttl: 300 }, { Ttl: 5 }, { Ttl: 300 }],
  [
    'a value that someone added is shown',
    { Ttl: 5, Map: { constructor: false } },
    {},
    { Ttl: 5, Map: { constructor: false } },
  ],
])('%s', (_, live, declared, expected) => {
  expect(asDeclared(live, declared, { Ttl: [300] })).toEqual(expected);
});
