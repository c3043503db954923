// Runs before every test file. A file outside these folders is recorded once it imports test/support/provider.ts.
import { resolve, sep } from 'node:path';

/** The folders of test/ whose files run real providers. */
const RECORDED = ['providers', 'rollouts'];

const { testPath = '' } = expect.getState();
if (RECORDED.some((folder) => testPath.startsWith(resolve(__dirname, '../..', folder) + sep))) {
  require('./record').recordRequests();
}
