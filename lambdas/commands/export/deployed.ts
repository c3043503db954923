import { CdkwaveError, type Problem } from '../../contract/errors';
import type { StackUpload } from '../../contract/request';
import type { PlanContext } from '../command';
import { uploadFor } from '../revert/upload';
import { versionsOf } from '../revert/versions';

/**
 * The stack's present version, as the CLI once uploaded it. `doubts` are the sealed values in its templates that may be
 * an earlier deploy's. They are right if deploying these templates would change nothing.
 */
export async function deployedUpload({
  services,
  job: { stack },
  working: { state },
}: PlanContext): Promise<{ upload: StackUpload; doubts: Problem[] }> {
  const refusal = (message: string, problems?: Problem[]): CdkwaveError =>
    new CdkwaveError('EXPORT_REFUSED', message, { problems });
  if (state.resources.size === 0)
    throw refusal(`${stack.name} has no resources to hand over. Destroy it, and run "cdk deploy".`);
  const [version] = await versionsOf(services, stack, state, await services.state.history(stack));
  if (!version)
    throw refusal(
      `No template of ${stack.name} is kept, so there is none to give to CloudFormation. Deploy it with cdkwave first.`,
    );

  const { upload, problems } = await uploadFor(services.state, stack, version);
  if (Object.values(upload.templates).some(({ Resources }) => Resources === undefined))
    throw refusal(`${stack.name} cannot be exported.`, problems);
  // A default that the deploy followed is handed over as it was then.
  const parameters = state.facts.get('')?.cdkwave?.parameters ?? {};
  await services.vault.load(upload);
  const doubts = problems.map(({ where, message }) => ({ where, message: `${message} Deploy the stack again first.` }));
  return { upload: { ...upload, parameters }, doubts };
}
