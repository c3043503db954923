import { delimiter } from 'node:path';
import { pathToFileURL } from 'node:url';
import { moved } from './moved.cjs';

/** Resolves an `import` of a path under /opt. As on Lambda, it also looks for packages in NODE_PATH. */
export async function resolve(specifier, context, next) {
  try {
    return await next(moved(specifier), context);
  } catch (error) {
    if (error.code !== 'ERR_MODULE_NOT_FOUND' || /^[./]|^file:/.test(specifier)) throw error;
    for (const folder of (process.env.NODE_PATH ?? '').split(delimiter)) {
      // A module that lay beside this node_modules folder would find the package.
      const found = await next(specifier, { ...context, parentURL: pathToFileURL(folder).href }).catch(() => undefined);
      if (found) return found;
    }
    throw error;
  }
}
