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
import { flag, number, oneOf, partial, tagList, text, textList } from '../shared/schema';

const ipv6Addresses = z.array(z.strictObject({ Ipv6Address: text }));

const blockDevice = z.strictObject({
  DeviceName: text,
  VirtualName: text.optional(),
  NoDevice: z.strictObject({}).optional(),
  Ebs: partial({
    DeleteOnTermination: flag,
    Encrypted: flag,
    Iops: number,
    KmsKeyId: text,
    SnapshotId: text,
    VolumeSize: number,
    VolumeType: oneOf<VolumeType>(),
  }).optional(),
});

const networkInterface = partial({
  AssociateCarrierIpAddress: flag,
  AssociatePublicIpAddress: flag,
  DeleteOnTermination: flag,
  Description: text,
  GroupSet: textList,
  Ipv6AddressCount: number,
  Ipv6Addresses: ipv6Addresses,
  NetworkInterfaceId: text,
  PrivateIpAddress: text,
  PrivateIpAddresses: z.array(z.strictObject({ Primary: flag, PrivateIpAddress: text })),
  SecondaryPrivateIpAddressCount: number,
  SubnetId: text,
}).extend({ DeviceIndex: number });

export const instanceSchema = partial({
  AvailabilityZone: text,
  BlockDeviceMappings: z.array(blockDevice),
  CpuOptions: partial({ CoreCount: number, ThreadsPerCore: number }),
  CreditSpecification: partial({ CPUCredits: text }),
  DisableApiTermination: flag,
  EbsOptimized: flag,
  EnclaveOptions: partial({ Enabled: flag }),
  HibernationOptions: partial({ Configured: flag }),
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
  MetadataOptions: partial({
    HttpEndpoint: oneOf<InstanceMetadataEndpointState>(),
    HttpProtocolIpv6: oneOf<InstanceMetadataProtocolState>(),
    HttpPutResponseHopLimit: number,
    HttpTokens: oneOf<HttpTokensState>(),
    InstanceMetadataTags: oneOf<InstanceMetadataTagsState>(),
  }),
  Monitoring: flag,
  NetworkInterfaces: z.array(networkInterface),
  PlacementGroupName: text,
  PrivateIpAddress: text,
  PropagateTagsToVolumeOnCreation: flag,
  SecurityGroupIds: textList,
  SecurityGroups: textList,
  SourceDestCheck: flag,
  SubnetId: text,
  Tenancy: oneOf<Tenancy>(),
  UserData: text,
  Tags: tagList,
});

export type InstanceProperties = z.infer<typeof instanceSchema>;
