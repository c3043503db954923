import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { AppContext, parseContext, readCdkJson } from '../../../cli/app/config';
import { folderWith, refusal } from '../fixtures';

const asWindowsSavesIt = (value: object) => `\uFEFF${JSON.stringify(value, undefined, 2).replaceAll('\n', '\r\n')}`;

test('Context comes from flags, then cdk.json, then cdk.context.json, then ~/.cdk.json', async () => {
  const folder = folderWith({
    'cdk.json': asWindowsSavesIt({ app: 'node app.js', context: { a: 'project', b: 'project' } }),
    'cdk.context.json': asWindowsSavesIt({ b: 'saved', c: 'saved' }),
    '.cdk.json': { app: 'other', context: { c: 'user', d: 'user' } },
  });
  const config = readCdkJson(folder, folder);
  expect(config.app).toBe('node app.js');
  expect(await new AppContext(config, parseContext(['a=x=y']), folder).read()).toEqual({
    a: 'x=y',
    b: 'project',
    c: 'saved',
    d: 'user',
  });
});

test('A looked-up value is saved, while a failed lookup reaches only the app', async () => {
  const folder = folderWith({ 'cdk.context.json': { old: 1 } });
  const context = new AppContext({}, { flag: 'x' }, folder);
  await context.update({ found: 2, failed: { $providerError: 'no', $dontSaveContext: true } });
  expect(JSON.parse(readFileSync(join(folder, 'cdk.context.json'), 'utf8'))).toEqual({ old: 1, found: 2 });
  expect(await context.read()).toHaveProperty('failed');
});

test.each([
  ['{"app": hunter2}', /cdk\.json is not valid JSON\. Correct it and try again\.$/],
  ['[]', /must hold an object/],
  ['{"app": 3}', /wrong type for "app"/],
])('A cdk.json of %s is refused', (text, message) => {
  const folder = folderWith({ 'cdk.json': text });
  expect(refusal(() => readCdkJson(folder, folder))).toMatch(message);
});

test.each(['novalue', '=1', 'aws:cdk:x=1'])('--context %s is refused', (flag) => {
  expect(refusal(() => parseContext([flag]))).toMatch(/^USAGE/);
});
