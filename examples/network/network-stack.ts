import { CfnOutput, Stack, type StackProps, Tags } from 'aws-cdk-lib';
import { Instance, InstanceType, MachineImage, Peer, Port, SecurityGroup, SubnetType, Vpc } from 'aws-cdk-lib/aws-ec2';
import type { Construct } from 'constructs';

const IMAGE_PARAMETER = '/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64';

export interface NetworkStackProps extends StackProps {
  /** Moves the server to another port, lets a second group reach it, and gives public subnets no automatic address. */
  updated: boolean;
}

/** A server in a private subnet, which reaches the internet through a NAT gateway. */
export class NetworkStack extends Stack {
  constructor(scope: Construct, id: string, props: NetworkStackProps) {
    super(scope, id, props);
    const { updated } = props;

    const vpc = new Vpc(this, 'Vpc', {
      maxAzs: 2,
      natGateways: 1,
      subnetConfiguration: [
        { name: 'Public', subnetType: SubnetType.PUBLIC, mapPublicIpOnLaunch: !updated },
        { name: 'Private', subnetType: SubnetType.PRIVATE_WITH_EGRESS },
      ],
    });

    const securityGroup = new SecurityGroup(this, 'ServerGroup', { vpc });
    securityGroup.addIngressRule(Peer.ipv4(vpc.vpcCidrBlock), Port.tcp(updated ? 8443 : 8080), 'The application');

    const server = new Instance(this, 'Server', {
      vpc,
      securityGroup,
      instanceType: new InstanceType('t3.micro'),
      machineImage: MachineImage.fromSsmParameter(IMAGE_PARAMETER),
    });
    Tags.of(server).add('release', updated ? '2' : '1');

    if (updated) {
      const monitors = new SecurityGroup(this, 'MonitorGroup', { vpc, allowAllOutbound: false });
      monitors.connections.allowTo(securityGroup, Port.tcp(9100), 'Metrics');
    }

    new CfnOutput(this, 'VpcId', { value: vpc.vpcId });
    new CfnOutput(this, 'SecurityGroupId', { value: securityGroup.securityGroupId });
    new CfnOutput(this, 'InstanceId', { value: server.instanceId });
    new CfnOutput(this, 'PrivateIp', { value: server.instancePrivateIp });
  }
}
