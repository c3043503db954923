import { templatesFor } from '../../lambdas/commands/export/templates';
import { wrap } from '../../lambdas/contract/sealing';
import { identifierOf } from '../../lambdas/providers/export-ids';

const record = (resourceType: string, physicalId: string, properties = {}, attributes = {}) => ({
  resourceType,
  physicalId,
  properties,
  attributes,
});

function templates(template: any, properties: object, hasNestedExports = false) {
  const imported = new Map([['A', record('AWS::SQS::Queue', 'a', properties)]]);
  return templatesFor({
    template,
    imported,
    parameters: {},
    tags: {},
    nested: new Map(),
    hasNestedExports,
    urlOf: () => '',
  }) as any;
}

test("a loop's resources are imported from their records, and retained inside the loop", () => {
  const loop = (more = {}) => ({
    'Fn::ForEach::Queues': ['Id', ['A'], { '${Id}': { Type: 'AWS::SQS::Queue', ...more } }],
  });
  const template = { Transform: 'AWS::LanguageExtensions', Resources: loop() };
  const retained = { DeletionPolicy: 'Retain', UpdateReplacePolicy: 'Retain' };
  const { importing, retaining, final } = templates(template, { DelaySeconds: 1 });
  expect(importing).toEqual({
    Resources: { A: { Type: 'AWS::SQS::Queue', Properties: { DelaySeconds: 1 }, ...retained } },
  });
  expect([retaining, final]).toMatchObject([{ Resources: loop(retained) }, template]);
});

test('only a property that reads what is not there yet gets its deployed value, with secrets as references', () => {
  const secret = '{{resolve:secretsmanager:db}}';
  const Properties = {
    Own: { Ref: 'AWS::Region' },
    Read: { 'Fn::Sub': 'x${Seed.Token}' },
    Imported: { 'Fn::ImportValue': 'sibling' },
  };
  const template = { Resources: { A: { Properties }, Seed: { Type: 'Custom::Seed' } } };
  const deployed = { Own: 'us-east-1', Read: wrap('base64', `{{resolve:sealed:key:box}}${secret}`), Imported: 'value' };
  const { importing, parameters } = templates(template, deployed, true);
  expect(importing.Resources.A.Properties).toEqual({
    Own: Properties.Own,
    Read: { 'Fn::Base64': { 'Fn::Join': ['', [{ Ref: 'CdkwaveSealed1' }, secret]] } },
    Imported: 'value',
  });
  expect([importing.Parameters, parameters]).toEqual([
    { CdkwaveSealed1: { Type: 'String', NoEcho: true } },
    { CdkwaveSealed1: '{{resolve:sealed:key:box}}' },
  ]);
});

test.each([
  [record('AWS::ApiGateway::Deployment', 'd1', { RestApiId: 'api' }), { DeploymentId: 'd1', RestApiId: 'api' }],
  [record('AWS::Lambda::Permission', 'sid', { FunctionName: 'f' }, { Id: 'sid' }), { FunctionName: 'f', Id: 'sid' }],
  [record('AWS::EC2::EIP', '1.2.3.4|eipalloc-1'), { PublicIp: '1.2.3.4', AllocationId: 'eipalloc-1' }],
  [record('AWS::EC2::SecurityGroupIngress', 'sg-1|tcp|80|80', {}, { Id: 'sgr-1' }), { Id: 'sgr-1' }],
  [record('AWS::EC2::VPCGatewayAttachment', 'igw-1|vpc-1'), { AttachmentType: 'IGW', VpcId: 'vpc-1' }],
  [record('AWS::Scheduler::Schedule', 'group|nightly'), { Name: 'nightly' }],
])('the identifier of $resourceType comes from its record', (given, identifier) => {
  expect(identifierOf(given, Object.keys(identifier), false)).toEqual(identifier);
});

test('a record that does not tell every part has no identifier', () => {
  expect(identifierOf(record('AWS::EC2::SecurityGroupIngress', 'sg-1|tcp|80|80'), ['Id'], false)).toBeUndefined();
  expect(
    identifierOf(record('AWS::ApiGateway::Deployment', 'd1'), ['DeploymentId', 'RestApiId'], false),
  ).toBeUndefined();
});
