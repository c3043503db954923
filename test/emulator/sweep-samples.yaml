# What sweep.py cannot generate from a schema.

# For a required property of any type, by its name.
properties:
  VpcId: $EC2::VPC.VpcId
  SubnetId: $EC2::Subnet.SubnetId
  SubnetIds: [$EC2::Subnet.SubnetId]
  VpcSubnetIds: [$EC2::Subnet.SubnetId]
  Subnets: [$EC2::Subnet.SubnetId]
  RouteTableId: $EC2::RouteTable.RouteTableId
  RestApiId: $ApiGateway::RestApi.RestApiId
  ApiId: $ApiGatewayV2::Api.ApiId
  UserPoolId: $Cognito::UserPool.UserPoolId
  IdentityPoolId: $Cognito::IdentityPool.Id
  ApplicationId: $AppConfig::Application.ApplicationId
  ConfigurationProfileId: $AppConfig::ConfigurationProfile.ConfigurationProfileId
  AutoScalingGroupName: $AutoScaling::AutoScalingGroup.AutoScalingGroupName
  FileSystemId: $EFS::FileSystem.FileSystemId
  FunctionName: $Lambda::Function.FunctionName
  LogGroupName: $Logs::LogGroup.LogGroupName
  Bucket: $S3::Bucket.BucketName
  TableBucketARN: $S3Tables::TableBucket.TableBucketARN
  CatalogId: '000000000000'
  Role: $IAM::Role.Arn
  RoleArn: $IAM::Role.Arn
  RoleARN: $IAM::Role.Arn
  PolicyDocument: &policy { Version: '2012-10-17', Statement: [{ Effect: Allow, Action: 's3:*', Resource: '*' }] }
  AssumeRolePolicyDocument: *policy
  ResourcePolicy: *policy
  DomainName: $name.example.com
  Scope: REGIONAL
  MinSize: '0'
  MaxSize: '1'
  RoleName: $IAM::Role.RoleName
  LoadBalancerArn: $ElasticLoadBalancingV2::LoadBalancer.LoadBalancerArn
  BackupPlanId: $Backup::BackupPlan.BackupPlanId
  SecretId: $SecretsManager::Secret.Id
  TopicArn: $SNS::Topic.TopicArn

