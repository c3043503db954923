import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AppStack } from '../app/assembly';
import type { ImageHandler } from '../app/assets';
import { assetManifestsOf } from '../app/templates';
import type { Configuration, Session } from '../configuration';
import { buildImage, dockerOf, whyNoDocker } from './docker';
import { InstanceFiles, urlOf } from './instance';

// The emulator's repositories have AWS's host names, so a push or a login would go to AWS. An image stays with the
// user's Docker instead, and emulator/gaps/image_functions.py runs it from there.

/** The files of the emulator that this configuration points at, if it does. */
function emulatorOf({ home, endpoint }: Configuration): InstanceFiles | undefined {
  const files = new InstanceFiles(home);
  const instance = files.running();
  return instance && urlOf(instance) === endpoint ? files : undefined;
}

/** What a run must say of the stack's images, if they are to be skipped. */
export async function imageWarnings(stack: AppStack, config: Configuration): Promise<string[]> {
  if (!emulatorOf(config)) return [];
  const images = assetManifestsOf(stack).flatMap(({ contents }) => Object.entries(contents.dockerImages ?? {}));
  const why = images.length > 0 ? await whyNoDocker(config.env) : undefined;
  if (why === undefined) return [];
  return images.map(
    ([id, { displayName = id }]) =>
      `The image ${displayName} is skipped, because ${why}. What uses it is deployed, but cannot run. ` +
      'Start Docker, or name another client in CDK_DOCKER, and deploy again.',
  );
}

/** Undefined unless the session's calls go to the emulator. */
export function localImageHandler(session: Session): ImageHandler | undefined {
  const emulator = emulatorOf(session.config);
  if (!emulator) return undefined;
  return async (image, directory) => {
    // `imageWarnings` tells of the skip.
    if (await whyNoDocker(session.config.env)) return;
    session.host.say(`Building ${image.displayName(false)}`);
    const name = await buildImage(image.source, directory, `cdkasset-${image.id.assetId.toLowerCase()}`, session);
    leaveNote(emulator, image.destination.imageTag, name, session.config);
  };
}

/** Tells the emulator how to run the image that a template knows by this tag. */
function leaveNote(emulator: InstanceFiles, tag: string, name: string, { env }: Configuration): void {
  // The emulator has none of the user's variables, and these are how a client finds its daemon.
  const settings = Object.entries(env).filter(([key]) => /^(PATH|HOME|XDG_\w+|(DOCKER|CONTAINERS?)_\w+)$/.test(key));
  const note = JSON.stringify({ docker: dockerOf(env), image: name, env: Object.fromEntries(settings) });
  const folder = join(emulator.scratch, 'images');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `${encodeURIComponent(tag)}.json`), note, { mode: 0o600 });
}
