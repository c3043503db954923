import type { DriftFinding } from '../../lambdas/contract/drift';
import type { Failure } from '../../lambdas/contract/errors';
import type { Pretence } from './emulator';

export interface Pretended extends Pretence {
  /** `Parent~Child` inside a nested stack. */
  stack: string;
  logicalId: string;
  path: string;
  resourceType: string;
  physicalId?: string;
}

/** Every value that the emulator makes up has this in it. */
const MADE_UP = /pretended-[0-9a-f]{10}/;
const BLAME = / Correct it in the app\./g;

export function noticeOf({ path, resourceType, properties }: Pretended): string {
  return properties
    ? `${path}: the emulator only pretends to change ${properties.join(', ')}. Its service keeps what it had.`
    : `${path} is only pretended: the emulator cannot make an ${resourceType}, and its attributes are made up.`;
}

/** `read` are those of the pretended resources whose values the failed one was given. */
export function explained(failure: Failure, pretended: Pretended[], read: Pretended[]): Failure {
  const others = pretended.filter(({ path, properties }) => !properties && path !== failure.path);
  const quoted = others.filter(({ physicalId }) => physicalId !== undefined && quotes(failure.message, physicalId));
  const named = (all: Pretended[]): string => [...new Set(all.map(({ path }) => path))].join(', ');
  const said = failure.message.replace(BLAME, '');
  const opening = /[.!?]$/.test(said) ? said : `${said}.`;
  if (quoted.length > 0 || MADE_UP.test(said)) {
    const source = named(quoted) || named(read) || 'a resource';
    const cause = `The cause is a value of ${source}, which the emulator only pretended to make.`;
    return { ...failure, message: `${opening} ${cause} This is a limit of the emulator, not a fault in the app.` };
  }
  if (read.length === 0) return failure;
  const doubt = `It was given a value of ${named(read)}, which the emulator only pretended to make.`;
  return { ...failure, message: `${opening} ${doubt} That may be the cause, and then the app is not at fault.` };
}

/** Cloud Control reads back what it was told of a pretended resource, which says nothing about drift. */
export function notExamined(finding: DriftFinding, pretended: Pretended[]): DriftFinding {
  const found = pretended.find(({ stack, logicalId }) => stack === finding.stack && logicalId === finding.logicalId);
  if (!found || finding.status !== 'clean') return finding;
  return found.properties
    ? { ...finding, notCompared: [...new Set([...finding.notCompared, ...found.properties])] }
    : { ...finding, status: 'unsupported', reason: 'the emulator only pretended to make it' };
}

function quotes(text: string, id: string): boolean {
  const words = text.split(/[^\w-]+/);
  return /^[\w-]+$/.test(id) ? words.includes(id) : text.includes(id);
}
