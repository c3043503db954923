import { DescribeTypeCommand } from '@aws-sdk/client-cloudformation';
import { Attributes } from '../../../lambdas/plan/attributes';
import { specOf } from '../../../lambdas/providers/spec';
import { table } from '../../../lambdas/providers/spec-table.generated';
import { credentialsAmong } from '../../../lambdas/providers/cloud-control/traits';
import { UNKNOWN } from '../../../lambdas/template/compiled';
import { inputsOf, refusal } from '../../support/mocked-calls';
import { contextFor, env } from '../../support/provider';
import { BUS, CLIENT, DATABASE, useFake, WIDGET } from './types';

const world = useFake();
const refusals = (type: string, properties: any = {}) => world.family.refusals(contextFor(), type, properties);

describe('refusals', () => {
  test.each([
    ['AWS::Nope::Thing', {}, /does not exist in us-east-1\. Check its spelling/],
    ['constructor', {}, /does not exist/],
    ['AWS::Glue::Partition', {}, /cannot create and delete this type\. Remove it/],
    ['AWS::CloudFormation::WaitConditionHandle', {}, /only inside CloudFormation\. Remove it/],
    [WIDGET, { Colour: 1, constructor: 1 }, /no property Colour, constructor in us-east-1\. Correct/],
    [WIDGET, { Engine: { Spare: { Sped: 1 } }, Users: [{}, { Nam: 'a' }] }, /Engine\.Spare\.Sped, Users\.1\.Nam /],
    [WIDGET, { Source: { Host: 'h' } }, /Source\.Host /],
  ])('%s %j is refused', async (type, properties, message) => {
    expect(await refusals(type, properties)).toEqual([expect.stringMatching(message)]);
  });

  test('maps, documents, alternatives and unknown values pass, and the type is described once', async () => {
    const accepted = [{ Labels: { a: '1' }, Policy: { a: { b: 1 } } }, { Source: { Port: 1 } }, { Engine: UNKNOWN }];
    expect(await Promise.all(accepted.map((properties) => refusals(WIDGET, properties)))).toEqual([[], [], []]);
    expect(inputsOf(world.fake.registry, DescribeTypeCommand)).toHaveLength(1);
  });

  test('on AWS, a denied DescribeType says what to allow, and our spec is no substitute', async () => {
    world.fake.registry.on(DescribeTypeCommand).rejects(refusal('AccessDenied'));
    expect(await refusals(BUS)).toEqual([expect.stringContaining('Allow cloudformation:DescribeType')]);
    world.fake.registry.on(DescribeTypeCommand).rejects(refusal('InvalidAction'));
    await expect(refusals(BUS)).rejects.toThrow('InvalidAction');
  });
});

describe('what is known of a type without asking', () => {
  test('every type has one provider, and a name is drawn only for a property that exists', () => {
    const providers = [...Object.keys(table), '', '__proto__'].map((type) => world.family.providerFor(type));
    expect(providers.every((provider) => world.family.providerFor(provider.type) === provider)).toBe(true);
    expect(
      providers.filter(({ type, naming }) => naming && !specOf(type)?.properties.includes(naming.property!)),
    ).toEqual([]);
  });

  test('a Ref that the identifier does not hold is read, if the read after the create failed', async () => {
    const attributes = new Attributes({
      env,
      catalog: { traits: (type) => world.family.providerFor(type) },
      strict: true,
      read: async () => ({ JobDefinitionArn: 'arn:job:1' }),
      guessed: () => undefined,
    });
    const record: any = { resourceType: 'AWS::Batch::JobDefinition', physicalId: 'job', provisionedBy: 'cc-api' };
    expect(await attributes.valueOf({ address: 'Job' }, record, 'Reader')).toBe('arn:job:1');
  });

  test.each([
    [CLIENT, 'pool|client', { ClientId: 'client', Ref: 'client' }],
    ['AWS::EC2::EIP', '192.0.2.1|eipalloc-1', { PublicIp: '192.0.2.1', AllocationId: 'eipalloc-1', Ref: '192.0.2.1' }],
    ['AWS::EC2::VPC', 'vpc-1', { VpcId: 'vpc-1' }],
    ['AWS::AppSync::GraphQLApi', 'abc', {}],
    ['AWS::Events::Rule', 'arn:aws:events:::rule/r', { Arn: 'arn:aws:events:::rule/r', Ref: 'r' }],
    ['AWS::Events::Rule', 'arn:aws:events:::rule/bus/r', { Arn: 'arn:aws:events:::rule/bus/r', Ref: 'bus|r' }],
  ])('the id of a %s, %s, gives %j', (type, id, attributes) => {
    expect(world.family.providerFor(type).attributesOf!(id, env)).toEqual(attributes);
  });

  test.each([
    ['AWS::EC2::LaunchTemplate', ['LatestVersionNumber', 'DefaultVersionNumber']],
    ['AWS::StepFunctions::StateMachine', ['StateMachineRevisionId']],
    ['AWS::SSM::Parameter', ['Type', 'Value']],
    ['AWS::KMS::Key', []],
    ['AWS::Batch::JobDefinition', 'all'],
  ])('an update of %s may change %j', (type, volatile) => {
    expect(world.family.providerFor(type).volatile).toEqual(volatile);
  });

  test.each([
    ['AWS::IAM::AccessKey', ['SecretAccessKey']],
    ['AWS::IVS::StreamKey', ['Value']],
    ['AWS::IVS::IngestConfiguration', ['StreamKey']],
    [DATABASE, []],
  ])('the credentials of %s are %j', (type, names) => {
    expect(credentialsAmong(type, specOf(type)!.attributes)).toEqual(names);
  });

  test('slow services get longer, and the rest the default', () => {
    const timeouts = [DATABASE, 'AWS::CloudFront::Distribution', 'AWS::EC2::VolumeAttachment'];
    expect(timeouts.map((type) => world.family.providerFor(type).timeoutMs)).toEqual([
      21_600_000,
      7_200_000,
      undefined,
    ]);
  });
});
