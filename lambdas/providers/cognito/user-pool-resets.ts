import { pick } from '../shared/properties';
import { type FieldResets, withResets } from '../shared/removals';
import { type PoolProperties, SETTINGS } from './user-pool-schema';

// UpdateUserPool's reference says that it resets what it is not sent. That holds only for some fields, and not for the
// policies, so each removed field that has a default is sent as that.

type Settings = Pick<PoolProperties, (typeof SETTINGS)[number]>;

const CODE_MESSAGE = 'Your verification code is {####}. ';
const CODE_SUBJECT = 'Your verification code';
const INVITATION = 'Your username is {username} and temporary password is {####}. ';

/** What a pool with no password policy has. A policy that is given requires only what it names. */
const PASSWORD_POLICY = {
  MinimumLength: 8,
  RequireLowercase: true,
  RequireNumbers: true,
  RequireSymbols: true,
  RequireUppercase: true,
  TemporaryPasswordValidityDays: 7,
};

/** Every setting that the template has, and the default of each that it no longer has. */
export function settingsToSend(previous: PoolProperties, pool: PoolProperties): Settings {
  const [had, has] = [pick(previous, ...SETTINGS), pick(pool, ...SETTINGS)];
  if (had.Policies?.PasswordPolicy && !has.Policies?.PasswordPolicy)
    has.Policies = { ...has.Policies, PasswordPolicy: PASSWORD_POLICY };
  return withResets(had, has, resetsFor(has)) ?? has;
}

function resetsFor({ VerificationMessageTemplate: template = {}, ...pool }: Settings): FieldResets<Settings> {
  return {
    AccountRecoverySetting: {
      RecoveryMechanisms: [
        { Name: 'verified_phone_number', Priority: 1 },
        { Name: 'verified_email', Priority: 2 },
      ],
    },
    AdminCreateUserConfig: {
      AllowAdminCreateUserOnly: false,
      InviteMessageTemplate: {
        EmailMessage: INVITATION,
        EmailSubject: 'Your temporary password',
        SMSMessage: INVITATION,
      },
    },
    AutoVerifiedAttributes: [],
    DeletionProtection: 'INACTIVE',
    EmailConfiguration: { EmailSendingAccount: 'COGNITO_DEFAULT' },
    LambdaConfig: {},
    Policies: {
      PasswordPolicy: {
        ...PASSWORD_POLICY,
        PasswordHistorySize: 0,
        RequireLowercase: false,
        RequireNumbers: false,
        RequireSymbols: false,
        RequireUppercase: false,
      },
      SignInPolicy: { AllowedFirstAuthFactors: ['PASSWORD'] },
    },
    SmsAuthenticationMessage: 'Your authentication code is {####}. ',
    UserAttributeUpdateSettings: { AttributesRequireVerificationBeforeUpdate: [] },
    UserPoolAddOns: { AdvancedSecurityMode: 'OFF' },
    UserPoolTier: 'ESSENTIALS',
    // Three messages can each be given in two places, which must agree.
    EmailVerificationMessage: template.EmailMessage ?? CODE_MESSAGE,
    EmailVerificationSubject: template.EmailSubject ?? CODE_SUBJECT,
    SmsVerificationMessage: template.SmsMessage ?? CODE_MESSAGE,
    VerificationMessageTemplate: {
      DefaultEmailOption: 'CONFIRM_WITH_CODE',
      EmailMessage: pool.EmailVerificationMessage ?? CODE_MESSAGE,
      EmailSubject: pool.EmailVerificationSubject ?? CODE_SUBJECT,
      SmsMessage: pool.SmsVerificationMessage ?? CODE_MESSAGE,
      EmailMessageByLink: 'Please click the link below to verify your email address. {##Verify Email##} ',
      EmailSubjectByLink: 'Your verification link',
    },
  };
}
