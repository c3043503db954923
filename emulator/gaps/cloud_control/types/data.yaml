RDS::DBInstance:
  read: rds.DescribeDBInstances {DBInstanceIdentifier:id} -> DBInstances
  create:
    - provisioner
    # The provisioner makes no secret for a password that RDS is to manage.
    - >-
      secretsmanager.CreateSecret ManageMasterUserPassword && {Name:join('-',['rds!db',generated]),
      SecretString:{username:MasterUsername,password:generated}} -> {"MasterUserSecret.SecretArn":ARN}
  fixed: [DBSnapshotIdentifier, DBClusterSnapshotIdentifier, SourceDBInstanceIdentifier]
RDS::DBCluster:
  read: rds.DescribeDBClusters {DBClusterIdentifier:id} -> DBClusters
  create:
    - provisioner
    # The provisioner makes no secret for a password that RDS is to manage.
    - >-
      secretsmanager.CreateSecret ManageMasterUserPassword && {Name:join('-',['rds!cluster',generated]),
      SecretString:{username:MasterUsername,password:generated}} -> {"MasterUserSecret.SecretArn":ARN}
RDS::DBSubnetGroup:
  read: rds.DescribeDBSubnetGroups {DBSubnetGroupName:id} -> DBSubnetGroups
RDS::DBParameterGroup:
  read: rds.DescribeDBParameterGroups {DBParameterGroupName:id} -> DBParameterGroups
RDS::DBClusterParameterGroup:
  read: rds.DescribeDBClusterParameterGroups {DBClusterParameterGroupName:id} -> DBClusterParameterGroups
RDS::OptionGroup:
  create: rds.CreateOptionGroup {OptionGroupName:OptionGroupName||generated} -> {id:OptionGroup.OptionGroupName}
  read: rds.DescribeOptionGroups {OptionGroupName:id} -> OptionGroupsList
  update: []
  delete: rds.DeleteOptionGroup
RDS::GlobalCluster:
  create: rds.CreateGlobalCluster {GlobalClusterIdentifier:GlobalClusterIdentifier||generated} -> {id:GlobalCluster.GlobalClusterIdentifier}
  read: rds.DescribeGlobalClusters {GlobalClusterIdentifier:id} -> GlobalClusters
  update: rds.ModifyGlobalCluster
  delete: rds.DeleteGlobalCluster
RDS::DBProxy:
  create: rds.CreateDBProxy
  read: rds.DescribeDBProxies {DBProxyName:DBProxyName} -> DBProxies
  update: rds.ModifyDBProxy {SecurityGroups:VpcSecurityGroupIds}
  delete: rds.DeleteDBProxy
RDS::DBProxyEndpoint:
  create: rds.CreateDBProxyEndpoint
  read: rds.DescribeDBProxyEndpoints {DBProxyEndpointName:DBProxyEndpointName} -> DBProxyEndpoints
  update: rds.ModifyDBProxyEndpoint
  delete: rds.DeleteDBProxyEndpoint
RDS::DBProxyTargetGroup:
  create:
    - &pool rds.ModifyDBProxyTargetGroup {ConnectionPoolConfig:ConnectionPoolConfigurationInfo} -> {TargetGroupArn:DBProxyTargetGroup.TargetGroupArn}
    - rds.RegisterDBProxyTargets (DBInstanceIdentifiers||DBClusterIdentifiers) && {DBProxyName:DBProxyName}
  read: rds.DescribeDBProxyTargetGroups TargetGroupArn && {DBProxyName:DBProxyName} -> TargetGroups
  update: *pool
  delete: rds.DeregisterDBProxyTargets (DBInstanceIdentifiers||DBClusterIdentifiers) && {DBInstanceIdentifiers:DBInstanceIdentifiers,DBClusterIdentifiers:DBClusterIdentifiers}
DocDB::DBCluster:
  read: docdb.DescribeDBClusters {DBClusterIdentifier:id} -> DBClusters
  attributes: '{PortAsString:to_string(live.Port)}'
DocDB::DBInstance:
  read: docdb.DescribeDBInstances {DBInstanceIdentifier:id} -> DBInstances
DocDB::DBSubnetGroup:
  read: docdb.DescribeDBSubnetGroups {DBSubnetGroupName:id} -> DBSubnetGroups
DocDB::DBClusterParameterGroup:
  read: docdb.DescribeDBClusterParameterGroups {DBClusterParameterGroupName:id} -> DBClusterParameterGroups
