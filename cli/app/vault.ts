import { KMSClient } from '@aws-sdk/client-kms';
import type { StackUpload } from '../../lambdas/contract/request';
import { kmsDataKeys, Vault } from '../../lambdas/store/readers';
import type { ControlPlane } from '../control-plane';
import { needsSealing, sealed } from './seal';

/** Ready to seal, under a new data key. */
export async function vaultOf({ aws, info }: ControlPlane): Promise<Vault> {
  const vault = new Vault(kmsDataKeys(new KMSClient(aws.config(info.region)), info.keyArn));
  await vault.prepare();
  return vault;
}

export async function sealAll(uploads: StackUpload[], plane: ControlPlane): Promise<StackUpload[]> {
  if (!uploads.some(needsSealing)) return uploads;
  const vault = await vaultOf(plane);
  return uploads.map((upload) => sealed(upload, (plaintext) => vault.seal(plaintext)));
}
