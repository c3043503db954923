AppSync::GraphQLApi:
  read: appsync.GetGraphqlApi {apiId:part(Arn,'/',`1`)} -> graphqlApi
  attributes: >-
    {GraphQLUrl:live.uris.GRAPHQL, GraphQLDns:part(live.uris.GRAPHQL,'/',`2`), GraphQLEndpointArn:Arn,
    RealtimeUrl:live.uris.REALTIME, RealtimeDns:part(live.uris.REALTIME,'/',`2`)}
AppSync::ApiKey:
  read: appsync.ListApiKeys -> where(apiKeys,'id',resource.ApiKeyId)
# The provisioners of these three cannot update, read no code from S3, and make no function at all.
AppSync::DataSource:
  create: appsync.CreateDataSource -> {id:dataSource.dataSourceArn}
  read: appsync.GetDataSource {apiId:ApiId||part(id,'/',`1`),name:Name||part(id,'/',`3`)} -> dataSource
  update: appsync.UpdateDataSource
  delete: appsync.DeleteDataSource
  attributes: "{ApiId:part(id,'/',`1`)}"
AppSync::Resolver:
  create: >-
    appsync.CreateResolver {code:Code||s3_text(CodeS3Location),
    requestMappingTemplate:RequestMappingTemplate||s3_text(RequestMappingTemplateS3Location),
    responseMappingTemplate:ResponseMappingTemplate||s3_text(ResponseMappingTemplateS3Location)}
    -> {id:resolver.resolverArn}
  read: appsync.GetResolver {apiId:ApiId||part(id,'/',`1`),typeName:TypeName||part(id,'/',`3`),fieldName:FieldName||part(id,'/',`5`)} -> resolver
  update: >-
    appsync.UpdateResolver {code:Code||s3_text(CodeS3Location),
    requestMappingTemplate:RequestMappingTemplate||s3_text(RequestMappingTemplateS3Location),
    responseMappingTemplate:ResponseMappingTemplate||s3_text(ResponseMappingTemplateS3Location)}
  delete: appsync.DeleteResolver
  attributes: "{ApiId:part(id,'/',`1`)}"
AppSync::FunctionConfiguration:
  create: >-
    appsync.CreateFunction {code:Code||s3_text(CodeS3Location),
    requestMappingTemplate:RequestMappingTemplate||s3_text(RequestMappingTemplateS3Location),
    responseMappingTemplate:ResponseMappingTemplate||s3_text(ResponseMappingTemplateS3Location)}
    -> {id:functionConfiguration.functionArn}
  read: appsync.GetFunction {apiId:part(id,'/',`1`),functionId:part(id,'/',`3`)} -> functionConfiguration
  update: >-
    appsync.UpdateFunction {code:Code||s3_text(CodeS3Location),
    requestMappingTemplate:RequestMappingTemplate||s3_text(RequestMappingTemplateS3Location),
    responseMappingTemplate:ResponseMappingTemplate||s3_text(ResponseMappingTemplateS3Location)}
  delete: appsync.DeleteFunction
  attributes: "{ApiId:part(id,'/',`1`)}"

ApiGateway::Account:
  read: apigateway.GetAccount -> resource.id && cloudwatchRoleArn && {CloudWatchRoleArn:cloudwatchRoleArn}
ApiGateway::ApiKey:
  read: apigateway.GetApiKey {apiKey:id}
ApiGateway::Authorizer:
  read: apigateway.GetAuthorizer
ApiGateway::BasePathMapping:
  read: apigateway.GetBasePathMapping
  upserts: true
ApiGateway::Deployment:
  read: apigateway.GetDeployment
ApiGateway::DocumentationPart:
  read: apigateway.GetDocumentationPart
ApiGateway::DomainName:
  read: apigateway.GetDomainName
  upserts: true
ApiGateway::GatewayResponse:
  read: apigateway.GetGatewayResponse -> !defaultResponse && @
  upserts: true
ApiGateway::Method:
  read: apigateway.GetMethod
ApiGateway::Model:
  read: apigateway.GetModel {modelName:Name}
ApiGateway::Resource:
  read: apigateway.GetResource
ApiGateway::RestApi:
  read: apigateway.GetRestApi
ApiGateway::Stage:
  read: apigateway.GetStage
ApiGateway::UsagePlan:
  read: apigateway.GetUsagePlan {usagePlanId:id}
ApiGateway::UsagePlanKey:
  read: apigateway.GetUsagePlanKey {keyId:KeyId||part(id,':',`0`),usagePlanId:UsagePlanId||part(id,':',`1`)}
ApiGatewayV2::Api:
  read: apigatewayv2.GetApi
  attributes: "{ExecuteApiArn:arn('execute-api',ApiId)}"
ApiGatewayV2::ApiMapping:
  read: apigatewayv2.GetApiMapping
ApiGatewayV2::Authorizer:
  read: apigatewayv2.GetAuthorizer
ApiGatewayV2::Deployment:
  create: apigatewayv2.CreateDeployment -> {id:DeploymentId}
  read: apigatewayv2.GetDeployment
  update: []
  delete: apigatewayv2.DeleteDeployment
