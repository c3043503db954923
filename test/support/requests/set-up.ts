// Runs before every test file. A file outside test/providers/ is recorded once it imports test/support/provider.ts.
import { relative, resolve } from 'node:path';

if (!relative(resolve(__dirname, '../../providers'), expect.getState().testPath!).startsWith('..')) {
  require('./record').recordRequests();
}
