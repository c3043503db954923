import { existsSync, realpathSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type {
  AssetPublishing,
  DockerImageManifestEntry,
  IManifestEntry,
  IPublishProgressListener,
} from '@aws-cdk/cdk-assets-lib';
import type { AssetManifestArtifact } from '@aws-cdk/cloud-assembly-api';
import { otherAccount } from '../../lambdas/contract/accounts';
import { CdkwaveError, messageOf, type Problem } from '../../lambdas/contract/errors';
import { inParallel } from '../../lambdas/contract/parallel';
import type { Aws } from '../aws';
import { explain } from '../aws-errors';
import type { Host } from '../host';
import type { AppStack } from './assembly';
import { assetManifestsOf } from './templates';

const EMPTY_ZIP_BYTES = 22;

export interface Manifest {
  /** Its stack's, if the app names one. */
  account?: string;
  directory: string;
  contents: AssetManifestArtifact['contents'];
}

/** Of a file asset or an image, as its manifest has it. */
interface Source {
  path?: string;
  packaging?: string;
  directory?: string;
  executable?: string[];
}

interface Asset {
  entry: IManifestEntry;
  publisher: AssetPublishing;
  account?: string;
  /** The folder that its paths start from. */
  directory: string;
}

/** The manifests that have something to publish. Templates are left out: only their sealed copies may be uploaded. */
export function manifestsToPublish(stacks: AppStack[], templateFiles: Set<string>): Manifest[] {
  const all = stacks.flatMap((stack) =>
    assetManifestsOf(stack).map(({ file, contents }) => ({ account: stack.account, file, contents })),
  );
  return all.flatMap(({ account, file, contents }) => {
    const directory = dirname(file);
    const files = Object.entries(contents.files ?? {}).filter(([, { source }]) => {
      const path = resolve(directory, source.path ?? '');
      return !(existsSync(path) && templateFiles.has(realpathSync(path)));
    });
    const empty = files.length + Object.keys(contents.dockerImages ?? {}).length === 0;
    return empty ? [] : [{ account, directory, contents: { ...contents, files: Object.fromEntries(files) } }];
  });
}

/** For a dry run. It does not ask whether an asset is published already, which only a publishing role may. */
export function missingSourceWarnings(stack: AppStack): string[] {
  return assetManifestsOf(stack).flatMap(({ file, contents }) =>
    Object.entries({ ...contents.files, ...contents.dockerImages }).flatMap(([id, { source, displayName = id }]) => {
      const fault = faultOfSource(source, dirname(file));
      return fault ? [`The deploy will fail, unless the asset ${displayName} is published already. ${fault}`] : [];
    }),
  );
}

/** Takes the place of building an image and pushing it. `directory` is the folder that its paths start from. */
export type ImageHandler = (image: DockerImageManifestEntry, directory: string) => Promise<void>;

export async function publishAssets(
  manifests: Manifest[],
  aws: Aws,
  host: Host,
  handleImage?: ImageHandler,
): Promise<void> {
  if (manifests.length === 0) return;
  const [library, { AssetClients }] = await Promise.all([import('@aws-cdk/cdk-assets-lib'), import('./asset-clients')]);
  const { SHELL_STDOUT, SHELL_STDERR } = library.EventType;
  const progressListener: IPublishProgressListener = {
    onPublishEvent: (type, { message }) =>
      type === SHELL_STDOUT || type === SHELL_STDERR ? host.relay(message) : host.debug(message),
  };
  const options = {
    aws: AssetClients.of(aws, host),
    progressListener,
    subprocessOutputDestination: 'publish',
  } as const;
  const byDestination = new Map<string, Asset>();
  for (const { account, directory, contents } of manifests) {
    const manifest = new library.AssetManifest(directory, contents);
    const publisher = new library.AssetPublishing(manifest, options);
    for (const entry of manifest.entries)
      byDestination.set(JSON.stringify(entry.genericDestination), { entry, publisher, account, directory });
  }

  const assets = [...byDestination.values()];
  const problems: Problem[] = [];
  const publish = async (asset: Asset): Promise<void> => {
    const { entry, publisher } = asset;
    if (await publisher.isEntryPublished(entry)) return;
    const other = asset.account && otherAccount(asset.account, (await aws.identity()).account);
    const missing = missingSource(asset);
    if (missing) return void problems.push({ where: entry.displayName(false), message: missing });
    dropEmptyZip(asset);
    host.say(`Publishing ${entry.displayName(false)}${other ? ` to account ${other}` : ''}`);
    const failure = (): Error | undefined => publisher.failures.find((each) => each.asset === entry)?.error;
    await publisher.buildEntry(entry);
    // `force` only keeps it from looking for a file a second time.
    if (!failure()) await publisher.publishEntry(entry, { force: entry.type === 'file' });
    if (!failure()) return;
    const message = messageOf(explain(failure(), aws.configuration)) + (other ? aboutCredentials(entry, other) : '');
    problems.push({ where: entry.displayName(false), message });
  };
  const publishImage = async (asset: Asset): Promise<void> => {
    if (!handleImage) return publish(asset);
    const { entry, directory } = asset;
    const message =
      missingSource(asset) ?? (await handleImage(entry as DockerImageManifestEntry, directory).catch(messageOf));
    if (message) problems.push({ where: entry.displayName(false), message });
  };
  const isFile = ({ entry }: Asset): boolean => entry.type === 'file';
  // An image's build takes the whole machine, so images go one by one.
  await Promise.all([
    inParallel(assets.filter(isFile), publish),
    inParallel(
      assets.filter((asset) => !isFile(asset)),
      publishImage,
      1,
    ),
  ]);
  if (problems.length === 0) return;
  throw new CdkwaveError(
    'ASSET_FAILED',
    'Assets could not be published, so no run was started. They go to the CDK\'s bootstrap bucket and repository, which "cdk bootstrap" makes in each region. Images need Docker.',
    { problems },
  );
}

/** A synthesizer that names no publishing role expects credentials for the stack's own account. */
function aboutCredentials({ genericDestination }: IManifestEntry, account: string): string {
  if ((genericDestination as { assumeRoleArn?: string }).assumeRoleArn) return '';
  return ` Its stack names no publishing role, so this was tried with your own credentials, which are not for account ${account}. Use the CDK's default synthesizer.`;
}

/** Says what is wrong with an asset's source. The library would zip a folder that is not there, and publish nothing. */
function missingSource({ entry, directory }: Asset): string | undefined {
  return faultOfSource(entry.genericSource as Source, directory);
}

function faultOfSource(
  { path, packaging, directory: context, executable }: Source,
  directory: string,
): string | undefined {
  const named = path ?? context;
  if (executable || named === undefined) return undefined;
  const source = resolve(directory, named);
  const kind = context !== undefined || packaging === 'zip' ? 'folder' : 'file';
  const fault = !existsSync(source)
    ? 'is missing'
    : statSync(source).isDirectory() !== (kind === 'folder') && `is not a ${kind}`;
  return fault ? `Its ${kind}, ${source}, ${fault}. Synthesize the app again.` : undefined;
}

/** The library keeps each zip that it makes, so one made while the folder was missing would be published in its place. */
function dropEmptyZip({ entry, directory }: Asset): void {
  const kept = resolve(directory, '.cache', basename(`${entry.id.assetId}.zip`));
  if (existsSync(kept) && statSync(kept).size <= EMPTY_ZIP_BYTES) rmSync(kept);
}
