import { DescribeImagesCommand, ECRClient } from '@aws-sdk/client-ecr';
import { HeadObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { faultOf } from '../../aws/faults';
import { NESTED_STACK } from '../../contract/address';
import { errorFields, isNamed, type Problem } from '../../contract/errors';
import { warning } from '../../contract/journal';
import { inParallel } from '../../contract/parallel';
import type { Work } from '../../plan/plan';
import { isCustomResource } from '../../providers/registry';
import type { PlanContext } from '../command';
import { type Asset, assetsIn } from './assets-in';

/** The assets that the plan would have AWS fetch, and that are gone. One that cannot be checked gets a warning. */
export async function missingAssets(context: PlanContext, { steps }: Work): Promise<Problem[]> {
  const needs = Object.entries(steps).flatMap(([address, { resource, action, replacement }]) => {
    // A nested stack is deployed from its kept template, whatever its row names.
    if (action === 'none' || resource.type === NESTED_STACK) return [];
    const keepsItsOwn = action === 'update' && !replacement && !isCustomResource(resource.type);
    const record = keepsItsOwn ? context.working.state.resources.get(address) : undefined;
    const inUse = assetsIn(record?.properties ?? {}).map(({ name }) => name);
    return assetsIn(resource.properties)
      .filter(({ name }) => !inUse.includes(name))
      .map((asset) => ({ where: resource.path, asset }));
  });
  const assets = [...new Map(needs.map(({ asset }) => [asset.name, asset])).values()];
  const gone = (await inParallel(assets, async (asset) => ((await isGone(context, asset)) ? [asset.name] : []))).flat();
  return needs
    .filter(({ asset }) => gone.includes(asset.name))
    .map(({ where, asset }) => ({
      where,
      message: `Its asset ${asset.name} is gone. Deploy the earlier app, which publishes it again.`,
    }));
}

async function isGone({ access, append }: PlanContext, asset: Asset): Promise<boolean> {
  const aws = access.aws();
  try {
    if (asset.kind === 'object') await aws.client(S3Client).send(new HeadObjectCommand(asset.request));
    else await aws.client(ECRClient, asset.region).send(new DescribeImagesCommand(asset.request));
    return false;
  } catch (error) {
    const { name, $metadata } = errorFields(error);
    if ($metadata?.httpStatusCode === 404 || isNamed(error, 'ImageNotFoundException', 'RepositoryNotFoundException'))
      return true;
    if (faultOf(error) !== 'refused') throw error;
    const why = $metadata?.httpStatusCode === 403 ? 'access denied' : name;
    append(warning(`Whether ${asset.name} still exists could not be checked (${why}). Without it the revert fails.`));
    return false;
  }
}
