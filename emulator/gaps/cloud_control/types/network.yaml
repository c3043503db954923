EC2::VPC:
  read: ec2.DescribeVpcs {VpcIds:[id]} -> Vpcs
  attributes: '{CidrBlockAssociations:live.CidrBlockAssociationSet[].AssociationId||`[]`,Ipv6CidrBlocks:`[]`}'
EC2::Subnet:
  read: ec2.DescribeSubnets {SubnetIds:[id]} -> Subnets
  attributes: '{Ipv6CidrBlocks:`[]`}'
EC2::InternetGateway:
  read: ec2.DescribeInternetGateways {InternetGatewayIds:[id]} -> InternetGateways
EC2::RouteTable:
  read: ec2.DescribeRouteTables {RouteTableIds:[id]} -> RouteTables
EC2::Route:
  read: ec2.DescribeRouteTables {RouteTableIds:[RouteTableId]} -> where(RouteTables[0].Routes,'DestinationCidrBlock',resource.DestinationCidrBlock||resource.CidrBlock)
  attributes: '{CidrBlock:live.DestinationCidrBlock}'
EC2::SubnetRouteTableAssociation:
  read: ec2.DescribeRouteTables -> where(RouteTables[].Associations[],'RouteTableAssociationId',resource.id)
EC2::SecurityGroup:
  read: ec2.DescribeSecurityGroups {GroupIds:[id]} -> SecurityGroups
EC2::VPCEndpoint:
  read: ec2.DescribeVpcEndpoints {VpcEndpointIds:[id]} -> VpcEndpoints
EC2::LaunchTemplate:
  read: ec2.DescribeLaunchTemplates {LaunchTemplateIds:[id]} -> LaunchTemplates
EC2::Instance:
  create: >-
    ec2.RunInstances {MinCount:`1`,MaxCount:`1`,IamInstanceProfile:IamInstanceProfile&&{Name:IamInstanceProfile},
    Monitoring:{Enabled:Monitoring||`false`},TagSpecifications:Tags&&[{ResourceType:'instance',Tags:Tags}]}
    -> {id:Instances[0].InstanceId}
  read: ec2.DescribeInstances {InstanceIds:[id]} -> Reservations[].Instances[]|[?State.Name!='terminated']
  update: []
  delete: ec2.TerminateInstances {InstanceIds:[id]}
  attributes: '{PrivateIp:live.PrivateIpAddress,PublicIp:live.PublicIpAddress,AvailabilityZone:live.Placement.AvailabilityZone}'
EC2::NetworkAcl:
  create: ec2.CreateNetworkAcl {TagSpecifications:Tags&&[{ResourceType:'network-acl',Tags:Tags}]} -> {id:NetworkAcl.NetworkAclId}
  read: ec2.DescribeNetworkAcls {NetworkAclIds:[id]} -> NetworkAcls
  update: &retag
    - ec2.DeleteTags minus(old.Tags,Tags) && {Resources:[id],Tags:minus(old.Tags,Tags)}
    - ec2.CreateTags Tags && {Resources:[id]}
  delete: ec2.DeleteNetworkAcl {NetworkAclId:id}
EC2::FlowLog:
  create: ec2.CreateFlowLogs {ResourceIds:[ResourceId],TagSpecifications:Tags&&[{ResourceType:'vpc-flow-log',Tags:Tags}]} -> {id:FlowLogIds[0]}
  read: ec2.DescribeFlowLogs {FlowLogIds:[id]} -> FlowLogs
  update: *retag
  delete: ec2.DeleteFlowLogs {FlowLogIds:[id]}
EC2::DHCPOptions:
  create: >-
    ec2.CreateDhcpOptions {TagSpecifications:Tags&&[{ResourceType:'dhcp-options',Tags:Tags}],DhcpConfigurations:[
    {Key:'domain-name',Values:DomainName},{Key:'domain-name-servers',Values:DomainNameServers},
    {Key:'ntp-servers',Values:NtpServers},{Key:'netbios-name-servers',Values:NetbiosNameServers},
    {Key:'netbios-node-type',Values:NetbiosNodeType}][?Values]} -> {id:DhcpOptions.DhcpOptionsId}
  read: ec2.DescribeDhcpOptions {DhcpOptionsIds:[id]} -> DhcpOptions
  update: *retag
  delete: ec2.DeleteDhcpOptions
