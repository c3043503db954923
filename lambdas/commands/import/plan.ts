import { evaluatorOf } from '../../apply/executor';
import { attributesOf } from '../../apply/load';
import { Ownership } from '../../apply/ownership';
import { addressIn, enclosing, NESTED_STACK } from '../../contract/address';
import { CdkwaveError, type ErrorCode } from '../../contract/errors';
import { isObject, own } from '../../contract/json';
import { physicalIdOf } from '../../contract/state';
import { noWork, type Work } from '../../plan/plan';
import type { PlanContext, Planned } from '../command';
import { planUpload, uploadOf } from '../deploy/plan';
import { importedIds } from '../named-resources';
import { Adopter } from './adopter';
import { obstaclesToRetiring, refuse, strangersInState } from './obstacles';
import { disagreements, fingerprintOf, readSource } from './source';

/** What CloudFormation shows in place of a `NoEcho` parameter's value. */
const HIDDEN = '****';

/** Plans an import as the deploy that would create everything, and keeps the steps whose resources exist already. */
export async function planImport(context: PlanContext): Promise<Planned> {
  const upload = uploadOf(context);
  const { job, working, access, append } = context;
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
  const known = { ...working.state.facts.get('')?.cdkwave?.parameters, ...upload.parameters };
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
  const stackId = working.state.facts.get('')?.cdkwave?.stackId ?? source?.stack.StackId ?? context.stackId;
  const planned = await planUpload(
    { ...context, stackId },
    { ...upload, parameters: { ...Object.fromEntries(inherited), ...upload.parameters } },
  );

  const { steps, changes, exports } = planned.work;
  const given = source?.ids ?? importedIds(job, Object.keys(steps), upload.paths);
  refuse(name, [
    ...(source ? disagreements(source, upload.templates, Object.keys(steps)) : []),
    ...(source ? await strangersInState(context, source, stackId) : []),
    ...(source && migrate ? await obstaclesToRetiring(access.aws(), source) : []),
    ...(source ? [] : [...given]).flatMap(([where, id]) => {
      const record = working.state.resources.get(where);
      const type = own(steps, where)?.resource.type;
      if (type === undefined || type === NESTED_STACK)
        return [
          {
            where,
            message:
              'The template has no such resource. Give its construct path, its logical id, or Child~LogicalId inside a nested stack.',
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
  const adoption: Planned = {
    ...planned,
    stackId,
    idle: false,
    refusals: [],
    warnings: [],
    work: {
      ...planned.work,
      steps: Object.fromEntries(taken),
      removals: [],
      exports: whole ? exports : { ...noWork().exports, imports: exports.imports },
      changes: {
        ...changes,
        // Only an import of the whole stack commits, and so records its outputs.
        outputs: whole ? changes.outputs : [],
        resources: changes.resources.filter(isTaken).map((change) => ({ ...change, action: 'import', properties: [] })),
      },
      adoption: {
        ids: Object.fromEntries([...given].filter(([address]) => addresses.has(address))),
        whole,
        fingerprint: source && fingerprintOf(source),
        retire:
          source && migrate
            ? [...source.templates.keys()].map((scope) => source.ids.get(scope)?.split('/')[1] ?? name)
            : [],
      },
    },
  };
  if (job.isPreview) await dryRun(context, adoption.work, stackId);
  return adoption;
}

/** A dry run reads each resource as the real run would, and refuses what that would. */
async function dryRun(
  { services, job, working, access, append }: PlanContext,
  work: Work,
  stackId: string,
): Promise<void> {
  const attributes = attributesOf(access, stackId, true, append);
  const adopter = new Adopter({
    services,
    plan: { ...work, stackId, options: job.run.options },
    working,
    access,
    attributes,
    evaluator: evaluatorOf(access, working, attributes, work),
    ownership: new Ownership(working, services, access),
    journal: { append },
  });
  await adopter.all();
  const [first] = adopter.failures;
  if (!first) return;
  const problems = adopter.failures.map(({ path = '', message }) => ({ where: path, message }));
  throw new CdkwaveError(first.code as ErrorCode, `${job.stack.name} cannot be imported.`, { problems });
}
