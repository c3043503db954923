import { execFile } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Lambda } from '@aws-sdk/client-lambda';
import { SSM } from '@aws-sdk/client-ssm';
import { SETTINGS_VARIABLE } from '../../lambdas/contract/control-plane';
import { parameter, scratchFolder } from './apps';
import { type LocalControlPlane, ROOT } from './control-plane';
import { run } from './services';
import { UnkindAws } from './unkind';

/** What the CLI tells an app. */
const CONTEXT = { 'aws:cdk:enable-path-metadata': true, 'aws:cdk:enable-asset-metadata': true };

/** The assembly of each example with each of its contexts. */
export async function synthesized(examples: Record<string, object[]>) {
  const jobs = Object.entries(examples).flatMap(([name, contexts]) =>
    contexts.map((context) => ({
      name,
      app: join(ROOT, 'examples', name, 'app.ts'),
      outdir: scratchFolder(),
      context: { ...CONTEXT, ...context },
    })),
  );
  const env = { ...process.env, CDK_DEFAULT_ACCOUNT: '000000000000', CDK_DEFAULT_REGION: 'us-east-1' };
  const args = ['--import', 'tsx', join(__dirname, 'synthesize-examples.ts'), JSON.stringify(jobs)];
  await promisify(execFile)(process.execPath, args, { cwd: ROOT, env });
  return (name: string) => jobs.filter((job) => job.name === name).map(({ outdir }) => outdir);
}

const TAKEN = '/taken-by-a-stranger';

/** A copy of an assembly with one more resource, which comes after all the others and fails, because its name is taken. */
export function failingAtTheEnd(app: string, stack: string) {
  const copy = scratchFolder();
  cpSync(app, copy, { recursive: true });
  const file = join(copy, `${stack}.template.json`);
  const template = JSON.parse(readFileSync(file, 'utf8'));
  template.Resources.Last = parameter(TAKEN, 'ours', { DependsOn: Object.keys(template.Resources) });
  writeFileSync(file, JSON.stringify(template));
  return copy;
}

/** Makes AWS unkind for the rest of this file, and tells the control plane how long its roles take. */
export async function makeUnkind(plane: LocalControlPlane) {
  const unkind = new UnkindAws();
  const [lambda, FunctionName] = [new Lambda(), 'cdkwave-wave'];
  const Variables = (await lambda.getFunctionConfiguration({ FunctionName })).Environment!.Variables!;
  const iamSettleSeconds = unkind.options.roleMs / 1000;
  Variables[SETTINGS_VARIABLE] = JSON.stringify({ ...JSON.parse(Variables[SETTINGS_VARIABLE]), iamSettleSeconds });
  await lambda.updateFunctionConfiguration({ FunctionName, Environment: { Variables } });
  await new SSM().putParameter({ Name: TAKEN, Type: 'String', Value: 'theirs' });
  const end = unkind.standAt(plane.proxy);
  return Object.assign(unkind, { end });
}

/** The resources that `drift` does not find clean, once reads have caught up. A custom resource cannot be read. */
export async function driftIn({ options }: UnkindAws, ...stacks: string[]) {
  await setTimeout(options.lagMs);
  const found = await run('drift', ...stacks);
  const unclean = found.stacks
    .flatMap(({ drift }: any) => drift)
    .filter(({ status, resourceType }: any) => status !== 'clean' && !resourceType.startsWith('Custom::'));
  return { code: found.code, unclean };
}