EC2::VPCDHCPOptionsAssociation:
  create: ec2.AssociateDhcpOptions
  read: ec2.DescribeVpcs {VpcIds:[VpcId]} -> where(Vpcs,'DhcpOptionsId',resource.DhcpOptionsId)
  update: []
  delete: ec2.AssociateDhcpOptions {DhcpOptionsId:'default'}
EC2::PrefixList:
  create: ec2.CreateManagedPrefixList {TagSpecifications:Tags&&[{ResourceType:'prefix-list',Tags:Tags}]} -> {id:PrefixList.PrefixListId}
  read: ec2.DescribeManagedPrefixLists {PrefixListIds:[id]} -> PrefixLists
  update: ec2.ModifyManagedPrefixList {AddEntries:minus(Entries,old.Entries),RemoveEntries:minus(old.Entries,Entries)}
  delete: ec2.DeleteManagedPrefixList
  attributes: '{Arn:live.PrefixListArn,Version:live.Version}'
EC2::Volume:
  create: ec2.CreateVolume {TagSpecifications:Tags&&[{ResourceType:'volume',Tags:Tags}]} -> {id:VolumeId}
  read: ec2.DescribeVolumes {VolumeIds:[id]} -> Volumes
  update:
    - ec2.ModifyVolume
    - ec2.DeleteTags minus(old.Tags,Tags) && {Resources:[id],Tags:minus(old.Tags,Tags)}
    - ec2.CreateTags Tags && {Resources:[id]}
  delete: ec2.DeleteVolume
EC2::KeyPair:
  create: ec2.CreateKeyPair
  read: ec2.DescribeKeyPairs {KeyNames:[KeyName]} -> KeyPairs
  update: []
  delete: ec2.DeleteKeyPair {KeyName:KeyName}
EC2::VPNGateway:
  create: ec2.CreateVpnGateway {TagSpecifications:Tags&&[{ResourceType:'vpn-gateway',Tags:Tags}]} -> {id:VpnGateway.VpnGatewayId}
  read: ec2.DescribeVpnGateways {VpnGatewayIds:[id]} -> VpnGateways[?State!='deleted']
  update: *retag
  delete: ec2.DeleteVpnGateway
EC2::EgressOnlyInternetGateway:
  create: ec2.CreateEgressOnlyInternetGateway -> {id:EgressOnlyInternetGateway.EgressOnlyInternetGatewayId}
  read: ec2.DescribeEgressOnlyInternetGateways {EgressOnlyInternetGatewayIds:[id]} -> EgressOnlyInternetGateways
  update: *retag
  delete: ec2.DeleteEgressOnlyInternetGateway {EgressOnlyInternetGatewayId:id}

Route53::HostedZone:
  read: route53.GetHostedZone -> HostedZone
Route53::HealthCheck:
  create: route53.CreateHealthCheck {CallerReference:generated} -> {id:HealthCheck.Id}
  read: route53.GetHealthCheck -> HealthCheck
  update: route53.UpdateHealthCheck merge(HealthCheckConfig,{HealthCheckId:id})
  delete: route53.DeleteHealthCheck
CertificateManager::Certificate:
  read: acm.DescribeCertificate -> Certificate

WAFv2::WebACL:
  read: wafv2.GetWebACL {Name:Name,Id:Id,Scope:Scope} -> WebACL
  identifier: "{Name:part(id,'|',`0`)}"
  attributes: "{LabelNamespace:join(':',['awswaf',account(),'webacl',Name,''])}"
WAFv2::IPSet:
  create: wafv2.CreateIPSet {Name:Name||generated} -> Summary.{Id:Id,Name:Name,Arn:ARN}
  read: wafv2.GetIPSet -> merge(IPSet,{LockToken:LockToken})
  update: wafv2.UpdateIPSet {LockToken:live.LockToken}
  delete: wafv2.DeleteIPSet {LockToken:live.LockToken}
WAFv2::WebACLAssociation:
  create: wafv2.AssociateWebACL
  read: wafv2.GetWebACLForResource -> WebACL.{WebACLArn:ARN}
  update: []
  delete: wafv2.DisassociateWebACL
