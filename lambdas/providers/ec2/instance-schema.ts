import type {
  _InstanceType,
  HttpTokensState,
  InstanceMetadataEndpointState,
  InstanceMetadataProtocolState,
  InstanceMetadataTagsState,
  ShutdownBehavior,
  Tenancy,
  VolumeType,
} from '@aws-sdk/client-ec2';
import * as z from 'zod';
import { flag, number, oneOf, tagList, text } from '../shared/schema';

const ipv6Addresses = z.array(z.strictObject({ Ipv6Address: text }));

const blockDevice = z.strictObject({
  DeviceName: text,
  VirtualName: text.optional(),
  NoDevice: z.strictObject({}).optional(),
  Ebs: z
    .strictObject({
      DeleteOnTermination: flag,
      Encrypted: flag,
      Iops: number,
      KmsKeyId: text,
      SnapshotId: text,
      VolumeSize: number,
      VolumeType: oneOf<VolumeType>(),
    })
    .partial()
    .optional(),
});

const networkInterface = z
  .strictObject({
    AssociateCarrierIpAddress: flag,
    AssociatePublicIpAddress: flag,
    DeleteOnTermination: flag,
    Description: text,
    GroupSet: z.array(text),
    Ipv6AddressCount: number,
    Ipv6Addresses: ipv6Addresses,
    NetworkInterfaceId: text,
    PrivateIpAddress: text,
    PrivateIpAddresses: z.array(z.strictObject({ Primary: flag, PrivateIpAddress: text })),
    SecondaryPrivateIpAddressCount: number,
    SubnetId: text,
  })
  .partial()
  .extend({ DeviceIndex: number });

export const instanceSchema = z
  .strictObject({
    AvailabilityZone: text,
    BlockDeviceMappings: z.array(blockDevice),
    CpuOptions: z.strictObject({ CoreCount: number, ThreadsPerCore: number }).partial(),
    CreditSpecification: z.strictObject({ CPUCredits: text }).partial(),
    DisableApiTermination: flag,
    EbsOptimized: flag,
    EnclaveOptions: z.strictObject({ Enabled: flag }).partial(),
    HibernationOptions: z.strictObject({ Configured: flag }).partial(),
    IamInstanceProfile: text,
    ImageId: text,
    InstanceInitiatedShutdownBehavior: oneOf<ShutdownBehavior>(),
    InstanceType: oneOf<_InstanceType>(),
    Ipv6AddressCount: number,
    Ipv6Addresses: ipv6Addresses,
    KeyName: text,
    LaunchTemplate: z.strictObject({
      LaunchTemplateId: text.optional(),
      LaunchTemplateName: text.optional(),
      Version: text,
    }),
    MetadataOptions: z
      .strictObject({
        HttpEndpoint: oneOf<InstanceMetadataEndpointState>(),
        HttpProtocolIpv6: oneOf<InstanceMetadataProtocolState>(),
        HttpPutResponseHopLimit: number,
        HttpTokens: oneOf<HttpTokensState>(),
        InstanceMetadataTags: oneOf<InstanceMetadataTagsState>(),
      })
      .partial(),
    Monitoring: flag,
    NetworkInterfaces: z.array(networkInterface),
    PlacementGroupName: text,
    PrivateIpAddress: text,
    PropagateTagsToVolumeOnCreation: flag,
    SecurityGroupIds: z.array(text),
    SecurityGroups: z.array(text),
    SourceDestCheck: flag,
    SubnetId: text,
    Tenancy: oneOf<Tenancy>(),
    UserData: text,
    Tags: tagList,
  })
  .partial();

export type InstanceProperties = z.infer<typeof instanceSchema>;