# By type. `with`: more properties. `change`: its update, if not of its description or tags.
# `stays`: its service keeps it after a delete, as AWS does.
# `lacks`: attributes that such a resource has no value for, on AWS or on the emulator.
types:
  AppSync::GraphQLApi: { with: { AuthenticationType: API_KEY } }
  AppSync::ApiKey: { with: { ApiId: &api $AppSync::GraphQLApi.ApiId } }
  AppSync::DataSource: { with: { ApiId: *api, Type: NONE } }
  AppSync::Resolver:
    { with: { ApiId: *api, DataSourceName: &source $AppSync::DataSource.Name }, change: { MaxBatchSize: 2 } }
  AppSync::FunctionConfiguration: { with: { ApiId: *api, DataSourceName: *source } }
  ApiGateway::Account: { with: { CloudWatchRoleArn: $IAM::Role.Arn } }
  ApiGateway::BasePathMapping:
    { with: { DomainName: $ApiGateway::DomainName.DomainName, RestApiId: $ApiGateway::RestApi.RestApiId } }
  ApiGateway::DocumentationPart: { with: { Location: { Type: API } } }
  ApiGateway::DomainName: { with: { DomainName: $name.example.com }, change: { Tags: [{ Key: team, Value: web }] } }
  ApiGateway::GatewayResponse: { with: { ResponseType: DEFAULT_4XX }, change: { StatusCode: '403' } }
  ApiGateway::Method: { with: { ResourceId: &root $ApiGateway::RestApi.RootResourceId, HttpMethod: GET } }
  ApiGateway::RequestValidator: { change: { ValidateRequestBody: true } }
  CloudFront::CloudFrontOriginAccessIdentity: { change: { CloudFrontOriginAccessIdentityConfig: { Comment: other } } }
  ApiGateway::Resource: { with: { ParentId: *root } }
  ApiGateway::Stage: { with: { StageName: live, DeploymentId: $ApiGateway::Deployment.DeploymentId } }
  ApiGateway::UsagePlanKey: { with: { KeyId: $ApiGateway::ApiKey.APIKeyId, UsagePlanId: $ApiGateway::UsagePlan.Id } }
  ApiGatewayV2::ApiMapping:
    { with: { DomainName: $ApiGatewayV2::DomainName.DomainName, Stage: $ApiGatewayV2::Stage.StageName } }
  ApiGatewayV2::IntegrationResponse: { with: { IntegrationId: $ApiGatewayV2::Integration.IntegrationId } }
  ApiGatewayV2::RouteResponse: { with: { RouteId: $ApiGatewayV2::Route.RouteId } }
  Lambda::Function: { lacks: [SnapStartResponse] }
  Lambda::EventInvokeConfig: { with: { Qualifier: $LATEST }, change: { MaximumRetryAttempts: 1 } }
  Lambda::LayerVersionPermission:
    with: { LayerVersionArn: $Lambda::LayerVersion.LayerVersionArn, Action: 'lambda:GetLayerVersion', Principal: '*' }
  Lambda::Url: { with: { TargetFunctionArn: $Lambda::Function.Arn } }
  BedrockAgentCore::Runtime:
    with:
      {
        AgentRuntimeArtifact: { ContainerConfiguration: { ContainerUri: image } },
        NetworkConfiguration: { NetworkMode: PUBLIC },
      }
    lacks: [FailureReason]
  CloudFront::CachePolicy:
    with:
      CachePolicyConfig:
        Name: $name
        MinTTL: 0
        ParametersInCacheKeyAndForwardedToOrigin:
          EnableAcceptEncodingGzip: false
          CookiesConfig: &cookies { CookieBehavior: none }
          HeadersConfig: &headers { HeaderBehavior: none }
          QueryStringsConfig: &query { QueryStringBehavior: none }
  CloudFront::OriginRequestPolicy:
    with:
      {
        OriginRequestPolicyConfig:
          { Name: $name, CookiesConfig: *cookies, HeadersConfig: *headers, QueryStringsConfig: *query },
      }
  ECS::TaskDefinition: { with: { ContainerDefinitions: [{ Name: web, Image: nginx }] } }
  ECS::Service:
    with: { Cluster: $ECS::Cluster.Arn, TaskDefinition: $ECS::TaskDefinition.TaskDefinitionArn }
    change: { DesiredCount: 2 }
  ECS::ClusterCapacityProviderAssociations:
    with: { Cluster: $ECS::Cluster.ClusterName, CapacityProviders: [FARGATE], DefaultCapacityProviderStrategy: [] }
    change: { CapacityProviders: [FARGATE_SPOT] }
  EKS::Cluster: { lacks: [EncryptionConfigKeyArn] }
  EKS::Nodegroup: { with: { ClusterName: $EKS::Cluster.Name } }
  ElasticLoadBalancingV2::Listener: { change: { Port: 81 } }
  ElasticLoadBalancingV2::ListenerRule:
    { with: { ListenerArn: $ElasticLoadBalancingV2::Listener.ListenerArn }, change: { Priority: 7 } }
  ServiceDiscovery::Service: { with: { NamespaceId: $ServiceDiscovery::HttpNamespace.Id } }
  ServiceDiscovery::Instance:
    { with: { ServiceId: $ServiceDiscovery::Service.Id, InstanceId: one, InstanceAttributes: { colour: red } } }
  RDS::DBInstance:
    change: { BackupRetentionPeriod: 3 }
    lacks:
      [
        AutomaticRestartTime,
        CertificateDetails,
        ListenerEndpoint,
        PercentProgress,
        ResumeFullAutomationModeTime,
        SecondaryAvailabilityZone,
        StorageOperationStatus,
        StorageOperationPercentProgress,
      ]
  RDS::DBCluster: { lacks: [StorageEncryptionType, StorageThroughput] }
  RDS::GlobalCluster: { lacks: [GlobalEndpoint] }
  RDS::DBProxy:
    { with: { Auth: [{ AuthScheme: SECRETS, SecretArn: $SecretsManager::Secret.Id }] }, change: { RequireTLS: true } }
  RDS::DBProxyEndpoint: { with: { DBProxyName: $RDS::DBProxy.DBProxyName } }
  RDS::DBProxyTargetGroup: { with: { DBProxyName: $RDS::DBProxy.DBProxyName } }
  DocDB::DBCluster: { lacks: [ServerlessV2PlatformVersion] }
  DocDB::DBInstance: { with: { DBClusterIdentifier: $DocDB::DBCluster.DBClusterIdentifier } }
  DSQL::Cluster: { lacks: [PolicyVersion, VpcEndpoint, VpcEndpointServiceName] }
  DynamoDB::Table: { lacks: [StreamArn] }
  DynamoDB::GlobalTable: { lacks: [StreamArn] }
  ElastiCache::CacheCluster: { lacks: [ConfigurationEndpoint] }
  ElastiCache::ReplicationGroup: { lacks: [ConfigurationEndPoint, EffectiveDurability] }
  OpenSearchService::Domain: { lacks: [DomainEndpointV2, DomainEndpoints] }
  S3ObjectLambda::AccessPoint:
    lacks: [PolicyStatus]
    with:
      ObjectLambdaConfiguration:
        SupportingAccessPoint: $S3::AccessPoint.Arn
        TransformationConfigurations:
          [{ Actions: [GetObject], ContentTransformation: { AwsLambda: { FunctionArn: $Lambda::Function.Arn } } }]
  S3ObjectLambda::AccessPointPolicy: { with: { ObjectLambdaAccessPoint: $S3ObjectLambda::AccessPoint.Name } }
  S3Tables::Table: { lacks: [VersionToken] }
  Glue::Table: { with: { DatabaseName: &database $Glue::Database.DatabaseName } }
  EC2::SecurityGroup: { with: { VpcId: $EC2::VPC.VpcId } }
  EFS::MountTarget: { with: { SecurityGroups: [$EC2::SecurityGroup.GroupId] } }
  IAM::RolePolicy: { with: { PolicyDocument: *policy } }
  IAM::OIDCProvider: { lacks: [IdentityStoreArn] }
  Cognito::UserPoolClient: { lacks: [ClientSecret, ClientSecretArn] }
  Cognito::UserPoolUserToGroupAttachment:
    { with: { Username: $Cognito::UserPoolUser.Username, GroupName: $Cognito::UserPoolGroup.GroupName } }
  Cognito::IdentityPoolRoleAttachment: { with: { Roles: { authenticated: $IAM::Role.Arn } } }
  Cognito::IdentityPoolPrincipalTag: { with: { PrincipalTags: { team: sub } } }
  KMS::Alias: { with: { AliasName: alias/$name, TargetKeyId: $KMS::Key.KeyId } }
  Signer::ProfilePermission:
    {
      with:
        {
          ProfileName: $Signer::SigningProfile.ProfileName,
          Action: 'signer:GetSigningProfile',
          Principal: '000000000000',
        },
    }
  Kinesis::Stream: { with: { ShardCount: 1 }, change: { ShardCount: 2 }, lacks: [WarmThroughputObject] }
  Kinesis::StreamConsumer: { with: { StreamARN: $Kinesis::Stream.Arn } }
  Kinesis::ResourcePolicy:
    {
      with:
        {
          ResourceArn: $Kinesis::Stream.Arn,
          ResourcePolicy:
            {
              Version: '2012-10-17',
              Statement:
                [
                  {
                    Effect: Allow,
                    Principal: { AWS: '000000000000' },
                    Action: 'kinesis:GetRecords',
                    Resource: $Kinesis::Stream.Arn,
                  },
                ],
            },
        },
    }
  SNS::Subscription: { with: { Protocol: sqs, Endpoint: $SQS::Queue.Arn } }
  SES::ConfigurationSetEventDestination:
    {
      with:
        {
          ConfigurationSetName: $SES::ConfigurationSet.Name,
          EventDestination: { MatchingEventTypes: [send], SnsDestination: { TopicARN: $SNS::Topic.TopicArn } },
        },
    }
  Events::ApiDestination:
    { with: { ConnectionArn: $Events::Connection.Arn, InvocationEndpoint: 'https://example.invalid' } }
  IoT::JobTemplate: { with: { Document: '{}' } }
  IoT::PolicyPrincipalAttachment:
    { with: { PolicyName: $IoT::Policy.Id, Principal: 'us-east-1:00000000-0000-0000-0000-000000000000' } }
  IoT::ProvisioningTemplate:
    {
      with:
        {
          TemplateBody: '{"Parameters":{"AWS::IoT::Certificate::Id":{"Type":"String"}},"Resources":{"certificate":{"Type":"AWS::IoT::Certificate","Properties":{"CertificateId":{"Ref":"AWS::IoT::Certificate::Id"},"Status":"Active"}},"policy":{"Type":"AWS::IoT::Policy","Properties":{"PolicyName":"any"}}}}',
        },
    }
  IoT::ThingPrincipalAttachment: { with: { ThingName: $IoT::Thing.ThingName, Principal: $IoT::Certificate.Arn } }
  IoT::TopicRule: { with: { TopicRulePayload: { Sql: "SELECT * FROM 'a'", Actions: [] } } }
  IoT::Certificate: { with: { CertificateSigningRequest: $request, Status: INACTIVE } }
  IoT::CACertificate: { with: { CACertificatePem: $authority, CertificateMode: SNI_ONLY, Status: INACTIVE } }
  IoT::DomainConfiguration:
    {
      with: { DomainName: $name.example.com, ServerCertificateArns: [$CertificateManager::Certificate.CertificateArn] },
    }
  EC2::Subnet: { lacks: [NetworkAclAssociationId, BlockPublicAccessStates] }
  EC2::Route: { with: { DestinationCidrBlock: 0.0.0.0/0, GatewayId: $EC2::InternetGateway.InternetGatewayId } }
  EC2::VPCDHCPOptionsAssociation: { with: { DhcpOptionsId: $EC2::DHCPOptions.DhcpOptionsId } }
  WAFv2::WebACL:
    with: { Rules: [{ Name: agent, Priority: 1, Statement: { ByteMatchStatement: { SearchString: 'not base64' } } }] }
  WAFv2::WebACLAssociation:
    { with: { WebACLArn: $WAFv2::WebACL.Arn, ResourceArn: $ElasticLoadBalancingV2::LoadBalancer.LoadBalancerArn } }
  CloudWatch::Dashboard: { change: { DashboardBody: '{"widgets":[]}' } }
  CloudWatch::Alarm:
    {
      with:
        {
          MetricName: Errors,
          ComparisonOperator: GreaterThanThreshold,
          EvaluationPeriods: 1,
          Threshold: 1,
          Period: 60,
          Statistic: Sum,
          Namespace: App,
        },
    }
  CloudWatch::CompositeAlarm: { with: { AlarmRule: 'TRUE' }, change: { AlarmRule: 'FALSE' } }
  CodeDeploy::DeploymentGroup: { with: { ApplicationName: $CodeDeploy::Application.ApplicationName } }
  CloudTrail::Trail: { lacks: [SnsTopicArn] }
  AppConfig::ConfigurationProfile: { lacks: [KmsKeyArn] }
  AppConfig::Deployment:
    stays: true
    with:
      DeploymentStrategyId: $AppConfig::DeploymentStrategy.Id
      EnvironmentId: $AppConfig::Environment.EnvironmentId
      ConfigurationVersion: $AppConfig::HostedConfigurationVersion.VersionNumber
