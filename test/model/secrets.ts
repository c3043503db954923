import { versionId } from '../support/simulation/secrets';
import type { Value } from './steps';

/** Every secret value holds this, the passwords that custom resources generate included. */
export const CANARY = 'canary-';
export const NO_ECHO = `no-echo-${CANARY}value`;
/** A password that users and strangers write down themselves. It is for scrub to find, so it is no canary. */
export const EXPOSED = 'exposed-horse-battery';
export const EXPOSED_REFERENCE = '{{resolve:secretsmanager:exposed}}';

/** A world begins at version 1. Until it is rotated, the secret holds the stacks' own region, which is also in every ARN. */
export const secretAt = (version: number) => ({
  password: `pass/"${CANARY}${version}+word`,
  region: version <= 1 ? 'us-east-1' : `xx-rotated-${version}`,
});

const field = (selector: string) => `{{resolve:secretsmanager:db:SecretString:${selector}}}`;
const password = (version: number) => secretAt(version).password;

export const REGION_REFERENCE = field('region');
export const TEXT_WITH_REFERENCE = `user:${field('password')}@host`;

/** How a template says each secret value, and what that comes to while `current` is the newest version. */
export const SECRET_VALUES: Partial<Record<Value, [written: unknown, means: (current: number) => string]>> = {
  'secret password': [field('password'), password],
  'secret region': [REGION_REFERENCE, (current) => secretAt(current).region],
  'secret whole': ['{{resolve:secretsmanager:db}}', (current) => JSON.stringify(secretAt(current))],
  'secret previous': [field('password:AWSPREVIOUS'), (current) => password(current - 1)],
  'secret version 1': [field(`password::${versionId(1)}`), () => password(1)],
  'secret version 2': [field(`password::${versionId(2)}`), () => password(2)],
  'secret base64': [{ 'Fn::Base64': field('password') }, (current) => btoa(password(current))],
  'secret in a text': [TEXT_WITH_REFERENCE, (current) => `user:${password(current)}@host`],
  'exposed secret': [EXPOSED_REFERENCE, () => EXPOSED],
  'no echo': [{ Ref: 'Secret' }, () => NO_ECHO],
};
