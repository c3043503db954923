// Fails a run in which a provider sent a request that botocore's model refuses. Without it, nothing is recorded.
const { mkdtempSync, readdirSync, readFileSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const path = require('node:path');

module.exports = class RequestsReporter {
  /** Jest starts its workers after this, so they inherit the variable. */
  onRunStart() {
    const folder = mkdtempSync(path.join(tmpdir(), 'cdkwave-requests-'));
    this.folder = process.env.TEST_REQUESTS = folder;
    process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  }

  async onRunComplete() {
    const lines = readdirSync(this.folder).flatMap((file) =>
      readFileSync(path.join(this.folder, file), 'utf8').split('\n'),
    );
    const requests = lines.filter(Boolean).map((line) => JSON.parse(line));
    if (requests.length === 0) return;
    const { judge, report } = require('tsx/cjs/api').require('./judge.ts', __filename);
    const findings = await judge(requests);
    console.error(report(requests, findings));
    if (findings.length > 0) this.error = new Error('Providers sent invalid requests.');
  }

  getLastError() {
    return this.error;
  }
};
