import { CloudFormationClient, ListImportsCommand } from '@aws-sdk/client-cloudformation';
import { Call } from '../../apply/call';
import type { Aws } from '../../aws/aws';
import { NESTED_STACK } from '../../contract/address';
import { CdkwaveError, errorFields, type Problem } from '../../contract/errors';
import { inParallel } from '../../contract/parallel';
import { physicalIdOf, routeOf } from '../../contract/state';
import { identify } from '../../providers/import-ids';
import type { PlanContext } from '../command';
import type { Source } from './source';

/** Retiring CloudFormation's stack would leave its resource with no owner wherever state names another. */
export async function strangersInState(
  { working, access }: PlanContext,
  { ids }: Pick<Source, 'ids'>,
  stackId: string,
): Promise<Problem[]> {
  const problems = await inParallel([...ids], async ([address, given]): Promise<Problem[]> => {
    const record = working.state.resources.get(address);
    if (!record || record.resourceType === NESTED_STACK) return [];
    const recorded = physicalIdOf(record);
    if (given === recorded || given === record.cdkwave?.ref) return [];
    const subject = { address, resourceType: record.resourceType, path: address, stackId, token: '' };
    const call = new Call(access, subject, routeOf(record));
    const request = await call.existing({ ...record, physicalId: given }, 'recorded');
    if ((await identify(call.provider, routeOf(record), call.context, request)).physicalId === recorded) return [];
    const message = `CloudFormation has ${given} for it, and state has another resource, ${recorded}. Keep CloudFormation's by destroying this stack or forgetting the other with "cdkwave state orphan --resource" first.`;
    return [{ where: address, message }];
  });
  return problems.flat();
}

/** What would make CloudFormation refuse the delete, found before its stack is touched. */
export async function obstaclesToRetiring(aws: Aws, { stack }: Pick<Source, 'stack'>): Promise<Problem[]> {
  const where = stack.StackName ?? '';
  const problems = stack.EnableTerminationProtection
    ? [{ where, message: 'Its CloudFormation stack has termination protection. Turn that off first.' }]
    : [];
  for (const ExportName of (stack.Outputs ?? []).flatMap((output) => output.ExportName ?? [])) {
    const { Imports = [] } = await aws
      .client(CloudFormationClient)
      .send(new ListImportsCommand({ ExportName }))
      .catch((error: unknown) => {
        if (/is not imported/.test(errorFields(error).message ?? '')) return { Imports: [] };
        throw error;
      });
    if (Imports.length > 0)
      problems.push({
        where: `Export ${ExportName}`,
        message: `The CloudFormation stacks ${Imports.join(', ')} import it. Migrate those first.`,
      });
  }
  return problems;
}

export function refuse(stack: string, problems: Problem[]): void {
  if (problems.length > 0) throw new CdkwaveError('IMPORT_REFUSED', `${stack} cannot be imported.`, { problems });
}
