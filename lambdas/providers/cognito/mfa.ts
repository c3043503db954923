import type {
  GetUserPoolMfaConfigResponse,
  SetUserPoolMfaConfigRequest,
} from '@aws-sdk/client-cognito-identity-provider';
import { pick } from '../shared/properties';
import { MFA, type PoolProperties } from './user-pool-schema';

type Factors = NonNullable<PoolProperties['EnabledMfas']>;

export function usesMfa(pool: PoolProperties): boolean {
  return MFA.some((name) => pool[name] !== undefined && pool[name] !== 'OFF');
}

/** MFA that names no factor is by text message. */
function factorsOf({ EnabledMfas, MfaConfiguration = 'OFF' }: PoolProperties): Factors {
  return EnabledMfas ?? (MfaConfiguration === 'OFF' ? [] : ['SMS_MFA']);
}

/**
 * Whether MFA must change before the pool's other settings do. AWS refuses settings that the present MFA rules out,
 * such as the loss of the role that sends its codes. Codes by mail need their settings first.
 */
export function mfaGoesFirst(previous: PoolProperties, pool: PoolProperties): boolean {
  const [had, has] = [factorsOf(previous), factorsOf(pool)];
  const relaxes = previous.MfaConfiguration === 'ON' && pool.MfaConfiguration !== 'ON';
  const gainsMail = has.includes('EMAIL_OTP') && !had.includes('EMAIL_OTP');
  return !gainsMail && (relaxes || had.some((factor) => !has.includes(factor)));
}

/** A factor that is left out is turned off. */
export function factorsInput(pool: PoolProperties): Omit<SetUserPoolMfaConfigRequest, 'UserPoolId'> {
  const factors = factorsOf(pool);
  return {
    MfaConfiguration: pool.MfaConfiguration ?? 'OFF',
    ...(factors.length > 0 && { SoftwareTokenMfaConfiguration: { Enabled: factors.includes('SOFTWARE_TOKEN_MFA') } }),
    ...(factors.includes('SMS_MFA') && {
      SmsMfaConfiguration: pick(pool, 'SmsAuthenticationMessage', 'SmsConfiguration'),
    }),
    ...(factors.includes('EMAIL_OTP') && {
      EmailMfaConfiguration: { Message: pool.EmailAuthenticationMessage, Subject: pool.EmailAuthenticationSubject },
    }),
  };
}

export function passkeysInput(pool: PoolProperties): Pick<SetUserPoolMfaConfigRequest, 'WebAuthnConfiguration'> {
  const WebAuthnConfiguration = {
    FactorConfiguration: pool.WebAuthnFactorConfiguration,
    RelyingPartyId: pool.WebAuthnRelyingPartyID,
    UserVerification: pool.WebAuthnUserVerification,
  };
  return Object.values(WebAuthnConfiguration).some(Boolean) ? { WebAuthnConfiguration } : {};
}

/** Passkey settings stay unless new ones are sent. The lowest tier has none, and takes none. */
export function withPasskeyResets(previous: PoolProperties, pool: PoolProperties): PoolProperties {
  if (!passkeysInput(previous).WebAuthnConfiguration || pool.UserPoolTier === 'LITE') return pool;
  const WebAuthnFactorConfiguration = previous.WebAuthnFactorConfiguration && 'SINGLE_FACTOR';
  return { WebAuthnFactorConfiguration, WebAuthnUserVerification: 'preferred', ...pool };
}

export function mfaProperties(live: GetUserPoolMfaConfigResponse): PoolProperties {
  const { MfaConfiguration = 'OFF', EmailMfaConfiguration: mail, WebAuthnConfiguration: passkeys } = live;
  const factors: Factors = [];
  if (live.SmsMfaConfiguration?.SmsConfiguration) factors.push('SMS_MFA');
  if (live.SoftwareTokenMfaConfiguration?.Enabled) factors.push('SOFTWARE_TOKEN_MFA');
  if (mail) factors.push('EMAIL_OTP');
  return {
    MfaConfiguration,
    EnabledMfas: MfaConfiguration === 'OFF' ? [] : factors,
    EmailAuthenticationMessage: mail?.Message,
    EmailAuthenticationSubject: mail?.Subject,
    WebAuthnFactorConfiguration: passkeys?.FactorConfiguration,
    WebAuthnRelyingPartyID: passkeys?.RelyingPartyId,
    WebAuthnUserVerification: passkeys?.UserVerification,
  };
}
