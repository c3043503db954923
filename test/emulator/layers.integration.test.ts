import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Lambda, type Runtime } from '@aws-sdk/client-lambda';
import { S3 } from '@aws-sdk/client-s3';
import { zipSync } from 'fflate';
import { make } from '../support/conformance';
import { useEmulator } from '../support/emulator';

useEmulator();

/** Scripts are executable. */
const zip = (files: Record<string, string>) =>
  zipSync(
    Object.fromEntries(
      Object.entries(files).map(([name, text]) => [
        name,
        [Buffer.from(text), { os: 3, attrs: (text.startsWith('#!') ? 0o755 : 0o644) << 16 }],
      ]),
    ) as any,
  );

let count = 0;

async function invoke(Runtime: Runtime, code: Record<string, string>, layers: Uint8Array[], event = {}) {
  const [lambda, name] = [new Lambda(), `layered-${count++}`];
  const Layers = [];
  for (const ZipFile of layers)
    Layers.push((await lambda.publishLayerVersion({ LayerName: name, Content: { ZipFile } })).LayerVersionArn!);
  const Role = 'arn:aws:iam::000000000000:role/any';
  const Code = { ZipFile: zip(code) };
  await lambda.createFunction({
    FunctionName: name,
    Runtime,
    Role,
    Handler: 'index.handler',
    Timeout: 300,
    Code,
    Layers,
  });
  const { Payload } = await lambda.invoke({ FunctionName: name, Payload: JSON.stringify(event) });
  return JSON.parse(Payload!.transformToString() || 'null');
}

const COMMON = [
  zip({ 'data/word.txt': 'first', 'data/other.txt': '', 'bin/word': '#!/bin/sh\ncat /opt/data/word.txt' }),
  zip({ 'data/word.txt': 'second' }),
];
const SEEN = { read: 'second', listed: ['other.txt', 'word.txt'], onPath: 'second', byPath: 'second', shell: 'second' };

test('a Python function finds its layers merged under /opt, behind its own code', async () => {
  const layer = zip({
    'python/shared.py': 'NAME = "layer"',
    'python/shadowed.py': 'NAME = "layer"',
    'python/lib/python3.12/site-packages/installed.py': 'NAME = "site"',
    'extra/loose.py': 'NAME = "loose"',
  });
  const code = `
import os, pathlib, subprocess, sys
sys.path.append("/opt/extra")
import installed, loose, shadowed, shared
def handler(event, context):
    run = lambda command, **options: subprocess.check_output(command, text=True, **options)
    return {
        "modules": [each.NAME for each in (shared, shadowed, installed, loose)],
        "read": pathlib.Path("/opt", "data", "word.txt").read_text(),
        "listed": sorted(os.listdir("/opt/data")),
        "top": sorted(os.listdir("/opt")),
        "onPath": run(["word"]),
        "byPath": run(["/opt/bin/word"]),
        "shell": run("cat /opt/data/word.txt", shell=True),
    }`;
  expect(await invoke('python3.12', { 'index.py': code, 'shadowed.py': 'NAME = "own"' }, [...COMMON, layer])).toEqual({
    ...SEEN,
    modules: ['layer', 'own', 'site', 'loose'],
    top: ['bin', 'data', 'extra', 'python'],
  });
});

test('a Node.js function finds them too, by require and by import', async () => {
  const layer = zip({
    'nodejs/node_modules/packaged/index.js': 'exports.name = "packaged"',
    'nodejs/utils.js': 'exports.name = "required"',
    'nodejs/modern.mjs': 'export const name = "imported"',
  });
  const code = `
import { execFile, execFileSync, execSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import packaged from 'packaged';
import { name } from '/opt/nodejs/modern.mjs';
const require = createRequire(import.meta.url);
export const handler = async () => ({
  modules: [packaged.name, require('packaged').name, require('/opt/nodejs/utils').name, name],
  read: await readFile('/opt/data/word.txt', 'utf8'),
  listed: readdirSync('/opt/data').sort(),
  onPath: String(execFileSync('word')),
  byPath: (await promisify(execFile)('/opt/bin/word')).stdout,
  shell: String(execSync('cat /opt/data/word.txt')),
});`;
  expect(await invoke('nodejs22.x', { 'index.mjs': code }, [...COMMON, layer])).toEqual({
    ...SEEN,
    modules: ['packaged', 'packaged', 'required', 'imported'],
  });
});

test('an AWS CLI that knows nothing of AWS_ENDPOINT_URL is told the endpoint', async () => {
  const layer = zip({ 'awscli/aws': '#!/var/lang/bin/python\nimport sys\nprint(*sys.argv[1:], end="")' });
  const code = `
import subprocess
handler = lambda *_: subprocess.check_output(["/opt/awscli/aws", "s3", "ls"], text=True)`;
  expect(await invoke('python3.12', { 'index.py': code }, [layer])).toBe(
    `--endpoint-url ${process.env.AWS_ENDPOINT_URL} s3 ls`,
  );
});

// The site example's test covers uploads, pruning and invalidation.
test("BucketDeployment's handler deletes its objects, and no others, with the CLI of the CDK's layer", async () => {
  const folderOf = (name: string) => dirname(require.resolve(`${name}/package.json`));
  const handler = 'custom-resource-handlers/dist/aws-s3-deployment/bucket-deployment-handler/index.py';
  const s3 = new S3();
  const Bucket = (await make('AWS::S3::Bucket')).Ref;
  for (const Key of ['docs/index.html', 'kept.html']) await s3.putObject({ Bucket, Key, Body: 'page' });
  await invoke(
    'python3.13',
    { 'index.py': readFileSync(join(folderOf('aws-cdk-lib'), handler), 'utf8') },
    [readFileSync(join(folderOf('@aws-cdk/asset-awscli-v1'), 'lib', 'layer.zip'))],
    {
      RequestType: 'Delete',
      PhysicalResourceId: 'id',
      StackId: 's',
      RequestId: 'r',
      LogicalResourceId: 'Upload',
      ResponseURL: `${process.env.AWS_ENDPOINT_URL}/${Bucket}/answer`,
      ResourceProperties: {
        SourceBucketNames: [],
        SourceObjectKeys: [],
        RetainOnDelete: 'false',
        DestinationBucketName: Bucket,
        DestinationBucketKeyPrefix: 'docs',
      },
    },
  );
  expect(await (await s3.getObject({ Bucket, Key: 'answer' })).Body!.transformToString()).toContain('"SUCCESS"');
  expect((await s3.listObjectsV2({ Bucket })).Contents!.map(({ Key }) => Key)).toEqual(['answer', 'kept.html']);
}, 300_000);
