import { createHash } from 'node:crypto';
import { zipSync } from 'fflate';
import { CdkwaveError } from '../../contract/errors';
import { mapValues } from '../../contract/json';

// CloudFormation puts a response module beside inline code, and inline custom resources count on it.

const NODE_RESPONSE = `exports.SUCCESS = 'SUCCESS';
exports.FAILED = 'FAILED';
exports.send = (event, context, status, data, physicalId, noEcho) => {
  const body = JSON.stringify({
    Status: status,
    Reason: 'See log stream ' + context.logStreamName,
    PhysicalResourceId: physicalId || context.logStreamName,
    StackId: event.StackId,
    RequestId: event.RequestId,
    LogicalResourceId: event.LogicalResourceId,
    NoEcho: Boolean(noEcho),
    Data: data,
  });
  const transport = require(event.ResponseURL.startsWith('http:') ? 'http' : 'https');
  const headers = { 'content-type': '', 'content-length': Buffer.byteLength(body) };
  return new Promise((resolve) => {
    transport
      .request(event.ResponseURL, { method: 'PUT', headers }, (answer) => answer.resume().on('end', resolve))
      .on('error', (error) => resolve(console.log('The response was not sent: ' + error.message)))
      .end(body);
  }).then(() => context.done && context.done());
};
`;

const PYTHON_RESPONSE = `import json
import urllib.request

SUCCESS = "SUCCESS"
FAILED = "FAILED"


def send(event, context, responseStatus, responseData, physicalResourceId=None, noEcho=False, reason=None):
    body = {key: event[key] for key in ("StackId", "RequestId", "LogicalResourceId")}
    body.update(
        Status=responseStatus,
        Reason=reason or "See log stream " + context.log_stream_name,
        PhysicalResourceId=physicalResourceId or context.log_stream_name,
        NoEcho=noEcho,
        Data=responseData,
    )
    request = urllib.request.Request(event["ResponseURL"], json.dumps(body).encode(), {"Content-Type": ""}, method="PUT")
    try:
        urllib.request.urlopen(request).close()
    except OSError as error:
        print("The response was not sent:", error)
`;

/** Lambda runs code as another user, so files must be readable by all. A fixed time keeps the code's hash stable. */
const ENTRY = { os: 3, attrs: 0o100644 * 0x10000, mtime: new Date(2000, 0, 1) };

export function zipInlineCode(source: string, runtime = ''): Uint8Array {
  return zipSync(
    mapValues(filesOf(source, runtime), (content) => Buffer.from(content)),
    ENTRY,
  );
}

/** What Lambda calls the `CodeSha256` of this code. Undefined for a runtime that takes no inline code. */
export function inlineCodeHash(source: string, runtime: string): string | undefined {
  if (!/^(nodejs|python)/.test(runtime)) return undefined;
  return createHash('sha256').update(zipInlineCode(source, runtime)).digest('base64');
}

function filesOf(source: string, runtime: string): Record<string, string> {
  if (runtime.startsWith('nodejs')) {
    const response = { 'cfn-response.js': NODE_RESPONSE, 'node_modules/cfn-response.js': NODE_RESPONSE };
    return { 'index.js': source, ...(source.includes('cfn-response') ? response : {}) };
  }
  if (runtime.startsWith('python')) {
    return { 'index.py': source, ...(source.includes('cfnresponse') ? { 'cfnresponse.py': PYTHON_RESPONSE } : {}) };
  }
  throw new CdkwaveError(
    'RESOURCE_FAILED',
    'Inline code (Code.ZipFile) needs a Node.js or Python runtime. Choose one, or supply the code as an asset.',
  );
}
