import type { AppMark } from '../../lambdas/contract/app-mark';
import type { Command, RunOptions, StackUpload } from '../../lambdas/contract/request';
import { type App, type AppStack, checkAnnotations, sourcesOf, withApp } from '../app/assembly';
import { type Manifest, manifestsToPublish, missingSourceWarnings, publishAssets } from '../app/assets';
import { type CdkJson, readCdkJson } from '../app/config';
import { withInApp } from '../app/in-app';
import { markOf, withMark } from '../app/mark';
import { assignParameters, type GivenParameter, parseParameters } from '../app/parameters';
import { requestedStacks } from '../app/requested';
import { noEchoValuesOf } from '../app/seal';
import { select, type Selection } from '../app/select';
import { readTemplates, sectionOf } from '../app/templates';
import { sealAll } from '../app/vault';
import type { Session } from '../configuration';
import { ControlPlane } from '../control-plane';
import { parseImportIds } from '../flag-values';
import { withoutSecretsInMessage } from '../history/flags';
import { imageWarnings, localImageHandler } from '../local/images';
import { usage } from '../options';
import { originFor } from '../origin';
import { withConfirmation } from '../run/confirm';
import { optionsOf, outputsFileOf, type RunFlags } from '../run/flags';
import { checkMayRun, launch, submit } from '../run/start';
import type { RunEnding } from '../run/watch';

// The runs that upload the app's templates.

interface Inputs {
  cdkJson: CdkJson;
  options: RunOptions;
  parameters: GivenParameter[];
  selection: Selection;
  /** The patterns of `--stage`, in order. */
  stages?: string[];
  detach?: boolean;
}

/** For `watch`, which deploys many times over. */
export interface Round {
  plane: ControlPlane;
  onSynthesized(): void;
  /** Is told the values of the `NoEcho` parameters. */
  onSecrets(values: string[]): void;
  /** Throws to keep the run from being started. */
  beforeLaunch(): void;
}

interface AppRun extends Inputs {
  round?: Round;
  command: Command;
  publishesAssets?: boolean;
  outputsFile?: string;
  /** The refusal of more than one stack, for a command that takes only one. */
  onlyOneStack?: string;
  /** Called once the app is synthesized, before the run starts. */
  onApp?: (app: App, mark: AppMark, plane: ControlPlane) => void;
}

export async function deploy(session: Session, patterns: string[], flags: RunFlags, round?: Round): Promise<RunEnding> {
  const inputs = readInputs(session, patterns, flags);
  const outputsFile = outputsFileOf(flags, inputs.cdkJson.outputsFile);
  return runFromApp(session, { ...inputs, command: 'deploy', publishesAssets: !flags.dryRun, outputsFile, round });
}

export async function diff(
  session: Session,
  patterns: string[],
  flags: RunFlags,
  onApp?: AppRun['onApp'],
): Promise<RunEnding> {
  const inputs = { ...readInputs(session, patterns, flags), onApp };
  return runFromApp(session, { ...inputs, command: 'diff', selection: { ...inputs.selection, byDefault: 'all' } });
}

export async function importStack(session: Session, stack: string | undefined, flags: RunFlags): Promise<RunEnding> {
  const inputs = readInputs(session, stack === undefined ? [] : [stack], {
    ...flags,
    exclusively: true,
    refactor: false,
  });
  return runFromApp(session, { ...inputs, command: 'import', onlyOneStack: 'An import takes one stack. Name it.' });
}

/** Makes no call, so that bad input is refused before anything is sent. */
function readInputs({ host }: Session, patterns: string[], flags: RunFlags): Inputs {
  const cdkJson = readCdkJson();
  const importIds = parseImportIds(flags.resource);
  const include = flags.exclusively ? undefined : 'dependencies';
  // --ask-once is a request to be asked, so only the flag can set the level to "never".
  const isUnset = flags.askOnce && (cdkJson.requireApproval ?? 'never') === 'never';
  const requireApproval = isUnset ? 'any-change' : cdkJson.requireApproval;
  // Left out when it is off, so that an older control plane takes the request.
  const refactor = (flags.refactor ?? cdkJson.refactor) || undefined;
  const named = patterns.length > 0 || flags.all ? patterns : (flags.stage ?? []);
  return {
    cdkJson,
    options: optionsOf({ requireApproval, ...flags, importIds, refactor }, host.interactive),
    parameters: parseParameters(flags.parameters),
    selection: { patterns: named, all: flags.all, byDefault: 'refuse', include },
    stages: flags.stage,
    detach: flags.detach,
  };
}

