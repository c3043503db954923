import type { WaveContext } from '../../apply/context';
import { faultOf } from '../../aws/faults';
import { CdkwaveError, toFailure } from '../../contract/errors';
import { fingerprintOf, readSource } from './source';

/**
 * Stops an import whose CloudFormation stack was deployed again while its question waited. State would not have what
 * that deploy made, and retiring the stack would leave it with no owner.
 */
export async function stopIfSourceChanged({ plan, working, journal, access }: WaveContext): Promise<void> {
  const { name } = plan.stack;
  const planned = plan.adoption?.fingerprint;
  const text = `The CloudFormation stack ${name} has not changed since the plan was made.`;
  // It is checked once, because retiring the stack changes it too.
  const wasChecked = working.events.some(({ message }) => message === text);
  if (planned === undefined || !plan.gates?.length || wasChecked || working.hasFailed) return;
  try {
    const source = await readSource(access.aws(), name);
    if (!source || fingerprintOf(source) !== planned) {
      throw new CdkwaveError(
        'IMPORT_REFUSED',
        `The CloudFormation stack ${name} has changed since the plan was made, so nothing was imported. Run this import again, with the version of the app that is deployed now.`,
      );
    }
    journal.append({ type: 'message', key: text, level: 'NOTE', text });
  } catch (error) {
    if (!(error instanceof CdkwaveError) && faultOf(error) !== 'refused') throw error;
    journal.append({ type: 'stopped', failure: toFailure(error) });
  }
  await journal.flush();
}
