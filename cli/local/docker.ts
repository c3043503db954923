import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import type { DockerImageManifestEntry } from '@aws-cdk/cdk-assets-lib';
import { errorFields, messageOf } from '../../lambdas/contract/errors';
import type { Session, Variables } from '../configuration';

// On AWS the CDK's library runs Docker, but it cannot build without logging in to ECR.

type Source = DockerImageManifestEntry['source'];

const ANSWER_WITHIN_MS = 20_000;

const probes = new WeakMap<Variables, Promise<string | undefined>>();

/** The client's name, or else its whole path, since it is run from other folders. */
export function dockerOf({ CDK_DOCKER }: Variables): string {
  return CDK_DOCKER?.includes('/') ? resolve(CDK_DOCKER) : CDK_DOCKER || 'docker';
}

/** Undefined if Docker can be used. A command asks once, so that its warnings agree with what it does. */
export function whyNoDocker(env: Variables): Promise<string | undefined> {
  const probe = probes.get(env) ?? ask(env);
  probes.set(env, probe);
  return probe;
}

async function ask(env: Variables): Promise<string | undefined> {
  const docker = dockerOf(env);
  try {
    const [code] = await once(spawn(docker, ['info'], { env, stdio: 'ignore', timeout: ANSWER_WITHIN_MS }), 'close');
    return code === 0 ? undefined : `"${docker} info" finds no daemon running`;
  } catch (error) {
    return `"${docker}" ${errorFields(error).code === 'ENOENT' ? 'is not installed' : `cannot be run (${messageOf(error)})`}`;
  }
}

/** Gives the image's name: `tag`, unless the asset has a build command of its own, which prints one. */
export async function buildImage(source: Source, directory: string, tag: string, session: Session): Promise<string> {
  if (source.executable) return run(source.executable, directory, session, { keepOutput: true });
  const docker = dockerOf(session.config.env);
  // The tag has the hash of the image's sources.
  const [code] = await once(spawn(docker, ['inspect', tag], { env: session.config.env, stdio: 'ignore' }), 'close');
  if (code !== 0)
    await run(
      [docker, 'build', ...flagsOf(source), '--tag', tag, '.'],
      resolve(directory, source.directory ?? ''),
      session,
    );
  return tag;
}

/** `cacheFrom` and `cacheTo` are left out: they name registries, and change nothing in the image. */
function flagsOf(source: Source): string[] {
  const pairs = (values: Record<string, string> = {}, between = '='): string[] =>
    Object.entries(values).map((pair) => pair.join(between));
  const flags = {
    '--file': source.dockerFile,
    '--target': source.dockerBuildTarget,
    '--platform': source.platform,
    '--network': source.networkMode,
    '--ssh': source.dockerBuildSsh,
    '--build-arg': pairs(source.dockerBuildArgs),
    '--build-context': pairs(source.dockerBuildContexts),
    '--secret': pairs(source.dockerBuildSecrets, ',').map((secret) => `id=${secret}`),
    '--output': source.dockerOutputs,
  };
  return [
    ...Object.entries(flags).flatMap(([flag, values = []]) => [values].flat().flatMap((value) => [flag, value])),
    ...(source.cacheDisabled ? ['--no-cache'] : []),
  ];
}

/** Shows what the program prints. Its error leaves out the arguments, which may hold a secret. */
async function run(
  [program = '', ...args]: string[],
  cwd: string,
  { config, host }: Session,
  { keepOutput = false } = {},
): Promise<string> {
  const child = spawn(program, args, { cwd, env: config.env, stdio: ['ignore', 'pipe', 'pipe'] });
  const output: string[] = [];
  createInterface(child.stdout).on('line', (line) => (keepOutput ? output.push(line) : host.relay(line)));
  createInterface(child.stderr).on('line', (line) => host.relay(line));
  const [code] = await once(child, 'close');
  if (code !== 0) throw new Error(`"${program}" could not build it, and its output above says why.`);
  return output.join('\n').trim();
}
