import { CloudFormationClient, ListImportsCommand } from '@aws-sdk/client-cloudformation';
import type { Aws } from '../aws/aws';
import { addressIn, enclosing, NESTED_STACK } from '../contract/address';
import { CdkwaveError, errorFields, type Problem } from '../contract/errors';
import { isObject, own } from '../contract/json';
import type { StackUpload } from '../contract/request';
import { physicalIdOf } from '../contract/state';
import { noWork } from '../plan/plan';
import { type Preparation, type Prepared, prepareDeploy } from '../run/prepare-deploy';
import { disagreements, readSource, type Source } from './source';

/** What CloudFormation shows in place of a `NoEcho` parameter's value. */
const HIDDEN = '****';

/** Plans an import as the deploy that would create everything, and keeps the steps whose resources exist already. */
export async function prepareImport(preparation: Preparation, upload: StackUpload): Promise<Prepared> {
  const { job, ledger, access, append } = preparation;
  const { name } = job.stack;
  const { importIds, migrateFromCloudformation: migrate } = job.run.options;
  const byHand = Object.keys(importIds).length > 0;
  const source = byHand ? undefined : await readSource(access.aws(), name);
  if (!byHand && !source) {
    throw new CdkwaveError(
      'NOT_FOUND',
      `CloudFormation has no stack ${name} in ${job.stack.region}. To adopt resources that it does not manage, name each with --resource ID=PHYSICAL.`,
    );
  }
  const declared = upload.templates['']?.Parameters;
  const deployed = (source?.stack.Parameters ?? []).filter(
    ({ ParameterKey = '' }) => isObject(declared) && Object.hasOwn(declared, ParameterKey),
  );
  const known = { ...ledger.state.facts.get('')?.cdkwave?.parameters, ...upload.parameters };
  refuse(
    name,
    deployed
      .filter(
        ({ ParameterKey = '', ParameterValue }) => ParameterValue === HIDDEN && !Object.hasOwn(known, ParameterKey),
      )
      .map(({ ParameterKey: key }) => ({
        where: `Parameters.${key}`,
        message: `CloudFormation does not reveal a NoEcho value. Give it with --parameters ${key}=VALUE.`,
      })),
  );
  const inherited = deployed.flatMap(({ ParameterKey = '', ParameterValue = '' }) => {
    const definition = isObject(declared) ? own(declared, ParameterKey) : undefined;
    return ParameterValue === HIDDEN || (isObject(definition) && `${definition.Default as string}` === ParameterValue)
      ? []
      : [[ParameterKey, ParameterValue] as const];
  });
  const stackId = ledger.state.facts.get('')?.cdkwave?.stackId ?? source?.stack.StackId ?? preparation.stackId;
  const prepared = await prepareDeploy(
    { ...preparation, stackId },
    { ...upload, parameters: { ...Object.fromEntries(inherited), ...upload.parameters } },
  );

  const { steps, changes, exports } = prepared.work;
  const given = source?.ids ?? new Map(Object.entries(importIds));
  refuse(name, [
    ...(source ? disagreements(source, upload.templates, Object.keys(steps)) : []),
    ...(source && migrate ? await obstaclesToRetiring(access.aws(), source) : []),
    ...(source ? [] : [...given]).flatMap(([where, id]) => {
      const record = ledger.state.resources.get(where);
      const type = own(steps, where)?.resource.type;
      if (type === undefined || type === NESTED_STACK)
        return [
          {
            where,
            message: 'The template has no such resource. Give a logical id, or Child~LogicalId inside a nested stack.',
          },
        ];
      return record && physicalIdOf(record) !== id
        ? [
            {
              where,
              message:
                'State already has another resource for it. Forget that one with "cdkwave state orphan --resource" first.',
            },
          ]
        : [];
    }),
  ]);

  const rows = new Set([...given.keys()].flatMap(enclosing));
  const taken = Object.entries(steps).filter(
    ([address, { action }]) => action === 'create' && (given.has(address) || rows.has(address)),
  );
  const addresses = new Set(taken.map(([address]) => address));
  const isTaken = ({ stack, logicalId }: (typeof changes.resources)[number]): boolean =>
    addresses.has(addressIn(stack.slice(name.length + 1), logicalId));
  const whole = changes.resources.every(isTaken);
  if (source && !migrate) {
    const text = `CloudFormation still owns these resources: updating or deleting its stack ${name} changes or deletes them. Run this import again with --migrate-from-cloudformation to retire that stack.`;
    append({ type: 'message', key: 'owner', level: 'WARNING', text });
  }
  return {
    ...prepared,
    stackId,
    idle: false,
    refusals: [],
    work: {
      ...prepared.work,
      steps: Object.fromEntries(taken),
      removals: [],
      exports: whole ? exports : { ...noWork().exports, imports: exports.imports },
      changes: {
        ...changes,
        outputs: [],
        resources: changes.resources.filter(isTaken).map((change) => ({ ...change, action: 'import', properties: [] })),
      },
      adoption: {
        ids: Object.fromEntries([...given].filter(([address]) => addresses.has(address))),
        whole,
        retire:
          source && migrate
            ? [...source.templates.keys()].map((scope) => source.ids.get(scope)?.split('/')[1] ?? name)
            : [],
      },
    },
  };
}

/** What would make CloudFormation refuse the delete, found before its stack is touched. */
async function obstaclesToRetiring(aws: Aws, { stack }: Source): Promise<Problem[]> {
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

function refuse(stack: string, problems: Problem[]): void {
  if (problems.length > 0)
    throw new CdkwaveError('IMPORT_REFUSED', `${stack} cannot be imported. Nothing was changed.`, { problems });
}
