# recipes.py explains these files.

ECS::Cluster:
  read: ecs.DescribeClusters {clusters:[id]} -> clusters[?status=='ACTIVE']
  attributes: '{Arn:live.clusterArn}'
ECS::TaskDefinition:
  # The provisioner drops the runtime platform and the storage, and misspells volumes.
  create: ecs.RegisterTaskDefinition {family:Family||generated} -> {id:taskDefinition.taskDefinitionArn}
  read: ecs.DescribeTaskDefinition {taskDefinition:id} -> [taskDefinition][?status=='ACTIVE']
ECS::Service:
  # The provisioner builds a false ARN when the cluster is given by its ARN, and sends only some of the properties.
  create: >-
    ecs.CreateService {serviceName:ServiceName||generated,placementStrategy:PlacementStrategies}
    -> {id:service.serviceArn,Cluster:'default'}
  read: ecs.DescribeServices {cluster:Cluster,services:[part(ServiceArn,'/',`-1`)||ServiceName]} -> services[?status=='ACTIVE']
  update:
    - ecs.UpdateService {service:Name,placementStrategy:PlacementStrategies}
    - ecs.UntagResource minus(old.Tags,Tags) && {resourceArn:ServiceArn,tagKeys:minus(old.Tags,Tags)[].Key}
    - ecs.TagResource Tags && {resourceArn:ServiceArn}
  delete: ecs.DeleteService {cluster:Cluster,service:Name,force:`true`}
  attributes: '{Name:live.serviceName}'
ECS::CapacityProvider:
  create: ecs.CreateCapacityProvider {name:Name||generated} -> {id:capacityProvider.name}
  read: ecs.DescribeCapacityProviders {capacityProviders:[id]} -> capacityProviders[?status=='ACTIVE']
  update: ecs.UpdateCapacityProvider {name:id}
  delete: ecs.DeleteCapacityProvider {capacityProvider:id}
ECS::ClusterCapacityProviderAssociations:
  create: &associate ecs.PutClusterCapacityProviders {capacityProviders:CapacityProviders||`[]`}
  read: ecs.DescribeClusters {clusters:[Cluster]} -> clusters[?status=='ACTIVE'&&capacityProviders]
  update: *associate
  delete: ecs.PutClusterCapacityProviders {capacityProviders:`[]`,defaultCapacityProviderStrategy:`[]`}
ECR::Repository:
  read: ecr.DescribeRepositories {repositoryNames:[id]} -> repositories
EKS::Cluster:
  read: eks.DescribeCluster -> cluster
  attributes: '{Id:Name}'
EKS::Nodegroup:
  read: eks.DescribeNodegroup {nodegroupName:NodegroupName||part(id,'/',`-1`)} -> nodegroup
  attributes: '{NodegroupName:live.nodegroupName}'
CodeBuild::Project:
  read: codebuild.BatchGetProjects {names:[id]} -> projects

ElasticLoadBalancingV2::LoadBalancer:
  read: elbv2.DescribeLoadBalancers id && {LoadBalancerArns:[id]} || {Names:[Name]} -> LoadBalancers
  protection: elbv2.DescribeLoadBalancerAttributes -> Attributes[?Key=='deletion_protection.enabled'&&Value=='true']
ElasticLoadBalancingV2::TargetGroup:
  create: [provisioner, 'elbv2.RegisterTargets Targets && {TargetGroupArn:id}']
  read: elbv2.DescribeTargetGroups id && {TargetGroupArns:[id]} || {Names:[Name]} -> TargetGroups
  update:
    - provisioner
    - elbv2.DeregisterTargets minus(old.Targets,Targets) && {Targets:minus(old.Targets,Targets)}
    - elbv2.RegisterTargets minus(Targets,old.Targets) && {Targets:minus(Targets,old.Targets)}
ElasticLoadBalancingV2::Listener:
  read: elbv2.DescribeListeners {ListenerArns:[id]} -> Listeners
ElasticLoadBalancingV2::ListenerRule:
  read: elbv2.DescribeRules {RuleArns:[id]} -> Rules

AutoScaling::AutoScalingGroup:
  read: autoscaling.DescribeAutoScalingGroups {AutoScalingGroupNames:[id]} -> AutoScalingGroups
AutoScaling::LaunchConfiguration:
  read: autoscaling.DescribeLaunchConfigurations {LaunchConfigurationNames:[id]} -> LaunchConfigurations
AutoScaling::LifecycleHook:
  read: autoscaling.DescribeLifecycleHooks {AutoScalingGroupName:AutoScalingGroupName} -> where(LifecycleHooks,'LifecycleHookName',resource.LifecycleHookName)
AutoScaling::ScalingPolicy:
  read: autoscaling.DescribePolicies -> where(ScalingPolicies,'PolicyARN',resource.Arn)
AutoScaling::ScheduledAction:
  read: autoscaling.DescribeScheduledActions {AutoScalingGroupName:AutoScalingGroupName} -> where(ScheduledUpdateGroupActions,'ScheduledActionName',resource.ScheduledActionName)

ServiceDiscovery::HttpNamespace: &namespace
  read: servicediscovery.GetNamespace -> Namespace
ServiceDiscovery::PrivateDnsNamespace: *namespace
ServiceDiscovery::PublicDnsNamespace: *namespace
ServiceDiscovery::Service:
  read: servicediscovery.GetService -> Service
ServiceDiscovery::Instance:
  read: servicediscovery.GetInstance -> Instance
