import { EC2 } from '@aws-sdk/client-ec2';
import { SSM } from '@aws-sdk/client-ssm';
import { App, Stack } from 'aws-cdk-lib';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import * as ecs from 'aws-cdk-lib/aws-ecs';
import { make, providerOf } from '../support/conformance';
import { useEmulator } from '../support/emulator';
import { Driven } from '../support/provider';

useEmulator();

/** Every parameter that the CDK's images read, in each variant, and those of its bastion host and NAT instance. */
function parametersOfTheCdk() {
  const stack = new Stack(new App(), 'Images');
  const { MachineImage, AmazonLinuxCpuType, AmazonLinuxEdition, AmazonLinux2023Kernel, AmazonLinux2Kernel } = ec2;
  const kernels = <T>(kind: object) =>
    [undefined, ...Object.values(kind).filter((each) => typeof each === 'object')] as T[];
  const linux = Object.values(AmazonLinuxCpuType).flatMap((cpuType) =>
    Object.values(AmazonLinuxEdition).flatMap((edition) => [
      ...kernels<ec2.AmazonLinux2Kernel>(AmazonLinux2Kernel).map((kernel) =>
        MachineImage.latestAmazonLinux2({ cpuType, edition, kernel }),
      ),
      ...kernels<ec2.AmazonLinux2023Kernel>(AmazonLinux2023Kernel).map((kernel) =>
        MachineImage.latestAmazonLinux2023({ cpuType, edition, kernel }),
      ),
      ...Object.values(ec2.AmazonLinuxGeneration).map(
        (generation) => new ec2.AmazonLinuxImage({ cpuType, edition, generation }),
      ),
    ]),
  );
  const images = [
    ...linux,
    ...Object.values(ec2.WindowsVersion).map((version) => MachineImage.latestWindows(version)),
    ...Object.values(ecs.AmiHardwareType).flatMap((hardware) => [
      ecs.EcsOptimizedImage.amazonLinux2(hardware),
      ecs.EcsOptimizedImage.amazonLinux2023(hardware),
    ]),
    ecs.EcsOptimizedImage.amazonLinux(),
    ...Object.values(ecs.WindowsOptimizedVersion).map((version) => ecs.EcsOptimizedImage.windows(version)),
    ...Object.values(ecs.BottlerocketEcsVariant).flatMap((variant) =>
      Object.values(ec2.InstanceArchitecture).map(
        (architecture) => new ecs.BottleRocketImage({ variant, architecture }),
      ),
    ),
  ];
  for (const image of images) image.getImage(stack);
  const natGatewayProvider = ec2.NatProvider.instanceV2({ instanceType: new ec2.InstanceType('t4g.nano') });
  new ec2.BastionHostLinux(stack, 'Bastion', { vpc: new ec2.Vpc(stack, 'Vpc', { natGatewayProvider }) });
  return stack.node
    .findAll()
    .flatMap((each: any) => (`${each.default}`.startsWith('/aws/service/') ? [each.default] : []));
}

async function imageOf(Name: string) {
  const ImageIds = [(await new SSM().getParameter({ Name })).Parameter!.Value!];
  return (await new EC2().describeImages({ ImageIds })).Images![0]!;
}

test("each of the CDK's images has a parameter, and is listed", async () => {
  const [names, ssm] = [parametersOfTheCdk(), new SSM()];
  const ImageIds: string[] = [];
  for (let from = 0; from < names.length; from += 10) {
    const { Parameters, InvalidParameters } = await ssm.getParameters({ Names: names.slice(from, from + 10) });
    expect(InvalidParameters).toEqual([]);
    ImageIds.push(...Parameters!.map(({ Value }) => Value!));
  }
  expect((await new EC2().describeImages({ ImageIds })).Images).toHaveLength(new Set(ImageIds).size);
  expect(new Set(ImageIds).size).toBeGreaterThan(300);
});

test('an image has the architecture and platform of its name, and an instance is launched from it', async () => {
  const arm = await imageOf('/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-6.1-arm64');
  const windows = await imageOf('/aws/service/ami-windows-latest/Windows_Server-2022-English-Core-Base');
  expect([arm.Architecture, windows.Architecture, windows.Platform]).toEqual(['arm64', 'x86_64', 'windows']);
  const { Ref } = await make('AWS::EC2::Instance', { ImageId: arm.ImageId, InstanceType: 't4g.nano' });
  const { Reservations } = await new EC2().describeInstances({ InstanceIds: [Ref] });
  expect(Reservations![0]!.Instances).toMatchObject([{ ImageId: arm.ImageId, State: { Name: 'running' } }]);
});

test("the lookup of the CDK's first NAT instance finds an image", async () => {
  const Filters = [
    { Name: 'name', Values: ['amzn-ami-vpc-nat-*'] },
    { Name: 'image-type', Values: ['machine'] },
    { Name: 'state', Values: ['available'] },
  ];
  expect((await new EC2().describeImages({ Owners: ['amazon'], Filters })).Images).toHaveLength(1);
});

test('a misspelt parameter is not found', async () => {
  await expect(imageOf('/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-6.1-amd64')).rejects.toMatchObject({
    name: 'ParameterNotFound',
  });
});

test('a NAT instance has its source check turned off, and can be changed later', async () => {
  const { ImageId } = await imageOf('/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-6.1-arm64');
  const first = { ImageId: ImageId!, InstanceType: 't4g.nano', SourceDestCheck: false, UserData: btoa('echo 1') };
  const instance = await new Driven(providerOf('AWS::EC2::Instance'), first).create();
  expect((await instance.read())!.properties).toMatchObject(first);

  const SecurityGroupIds = [(await make('AWS::EC2::SecurityGroup', { GroupDescription: 'NAT' })).Ref];
  const second = { ...first, InstanceType: 't4g.small', UserData: btoa('echo 2'), SecurityGroupIds };
  await instance.update(second);
  expect((await instance.read())!.properties).toMatchObject(second);
});
