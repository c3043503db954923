import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { HOSTILE } from '../cli/report/support';
import { parameter, queue, resource, stackOf } from '../support/apps';
import { browserTest, overflowing, useBrowser } from '../support/browser';
import { cli, spawnCli, useControlPlane } from '../support/control-plane';
import { delay, fail } from '../support/proxy';

const plane = useControlPlane({ proxy: true });
const open = useBrowser();
const inHome = (name: string) => join(plane.home, name);

let runId: string;
let deployed: Awaited<ReturnType<typeof cli>>;
let reported: typeof deployed;

beforeAll(async () => {
  plane.proxy.on({ action: 'PutParameter', body: '"slow"' }, delay(500));
  plane.proxy.on({ action: 'PutParameter', body: '"last"' }, fail('ValidationException', 400, HOSTILE));
  const Statement = [{ Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { Service: 'lambda.amazonaws.com' } }];
  const app = stackOf('Shop', {
    Queue: queue({}, { Metadata: { 'aws:cdk:path': `Shop/${HOSTILE}` } }),
    Role: resource('AWS::IAM::Role')({ AssumeRolePolicyDocument: { Statement } }),
    Slow: parameter('slow', 'x', { DependsOn: 'Queue' }),
    Last: parameter('last', 'x', { DependsOn: ['Slow', 'Queue'] }),
  });
  const deploy = spawnCli(['deploy', '--app', app, '--require-approval=any-change', '--approval-via=console'], {
    env: { GITHUB_STEP_SUMMARY: inHome('summary.md') },
  });
  let said = '';
  deploy.stderr.on('data', (text) => (said += text));
  await deploy.printed('waiting for approval');
  runId = /Started run (\S+)/.exec(said)![1]!;
  await cli(['approve', runId, '--reason', HOSTILE]);
  deployed = await deploy.finished;
  reported = await cli(['report', runId, '--output', 'run.html', '--json'], { cwd: plane.home });
});

test('A failed deploy writes a job summary, and its report is written with exit code 0', () => {
  expect(readFileSync(inHome('summary.md'), 'utf8')).toMatch(
    new RegExp(`## cdkwave deploy: ✕ failed.*${runId}.*### First cause.*✕ failed, rolled back.*Approved with`, 's'),
  );
  expect([deployed.code, deployed.stdout.includes('##')]).toEqual([1, false]);
  expect([reported.code, JSON.parse(reported.stdout)]).toEqual([
    0,
    { runId, file: expect.stringMatching(/run\.html$/), state: 'ended', outcome: 'failed', exitCode: 1 },
  ]);
});

browserTest(
  'In a browser the page shows the run, fetches nothing and fits, and its bars match the events',
  async () => {
    const { page, noise } = await open(inHome('run.html'));
    const text = await page.locator('body').innerText();
    expect(text).toMatch(/First cause.*rolled back.*Waiting for approval.*✓ approved.*the CLI.*IAM Statement Changes/s);
    expect(await page.locator('dd', { hasText: HOSTILE }).count()).toBe(1);
    expect(await page.locator('body :is(img, script, style, a)').count()).toBe(0);
    expect(await page.locator('.row.forward.critical .name span').allInnerTexts()).toEqual([HOSTILE, 'Slow', 'Last']);
    expect(await page.locator('.row.rollback .name span').allInnerTexts()).toEqual(
      expect.arrayContaining([HOSTILE, 'Slow', 'Role']),
    );

    // The history in the state bucket is another record than the feed that the page was made from.
    const events: any[] = JSON.parse((await cli(['events', 'Shop', '--run', runId, '--json'])).stdout);
    const timeOf = (type: string, id?: string) =>
      Date.parse(events.findLast(({ eventType, logicalId }) => eventType === type && logicalId === id).timestamp);
    const box = async (selector: string) => (await page.locator(selector).last().boundingBox())!;
    const [wave, finish] = [timeOf('WAVE_STARTED'), timeOf('RUN_FINISHED')];
    for (const [width, colorScheme] of [
      [1200, 'light'],
      [360, 'dark'],
    ] as const) {
      await page.setViewportSize({ width, height: 800 });
      await page.emulateMedia({ colorScheme });
      const [axis, line] = [await box('.axis .track'), await box('.waves i')];
      const xOf = (time: number) => line.x + ((axis.x + axis.width - line.x) * (time - wave)) / (finish - wave);
      const made = await box('.row.forward:has(span:text-is("Slow")) .bar');
      const undone = await box('.row.rollback:has(span:text-is("Slow")) .bar');
      expect(made.x).toBeCloseTo(xOf(timeOf('RESOURCE_STARTED', 'Slow')), 0);
      expect(made.x + made.width).toBeCloseTo(xOf(timeOf('RESOURCE_SUCCEEDED', 'Slow')), 0);
      expect(undone.x).toBeGreaterThan(xOf(timeOf('ROLLBACK_STARTED')) - 1);
      expect(await overflowing(page)).toEqual([]);
    }
    expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe('rgb(17, 22, 28)');
    expect(noise).toEqual([]);
  },
);
