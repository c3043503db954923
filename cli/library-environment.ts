import type { Configuration } from './configuration';
import { PROXY_VARIABLES } from './network';

const SETTINGS = /^AWS_|^CDK(WAVE|D)_CONTROL_PLANE_REGION$/;

/**
 * Makes the AWS and proxy settings of this process those of `config`. No other code may write to `process.env`.
 *
 * The CDK's libraries take no endpoint or config file for the clients that they make for context lookups, and they
 * start the app and Docker with this process's variables. The SDK's credential chain also reads them, at each refresh.
 * So a process can use several configurations one after another, but not at the same time.
 */
export function exposeToLibraries({ env }: Configuration): void {
  const names = Object.keys({ ...process.env, ...env });
  for (const name of names.filter((each) => SETTINGS.test(each) || PROXY_VARIABLES.test(each))) {
    if (env[name] === undefined) delete process.env[name];
    else process.env[name] = env[name];
  }
  process.env.CDK_DISABLE_CLI_TELEMETRY = 'true';
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
}
