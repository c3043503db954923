import type * as sdk from '@aws-sdk/client-cognito-identity-provider';
import * as z from 'zod';
import type { Defaults } from '../shared/as-declared';
import { flag, number, oneOf, partial, text, textMap } from '../shared/schema';

const versioned = <Version extends string>(): z.ZodType<{ LambdaArn: string; LambdaVersion: Version }> =>
  z.strictObject({ LambdaArn: text, LambdaVersion: oneOf<Version>() });

/** What both CreateUserPool and UpdateUserPool take, as the template spells it. */
const settings = partial({
  AccountRecoverySetting: partial({
    RecoveryMechanisms: z.array(z.strictObject({ Name: oneOf<sdk.RecoveryOptionNameType>(), Priority: number })),
  }),
  AdminCreateUserConfig: partial({
    AllowAdminCreateUserOnly: flag,
    InviteMessageTemplate: partial({ EmailMessage: text, EmailSubject: text, SMSMessage: text }),
    UnusedAccountValidityDays: number,
  }),
  AutoVerifiedAttributes: z.array(oneOf<sdk.VerifiedAttributeType>()),
  DeletionProtection: oneOf<sdk.DeletionProtectionType>(),
  DeviceConfiguration: partial({ ChallengeRequiredOnNewDevice: flag, DeviceOnlyRememberedOnUserPrompt: flag }),
  EmailConfiguration: partial({
    ConfigurationSet: text,
    EmailSendingAccount: oneOf<sdk.EmailSendingAccountType>(),
    From: text,
    ReplyToEmailAddress: text,
    SourceArn: text,
  }),
  EmailVerificationMessage: text,
  EmailVerificationSubject: text,
  LambdaConfig: partial({
    CreateAuthChallenge: text,
    CustomEmailSender: versioned<sdk.CustomEmailSenderLambdaVersionType>(),
    CustomMessage: text,
    CustomSMSSender: versioned<sdk.CustomSMSSenderLambdaVersionType>(),
    DefineAuthChallenge: text,
    InboundFederation: versioned<sdk.InboundFederationLambdaVersionType>(),
    KMSKeyID: text,
    PostAuthentication: text,
    PostConfirmation: text,
    PreAuthentication: text,
    PreSignUp: text,
    PreTokenGeneration: text,
    PreTokenGenerationConfig: versioned<sdk.PreTokenGenerationLambdaVersionType>(),
    UserMigration: text,
    VerifyAuthChallengeResponse: text,
  }),
  Policies: partial({
    PasswordPolicy: partial({
      MinimumLength: number,
      PasswordHistorySize: number,
      RequireLowercase: flag,
      RequireNumbers: flag,
      RequireSymbols: flag,
      RequireUppercase: flag,
      TemporaryPasswordValidityDays: number,
    }),
    SignInPolicy: partial({ AllowedFirstAuthFactors: z.array(oneOf<sdk.AuthFactorType>()) }),
  }),
  SmsAuthenticationMessage: text,
  SmsConfiguration: partial({ ExternalId: text, SnsCallerArn: text, SnsRegion: text }),
  SmsVerificationMessage: text,
  UserAttributeUpdateSettings: partial({
    AttributesRequireVerificationBeforeUpdate: z.array(oneOf<sdk.VerifiedAttributeType>()),
  }),
  UserPoolAddOns: z.strictObject({
    AdvancedSecurityMode: oneOf<sdk.AdvancedSecurityModeType>().default('OFF'),
    AdvancedSecurityAdditionalFlows: partial({
      CustomAuthMode: oneOf<sdk.AdvancedSecurityEnabledModeType>(),
    }).optional(),
  }),
  UserPoolTier: oneOf<sdk.UserPoolTierType>(),
  VerificationMessageTemplate: partial({
    DefaultEmailOption: oneOf<sdk.DefaultEmailOptionType>(),
    EmailMessage: text,
    EmailMessageByLink: text,
    EmailSubject: text,
    EmailSubjectByLink: text,
    SmsMessage: text,
  }),
});
export const SETTINGS = settings.keyof().options;

/** What only CreateUserPool takes. */
const signIn = partial({
  AliasAttributes: z.array(oneOf<sdk.AliasAttributeType>()),
  UsernameAttributes: z.array(oneOf<sdk.UsernameAttributeType>()),
  UsernameConfiguration: z.strictObject({ CaseSensitive: flag.default(true) }),
});
export const SIGN_IN = signIn.keyof().options;

/** What SetUserPoolMfaConfig takes. */
const mfa = partial({
  EmailAuthenticationMessage: text,
  EmailAuthenticationSubject: text,
  EnabledMfas: z.array(z.enum(['SMS_MFA', 'SOFTWARE_TOKEN_MFA', 'EMAIL_OTP'])),
  MfaConfiguration: oneOf<sdk.UserPoolMfaType>(),
  WebAuthnFactorConfiguration: oneOf<sdk.WebAuthnFactorConfigurationType>(),
  WebAuthnRelyingPartyID: text,
  WebAuthnUserVerification: oneOf<sdk.UserVerificationType>(),
});
export const MFA = mfa.keyof().options;

const attribute = partial({
  Name: text,
  AttributeDataType: oneOf<sdk.AttributeDataType>(),
  DeveloperOnlyAttribute: flag,
  Mutable: flag,
  NumberAttributeConstraints: partial({ MinValue: text, MaxValue: text }),
  Required: flag,
  StringAttributeConstraints: partial({ MinLength: text, MaxLength: text }),
});

export const poolSchema = z
  .strictObject({
    ...settings.shape,
    ...signIn.shape,
    ...mfa.shape,
    UserPoolName: text.optional(),
    Schema: z.array(attribute).optional(),
    UserPoolTags: textMap.optional(),
  })
  .refine(
    (pool) =>
      (pool.EmailAuthenticationMessage ?? pool.EmailAuthenticationSubject) === undefined ||
      pool.EnabledMfas?.includes('EMAIL_OTP'),
    { path: ['EnabledMfas'], message: 'Cognito keeps an e-mail authentication message only with EMAIL_OTP' },
  );
export type PoolProperties = z.infer<typeof poolSchema>;

export const POOL_DEFAULTS: Defaults = {
  AllowAdminCreateUserOnly: [false],
  AllowedFirstAuthFactors: [['PASSWORD']],
  ChallengeRequiredOnNewDevice: [false],
  DefaultEmailOption: ['CONFIRM_WITH_CODE'],
  DeletionProtection: ['INACTIVE'],
  DeviceOnlyRememberedOnUserPrompt: [false],
  EmailSendingAccount: ['COGNITO_DEFAULT'],
  MfaConfiguration: ['OFF'],
  PasswordHistorySize: [0],
  RequireLowercase: [false],
  RequireNumbers: [false],
  RequireSymbols: [false],
  RequireUppercase: [false],
  TemporaryPasswordValidityDays: [7],
  UserPoolTier: ['ESSENTIALS'],
};
