import { sealText } from '../../lambdas/contract/no-echo';
import type { StackUpload } from '../../lambdas/contract/request';
import { scrubOptions, type ScrubRequest, scrubRequestedStack } from '../../lambdas/contract/scrub';
import { MAX_STACKS_PER_RUN } from '../../lambdas/contract/tasks';
import { type App, appCommand, type AppStack, checkAnnotations, withApp } from '../app/assembly';
import { readCdkJson } from '../app/config';
import { assignParameters, type GivenParameter, parseParameters, weakestFirst } from '../app/parameters';
import { requestedStacks } from '../app/requested';
import { select } from '../app/select';
import { MalformedTree, readTemplates, sectionOf, type TemplateTree } from '../app/templates';
import { sealAll, vaultOf } from '../app/vault';
import type { Session } from '../configuration';
import { ControlPlane } from '../control-plane';
import { parseDuration } from '../flag-values';
import { checkStackName, checkTopLevel } from '../names';
import { usage } from '../options';
import { launch, submit } from '../run/start';
import type { RunEnding } from '../run/watch';

export interface ScrubFlags {
  all?: boolean;
  fromState?: boolean;
  parameters?: string[];
  detach?: boolean;
  lockTimeout?: string;
}

type Subject = Pick<ScrubRequest, 'stacks' | 'parameters'> & { uploads?: (StackUpload | undefined)[] };

export async function scrub(session: Session, names: string[], flags: ScrubFlags): Promise<RunEnding> {
  const { all, lockTimeout } = flags;
  const lockTimeoutMs = lockTimeout === undefined ? undefined : parseDuration('--lock-timeout', lockTimeout);
  const options = scrubOptions.parse({ ...flags, lockTimeoutMs });
  const given = parseParameters(flags.parameters);
  if (all && names.length > 0) throw usage('Name stacks or pass --all, not both.');
  const cdkJson = flags.fromState ? undefined : readCdkJson();
  const hasApp = cdkJson !== undefined && appCommand(session, cdkJson) !== undefined;
  if (!hasApp) checkNames(names, flags, given);

  const plane = await ControlPlane.find(session, { starting: true });
  const subject = hasApp
    ? await withApp(session, { cdkJson, aws: plane.aws, bundle: true }, async (app) => {
        const chosen = select(app.stacks, { patterns: names, all, byDefault: 'refuse' });
        await checkAnnotations(app, chosen, session.host);
        return fromApp(app, chosen, given, plane);
      })
    : await fromState(names, given, plane);
  const submitted = await submit(plane, { command: 'scrub', options, ...subject });
  return launch(session, plane, submitted, { detach: flags.detach, machine: 'scrub' });
}

function checkNames(names: string[], { all }: ScrubFlags, given: GivenParameter[]): void {
  if (names.length === 0 && !all) throw usage('Without an app, name the stacks to scrub, or pass --all.');
  for (const name of names) {
    // A KEY=VALUE without its --parameters may be a secret, and the messages below would quote it.
    if (name.includes('=')) throw usage('The name of a stack cannot hold "=". Repeat --parameters for each value.');
    checkTopLevel(name);
    checkStackName(name);
  }
  const unselected = given.find(({ stack }) => stack !== undefined && !all && !names.includes(stack));
  if (unselected)
    throw usage(`--parameters names ${unselected.stack}, which is not a selected stack. Correct or remove it.`);
}

async function fromState(names: string[], given: GivenParameter[], plane: ControlPlane): Promise<Subject> {
  const stacks = [...new Set(names)].map((name) => scrubRequestedStack.parse({ name }));
  if (given.length === 0) return { stacks, parameters: [] };
  const vault = await vaultOf(plane);
  const seal = (value: string): string => sealText(value, (plaintext) => vault.seal(plaintext));
  return {
    stacks,
    parameters: weakestFirst(given).map(({ stack, key, value }) => ({ stack, name: key, value: seal(value) })),
  };
}

/** The stacks that were not chosen go along, because only a producer's template says which exports are secrets. */
async function fromApp(app: App, chosen: AppStack[], given: GivenParameter[], plane: ControlPlane): Promise<Subject> {
  const here = { account: plane.info.account, region: plane.aws.region };
  const targetOf = ({ name, region = here.region }: AppStack): string => `${name} ${region}`;
  const stacks = [...chosen];
  const taken = new Set(chosen.map(targetOf));
  for (const other of app.stacks) {
    const isOurs = (other.account ?? here.account) === here.account;
    if (!isOurs || taken.has(targetOf(other)) || stacks.length >= MAX_STACKS_PER_RUN) continue;
    taken.add(targetOf(other));
    stacks.push(other);
  }
  const requested = requestedStacks(app, stacks, here);
  const read = stacks.map((stack) => ({ ...stack, ...treeOf(app, stack, chosen.includes(stack)) }));
  const values = assignParameters(
    given,
    read.map(({ id, name, tree }) => ({
      id,
      name,
      // A template that was not read is taken to declare every given parameter, so that none is refused.
      declared: tree ? sectionOf(tree.templates[''], 'Parameters').map(([key]) => key) : given.map(({ key }) => key),
    })),
  );
  const plain = read.map(({ tree, artifact }, place): StackUpload => {
    const parameters = tree ? { ...artifact.parameters, ...values[place] } : {};
    return { templates: tree?.templates ?? {}, paths: {}, parameters, tags: {}, notificationArns: [] };
  });
  return {
    stacks: requested.map((stack, place) => {
      const { tree, malformedTree } = read[place] ?? {};
      const selected = place < chosen.length;
      return scrubRequestedStack.parse({ ...stack, selected, malformedTree, uploaded: tree !== undefined });
    }),
    parameters: [],
    uploads: (await sealAll(plain, plane)).map((upload, place) => (read[place]?.tree ? upload : undefined)),
  };
}

/** A malformed tree of nested stacks fails only that stack. Other errors count only in a stack that was chosen. */
function treeOf(app: App, stack: AppStack, isChosen: boolean): { tree?: TemplateTree; malformedTree?: boolean } {
  try {
    return { tree: readTemplates(app, stack) };
  } catch (error) {
    if (error instanceof MalformedTree) return { malformedTree: true };
    if (isChosen) throw error;
    return {};
  }
}
