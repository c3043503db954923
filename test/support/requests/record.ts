// Notes the requests that providers send in a test. reporter.js has them judged when the run ends.
import { appendFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { types } from 'node:util';
import type { ClientClass, SdkClient } from '../../../lambdas/aws/aws';
import { Clients } from '../../../lambdas/aws/clients';
import type { Finding, Request } from './judge';

const seen = new Set<string>();
let isRecording = false;
let excused: Request['excused'];

/** From now on, notes what this test file sends through the engine's clients, whether a mock or the emulator answers. */
export function recordRequests() {
  const folder = process.env.TEST_REQUESTS;
  if (!folder || isRecording) return;
  isRecording = true;
  // oxlint-disable-next-line typescript/unbound-method -- it is called with its object below
  const clientsIn = Clients.prototype.in;
  Clients.prototype.in = function (...given) {
    const aws = clientsIn.apply(this, given);
    return {
      client<C extends SdkClient>(type: ClientClass<C>, region?: string) {
        const client = aws.client(type, region);
        const send = client.send.bind(client);
        return Object.assign(client, { send: (command: never) => (record(folder, command), send(command)) });
      },
    };
  };
}

/** For a test that gives values which AWS would refuse. What is sent meanwhile is not judged by these rules. */
export async function sendingInvalidRequests<T>(send: () => Promise<T>, rules: Finding['rule'][]): Promise<T> {
  excused = rules;
  try {
    return await send();
  } finally {
    excused = undefined;
  }
}

/** A command as the judge takes it. What JSON cannot hold is wrapped, so that its type is still known there. */
export function requestOf(command: { schema?: unknown; input: object }): Request {
  const [, namespace, operation] = command.schema as [number, string, string];
  const input = JSON.stringify(command.input, function (this: Record<string, unknown>, key, value) {
    const raw = this[key];
    if (types.isDate(raw)) return { $date: value };
    if (types.isUint8Array(raw)) return { $bytes: raw.length };
    return typeof raw === 'number' && !Number.isFinite(raw) ? { $number: String(raw) } : value;
  });
  return { service: namespace.replace('com.amazonaws.', ''), operation, input: JSON.parse(input) };
}

function record(folder: string, command: Parameters<typeof requestOf>[0]) {
  // The simulation's own commands have no input, and no model to be judged by.
  if (!command.input) return;
  const request = { ...requestOf(command), excused };
  const key = JSON.stringify(request);
  if (seen.has(key)) return;
  seen.add(key);
  const { testPath = '', currentTestName = 'outside any test' } = expect.getState();
  const test = `${relative(process.cwd(), testPath)}: ${currentTestName}`;
  appendFileSync(join(folder, `${process.pid}.jsonl`), `${JSON.stringify({ ...request, test })}\n`);
}
