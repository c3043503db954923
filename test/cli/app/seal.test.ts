import { needsSealing, sealed } from '../../../cli/app/seal';
import { type Json, valueAt } from '../../../lambdas/contract/json';

const seal = (text: string) => `<${text}>`;
const REFERENCE = '{{resolve:secretsmanager:db:SecretString:password::}}';
const declaring = (Secret: object = {}) => ({
  Parameters: { Secret: { Type: 'String', NoEcho: true, ...Secret }, Open: { Type: 'String', Default: 'open' } },
});
const passing = (Secret: Json) => ({ Resources: { Child: { Properties: { Parameters: { Secret, Open: 'open' } } } } });

test('Given values and defaults of NoEcho parameters are sealed in every template, and nothing else is', () => {
  const upload = {
    templates: { '': declaring({ Default: 'a' }), 'A~B': declaring({ NoEcho: 'True', Default: 7 }) },
    parameters: { Secret: 'b', Open: 'c' },
  };
  const before = structuredClone(upload);
  expect(sealed(upload, seal)).toEqual({
    templates: { '': declaring({ Default: '<a>' }), 'A~B': declaring({ NoEcho: 'True', Default: '<7>' }) },
    parameters: { Secret: '<b>', Open: 'c' },
  });
  expect(upload).toEqual(before);
});

test.each<[Json, Json]>([
  ['$& text', '<$& text>'],
  ['', '<>'],
  [42, '<42>'],
  [['a', 'b'], '<a,b>'],
  [{ Ref: 'Other' }, { Ref: 'Other' }],
  [REFERENCE, REFERENCE],
  [`pepper${REFERENCE}`, `<pepper>${REFERENCE}`],
  [{ 'Fn::If': ['IsProd', 'a', { Ref: 'AWS::NoValue' }] }, { 'Fn::If': ['IsProd', '<a>', { Ref: 'AWS::NoValue' }] }],
  [{ 'Fn::Join': ['-', ['a', { Ref: 'X' }]] }, { 'Fn::Join': ['-', ['<a>', { Ref: 'X' }]] }],
  [{ 'Fn::Sub': 'a${X}b' }, { 'Fn::Sub': '<a>${X}<b>' }],
  [
    { 'Fn::Join': ['', ['{{resolve:secretsmanager:', { Ref: 'X' }, '}}']] },
    { 'Fn::Join': ['', ['{{resolve:secretsmanager:', { Ref: 'X' }, '}}']] },
  ],
])("%j, passed to a grandchild's NoEcho parameter, becomes %j", (value, expected) => {
  const { templates } = sealed(
    { templates: { '': {}, Mid: passing(value), 'Mid~Child': declaring() }, parameters: {} },
    seal,
  );
  expect(valueAt(templates.Mid, ['Resources', 'Child', 'Properties', 'Parameters'])).toEqual({
    Secret: expected,
    Open: 'open',
  });
});

test.each([
  ['a NoEcho parameter with no value', declaring(), {}, false],
  ['a value for a parameter whose NoEcho is "false"', declaring({ NoEcho: 'false' }), { Secret: 'a' }, false],
  ['a value for a NoEcho parameter', declaring(), { Secret: 'a' }, true],
])('A data key is asked for only when it is needed: %s', (_, template, parameters, expected) => {
  expect(needsSealing({ templates: { '': template }, parameters })).toBe(expected);
});
