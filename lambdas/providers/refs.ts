import { own } from '../contract/json';

// What `Ref` gives for the types whose identifier has several parts. No schema says, so this follows the "Return values"
// of each type's page in CloudFormation's reference. The service spec has it for some more types.

/** `{Name}` is a part of the identifier, or an attribute. */
const FORMATS: Record<string, string> = {
  'AWS::AccountAccess::Entitlement': '{EntitlementId}',
  'AWS::ApplicationAutoScaling::ScalingPolicy': '{Arn}',
  'AWS::Athena::PreparedStatement': '{StatementName}',
  'AWS::AutoScaling::LifecycleHook': '{LifecycleHookName}',
  'AWS::AutoScaling::ScheduledAction': '{ScheduledActionName}',
  'AWS::AutoScalingPlans::ScalingPlan': '{ScalingPlanArn}',
  'AWS::CleanRooms::AnalysisTemplate': '{AnalysisTemplateIdentifier}',
  'AWS::CleanRooms::PrivacyBudgetTemplate': '{Arn}',
  'AWS::Cognito::ManagedLoginBranding': '{ManagedLoginBrandingId}',
  'AWS::Cognito::UserPoolRiskConfigurationAttachment': 'UserPoolRiskConfigurationAttachment-{UserPoolId}-{ClientId}',
  'AWS::Cognito::UserPoolUICustomizationAttachment': 'UserPoolUICustomizationAttachment-{UserPoolId}-{ClientId}',
  'AWS::Config::AggregationAuthorization': '{AggregationAuthorizationArn}',
  'AWS::DataZone::EnvironmentActions': '{DomainId}|{Id}',
  'AWS::Deadline::Limit': '{LimitId}',
  'AWS::DevOpsAgent::Association': '{AssociationId}',
  'AWS::DevOpsAgent::Trigger': '{TriggerId}',
  'AWS::EC2::ClientVpnTargetNetworkAssociation': '{AssociationId}',
  'AWS::EC2::LocalGatewayRoute': '{LocalGatewayRouteTableId}|{DestinationCidrBlock}',
  'AWS::EC2::TransitGatewayMulticastDomainAssociation': '{TransitGatewayMulticastDomainId}',
  'AWS::EC2::VPCCidrBlock': '{Id}',
  'AWS::EKS::FargateProfile': '{ClusterName}/{FargateProfileName}',
  'AWS::EKS::IdentityProviderConfig': '{ClusterName}/{Type}/{IdentityProviderConfigName}',
  'AWS::EMR::InstanceFleetConfig': '{InstanceFleetId}',
  'AWS::EMR::InstanceGroupConfig': '{InstanceGroupId}',
  'AWS::ElasticBeanstalk::ApplicationVersion': '{Id}',
  'AWS::ElasticBeanstalk::ConfigurationTemplate': '{TemplateName}',
  'AWS::ElasticLoadBalancingV2::TrustStoreRevocation': '{TrustStoreArn}',
  'AWS::Glue::Connection': '{Name}',
  'AWS::Glue::IntegrationResourceProperty': '{ResourcePropertyArn}',
  'AWS::Glue::Table': '{Name}',
  'AWS::GroundStation::MissionProfile': '{Arn}',
  'AWS::GuardDuty::Filter': '{Name}',
  'AWS::GuardDuty::IPSet': '{Id}',
  'AWS::GuardDuty::Master': '{MasterId}',
  'AWS::GuardDuty::Member': '{MemberId}',
  'AWS::GuardDuty::PublishingDestination': '{Id}',
  'AWS::GuardDuty::ThreatEntitySet': '{Id}',
  'AWS::GuardDuty::ThreatIntelSet': '{Id}',
  'AWS::GuardDuty::TrustedEntitySet': '{Id}',
  // Its page is silent. CloudFormation shows the statement's id in stacks recorded on AWS.
  'AWS::Lambda::Permission': '{Id}',
  'AWS::MediaPackageV2::ChannelPolicy': '{ChannelGroupName}/{ChannelName}',
  'AWS::MediaPackageV2::OriginEndpointPolicy': '{ChannelGroupName}/{ChannelName}/{OriginEndpointName}',
  'AWS::OpenSearchServerless::AccessPolicy': '{Name}',
  'AWS::OpenSearchServerless::SecurityPolicy': '{Name}',
  'AWS::S3Tables::Namespace': '{Namespace}',
  'AWS::SES::ReceiptRule': '{RuleName}',
  'AWS::SecurityLake::AwsLogSource': '{SourceName}',
  'AWS::ServiceDiscovery::Instance': '{InstanceId}',
  'AWS::VerifiedPermissions::IdentitySource': '{IdentitySourceId}',
  'AWS::VerifiedPermissions::Policy': '{PolicyId}',
  'AWS::Wisdom::AssistantAssociation': '{AssistantAssociationId}',
};

