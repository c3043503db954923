import { cloudControl } from '../../../lambdas/providers/cloud-control';
import { FakeCloudControl, type FakeType } from '../../support/fake-cloud-control';
import { Driven } from '../../support/provider';

const text = { type: 'string' };
const integer = { type: 'integer' };
const object = (properties: object) => ({ type: 'object', additionalProperties: false, properties });
const list = (items: object) => ({ type: 'array', items });
const pointers = (...paths: string[]) => paths.map((path) => `/properties/${path}`);
const tagList = list(object({ Key: text, Value: text }));

/** A third party's type, with one of each kind of property. */
export const WIDGET = 'Acme::Shop::Widget';
export const BUS = 'AWS::Events::EventBus';
export const DATABASE = 'AWS::RDS::DBInstance';
export const CLIENT = 'AWS::Cognito::UserPoolClient';
export const POOL = 'AWS::Cognito::UserPool';
export const GROUP = 'AWS::AutoScaling::AutoScalingGroup';
export const INSTANCE = 'AWS::EC2::Instance';
export const MACHINE = 'AWS::StepFunctions::StateMachine';
export const TEAM = 'AWS::IAM::Group';
export const SCHEDULES = 'AWS::Scheduler::ScheduleGroup';
export const VERSION = 'AWS::Lambda::LayerVersion';

/** Cut down to what the tests need. */
const types: Record<string, FakeType> = {
  [WIDGET]: {
    schema: {
      ...object({
        Id: text,
        Zone: text,
        Seed: text,
        Password: text,
        Label: text,
        Size: integer,
        Ratio: { type: 'number' },
        Enabled: { type: 'boolean' },
        Policy: { type: 'object' },
        Either: { type: ['object', 'string'] },
        Labels: { type: 'object', additionalProperties: false, patternProperties: { '.*': text } },
        Engine: { $ref: '#/definitions/Engine' },
        Users: list(object({ Name: text, Password: text })),
        Source: { oneOf: [object({ Url: text }), object({ Port: integer })] },
      }),
      definitions: {
        Engine: object({
          Kind: text,
          Serial: text,
          Token: text,
          Speed: integer,
          Spare: { $ref: '#/definitions/Engine' },
        }),
      },
      primaryIdentifier: pointers('Id'),
      readOnlyProperties: pointers('Id', 'Engine/Serial'),
      createOnlyProperties: pointers('Zone', 'Seed', 'Engine/Kind'),
      writeOnlyProperties: pointers('Seed', 'Password', 'Engine/Token', 'Users/*/Password'),
    },
    assign: (_, serial) => ({ Id: `w-${serial}`, Ratio: 1 }),
  },
  [BUS]: {
    schema: { ...object({ Name: text, Description: text, Tags: tagList }), primaryIdentifier: pointers('Name') },
  },
  [DATABASE]: {
    schema: {
      ...object({ DBInstanceIdentifier: text, Engine: text, Endpoint: object({ Address: text, Port: text }) }),
      primaryIdentifier: pointers('DBInstanceIdentifier'),
      readOnlyProperties: pointers('Endpoint'),
    },
    assign: () => ({ Endpoint: { Address: 'db.example.com', Port: '5432' } }),
  },
  [CLIENT]: {
    schema: {
      ...object({ UserPoolId: text, ClientId: text, ClientName: text, ClientSecret: text }),
      primaryIdentifier: pointers('UserPoolId', 'ClientId'),
      readOnlyProperties: pointers('ClientId', 'ClientSecret'),
    },
    assign: () => ({ ClientId: 'client1', ClientSecret: 'hush' }),
  },
  [POOL]: {
    schema: {
      ...object({ UserPoolId: text, UserPoolName: text, UserPoolTags: { type: 'object' } }),
      primaryIdentifier: pointers('UserPoolId'),
    },
    assign: () => ({ UserPoolId: 'pool1' }),
  },
  [GROUP]: {
    schema: {
      ...object({
        AutoScalingGroupName: text,
        Tags: list(object({ Key: text, Value: text, PropagateAtLaunch: { type: 'boolean' } })),
      }),
      primaryIdentifier: pointers('AutoScalingGroupName'),
    },
  },
  [INSTANCE]: {
    schema: { ...object({}), primaryIdentifier: pointers('InstanceId') },
    assign: () => ({ InstanceId: 'i-1', PrivateIp: '10.0.0.5', PublicIp: '', PublicDnsName: null }),
  },
  [MACHINE]: {
    schema: { ...object({ Arn: text, StateMachineName: text, Tags: tagList }), primaryIdentifier: pointers('Arn') },
    assign: ({ StateMachineName }) => ({ Arn: `arn:aws:states:::stateMachine:${StateMachineName}` }),
  },
  [VERSION]: {
    schema: {
      ...object({ LayerName: text, Description: text }),
      primaryIdentifier: pointers('LayerName'),
      handlers: { create: {}, read: {}, delete: {} },
    },
  },
  'AWS::S3::Bucket': {
    schema: { ...object({ BucketName: text, BucketNamePrefix: text }), primaryIdentifier: pointers('BucketName') },
    assign: ({ BucketNamePrefix }) => ({ BucketName: `${BucketNamePrefix}-000000000000-us-east-1-an` }),
  },
  [TEAM]: {
    schema: {
      ...object({ GroupName: text, Policies: list({ type: 'object' }), ManagedPolicyArns: list(text) }),
      primaryIdentifier: pointers('GroupName'),
    },
  },
  [SCHEDULES]: {
    schema: {
      ...object({ Name: text, CreationDate: text, Tags: tagList }),
      primaryIdentifier: pointers('Name'),
      readOnlyProperties: pointers('CreationDate'),
    },
    assign: (_, serial) => ({ CreationDate: new Date(serial * 1000).toISOString() }),
  },
  'AWS::Glue::Partition': { schema: { ...object({}), handlers: {} } },
};

/** A fresh fake and family for each test. */
export function useFake() {
  const world = {
    fake: undefined as unknown as FakeCloudControl,
    family: cloudControl(),
    resource: (type: string, properties: any = {}) => new Driven(world.family.providerFor(type), properties),
    stored: ({ provider, made }: Driven) => world.fake.stored(provider.type, made.physicalId),
  };
  beforeEach(() => {
    world.fake = new FakeCloudControl(types);
    world.family = cloudControl();
  });
  afterEach(() => world.fake.restore());
  return world;
}
