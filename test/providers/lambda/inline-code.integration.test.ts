import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { unzipSync } from 'fflate';
import { installEmulator } from '../../../cli/local/install';
import { zipInlineCode } from '../../../lambdas/providers/lambda/inline-code';

test.each([
  ['nodejs24.x', 'index.js'],
  ['python3.13', 'index.py'],
])('inline code for %s is the one file %s, readable by all', (runtime, file) => {
  const zip = Buffer.from(zipInlineCode('code', runtime));
  expect(Object.keys(unzipSync(zip))).toEqual([file]);
  const modeOffset = zip.indexOf('PK\x01\x02') + 40;
  expect(zip.readUInt16LE(modeOffset)).toBe(0o100644);
});

test('inline code for another runtime is refused', () => {
  expect(() => zipInlineCode('code', 'java21')).toThrow(/Node.js or Python/);
});

test.each([
  [
    'nodejs24.x',
    () => process.execPath,
    'index.js',
    `const response = require('cfn-response');
response.send(JSON.parse(process.argv[2]), { logStreamName: 'log' }, response.SUCCESS, { A: 'é' });`,
  ],
  [
    'python3.13',
    () => installEmulator(() => undefined, process.env),
    'index.py',
    `import cfnresponse, json, sys, types
cfnresponse.send(json.loads(sys.argv[1]), types.SimpleNamespace(log_stream_name="log"), cfnresponse.SUCCESS, {"A": "é"})`,
  ],
])(
  'an inline custom resource for %s can answer through the response module',
  async (runtime, program, file, source) => {
    const cwd = mkdtempSync(join(tmpdir(), 'inline-'));
    const answers: unknown[] = [];
    const server = createServer((request, response) => {
      void json(request).then((body) => {
        answers.push([request.method, request.url, request.headers['content-type'], body]);
        response.end();
      });
    }).listen(0, '127.0.0.1');
    try {
      await once(server, 'listening');
      for (const [name, content] of Object.entries(unzipSync(zipInlineCode(source, runtime)))) {
        mkdirSync(dirname(join(cwd, name)), { recursive: true });
        writeFileSync(join(cwd, name), content);
      }
      const ids = { StackId: 's', RequestId: 'r', LogicalResourceId: 'l' };
      const ResponseURL = `http://127.0.0.1:${(server.address() as AddressInfo).port}/answer?signed=1`;
      await promisify(execFile)(await program(), [file, JSON.stringify({ ...ids, ResponseURL })], { cwd, env: {} });
      const body = { ...ids, Status: 'SUCCESS', PhysicalResourceId: 'log', NoEcho: false, Data: { A: 'é' } };
      expect(answers).toMatchObject([['PUT', '/answer?signed=1', '', body]]);
    } finally {
      server.close();
      rmSync(cwd, { recursive: true });
    }
  },
);
