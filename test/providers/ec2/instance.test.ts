import * as EC2 from '@aws-sdk/client-ec2';
import { mockClient } from 'aws-sdk-client-mock';
import { instance } from '../../../lambdas/providers/ec2/instance';
import { callsOf, inputsOf, refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';

const ec2 = mockClient(EC2.EC2Client);
const base = { ImageId: 'ami-1', InstanceType: 't3.micro' };
const InstanceId = 'i-1';

/** The states that the next descriptions show. The last one stays. */
let states: string[];
let details: object;
/** The same for the instance's association with the profile `web`. `none` is no association. */
let associations: string[];

beforeEach(() => {
  [states, details, associations] = [['pending', 'running'], {}, ['associated']];
  ec2.reset().resolves({});
  ec2.on(EC2.RunInstancesCommand).resolves({ Instances: [{ InstanceId }] });
  ec2.on(EC2.StopInstancesCommand).callsFake(() => (states = ['stopping', 'stopped']));
  ec2.on(EC2.StartInstancesCommand).callsFake(() => (states = ['pending', 'running']));
  ec2.on(EC2.AssociateIamInstanceProfileCommand).callsFake(() => (associations = ['associating', 'associated']));
  ec2.on(EC2.DisassociateIamInstanceProfileCommand).callsFake(() => (associations = ['none']));
  ec2.on(EC2.DescribeIamInstanceProfileAssociationsCommand).callsFake(() => {
    const State = associations.length > 1 ? associations.shift() : associations[0];
    const IamInstanceProfile = { Arn: 'arn:aws:iam::000000000000:instance-profile/path/web' };
    return {
      IamInstanceProfileAssociations:
        State === 'none' ? [] : [{ AssociationId: 'iip-assoc-1', State, IamInstanceProfile }],
    };
  });
  ec2.on(EC2.DescribeInstancesCommand).callsFake(() => {
    const Name = states.length > 1 ? states.shift() : states[0];
    const address = Name === 'running' ? `192.0.2.${inputsOf(ec2, EC2.StartInstancesCommand).length}` : undefined;
    const live = {
      ...base,
      InstanceId,
      VpcId: 'vpc-1',
      State: { Name, Code: 0 },
      PublicIpAddress: address,
      PublicDnsName: '',
    };
    return { Reservations: [{ Instances: [{ ...live, ...details }] }] };
  });
});

const writes = () => callsOf(ec2).filter((name) => !/^(Describe|Get|Run)/.test(name));

test('it is launched with one token once its new profile is known, and has its address when it runs', async () => {
  ec2
    .on(EC2.RunInstancesCommand)
    .rejectsOnce(refusal('InvalidParameterValue', 'Invalid IAM Instance Profile name'))
    .resolves({ Instances: [{ InstanceId }] });
  const thing = await new Driven(instance, { ...base, IamInstanceProfile: 'web' }).create();
  expect(inputsOf(ec2, EC2.RunInstancesCommand).map(({ ClientToken }) => ClientToken)).toEqual([
    thing.token,
    thing.token,
  ]);
  expect(thing.made.attributes.PublicIp).toBe('192.0.2.0');
});

describe('its profile', () => {
  const [attach, detach] = ['AssociateIamInstanceProfile', 'DisassociateIamInstanceProfile'];
  const launch = (wait?: 'none') => {
    const thing = new Driven(instance, { ...base, IamInstanceProfile: 'web' });
    thing.context.wait = wait;
    return thing.create();
  };

  test.each([
    ['came with the launch, and is left alone', ['associated'], []],
    ['is on its way, and is waited for', ['associating', 'associating', 'associated'], []],
    ['was dropped by the launch, and is attached', ['none'], [attach]],
    ['never arrives, and is attached anew', ['associating'], [detach, attach]],
  ])('%s', async (_, shown, sent) => {
    associations = shown;
    await launch();
    expect([writes(), associations]).toEqual([sent, ['associated']]);
  });

  test('is attached even with no wait, once EC2 knows it and the instance runs', async () => {
    associations = ['none'];
    ec2
      .on(EC2.AssociateIamInstanceProfileCommand)
      .rejectsOnce(refusal('IncorrectInstanceState'))
      .rejectsOnce(refusal('InvalidParameterValue', 'Invalid IAM Instance Profile name'))
      .callsFake(() => (associations = ['associating']));
    await launch('none');
    expect(writes()).toEqual([attach, attach, attach]);
  });

  test('that cannot be attached fails the create', async () => {
    associations = ['none'];
    ec2
      .on(EC2.AssociateIamInstanceProfileCommand)
      .rejects(refusal('InvalidParameterValue', 'Invalid IAM Instance Profile name'));
    await expect(launch()).rejects.toThrow('Invalid IAM Instance Profile');
  });
});

test('with no wait, what EC2 has not assigned is absent', async () => {
  const thing = new Driven(instance, base);
  thing.context.wait = 'none';
  await thing.create();
  expect(thing.made.attributes).toEqual({ InstanceId, VpcId: 'vpc-1', State: { Name: 'pending', Code: '0' } });
});

test('one that ends while it starts fails with the reason', async () => {
  [states, details] = [['pending', 'terminated'], { StateReason: { Message: 'The key cannot be used' } }];
  await expect(new Driven(instance, base).create()).rejects.toThrow('i-1 is terminated: The key cannot be used');
});

test('a new type and user data are set while it is stopped, and its new address is returned', async () => {
  const thing = await new Driven(instance, base).create();
  await thing.update({ ...base, InstanceType: 't3.small', UserData: btoa('echo') });
  expect(writes()).toEqual(['StopInstances', 'ModifyInstanceAttribute', 'ModifyInstanceAttribute', 'StartInstances']);
  expect(inputsOf(ec2, EC2.ModifyInstanceAttributeCommand)).toEqual([
    { InstanceId, InstanceType: { Value: 't3.small' } },
    { InstanceId, UserData: { Value: Buffer.from('echo') } },
  ]);
  expect(thing.made.attributes.PublicIp).toBe('192.0.2.1');
});

test('the revert of a refused change starts it again', async () => {
  const thing = await new Driven(instance, base).create();
  const attempted = { ...base, InstanceType: 'nonsense' };
  ec2.on(EC2.ModifyInstanceAttributeCommand).rejectsOnce(refusal('InvalidParameterValue')).resolves({});
  await expect(thing.update(attempted)).rejects.toThrow('InvalidParameterValue');
  await Object.assign(thing, { properties: attempted }).update(base);
  expect(states).toEqual(['running']);
});

test.each([
  [{ DisableApiTermination: true }, EC2.ModifyInstanceAttributeCommand, { DisableApiTermination: { Value: false } }],
  [{ SourceDestCheck: false }, EC2.ModifyInstanceAttributeCommand, { SourceDestCheck: { Value: true } }],
  [{ SecurityGroupIds: ['sg-1'] }, EC2.ModifyInstanceAttributeCommand, { Groups: ['sg-default'] }],
  [{ Monitoring: true }, EC2.UnmonitorInstancesCommand, { InstanceIds: [InstanceId] }],
  [
    { MetadataOptions: { HttpTokens: 'optional' } },
    EC2.ModifyInstanceMetadataOptionsCommand,
    { HttpTokens: 'required' },
  ],
  [
    { CreditSpecification: { CPUCredits: 'standard' } },
    EC2.ModifyInstanceCreditSpecificationCommand,
    { InstanceCreditSpecifications: [{ CpuCredits: 'unlimited' }] },
  ],
])('removing %j restores the default without a restart', async (more: any, command, input) => {
  ec2.on(EC2.DescribeSecurityGroupsCommand).resolves({ SecurityGroups: [{ GroupId: 'sg-default' }] });
  ec2.on(EC2.DescribeImagesCommand).resolves({ Images: [{ ImdsSupport: 'v2.0' }] });
  ec2
    .on(EC2.GetDefaultCreditSpecificationCommand)
    .resolves({ InstanceFamilyCreditSpecification: { CpuCredits: 'unlimited' } });
  await (await new Driven(instance, { ...base, ...more }).create()).update(base);
  expect(inputsOf(ec2, command).at(-1)).toMatchObject(input);
  expect(writes()).not.toContain('StopInstances');
});

const disk = (Ebs: object) => ({ BlockDeviceMappings: [{ DeviceName: '/dev/xvda', Ebs }] });

test.each([
  [disk({ VolumeSize: 8 }), disk({ VolumeSize: 9 }), ['BlockDeviceMappings']],
  [disk({ VolumeSize: 8 }), disk({ VolumeSize: '8', DeleteOnTermination: false }), []],
  [{}, { Tenancy: 'dedicated' }, ['Tenancy']],
  [{ InstanceType: 't3.micro' }, { InstanceType: 't3.small' }, []],
  [{ InstanceType: 't3.micro' }, {}, ['InstanceType']],
])('going from %j to %j is a replacement for %j', (before: any, after: any, causes) => {
  expect(instance.replaces!(before, after)).toEqual(causes);
});

test('it reads back as declared, but for a volume that was enlarged', async () => {
  const declared = {
    ...base,
    ...disk({ VolumeSize: 8, Encrypted: true }),
    UserData: btoa('echo'),
    IamInstanceProfile: 'web',
    MetadataOptions: { HttpTokens: 'required' },
    NetworkInterfaces: [{ DeviceIndex: 0, AssociatePublicIpAddress: true, GroupSet: ['sg-2', 'sg-1'] }],
  };
  details = {
    IamInstanceProfile: { Arn: 'arn:aws:iam::000000000000:instance-profile/path/web' },
    MetadataOptions: { HttpTokens: 'required', State: 'applied' },
    NetworkInterfaces: [{ Attachment: { DeviceIndex: 0 }, Groups: [{ GroupId: 'sg-1' }, { GroupId: 'sg-2' }] }],
    ...disk({ VolumeId: 'vol-1' }),
  };
  ec2.on(EC2.DescribeVolumesCommand).resolves({ Volumes: [{ VolumeId: 'vol-1', Size: 20, VolumeType: 'gp3' }] });
  ec2
    .on(EC2.DescribeInstanceAttributeCommand, { Attribute: 'userData' })
    .resolves({ UserData: { Value: declared.UserData } });
  const live = await (await new Driven(instance, declared as any).create()).read();
  expect(live!.properties).toEqual({ ...declared, ...disk({ VolumeSize: 20, Encrypted: true }), Monitoring: false });
});
