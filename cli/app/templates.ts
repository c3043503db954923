import { readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, relative, resolve, sep } from 'node:path';
import { AssetManifestArtifact } from '@aws-cdk/cloud-assembly-api';
import { addressIn, NESTED_STACK } from '../../lambdas/contract/address';
import { CdkwaveError, messageOf } from '../../lambdas/contract/errors';
import {
  isObject,
  type Json,
  type JsonObject,
  MAX_INPUT_DEPTH,
  parseJson,
  stringsIn,
  TooDeep,
  valueAt,
} from '../../lambdas/contract/json';
import { type App, type AppStack, metadataOf } from './assembly';
import { ConstructPaths } from './construct-paths';

export const MAX_TEMPLATE_BYTES = 1024 * 1024;
const MAX_TREE_BYTES = 10 * MAX_TEMPLATE_BYTES;
export const MAX_DEPTH = 20;
export const MAX_TREE_RESOURCES = 2500;

export interface TemplateTree {
  /** By scope, as an upload has them. */
  templates: Record<string, JsonObject>;
  /** Construct paths by address. */
  paths: Record<string, string>;
  /** The real paths of the templates' files. */
  files: Set<string>;
}

/** Nested templates form a cycle, or point outside the assembly. */
export class MalformedTree extends CdkwaveError {}

type Refuse = (message: string, kind?: typeof CdkwaveError) => never;

export function sectionOf(template: JsonObject | undefined, name: string): [string, Json][] {
  const section = template?.[name];
  return isObject(section) ? Object.entries(section) : [];
}

export function assetManifestsOf({ artifact }: AppStack): Pick<AssetManifestArtifact, 'file' | 'contents'>[] {
  const manifests = artifact.dependencies.filter((other) => AssetManifestArtifact.isAssetManifestArtifact(other));
  return manifests.map((manifest) => {
    try {
      return { file: manifest.file, contents: manifest.contents };
    } catch (cause) {
      const message = `The asset manifest ${manifest.file} is missing or cannot be read. Synthesize the app again.`;
      throw new CdkwaveError('ASSET_FAILED', message, { cause });
    }
  });
}

/** Reads a stack's template and those nested in it. */
export function readTemplates(app: App, stack: AppStack): TemplateTree {
  const root = realpathSync(app.directory);
  const constructs = new ConstructPaths(stack.id, metadataOf(stack));
  const templates = new Map<string, JsonObject>();
  const paths = new Map<string, string>();
  const files = new Set<string>();
  let resourceCount = 0;
  let bytes = 0;

  const visit = (scope: string, where: string, named: string, ancestors: string[]): void => {
    const refuse: Refuse = (message, kind = CdkwaveError) => {
      const problems = [{ where, message }];
      throw new kind('TEMPLATE_INVALID', `The templates of ${stack.id} cannot be used. Nothing was changed.`, {
        problems,
      });
    };
    const file = locate(named, root, refuse);
    if (ancestors.includes(file)) {
      const cycle = [...ancestors.slice(ancestors.indexOf(file)), file].map((each) => relative(root, each));
      refuse(`The nested templates form a cycle: ${cycle.join(' -> ')}. Remove one of these links.`, MalformedTree);
    }
    if (ancestors.length > MAX_DEPTH) refuse(`Stacks are nested more than ${MAX_DEPTH} deep. Flatten the tree.`);
    const template = parse(file, relative(root, file), refuse);
    const resources = sectionOf(template, 'Resources');
    resourceCount += resources.length;
    if (scope !== '' && resourceCount > MAX_TREE_RESOURCES) {
      refuse(`The nested tree has more than ${MAX_TREE_RESOURCES} resources. Split it into several stacks.`);
    }
    bytes += Buffer.byteLength(JSON.stringify(template));
    if (bytes > MAX_TREE_BYTES)
      refuse("The nested tree's templates have more than 10 MB together. Split it into several stacks.");
    templates.set(scope, template);
    files.add(file);
    for (const [logicalId, resource] of resources) {
      const address = addressIn(scope, logicalId);
      const path = constructs.of(scope === '' ? undefined : where, logicalId, resource);
      if (path !== undefined) paths.set(address, path);
      const child = valueAt(resource, ['Type']) === NESTED_STACK ? nestedFile(stack, resource) : undefined;
      if (child !== undefined) visit(address, path ?? `${where}/${logicalId}`, child, [...ancestors, file]);
    }
  };

  visit('', stack.id, stack.artifact.templateFullPath, []);
  return { templates: Object.fromEntries(templates), paths: Object.fromEntries(paths), files };
}

/** Undefined when the template is not one of the app's assets. */
function nestedFile(stack: AppStack, resource: Json): string | undefined {
  const named = valueAt(resource, ['Metadata', 'aws:asset:path']);
  if (typeof named === 'string') return resolve(stack.artifact.assembly.directory, named);
  const url = stringsIn(valueAt(resource, ['Properties', 'TemplateURL']));
  for (const { file, contents } of assetManifestsOf(stack)) {
    for (const { source, destinations } of Object.values(contents.files ?? {})) {
      const keys = Object.values(destinations).map(({ objectKey }) => objectKey);
      if (source.path && keys.some((key) => url.some((part) => part === key || part.endsWith(`/${key}`)))) {
        return resolve(dirname(file), source.path);
      }
    }
  }
  return undefined;
}

function locate(named: string, root: string, refuse: Refuse): string {
  let file: string;
  try {
    file = realpathSync(named);
  } catch (error) {
    return refuse(`Its template cannot be found (${messageOf(error)}). Synthesize the app again.`);
  }
  const inside = relative(root, file);
  if (inside.split(sep)[0] === '..' || isAbsolute(inside)) {
    refuse(
      `Its template, ${named}, points outside the cloud assembly. Synthesize the app again, with its assets staged.`,
      MalformedTree,
    );
  }
  return file;
}

function parse(file: string, name: string, refuse: Refuse): JsonObject {
  const stats = statSync(file);
  if (stats.size > MAX_TEMPLATE_BYTES) {
    refuse(`${name} has ${stats.size} bytes, and a template may have 1 MB. Move resources to another stack.`);
  }
  let template: Json = null;
  try {
    if (stats.isFile()) template = parseJson(readFileSync(file, 'utf8'), MAX_INPUT_DEPTH);
  } catch (error) {
    if (error instanceof TooDeep) refuse(`${name} nests more than ${MAX_INPUT_DEPTH} levels deep. Flatten it.`);
    if (!(error instanceof SyntaxError)) refuse(`${name} cannot be read (${messageOf(error)}).`);
  }
  return isObject(template)
    ? template
    : refuse(`${name} is not a JSON object. Synthesize the app again, and load a YAML template with CfnInclude.`);
}