/** The reference says that `Ref` is all the parts together. */
const WHOLE = new Set([
  'AWS::AppStream::ApplicationEntitlementAssociation',
  'AWS::AppStream::ApplicationFleetAssociation',
  'AWS::AppStream::Entitlement',
  'AWS::ApplicationAutoScaling::ScalableTarget',
  'AWS::Bedrock::AgentAlias',
  'AWS::Bedrock::DataSource',
  'AWS::Bedrock::FlowAlias',
  'AWS::Bedrock::FlowVersion',
  'AWS::Bedrock::GuardrailVersion',
  'AWS::BedrockAgentCore::GatewayTarget',
  'AWS::Cassandra::Table',
  'AWS::Cassandra::Type',
  'AWS::CleanRooms::ConfiguredTableAssociation',
  'AWS::Cognito::IdentityPoolPrincipalTag',
  'AWS::Connect::DataLakeAssociation',
  'AWS::ControlTower::EnabledControl',
  'AWS::CustomerProfiles::Integration',
  'AWS::CustomerProfiles::ObjectType',
  'AWS::DataZone::Connection',
  'AWS::DataZone::DataSource',
  'AWS::DataZone::DomainUnit',
  'AWS::DataZone::Environment',
  'AWS::DataZone::EnvironmentBlueprintConfiguration',
  'AWS::DataZone::EnvironmentProfile',
  'AWS::DataZone::FormType',
  'AWS::DataZone::GroupProfile',
  'AWS::DataZone::Owner',
  'AWS::DataZone::Project',
  'AWS::DataZone::ProjectMembership',
  'AWS::DataZone::SubscriptionTarget',
  'AWS::DataZone::UserProfile',
  'AWS::Detective::MemberInvitation',
  'AWS::DevOpsAgent::Asset',
  'AWS::EC2::IPAMAllocation',
  'AWS::EC2::IPAMPoolCidr',
  'AWS::EC2::NetworkPerformanceMetricSubscription',
  'AWS::EC2::RouteServerAssociation',
  'AWS::EC2::RouteServerPropagation',
  'AWS::EC2::SecurityGroupVpcAssociation',
  'AWS::EKS::Addon',
  'AWS::IdentityStore::Group',
  'AWS::IdentityStore::GroupMembership',
  'AWS::IoT::SoftwarePackageVersion',
  'AWS::IoTTwinMaker::ComponentType',
  'AWS::IoTTwinMaker::Entity',
  'AWS::IoTTwinMaker::Scene',
  'AWS::Kendra::DataSource',
  'AWS::Kendra::Faq',
  'AWS::LakeFormation::DataCellsFilter',
  'AWS::LakeFormation::PrincipalPermissions',
  'AWS::LakeFormation::TagAssociation',
  'AWS::MediaConnect::BridgeOutput',
  'AWS::MediaConnect::BridgeSource',
  'AWS::MediaConnect::FlowVpcInterface',
  'AWS::NetworkManager::CustomerGatewayAssociation',
  'AWS::NetworkManager::Device',
  'AWS::NetworkManager::Link',
  'AWS::NetworkManager::LinkAssociation',
  'AWS::NetworkManager::Site',
  'AWS::NetworkManager::TransitGatewayRegistration',
  'AWS::OpenSearchServerless::Index',
  'AWS::OpenSearchServerless::LifecyclePolicy',
  'AWS::QBusiness::DataAccessor',
  'AWS::QBusiness::DataSource',
  'AWS::QBusiness::Index',
  'AWS::QBusiness::Permission',
  'AWS::QBusiness::Plugin',
  'AWS::QBusiness::Retriever',
  'AWS::QBusiness::WebExperience',
  'AWS::RAM::PermissionAssociation',
  'AWS::RAM::PrincipalAssociation',
  'AWS::RAM::ResourceAssociation',
  'AWS::RAM::SourceAssociation',
  'AWS::RefactorSpaces::Application',
  'AWS::RefactorSpaces::Route',
  'AWS::RefactorSpaces::Service',
  'AWS::Route53::KeySigningKey',
  'AWS::Route53::RecordSetProtection',
  'AWS::SMSVOICE::SenderId',
  'AWS::SSO::ApplicationAssignment',
  'AWS::SSO::Assignment',
  'AWS::SSO::PermissionSet',
  'AWS::SageMaker::App',
  'AWS::SageMaker::Space',
  'AWS::SageMaker::UserProfile',
  'AWS::SecurityAgent::Pentest',
  'AWS::Signer::ProfilePermission',
  'AWS::Timestream::Table',
  'AWS::VerifiedPermissions::PolicyTemplate',
  'AWS::WAFv2::IPSet',
  'AWS::WAFv2::RegexPatternSet',
  'AWS::WAFv2::RuleGroup',
  'AWS::WAFv2::WebACL',
]);

const PLACE = /\{(\w+)\}/g;

export const typesWithKnownRef = [...Object.keys(FORMATS), ...WHOLE];

export function isRefWholeIdentifier(type: string): boolean {
  return WHOLE.has(type);
}

/** The names that make up a type's `Ref`, and the text around them. */
export function refFormatOf(type: string): { ref: string[]; refFormat: string } | undefined {
  const refFormat = own(FORMATS, type);
  if (refFormat === undefined) return undefined;
  return { ref: [...refFormat.matchAll(PLACE)].map(([, name = '']) => name), refFormat };
}

/** `values` are in the order of the format's names. */
export function formatRef(format: string, values: string[]): string {
  const rest = [...values];
  return format.replace(PLACE, () => rest.shift() ?? '');
}

/** The reverse of `formatRef`, by name. Empty if the text does not have that format. */
export function parseRef(format: string, text: string): Record<string, string> {
  const pattern = format.replaceAll('|', '\\|').replace(PLACE, '(?<$1>.+)');
  return { ...new RegExp(`^${pattern}$`).exec(text)?.groups };
}
