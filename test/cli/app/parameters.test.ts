import { assignParameters, parseParameters } from '../../../cli/app/parameters';
import { refusal } from '../fixtures';

const stacks = [
  { id: 'Prod/Api', name: 'Prod-Api', declared: ['Size', 'constructor'] },
  { id: 'Data', name: 'Data', declared: ['Size', 'Url'] },
];
const assign = (...flags: string[]) => assignParameters(parseParameters(flags), stacks);

test.each([
  [['Size=1'], [{ Size: '1' }, { Size: '1' }]],
  [['Url=https://a:b@c/?d=e\nf'], [{}, { Url: 'https://a:b@c/?d=e\nf' }]],
  [['Url='], [{}, { Url: '' }]],
  [
    ['Prod/Api:Size=2', 'Size=1'],
    [{ Size: '2' }, { Size: '1' }],
  ],
  [
    ['Prod-Api:Size=1', 'Prod-Api:Size=3'],
    [{ Size: '3' }, {}],
  ],
  [['constructor=x'], [{ constructor: 'x' }, {}]],
])('%j goes to the stacks as %j', (flags, expected) => expect(assign(...flags)).toEqual(expected));

test('Every value with nowhere to go is reported at once, and none is quoted', () => {
  expect(
    refusal(() => assign('toString=hunter2', 'Prod/Api:Url=hunter2', 'Web:Size=hunter2'))
      .split('\n')
      .slice(1),
  ).toEqual([
    'toString: No selected stack declares this parameter.',
    'Prod/Api:Url: Prod/Api declares no such parameter.',
    'Web:Size: Web is not a selected stack.',
  ]);
});

test.each(['hunter2', '=hunter2', 'Data:=hunter2'])('%j is refused without being quoted', (flag) => {
  expect(refusal(() => assign(flag))).toBe('USAGE: --parameters takes [STACK:]KEY=VALUE, once for each value.');
});
