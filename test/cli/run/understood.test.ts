import type { ControlPlane } from '../../../cli/control-plane';
import { submit } from '../../../cli/run/start';
import { runOptions } from '../../../lambdas/contract/request';
import { scrubOptions } from '../../../lambdas/contract/scrub';
import { laterWords } from '../../../lambdas/contract/vocabulary';
import { MemoryBucket } from '../../support/simulation/bucket';

const FIRST = {};
const SECOND = { confirms: true };
const CURRENT = { confirms: true, understands: laterWords() };
const UPLOAD = { templates: { '': { Any: { thing: 1 } } }, paths: {}, parameters: {}, tags: {}, notificationArns: [] };

interface Asked {
  command?: string;
  options?: object;
  stack?: object;
  upload?: object;
}

/** Gives the refusal's message, or else how many files were uploaded. */
async function submitted(info: object, { command = 'deploy', options, stack, upload }: Asked) {
  const runs = new MemoryBucket('runs');
  const plane = { info, runs: runs.over(), aws: { identity: async () => ({ arn: 'me' }) } } as unknown as ControlPlane;
  const order = {
    command,
    options: (command === 'scrub' ? scrubOptions : runOptions).parse(options ?? {}),
    stacks: [
      { name: 'A', region: 'us-east-1' },
      { name: 'B', region: 'us-east-1', ...stack },
    ],
    uploads: [UPLOAD, { ...UPLOAD, ...upload }],
  };
  return submit(plane, order as never).then(
    () => runs.objects.size,
    (error) => (expect([error.code, runs.objects.size]).toEqual(['VERSION_MISMATCH', 0]), error.message),
  );
}

describe.each<[string, Asked, object[]]>([
  ['--bake', { options: { bakeMs: 60_000 } }, [FIRST, SECOND]],
  ['--bake, --alarm', { options: { bakeMs: 1, alarms: ['Errors'] } }, [SECOND]],
  ['--ask-once', { options: { askOnce: true } }, [SECOND]],
  ['--stack-concurrency', { options: { stackConcurrency: 1 } }, [SECOND]],
  ['--refactor', { command: 'diff', options: { refactor: true } }, [SECOND]],
  ['--move', { options: { moves: [{ from: 'A.X', to: 'A.Y' }] } }, [SECOND]],
  ['the command "revert", --to', { command: 'revert', options: { revertTo: 'r1' } }, [SECOND]],
  ['the command "export"', { command: 'export' }, [SECOND]],
  ['--stage', { stack: { stage: 0 } }, [SECOND]],
  ['--skip-final-snapshot', { command: 'destroy', options: { skipFinalSnapshot: true } }, [FIRST]],
  ['the field "uploads.warnings" of a request', { upload: { warnings: ['An image was skipped.'] } }, [FIRST]],
])('%s', (named, asked, older) => {
  test.each(older)('is refused before anything is uploaded to a control plane that says %j', async (info) => {
    expect(await submitted(info, asked)).toMatch(new RegExp(`does not know ${named}, so .* "cdkwave bootstrap"`));
  });

  test('is sent to one that lists it', async () => expect(await submitted(CURRENT, asked)).toBe(3));
});

test.each<Asked>([
  {},
  { options: { askOnce: false, refactor: false, alarms: [], moves: [] }, upload: { warnings: [] } },
  { options: { rollback: false, concurrency: 5, requireApproval: 'broadening', resourceTimeoutsMs: { '*': 1 } } },
  { command: 'drift', options: { driftAction: 'revert' } },
  { command: 'scrub', options: { all: true, purgeHistory: true } },
])('the first release is still sent %j', async (asked) => expect(await submitted(FIRST, asked)).toBe(3));

test('a control plane that does not list its words is trusted with those of its time', async () => {
  expect(await submitted(SECOND, { command: 'destroy', options: { confirm: true, removeProtection: true } })).toBe(3);
});

test("the list leaves room in the description's parameter, which holds 4 KB", () => {
  expect(JSON.stringify(laterWords()).length).toBeLessThan(1500);
});
