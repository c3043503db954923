import { z } from 'zod';

/** Both end up in IAM policies, where a wildcard or a variable would widen them. */
const BUCKET = /^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/;
const PREFIX = /^(?=.{1,200}$)[\w-][\w.-]*(\/[\w-][\w.-]*)*$/;

const httpUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });

/** The app reads these from its context, where every value may be a string. */
export const controlPlaneOptions = z.object({
  /** A bucket that exists, in the same account and region. Without it, a versioned one is made and retained. */
  stateBucket: z.string().regex(BUCKET, 'must be the name of an S3 bucket, such as my-state-bucket').optional(),
  statePrefix: z
    .string()
    .regex(PREFIX, 'must be up to 200 letters, digits, ".", "_" and "-", with "/" only between them, such as team/cdkd')
    .default('cdkd'),
  /** How long one AWS call may take. */
  callTimeoutSeconds: z.coerce.number<number>().min(1).max(120).default(30),
  /** Only on the emulator: its address. */
  emulatorUrl: httpUrl.optional(),
  /** Only on the emulator: where the Lambdas send their AWS calls, if not straight to it. */
  via: httpUrl.optional(),
});
export type ControlPlaneProps = z.input<typeof controlPlaneOptions>;
export type ControlPlaneOptions = z.output<typeof controlPlaneOptions>;

export class InvalidOptions extends Error {
  override readonly name = 'InvalidOptions';
}

export function parseOptions(props: ControlPlaneProps): ControlPlaneOptions {
  const parsed = controlPlaneOptions.safeParse(props);
  if (parsed.success) return parsed.data;
  throw new InvalidOptions(parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}.`).join('\n'));
}
