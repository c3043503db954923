CodeDeploy::Application:
  create: codedeploy.CreateApplication {applicationName:ApplicationName||generated} -> {id:resource.ApplicationName||resource.generated}
  read: codedeploy.GetApplication {applicationName:ApplicationName||id} -> application
  update: []
  delete: codedeploy.DeleteApplication {applicationName:ApplicationName||id}
CodeDeploy::DeploymentConfig:
  create: >-
    codedeploy.CreateDeploymentConfig {deploymentConfigName:DeploymentConfigName||generated}
    -> {id:resource.DeploymentConfigName||resource.generated}
  read: codedeploy.GetDeploymentConfig {deploymentConfigName:DeploymentConfigName||id} -> deploymentConfigInfo
  update: []
  delete: codedeploy.DeleteDeploymentConfig {deploymentConfigName:DeploymentConfigName||id}
CodeDeploy::DeploymentGroup:
  create: >-
    codedeploy.CreateDeploymentGroup {deploymentGroupName:DeploymentGroupName||generated}
    -> {id:resource.DeploymentGroupName||resource.generated}
  read: codedeploy.GetDeploymentGroup {deploymentGroupName:DeploymentGroupName||id} -> deploymentGroupInfo
  update: >-
    codedeploy.UpdateDeploymentGroup {currentDeploymentGroupName:DeploymentGroupName||id,
    alarmConfiguration:AlarmConfiguration||`{}`, autoRollbackConfiguration:AutoRollbackConfiguration||`{}`}
  delete: codedeploy.DeleteDeploymentGroup {deploymentGroupName:DeploymentGroupName||id}
