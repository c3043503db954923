import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { installEmulator } from '../../../cli/local/install';
import { EXCEPTIONS } from './exceptions';

export interface Request {
  /** As the JavaScript SDK's namespace has it, such as `cognitoidentityprovider`. */
  service: string;
  operation: string;
  input: object;
  test?: string;
  /** The rules that its test breaks on purpose. */
  excused?: Finding['rule'][];
}

export interface Finding {
  request: Request;
  /** Such as `Tags[0].Key`. */
  path: string;
  rule: 'operation' | 'required' | 'unknown' | 'type' | 'union' | 'min' | 'max' | 'pattern' | 'enum';
  value: unknown;
  expected: string;
}

/** What botocore's models refuse of these requests, less the listed exceptions. The emulator's Python has botocore. */
export async function judge(requests: Request[]): Promise<Finding[]> {
  const python = await installEmulator(console.error, process.env);
  const options = { input: JSON.stringify(requests), encoding: 'utf8', maxBuffer: 1 << 28 } as const;
  const found: Omit<Finding, 'request'>[][] = JSON.parse(
    execFileSync(python, ['-I', join(__dirname, 'judge.py')], options),
  );
  return requests
    .flatMap((request, at) => found[at]!.map((each) => ({ ...each, request })))
    .filter((each) => !isExcepted(each));
}

function placeOf({ request, path }: Finding) {
  return `${request.service} ${request.operation} ${path.replace(/\[\d+\]/g, '[]')}`.trim();
}

function isExcepted(finding: Finding) {
  if (finding.request.excused?.includes(finding.rule)) return true;
  const value = JSON.stringify(finding.value);
  return EXCEPTIONS.some(
    (each) => each.at.test(placeOf(finding)) && each.rules.includes(finding.rule) && each.value.test(value),
  );
}

/** One paragraph for each test. */
export function report(requests: Request[], findings: Finding[]): string {
  const byTest = new Map<string | undefined, Set<string>>();
  for (const finding of findings) {
    const { request, value, expected } = finding;
    const line = `    ${placeOf(finding)}: ${JSON.stringify(value).slice(0, 80)}, expected ${expected.slice(0, 200)}`;
    byTest.set(request.test, (byTest.get(request.test) ?? new Set<string>()).add(line));
  }
  const paragraphs = [...byTest].map(([test, lines]) => [`  ● ${test}`, ...lines].join('\n'));
  const invalid = new Set(findings.map(({ request }) => request)).size;
  const operations = new Set(requests.map(({ service, operation }) => `${service} ${operation}`)).size;
  const total = `Requests: ${invalid} invalid by botocore's models, ${requests.length} checked, of ${operations} operations`;
  if (invalid === 0) return total;
  const remedy =
    'Mend the provider or the fixture. If AWS does accept it, say why in test/support/requests/exceptions.ts.';
  return [...paragraphs, `FAIL ${total}\n${remedy}`].join('\n\n');
}
