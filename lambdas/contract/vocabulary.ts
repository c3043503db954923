import * as z from 'zod';
import type { ControlPlaneInfo } from './control-plane';
import { runRequest, stackUpload } from './request';
import { scrubRequest } from './scrub';

// A control plane drops the fields of a request that it does not know, so a newer CLI must not send it one. Each field,
// and each choice of a field that has a fixed set, is a word: `options.bakeMs`, `stacks.stage`, `command=deploy`.

const SCHEMAS = { run: runRequest.extend({ uploads: z.array(stackUpload) }), scrub: scrubRequest };

const each = (start: string, endings: string): string[] =>
  endings
    .trim()
    .split(/\s+/)
    .map((ending) => start + ending);

/** What every control plane knows. This list never changes. */
const FIRST_WORDS = [
  ...each('', 'contract command requester options stacks uploads parameters'),
  ...each('command=', 'deploy diff destroy rollback orphan drift import'),
  ...each(
    'options.',
    `dryRun rollback allowUnaddressed strictGetatt cfnFallback forceStatefulRecreation recreateViaCcApi
     recreateViaSdkProvider concurrency resourceTimeoutsMs lockTimeoutMs failOn requireApproval approvalVia yes recursive
     orphan revertFailed wait fullWait captureObservedState driftAction importIds migrateFromCloudformation
     all fromState fail purgeHistory verbose`,
  ),
  ...each('options.failOn=', 'any-change destructive broadening'),
  ...each('options.requireApproval=', 'never any-change destructive broadening'),
  ...each('options.approvalVia=', 'terminal slack console nowhere'),
  ...each('options.driftAction=', 'report accept revert refresh'),
  ...each('stacks.', 'name region account dependencies terminationProtection uploaded selected malformedTree'),
  ...each('uploads.', 'templates paths parameters tags notificationArns'),
  ...each('parameters.', 'stack name value'),
];

/** What a control plane also knows that says `confirms`, and is too old to list its words. Nor does this one. */
const SECOND_WORDS = [
  ...each('options.', 'confirm removeProtection skipFinalSnapshot ignoreCloudformationStack'),
  'uploads.warnings',
];

/** For the control plane's description, which has little room: the words of this release that the first one lacked. */
export function laterWords(): string[] {
  return [...new Set(Object.values(SCHEMAS).flatMap((schema) => wordsOf(schema, '')))].filter(
    (word) => !FIRST_WORDS.includes(word),
  );
}

/** The words that a request, with its uploads, depends on and that this control plane lacks. */
export function unknownWords(
  request: { command: string },
  { understands, confirms }: Pick<ControlPlaneInfo, 'understands' | 'confirms'>,
): string[] {
  const known = new Set([...FIRST_WORDS, ...(understands ?? (confirms ? SECOND_WORDS : []))]);
  const used = wordsUsed(request.command === 'scrub' ? SCHEMAS.scrub : SCHEMAS.run, request, '');
  const unknown = [...new Set(used)].filter((word) => !known.has(word));
  return unknown.filter(
    (word) => !unknown.some((outer) => word.startsWith(`${outer}.`) || word.startsWith(`${outer}=`)),
  );
}

function wordsOf(schema: z.core.$ZodType, path: string): string[] {
  if (isWrapper(schema)) return wordsOf(schema.unwrap(), path);
  if (schema instanceof z.ZodEnum) return schema.options.map((choice) => `${path}=${choice}`);
  return fieldsOf(schema, path).flatMap(({ field, word }) => [word, ...wordsOf(field, word)]);
}

function wordsUsed(schema: z.core.$ZodType, value: unknown, path: string): string[] {
  if (value === undefined) return [];
  if (schema instanceof z.ZodArray) return [value].flat().flatMap((item) => wordsUsed(schema.element, item, path));
  if (isWrapper(schema)) return wordsUsed(schema.unwrap(), value, path);
  if (schema instanceof z.ZodEnum) return [`${path}=${value as string}`];
  return fieldsOf(schema, path).flatMap(({ name, field, word }) => {
    const given = (value as Record<string, unknown>)[name];
    return asksNothing(field, given) ? [] : [word, ...wordsUsed(field, given, word)];
  });
}

/** Whether leaving a field out would mean the same. */
function asksNothing(field: z.core.$ZodType, value: unknown): boolean {
  const usual = field instanceof z.ZodDefault ? [field.parse(undefined)] : [false, [], {}];
  return value === undefined || usual.some((each) => JSON.stringify(each) === JSON.stringify(value));
}

function isWrapper(schema: z.core.$ZodType): schema is z.ZodOptional | z.ZodDefault | z.ZodArray {
  return schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodArray;
}

function fieldsOf(schema: z.core.$ZodType, path: string): { name: string; field: z.core.$ZodType; word: string }[] {
  const shape: z.core.$ZodShape = schema instanceof z.ZodObject ? schema.shape : {};
  return Object.entries(shape).map(([name, field]) => ({ name, field, word: path ? `${path}.${name}` : name }));
}
