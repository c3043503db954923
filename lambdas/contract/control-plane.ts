import { z } from 'zod';

/** Raised whenever a CLI and a control plane could misread each other. They work together only when it is equal. */
export const CONTRACT_VERSION = 1;

/** The SSM parameter in which a control plane describes itself. */
export const CONTROL_PLANE_PARAMETER = '/cdkwave/control-plane';
export const CONTROL_PLANE_STACK = 'cdkwave';

const shared = {
  account: z.string(),
  region: z.string(),
  stateBucket: z.string(),
  statePrefix: z.string(),
  runsBucket: z.string(),
  keyArn: z.string(),
};

export const controlPlane = z.object({
  ...shared,
  contract: z.number(),
  version: z.string(),
  runMachineArn: z.string(),
  stackMachineArn: z.string(),
});
export type ControlPlaneInfo = z.infer<typeof controlPlane>;

/** The environment variable that holds a Lambda's settings, as JSON. */
export const SETTINGS_VARIABLE = 'CDKWAVE_SETTINGS';

export const settings = z.object({
  ...shared,
  /** Only the wave Lambda has it. */
  deployRoleArn: z.string().optional(),
  /** How long one AWS call may take. A wave that takes over from a dead one waits this out first. */
  callTimeoutSeconds: z.number(),
  /** Set on the emulator: its own address, which `AWS_ENDPOINT_URL` is not when a proxy stands between. */
  emulatorUrl: z.string().optional(),
});
export type Settings = z.infer<typeof settings>;

/** No run lasts longer, and the runs bucket keeps its objects well past it. */
export const LONGEST_RUN_DAYS = 7;
export const RUNS_KEPT_DAYS = 30;