DSQL::Cluster:
  create: dsql.CreateCluster -> {id:identifier,ResourceArn:arn}
  read: dsql.GetCluster
  update: dsql.UpdateCluster {deletionProtectionEnabled:DeletionProtectionEnabled||`false`}
  delete: dsql.DeleteCluster

DynamoDB::Table: &table
  read: dynamodb.DescribeTable -> Table
DynamoDB::GlobalTable: *table

ElastiCache::CacheCluster:
  read: elasticache.DescribeCacheClusters {CacheClusterId:id} -> CacheClusters
ElastiCache::ReplicationGroup:
  read: elasticache.DescribeReplicationGroups {ReplicationGroupId:id} -> ReplicationGroups
ElastiCache::ParameterGroup:
  read: elasticache.DescribeCacheParameterGroups {CacheParameterGroupName:id} -> CacheParameterGroups
ElastiCache::SubnetGroup:
  read: elasticache.DescribeCacheSubnetGroups {CacheSubnetGroupName:id} -> CacheSubnetGroups
ElastiCache::User:
  read: elasticache.DescribeUsers {UserId:id} -> Users
ElastiCache::UserGroup:
  read: elasticache.DescribeUserGroups {UserGroupId:id} -> UserGroups
OpenSearchService::Domain:
  read: opensearch.DescribeDomain -> DomainStatus

EFS::FileSystem:
  read: efs.DescribeFileSystems {FileSystemId:id} -> FileSystems
EFS::MountTarget:
  read: efs.DescribeMountTargets {MountTargetId:id} -> MountTargets
  attributes: '{Id:id}'
EFS::AccessPoint:
  read: efs.DescribeAccessPoints {AccessPointId:id} -> AccessPoints

S3::Bucket:
  read: s3.HeadBucket {Bucket:id}
  attributes: "{DualStackDomainName:join('.',[id,'s3.dualstack',live.BucketRegion||'us-east-1','amazonaws.com'])}"
S3::BucketPolicy:
  read: s3.GetBucketPolicy -> {PolicyDocument:Policy}
S3::AccessPoint:
  read: s3control.GetAccessPoint {AccountId:account()}
S3ObjectLambda::AccessPoint:
  read: s3control.GetAccessPointForObjectLambda {AccountId:account()}
S3ObjectLambda::AccessPointPolicy:
  read: s3control.GetAccessPointPolicyForObjectLambda {AccountId:account(),Name:ObjectLambdaAccessPoint}
  upserts: true
S3Tables::TableBucket:
  read: s3tables.GetTableBucket
S3Tables::Namespace:
  read: s3tables.GetNamespace
S3Tables::Table:
  read: s3tables.GetTable {tableBucketARN:TableBucketARN,namespace:Namespace,name:TableName}

Backup::BackupVault:
  read: backup.DescribeBackupVault
Backup::BackupPlan:
  read: backup.GetBackupPlan
Backup::BackupSelection:
  create: backup.CreateBackupSelection -> {id:join('_',[SelectionId,BackupPlanId]),SelectionId:SelectionId}
  read: backup.GetBackupSelection {SelectionId:part(id,'_',`0`),BackupPlanId:part(id,'_',`1`)}
  update: []
  delete: backup.DeleteBackupSelection

Athena::WorkGroup:
  read: athena.GetWorkGroup {WorkGroup:id} -> WorkGroup
Athena::NamedQuery:
  create: athena.CreateNamedQuery {Name:Name||generated} -> {id:NamedQueryId}
  read: athena.GetNamedQuery -> NamedQuery
  update: []
  delete: athena.DeleteNamedQuery
Glue::Database:
  read: glue.GetDatabase {Name:id} -> Database
Glue::Table:
  read: glue.GetTable -> Table
Glue::Partition:
  read: glue.GetPartition {PartitionValues:PartitionInput.Values} -> Partition
Glue::Connection:
  read: glue.GetConnection -> Connection
Glue::Crawler:
  read: glue.GetCrawler -> Crawler
Glue::Job:
  read: glue.GetJob {JobName:id} -> Job
Glue::Trigger:
  read: glue.GetTrigger -> Trigger
Glue::Workflow:
  create: glue.CreateWorkflow {Name:Name||generated} -> {id:Name}
  read: glue.GetWorkflow -> Workflow
  update: glue.UpdateWorkflow
  delete: glue.DeleteWorkflow
Glue::SecurityConfiguration:
  create: glue.CreateSecurityConfiguration
  read: glue.GetSecurityConfiguration -> SecurityConfiguration
  update: []
  delete: glue.DeleteSecurityConfiguration
