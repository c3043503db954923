import { readFileSync } from 'node:fs';
import type { Agent } from 'node:https';
import { messageOf } from '../lambdas/contract/errors';
import type { Configuration } from './configuration';
import type { Host } from './host';
import { usage } from './options';

/** The variables that `proxy-agent` reads, in either case. npm sets its own for the scripts that it runs. */
export const PROXY_VARIABLES = /^(npm_config_)?((https?|all|no)_)?proxy$/i;

const SCHEMES = /^(https?|socks(4a?|5h?)?|pac\+(data|file|ftp|https?)):$/;

/** The proxy that calls to AWS are meant to go through, if any. NO_PROXY may still exempt a host. */
function proxyOf({ network, endpoint, env }: Configuration): string | undefined {
  if (!network) return undefined;
  const scheme = endpoint?.startsWith('http:') ? 'http' : 'https';
  const names = [`npm_config_${scheme}_proxy`, `${scheme}_proxy`, 'npm_config_proxy', 'all_proxy'];
  const given = network.proxy ?? names.map((name) => env[name] || env[name.toUpperCase()]).find(Boolean);
  return given && (given.includes('://') ? given : `${scheme}://${given}`);
}

/** The proxy's address as it may be shown, without its user and password. */
export function shownProxy(config: Configuration): string | undefined {
  const proxy = proxyOf(config);
  if (!proxy || !URL.canParse(proxy)) return undefined;
  const { protocol, host } = new URL(proxy);
  return `${protocol}//${host}`;
}

/** The agent for every request of the CLI, set up as the CDK CLI's is. Undefined when Node's own will do. */
export async function agentFor(config: Configuration, host?: Host): Promise<Agent | undefined> {
  const { network, env } = config;
  if (!network) return undefined;
  const proxy = proxyOf(config);
  if (proxy && !(URL.canParse(proxy) && SCHEMES.test(new URL(proxy).protocol))) {
    const source = network.proxy ? '--proxy, or "proxy" in cdk.json,' : 'The proxy in HTTPS_PROXY or HTTP_PROXY';
    throw usage(`${source} must be an address such as http://proxy.example.com:3128.`);
  }
  const ca = certificates(config, host);
  const hasVariable = Object.entries(env).some(
    ([name, value]) => value && PROXY_VARIABLES.test(name) && !/no_/i.test(name),
  );
  if (!proxy && !hasVariable && ca === undefined) return undefined;
  const { ProxyAgent } = await import('./proxy-agent');
  // Over plain HTTP, the agent leaves the host out of each request but the first on a connection, and proxies refuse that.
  const keepAlive = !Object.entries(env).some(
    ([name, url]) => name.startsWith('AWS_ENDPOINT_URL') && url?.startsWith('http:'),
  );
  return new ProxyAgent({ keepAlive, ca, getProxyForUrl: network.proxy && proxy ? () => proxy : undefined });
}

function certificates({ network, env }: Configuration, host: Host | undefined): string | undefined {
  const path = network?.caBundlePath ?? (env.aws_ca_bundle || env.AWS_CA_BUNDLE);
  if (!path) return undefined;
  try {
    const text = readFileSync(path, 'utf8');
    if (text.includes('-----BEGIN ')) return text;
    throw new Error('it has no certificate in PEM format');
  } catch (error) {
    const fault = `The CA bundle ${path} cannot be used (${messageOf(error)}).`;
    if (network?.caBundlePath) throw usage(`${fault} Correct --ca-bundle-path, or "caBundlePath" in cdk.json.`);
    // The variable may have been set for another tool, and the CDK CLI passes over it too.
    host?.warn(`${fault} AWS_CA_BUNDLE is ignored.`);
    return undefined;
  }
}