ApiGatewayV2::DomainName:
  read: apigatewayv2.GetDomainName
ApiGatewayV2::Integration:
  read: apigatewayv2.GetIntegration
ApiGatewayV2::IntegrationResponse:
  create: apigatewayv2.CreateIntegrationResponse -> {id:IntegrationResponseId}
  read: apigatewayv2.GetIntegrationResponse
  update: apigatewayv2.UpdateIntegrationResponse
  delete: apigatewayv2.DeleteIntegrationResponse
ApiGatewayV2::Route:
  read: apigatewayv2.GetRoute
ApiGatewayV2::RouteResponse:
  create: apigatewayv2.CreateRouteResponse -> {id:RouteResponseId}
  read: apigatewayv2.GetRouteResponse
  update: apigatewayv2.UpdateRouteResponse
  delete: apigatewayv2.DeleteRouteResponse
ApiGatewayV2::Stage:
  read: apigatewayv2.GetStage

Lambda::Function:
  read: lambda.GetFunctionConfiguration
Lambda::Alias:
  read: lambda.GetAlias {FunctionName:FunctionName||part(id,':',`6`),Name:Name||part(id,':',`7`)}
Lambda::Version:
  read: lambda.GetFunctionConfiguration {FunctionName:part(id,':',`6`),Qualifier:part(id,':',`7`)}
Lambda::EventInvokeConfig:
  read: lambda.GetFunctionEventInvokeConfig {Qualifier:Qualifier}
Lambda::EventSourceMapping:
  read: lambda.GetEventSourceMapping {UUID:id}
Lambda::LayerVersion:
  read: lambda.GetLayerVersion {LayerName:part(id,':',`6`),VersionNumber:part(id,':',`7`)}
Lambda::LayerVersionPermission:
  read: lambda.GetLayerVersionPolicy {LayerName:part(id,':',`6`),VersionNumber:part(part(id,':',`7`),'#',`0`)} -> where(parse(Policy).Statement,'Sid',part(resource.id,'#',`1`))[].{Sid:Sid}
Lambda::Permission:
  read: lambda.GetPolicy -> where(parse(Policy).Statement,'Sid',resource.Id)[].{Sid:Sid}
Lambda::Url:
  read: lambda.GetFunctionUrlConfig {FunctionName:FunctionArn||TargetFunctionArn}
BedrockAgentCore::Runtime:
  create: bedrock-agentcore-control.CreateAgentRuntime {protocolConfiguration:ProtocolConfiguration&&{serverProtocol:ProtocolConfiguration}} -> {id:agentRuntimeId}
  read: bedrock-agentcore-control.GetAgentRuntime
  update: bedrock-agentcore-control.UpdateAgentRuntime {protocolConfiguration:ProtocolConfiguration&&{serverProtocol:ProtocolConfiguration}} -> {AgentRuntimeVersion:agentRuntimeVersion}
  delete: bedrock-agentcore-control.DeleteAgentRuntime

CloudFront::CachePolicy:
  read: cloudfront.GetCachePolicy -> CachePolicy
CloudFront::Distribution:
  read: cloudfront.GetDistribution -> Distribution
CloudFront::Function:
  read: cloudfront.DescribeFunction {Name:Name||part(id,'/',`-1`),Stage:'DEVELOPMENT'} -> FunctionSummary
  attributes: '{Name:live.Name,Stage:live.FunctionMetadata.Stage}'
CloudFront::KeyValueStore:
  read: cloudfront.DescribeKeyValueStore -> KeyValueStore
CloudFront::OriginAccessControl:
  read: cloudfront.GetOriginAccessControl -> OriginAccessControl
CloudFront::OriginRequestPolicy:
  read: cloudfront.GetOriginRequestPolicy -> OriginRequestPolicy
CloudFront::ResponseHeadersPolicy:
  read: cloudfront.GetResponseHeadersPolicy -> ResponseHeadersPolicy

# The provisioners of these two make nothing. The modules of the same names in gaps/ add them to their services.
ApiGateway::RequestValidator:
  create: apigateway.CreateRequestValidator -> {id:id}
  read: apigateway.GetRequestValidator
  update: >-
    apigateway.UpdateRequestValidator {patchOperations:[
    {op:'replace',path:'/validateRequestBody',value:ValidateRequestBody||`false`},
    {op:'replace',path:'/validateRequestParameters',value:ValidateRequestParameters||`false`}]}
  delete: apigateway.DeleteRequestValidator
CloudFront::CloudFrontOriginAccessIdentity:
  create: >-
    cloudfront.CreateCloudFrontOriginAccessIdentity
    {CloudFrontOriginAccessIdentityConfig:merge(CloudFrontOriginAccessIdentityConfig,{CallerReference:generated})}
    -> {id:CloudFrontOriginAccessIdentity.Id}
  read: cloudfront.GetCloudFrontOriginAccessIdentity -> CloudFrontOriginAccessIdentity
  update: >-
    cloudfront.UpdateCloudFrontOriginAccessIdentity
    {CloudFrontOriginAccessIdentityConfig:merge(CloudFrontOriginAccessIdentityConfig,{CallerReference:generated})}
  delete: cloudfront.DeleteCloudFrontOriginAccessIdentity
