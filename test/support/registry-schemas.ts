import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { installEmulator } from '../../cli/local/install';

/** The registry's schemas for us-east-1, by type, as the cfn-lint that is installed beside the emulator has them. */
export async function registrySchemas(): Promise<Record<string, any>> {
  const python = await installEmulator(console.error, process.env);
  const locate = 'import importlib.util as u; print(u.find_spec("cfnlint").submodule_search_locations[0])';
  const folder = join(execFileSync(python, ['-I', '-c', locate], { encoding: 'utf8' }).trim(), 'data', 'schemas');
  const read = (...path: string[]) => JSON.parse(readFileSync(join(folder, ...path), 'utf8'));
  return Object.fromEntries(
    Object.entries(read('providers', 'us-east-1.json')).map(([type, name]) => [
      type,
      read('resources', `${name as string}.json`),
    ]),
  );
}

/** A schema's JSON pointers as dotted paths, without the `*` of a list. */
export function pathsOf(pointers: string[] = []) {
  return pointers.map((pointer) => pointer.replace('/properties/', '').replaceAll('/*', '').replaceAll('/', '.'));
}
