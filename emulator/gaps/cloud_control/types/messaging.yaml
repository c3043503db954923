Kinesis::Stream:
  create:
    - provisioner
    - kinesis.StartStreamEncryption StreamEncryption && merge(StreamEncryption,{StreamName:id})
  read: kinesis.DescribeStreamSummary {StreamName:id} -> StreamDescriptionSummary.merge(@,{ShardCount:OpenShardCount})
  update:
    - provisioner
    - kinesis.UpdateShardCount ShardCount && ShardCount!=old.ShardCount && {StreamName:id,TargetShardCount:ShardCount,ScalingType:'UNIFORM_SCALING'}
    - kinesis.StopStreamEncryption !StreamEncryption && old.StreamEncryption && merge(old.StreamEncryption,{StreamName:id})
    - kinesis.StartStreamEncryption StreamEncryption && merge(StreamEncryption,{StreamName:id})
  attributes: '{Arn:live.StreamARN}'
Kinesis::StreamConsumer:
  create: kinesis.RegisterStreamConsumer -> {id:Consumer.ConsumerARN}
  read: kinesis.DescribeStreamConsumer {ConsumerARN:id} -> ConsumerDescription
  update: []
  delete: kinesis.DeregisterStreamConsumer {ConsumerARN:id}
Kinesis::ResourcePolicy:
  create: &streamPolicy kinesis.PutResourcePolicy {Policy:ResourcePolicy}
  read: kinesis.GetResourcePolicy -> Policy && Policy!='{}' && {ResourcePolicy:Policy}
  update: *streamPolicy
  delete: kinesis.DeleteResourcePolicy
KinesisFirehose::DeliveryStream:
  read: firehose.DescribeDeliveryStream -> DeliveryStreamDescription
KinesisAnalyticsV2::Application:
  read: kinesisanalyticsv2.DescribeApplication -> ApplicationDetail

SQS::Queue:
  read: sqs.GetQueueAttributes {AttributeNames:['All']} -> Attributes
SNS::Topic:
  read: sns.GetTopicAttributes -> Attributes
SNS::Subscription:
  read: sns.GetSubscriptionAttributes {SubscriptionArn:id} -> Attributes
SES::ConfigurationSet:
  read: sesv2.GetConfigurationSet {ConfigurationSetName:id}
SES::ConfigurationSetEventDestination:
  read: sesv2.GetConfigurationSetEventDestinations -> where(EventDestinations,'Name',resource.Id)
SES::EmailIdentity:
  read: sesv2.GetEmailIdentity
  attributes: >-
    {DkimDNSTokenName1:join('.',[generated,'a._domainkey',id]), DkimDNSTokenValue1:join('.',[generated,'a.dkim.invalid']),
    DkimDNSTokenName2:join('.',[generated,'b._domainkey',id]), DkimDNSTokenValue2:join('.',[generated,'b.dkim.invalid']),
    DkimDNSTokenName3:join('.',[generated,'c._domainkey',id]), DkimDNSTokenValue3:join('.',[generated,'c.dkim.invalid'])}

Events::EventBus:
  read: events.DescribeEventBus {Name:id}
Events::Rule:
  read: events.DescribeRule {Name:part(Arn,'/',`-1`)||Name,EventBusName:EventBusName||(part(Arn,'/',`2`)&&part(Arn,'/',`1`))||'default'}
  attributes: '{RuleName:live.Name}'
Events::Archive:
  create: events.CreateArchive {ArchiveName:ArchiveName||generated,EventSourceArn:SourceArn} -> {id:resource.ArchiveName||resource.generated}
  read: events.DescribeArchive
  update: events.UpdateArchive {Description:Description||''}
  delete: events.DeleteArchive
  attributes: '{Arn:live.ArchiveArn}'
Events::Connection:
  create: events.CreateConnection {Name:Name||generated} -> {id:resource.Name||resource.generated}
  read: events.DescribeConnection
  update: events.UpdateConnection
  delete: events.DeleteConnection
  attributes: "{Arn:live.ConnectionArn,SecretArn:live.SecretArn||arn('secretsmanager',join('/',['secret:events!connection',Name])),ArnForPolicy:arn('events',join('/',['connection',Name]))}"
Events::ApiDestination:
  create: events.CreateApiDestination {Name:Name||generated} -> {id:resource.Name||resource.generated}
  read: events.DescribeApiDestination
  update: events.UpdateApiDestination
  delete: events.DeleteApiDestination
  attributes: "{Arn:live.ApiDestinationArn,ArnForPolicy:arn('events',join('/',['api-destination',Name]))}"
Events::EventBusPolicy:
  create: &permit events.PutPermission {Policy:Statement&&{Version:'2012-10-17',Statement:[merge(Statement,{Sid:StatementId})]}} -> {EventBusName:'default'}
  read: events.DescribeEventBus {Name:EventBusName||'default'} -> where(parse(Policy).Statement,'Sid',resource.StatementId)[].{Statement:@}
  update: *permit
  delete: events.RemovePermission {EventBusName:EventBusName,StatementId:StatementId}
Pipes::Pipe:
  read: pipes.DescribePipe
Scheduler::Schedule:
  read: scheduler.GetSchedule {GroupName:GroupName||'default'}
Scheduler::ScheduleGroup:
  read: scheduler.GetScheduleGroup
StepFunctions::StateMachine:
  read: stepfunctions.DescribeStateMachine {stateMachineArn:id}

IoT::CACertificate:
  read: iot.DescribeCACertificate {certificateId:id} -> certificateDescription
IoT::Certificate:
  read: iot.DescribeCertificate {certificateId:id} -> certificateDescription
IoT::DomainConfiguration:
  read: iot.DescribeDomainConfiguration
IoT::JobTemplate:
  read: iot.DescribeJobTemplate
IoT::Policy:
  read: iot.GetPolicy {policyName:id}
IoT::PolicyPrincipalAttachment:
  read: iot.ListAttachedPolicies {target:Principal} -> where(policies,'policyName',resource.PolicyName)
IoT::ProvisioningTemplate:
  read: iot.DescribeProvisioningTemplate
IoT::Thing:
  read: iot.DescribeThing
IoT::ThingGroup:
  read: iot.DescribeThingGroup
  identifier: "{ThingGroupName:part(Arn,'/',`-1`)}"
IoT::ThingPrincipalAttachment:
  read: iot.ListThingPrincipals -> where(principals[].{Principal:@},'Principal',resource.Principal)
IoT::ThingType:
  read: iot.DescribeThingType
IoT::TopicRule:
  read: iot.GetTopicRule
Location::Tracker:
  read: location.DescribeTracker