async function runFromApp(session: Session, run: AppRun): Promise<RunEnding> {
  const { host } = session;
  const { command, cdkJson, detach, outputsFile } = run;
  const plane = run.round?.plane ?? (await ControlPlane.find(session, { starting: true }));
  const { aws, info } = plane;
  // Git is asked while the app is synthesized.
  const origin = originFor(session, info);
  const check = (): Promise<void> => checkMayRun(plane, run);
  const { submitted, sources } = await withApp(session, { cdkJson, aws, bundle: true, check }, async (app) => {
    run.round?.onSynthesized();
    const chosen = select(app.stacks, run.selection);
    const placed = withInApp(requestedStacks(app, chosen, { info, region: aws.region }, run.stages), chosen, info);
    const mark = markOf(app, { config: session.config, cdkJson, here: { account: info.account, region: aws.region } });
    const stacks = withMark(placed, mark);
    run.onApp?.(app, mark, plane);
    await checkAnnotations(app, chosen, host);
    if (run.onlyOneStack && stacks.length > 1) throw usage(run.onlyOneStack);
    const { uploads, manifests } = readStacks(app, chosen, run, plane);
    if (command === 'deploy' && run.options.dryRun)
      for (const text of new Set(chosen.flatMap(missingSourceWarnings))) host.warn(text);
    const secrets = uploads.flatMap(noEchoValuesOf);
    run.round?.onSecrets(secrets);
    const options = withoutSecretsInMessage(run.options, secrets, host);
    const asked = { command, options, stacks, origin: await origin };
    const order = run.options.migrateFromCloudformation ? await withConfirmation(plane, asked, host) : asked;
    const warnings = await Promise.all(chosen.map((stack) => imageWarnings(stack, session.config)));
    const sending = sealAll(uploads, plane).then((sealed) =>
      submit(plane, { ...order, uploads: sealed.map((upload, place) => ({ ...upload, warnings: warnings[place] })) }),
    );
    // A caller who lacks a policy can publish no asset either, and it is the upload's refusal that names the policy.
    const publishing = publishAssets(manifests, aws, host, localImageHandler(session)).finally(() => sending);
    const [sent] = await Promise.all([sending, publishing]);
    return { submitted: sent, sources: sourcesOf(chosen) };
  });
  run.round?.beforeLaunch();
  return sources.inEnding(await launch(session, plane, submitted, { detach, outputsFile }));
}

/** Each stack's templates and parameters, not sealed yet, and the assets that must be published for them. */
function readStacks(
  app: App,
  chosen: AppStack[],
  run: AppRun,
  { info, aws }: ControlPlane,
): { uploads: StackUpload[]; manifests: Manifest[] } {
  const read = chosen.map((stack) => ({ ...stack, ...readTemplates(app, stack) }));
  const values = assignParameters(
    run.parameters,
    read.map(({ id, name, account = info.account, region = aws.region, templates }) => ({
      id,
      name,
      account,
      region,
      declared: sectionOf(templates[''], 'Parameters').map(([key]) => key),
    })),
  );
  const uploads = read.map(({ templates, paths, artifact }, place) => ({
    templates,
    paths,
    parameters: { ...artifact.parameters, ...values[place] },
    tags: artifact.tags,
    notificationArns: artifact.notificationArns ?? [],
  }));
  const templateFiles = new Set(read.flatMap(({ files }) => [...files]));
  return { uploads, manifests: run.publishesAssets ? manifestsToPublish(chosen, templateFiles) : [] };
}
