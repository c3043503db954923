IAM::Role:
  read: iam.GetRole -> Role
IAM::User:
  read: iam.GetUser {UserName:id} -> User
IAM::ManagedPolicy:
  read: iam.GetPolicy -> Policy
IAM::InstanceProfile:
  read: iam.GetInstanceProfile -> InstanceProfile
  identifier: "{InstanceProfileName:part(id,'/',`-1`)}"
IAM::Group:
  create:
    - iam.CreateGroup {GroupName:GroupName||generated} -> {id:Group.GroupName}
    - iam.AttachGroupPolicy each(ManagedPolicyArns,'PolicyArn',{GroupName:id})
    - iam.PutGroupPolicy each(Policies,'',{GroupName:id})
  read: iam.GetGroup -> Group
  update:
    - iam.DetachGroupPolicy each(minus(old.ManagedPolicyArns,ManagedPolicyArns),'PolicyArn',{GroupName:id})
    - iam.AttachGroupPolicy each(minus(ManagedPolicyArns,old.ManagedPolicyArns),'PolicyArn',{GroupName:id})
    - iam.DeleteGroupPolicy each(minus(old.Policies[].PolicyName,Policies[].PolicyName),'PolicyName',{GroupName:id})
    - iam.PutGroupPolicy each(Policies,'',{GroupName:id})
  delete:
    - iam.DetachGroupPolicy each(ManagedPolicyArns,'PolicyArn',{GroupName:id})
    - iam.DeleteGroupPolicy each(Policies,'',{GroupName:id})
    - iam.DeleteGroup
IAM::RolePolicy:
  create: iam.PutRolePolicy
  read: iam.GetRolePolicy -> {PolicyName:PolicyName}
  update: iam.PutRolePolicy
  delete: iam.DeleteRolePolicy
IAM::OIDCProvider:
  create: iam.CreateOpenIDConnectProvider -> {id:OpenIDConnectProviderArn}
  read: iam.GetOpenIDConnectProvider {OpenIDConnectProviderArn:id}
  update: []
  delete: iam.DeleteOpenIDConnectProvider {OpenIDConnectProviderArn:id}
IAM::ServiceLinkedRole:
  create: iam.CreateServiceLinkedRole -> {id:Role.RoleName}
  read: iam.GetRole -> Role
  update: iam.UpdateRole
  delete: iam.DeleteServiceLinkedRole

Cognito::UserPool:
  read: cognito-idp.DescribeUserPool -> UserPool
  attributes: "{ProviderURL:ProviderName&&join('',['https://',ProviderName])}"
Cognito::UserPoolClient:
  read: cognito-idp.DescribeUserPoolClient -> UserPoolClient
  attributes: '{Name:live.ClientName}'
Cognito::UserPoolDomain:
  read: cognito-idp.DescribeUserPoolDomain -> DomainDescription
Cognito::UserPoolGroup:
  read: cognito-idp.GetGroup -> Group
Cognito::UserPoolResourceServer:
  read: cognito-idp.DescribeResourceServer -> ResourceServer
Cognito::UserPoolIdentityProvider:
  create: cognito-idp.CreateIdentityProvider
  read: cognito-idp.DescribeIdentityProvider -> IdentityProvider
  update: cognito-idp.UpdateIdentityProvider
  delete: cognito-idp.DeleteIdentityProvider
Cognito::UserPoolUser:
  create: cognito-idp.AdminCreateUser {Username:Username||generated} -> {id:User.Username}
  read: cognito-idp.AdminGetUser
  update: []
  delete: cognito-idp.AdminDeleteUser
Cognito::UserPoolUserToGroupAttachment:
  create: cognito-idp.AdminAddUserToGroup
  read: cognito-idp.AdminListGroupsForUser -> where(Groups,'GroupName',resource.GroupName)
  update: []
  delete: cognito-idp.AdminRemoveUserFromGroup
Cognito::IdentityPool:
  read: cognito-identity.DescribeIdentityPool {IdentityPoolId:id}
Cognito::IdentityPoolRoleAttachment:
  read: cognito-identity.GetIdentityPoolRoles {IdentityPoolId:IdentityPoolId||id} -> Roles && @
Cognito::IdentityPoolPrincipalTag:
  read: cognito-identity.GetPrincipalTagAttributeMap -> (PrincipalTags||UseDefaults) && @

KMS::Key:
  read: kms.DescribeKey -> [KeyMetadata][?KeyState!='PendingDeletion']
KMS::Alias:
  read: kms.ListAliases -> where(Aliases,'AliasName',resource.AliasName)
SecretsManager::Secret:
  read: secretsmanager.DescribeSecret {SecretId:id||Name} -> !DeletedDate && @
  attributes: '{Id:live.ARN}'
SecretsManager::ResourcePolicy:
  create: secretsmanager.PutResourcePolicy -> {id:ARN}
  read: secretsmanager.GetResourcePolicy {SecretId:SecretId||id} -> ResourcePolicy && {ResourcePolicy:ResourcePolicy}
  update: secretsmanager.PutResourcePolicy
  delete: secretsmanager.DeleteResourcePolicy {SecretId:id}
Signer::SigningProfile:
  read: signer.GetSigningProfile {profileName:part(Arn,'/',`-1`)} -> status=='Active' && @
Signer::ProfilePermission:
  read: signer.ListProfilePermissions -> where(permissions,'statementId',resource.StatementId)
