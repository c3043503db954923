CloudWatch::Dashboard:
  read: cloudwatch.GetDashboard
CloudWatch::Alarm:
  read: cloudwatch.DescribeAlarms {AlarmNames:[id]} -> MetricAlarms
CloudWatch::CompositeAlarm:
  create: cloudwatch.PutCompositeAlarm {AlarmName:AlarmName||generated} -> {id:resource.AlarmName||resource.generated}
  read: cloudwatch.DescribeAlarms {AlarmNames:[id],AlarmTypes:['CompositeAlarm']} -> CompositeAlarms
  update: cloudwatch.PutCompositeAlarm
  delete: cloudwatch.DeleteAlarms {AlarmNames:[id]}
  attributes: '{Arn:live.AlarmArn}'
Logs::LogGroup:
  read: logs.DescribeLogGroups {logGroupNamePrefix:id} -> where(logGroups,'logGroupName',resource.id)
Logs::LogStream:
  read: logs.DescribeLogStreams {logGroupName:LogGroupName} -> where(logStreams,'logStreamName',resource.LogStreamName)
Logs::MetricFilter:
  read: logs.DescribeMetricFilters {logGroupName:LogGroupName} -> where(metricFilters,'filterName',resource.FilterName)
Logs::SubscriptionFilter:
  read: logs.DescribeSubscriptionFilters -> where(subscriptionFilters,'filterName',resource.FilterName)
Logs::ResourcePolicy:
  # The provisioner makes nothing.
  create: logs.PutResourcePolicy
  read: logs.DescribeResourcePolicies -> where(resourcePolicies,'policyName',resource.PolicyName)
  update: logs.PutResourcePolicy
  delete: logs.DeleteResourcePolicy {policyName:PolicyName}
CloudTrail::Trail:
  create:
    - cloudtrail.CreateTrail {Name:TrailName||generated} -> {id:Name,Arn:TrailARN}
    - &selectors cloudtrail.PutEventSelectors (EventSelectors||AdvancedEventSelectors) && {TrailName:id}
    - &start cloudtrail.StartLogging IsLogging && {Name:id}
  read: cloudtrail.GetTrail {Name:id} -> Trail
  update:
    - cloudtrail.UpdateTrail {Name:id}
    - *selectors
    - *start
    - cloudtrail.StopLogging !IsLogging && {Name:id}
  delete: cloudtrail.DeleteTrail {Name:id}
ResourceGroups::Group:
  create: resource-groups.CreateGroup
  read: resource-groups.GetGroup {Group:Name} -> Group
  update:
    - resource-groups.UpdateGroup {Group:Name}
    - resource-groups.UpdateGroupQuery ResourceQuery && {Group:Name}
  delete: resource-groups.DeleteGroup {Group:Name}
  attributes: '{Arn:live.GroupArn}'
SSM::Parameter:
  read: ssm.GetParameter -> Parameter

AppConfig::Application:
  read: appconfig.GetApplication
AppConfig::ConfigurationProfile:
  read: appconfig.GetConfigurationProfile
AppConfig::Deployment:
  read: appconfig.GetDeployment
AppConfig::DeploymentStrategy:
  read: appconfig.GetDeploymentStrategy {DeploymentStrategyId:id}
AppConfig::Environment:
  read: appconfig.GetEnvironment
AppConfig::HostedConfigurationVersion:
  read: appconfig.GetHostedConfigurationVersion
