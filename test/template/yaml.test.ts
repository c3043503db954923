import { parseYamlTemplate } from '../../lambdas/template/yaml';

test('short forms are written out, at any depth, in a file as Windows saves it', () => {
  const text = [
    '\uFEFFAWSTemplateFormatVersion: 2010-09-09',
    'A: !Ref Name',
    'B: !If [Big, !GetAtt Queue.Arn, {Size: 7, On: true}]',
    'C: !Select [0, !GetAZs ""]',
    'D: !Sub |',
    '  echo ${Name}',
    'E: !Not [!Condition Big]',
    'F: !Base64',
    '  Fn::Sub: x',
  ].join('\r\n');
  expect(parseYamlTemplate(text)).toEqual({
    AWSTemplateFormatVersion: '2010-09-09',
    A: { Ref: 'Name' },
    B: { 'Fn::If': ['Big', { 'Fn::GetAtt': 'Queue.Arn' }, { Size: 7, On: true }] },
    C: { 'Fn::Select': [0, { 'Fn::GetAZs': '' }] },
    D: { 'Fn::Sub': 'echo ${Name}\n' },
    E: { 'Fn::Not': [{ Condition: 'Big' }] },
    F: { 'Fn::Base64': { 'Fn::Sub': 'x' } },
  });
});

test('an alias is refused', () => {
  expect(() => parseYamlTemplate('A: &a [1]\nB: *a')).toThrow('aliases');
});
