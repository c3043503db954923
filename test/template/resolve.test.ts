import { UNKNOWN } from '../../lambdas/template/compiled';
import { referencesIn, resolve } from '../../lambdas/template/resolve';
import { fn, NO_VALUE, Ref, sealer } from './support';

const VALUES = { Known: 'a', Later: UNKNOWN, Partly: ['a', UNKNOWN], Data: Ref('Known'), List: ['a', 'b'] };
const run = (expression) => resolve(expression, ({ address }) => VALUES[address], sealer);
const isA = (name) => fn('Equals', [Ref(name), 'a']);

test.each([
  [
    { a: Ref('Known'), b: [fn('Base64', Ref('Later')), 1] },
    { a: 'a', b: [UNKNOWN, 1] },
  ],
  [fn('Join', ['', [Ref('Known'), Ref('Later')]]), UNKNOWN],
  [fn('Join', ['', Ref('Partly')]), UNKNOWN],
  [fn('Join', ['+', Ref('List')]), 'a+b'],
  [fn('Select', [0, Ref('Partly')]), 'a'],
  [fn('Select', [1, Ref('Partly')]), UNKNOWN],
  [fn('Select', [5, fn('Split', [',', Ref('Later')])]), UNKNOWN],
  [fn('Length', Ref('Partly')), 2],
  [fn('ToJsonString', { a: [Ref('Later')] }), UNKNOWN],
  [fn('If', [isA('Known'), 1, fn('Select', [9, []])]), 1],
  [fn('If', [isA('Later'), 1, fn('Select', [9, []])]), UNKNOWN],
  [fn('If', [fn('Or', [isA('Later'), isA('Known')]), 1, 2]), 1],
  [{ a: fn('If', [isA('Known'), NO_VALUE, 1]) }, {}],
  [Ref('Data'), Ref('Known')],
  [fn('Select', [0, [Ref('Data')]]), Ref('Known')],
])('%j resolves to %j', (expression, expected) => {
  expect(run(expression)).toEqual(expected);
});

test.each([
  [fn('Select', [2, Ref('List')]), 'Fn::Select: index 2 is outside a list of 2'],
  [fn('Join', ['', Ref('Known')]), 'Fn::Join: expected a list'],
  [fn('Cidr', [Ref('Known'), 1, 8]), 'not an IPv4 or IPv6 block'],
])('%j cannot be resolved', (expression, text) => {
  expect(() => run(expression)).toThrow(
    expect.objectContaining({ code: 'REFERENCE_UNRESOLVED', message: expect.stringContaining(text) }),
  );
});

test('references are listed once, from both branches, and never from data', () => {
  const expression = {
    a: [Ref('A'), Ref('A'), fn('If', [isA('B'), fn('GetAtt', ['A', 'Arn']), NO_VALUE])],
    data: fn('Literal', Ref('NotOne')),
    inside: fn('Literal', Ref(Ref('C'))),
  };
  expect(referencesIn(expression)).toEqual([
    { address: 'A' },
    { address: 'B' },
    { address: 'A', attribute: 'Arn' },
    { address: 'C' },
  ]);
});
