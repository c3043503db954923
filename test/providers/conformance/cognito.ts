import { make, type Row } from '../../support/conformance';

const Schema = [
  { Name: 'email', Mutable: true, Required: true },
  { Name: 'plan', AttributeDataType: 'String', Mutable: true, StringAttributeConstraints: { MaxLength: '20' } },
];

export const rows: Row[] = [
  {
    type: 'AWS::Cognito::UserPool',
    skip: { revert: 'Cognito cannot remove an attribute, so that revert is refused.' },
    setUp: () => ({
      create: {
        AccountRecoverySetting: { RecoveryMechanisms: [{ Name: 'verified_email', Priority: 1 }] },
        AdminCreateUserConfig: { AllowAdminCreateUserOnly: true },
        AutoVerifiedAttributes: ['email'],
        DeviceConfiguration: { ChallengeRequiredOnNewDevice: true },
        EnabledMfas: ['SOFTWARE_TOKEN_MFA'],
        MfaConfiguration: 'OPTIONAL',
        Policies: { PasswordPolicy: { MinimumLength: 10, RequireSymbols: false } },
        Schema,
        UsernameAttributes: ['email'],
        UserPoolTags: { changes: '1', goes: '1' },
      },
      update: {
        DeletionProtection: 'ACTIVE',
        LambdaConfig: { PreSignUp: 'arn:aws:lambda:us-east-1:000000000000:function:check' },
        MfaConfiguration: 'ON',
        Schema: [{ Name: 'age', AttributeDataType: 'Number' }, ...Schema],
        UserPoolTags: { changes: '2', comes: '1' },
      },
      remove: {
        AdminCreateUserConfig: undefined,
        DeviceConfiguration: undefined,
        Policies: { PasswordPolicy: expect.objectContaining({ MinimumLength: 8, RequireSymbols: true }) },
        AutoVerifiedAttributes: undefined,
        DeletionProtection: undefined,
        EnabledMfas: undefined,
        LambdaConfig: undefined,
        MfaConfiguration: undefined,
        UserPoolTags: undefined,
      },
    }),
  },
  {
    type: 'AWS::Cognito::UserPoolClient',
    setUp: async () => ({
      create: {
        UserPoolId: (await make('AWS::Cognito::UserPool')).Ref,
        GenerateSecret: true,
        AllowedOAuthFlows: ['implicit', 'code'],
        AllowedOAuthFlowsUserPoolClient: true,
        AllowedOAuthScopes: ['openid'],
        AuthSessionValidity: 10,
        CallbackURLs: ['https://example.com'],
        EnableTokenRevocation: false,
        ReadAttributes: ['email'],
      },
      update: { AccessTokenValidity: 30, TokenValidityUnits: { AccessToken: 'minutes' } },
      reverted: { AccessTokenValidity: 1, TokenValidityUnits: { AccessToken: 'hours' } },
      remove: {
        AccessTokenValidity: 60,
        ReadAttributes: undefined,
        AuthSessionValidity: undefined,
        EnableTokenRevocation: undefined,
      },
    }),
  },
];
