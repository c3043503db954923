import { readFileSync } from 'node:fs';
import { errorFields } from '../../lambdas/contract/errors';

/** As emulator/gaps/iam/denials.py logs them. */
const DENIAL = /\[cdkwave\] IAM denied: (.*)/g;
const MOST = 10;

/** The last calls that IAM denied, oldest first and each once. */
export function latestDenials(log: string): string[] {
  try {
    const all = [...readFileSync(log, 'utf8').matchAll(DENIAL)].map(([, message = '']) => message);
    return [...new Set(all.reverse())].slice(0, MOST).reverse();
  } catch (error) {
    if (errorFields(error).code === 'ENOENT') return [];
    throw error;
  }
}
