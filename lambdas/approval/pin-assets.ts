import { HeadObjectCommand, S3Client } from '@aws-sdk/client-s3';
import type { Aws } from '../aws/aws';
import { CdkwaveError, errorFields, type Problem } from '../contract/errors';
import type { Pin } from '../contract/journal';
import type { Plan } from '../plan/plan';
import { codeOf } from '../providers/lambda/code-pins';

/** Deployers can write to the CDK's asset bucket, so code could be swapped there while a question is open. */
export async function pinAssets(plan: Plan, aws: Aws, warn: (text: string) => void): Promise<Record<string, Pin>> {
  const cdkBucket = new RegExp(`^cdk-.+-assets-${plan.env.account}-`);
  const problems: Problem[] = [];
  const pins = Object.entries(plan.steps).map(async ([address, { resource, action }]): Promise<[string, Pin][]> => {
    const code = codeOf(resource.type, resource.properties);
    if (!code) return [];
    const unpinned = (why: string): [] => {
      if (action !== 'none') warn(`The approval does not fix the code of ${resource.path}, because ${why}.`);
      return [];
    };
    if (!cdkBucket.test(code.bucket)) return unpinned("it is not in the CDK's asset bucket");
    try {
      const request = new HeadObjectCommand({ Bucket: code.bucket, Key: code.key });
      const { VersionId: version } = await aws.client(S3Client).send(request);
      return version && version !== 'null'
        ? [[address, { ...code, version }]]
        : unpinned('its bucket is not versioned');
    } catch (error) {
      if (![403, 404].includes(errorFields(error).$metadata?.httpStatusCode ?? 0)) throw error;
      const message = `Its code, s3://${code.bucket}/${code.key}, cannot be read. Publish the asset, and deploy again.`;
      if (action !== 'none') problems.push({ where: resource.path, message });
      return [];
    }
  });
  const found = (await Promise.all(pins)).flat();
  if (problems.length === 0) return Object.fromEntries(found);
  throw new CdkwaveError('PLAN_REFUSED', 'Code that is missing cannot be approved.', { problems });
}
