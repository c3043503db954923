import { NESTED_STACK } from '../../../lambdas/contract/address';
import type { Simulation } from '.';
import { POLICY, refusal } from './cloud';
import { CLOUD_CONTROL_TYPES } from './cloud-control';

const HANDLE = 'AWS::CloudFormation::WaitConditionHandle';
/** A type that the registry has no read handler for, and that is no setting on another. */
export const UNREADABLE = 'Test::Blind::Thing';

export interface FakeStack {
  StackName: string;
  StackId: string;
  StackStatus: string;
  EnableTerminationProtection?: boolean;
  Tags: { Key: string; Value: string }[];
  template: any;
  parameters: Record<string, string>;
  /** Physical ids by logical id. */
  ids: Record<string, string>;
  events: object[];
  changeSets: Map<string, any>;
}

const invalid = (message: string) => refusal('ValidationError', message);
const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);
const isCustom = (type: string) => type.startsWith('Custom::');
const isImportable = (type: string) => ![POLICY, UNREADABLE, HANDLE].includes(type) && !isCustom(type);

/**
 * CloudFormation over a simulation's cloud, with the rules of its guide to importing resources. Operations take a while.
 * It updates no resource in place: it only imports, creates and deletes them.
 */
export class FakeCloudFormation {
  readonly stacks = new Map<string, FakeStack>();
  /** The templates in the CDK's bucket, by key. */
  readonly objects = new Map<string, string>();
  /** Every template that it was given. */
  readonly templates: string[] = [];
  /** What it did to resources, as `create Stack/Id` or `delete Stack/Id`. */
  readonly acts: string[] = [];
  hasBucket = true;
  takesMs = 400;
  /** Gives the reason for which a step is to fail. */
  failing: (step: 'change set' | 'import' | 'update', stack: FakeStack, template: any) => string | undefined | false =
    () => undefined;
  private count = 0;

  constructor(private readonly sim: Simulation) {
    const { sdk } = sim.cloud;
    const { DescribeTypeCommand, DescribeStacksCommand } = sdk;
    Object.assign(sdk, this.commands, {
      DescribeTypeCommand: (input: any, region: string) => {
        if (input.TypeName in CLOUD_CONTROL_TYPES) return DescribeTypeCommand!(input, region);
        const handlers = { create: {}, delete: {}, ...(isImportable(input.TypeName) && { read: {} }) };
        const [primaryIdentifier, more] = [['/properties/Name'], '/properties/Shape'];
        return {
          Schema: JSON.stringify({ handlers, primaryIdentifier, createOnlyProperties: [...primaryIdentifier, more] }),
        };
      },
      DescribeStacksCommand: (input: any, region: string) =>
        this.find(input.StackName) ? { Stacks: [this.described(input)] } : DescribeStacksCommand!(input, region),
    });
  }

  /** The ids of the cloud's things that its stacks hold. */
  held() {
    return [...this.stacks.values()]
      .flatMap(({ ids }) => Object.values(ids))
      .filter((id) => this.sim.cloud.things.has(id));
  }

  private readonly commands = {
    HeadBucketCommand: () => {
      if (!this.hasBucket) throw refusal('NotFound', 'No such bucket');
      return {};
    },
    PutObjectCommand: ({ Key, Body }: any) => (this.objects.set(Key, Body), this.templates.push(Body), {}),
    DeleteObjectCommand: ({ Key }: any) => (this.objects.delete(Key), {}),
    GetTemplateCommand: (input: any) => ({ TemplateBody: JSON.stringify(this.named(input).template) }),
    DescribeStackEventsCommand: (input: any) => ({ StackEvents: this.named(input).events.toReversed() }),
    ListStackResourcesCommand: (input: any) => {
      const { ids, template } = this.named(input);
      const StackResourceSummaries = Object.entries(ids).map(([LogicalResourceId, PhysicalResourceId]) => ({
        LogicalResourceId,
        PhysicalResourceId,
        ResourceType: template.Resources[LogicalResourceId].Type,
      }));
      return { StackResourceSummaries };
    },
    ListExportsCommand: () => ({
      Exports: [...this.stacks.values()].flatMap((stack) =>
        this.outputsOf(stack)
          .filter(({ ExportName }) => ExportName)
          .map(({ ExportName, OutputValue }) => ({
            Name: ExportName,
            Value: OutputValue,
            ExportingStackId: stack.StackId,
          })),
      ),
    }),
    ListImportsCommand: () => {
      throw invalid('That export is not imported by any stack.');
    },
    ListChangeSetsCommand: (input: any) => ({
      Summaries: [...this.named(input).changeSets.keys()].map((ChangeSetName) => ({ ChangeSetName })),
    }),
    CreateChangeSetCommand: (input: any) => this.propose(input),
    DescribeChangeSetCommand: (input: any) => {
      const { Status, ExecutionStatus, StatusReason } = this.changeSet(input);
      return { Status, ExecutionStatus, StatusReason, StackId: this.named(input).StackId };
    },
    ExecuteChangeSetCommand: (input: any) => this.execute(input),
    UpdateStackCommand: (input: any) => this.update(input),
    UpdateTerminationProtectionCommand: (input: any) => (
      (this.named(input).EnableTerminationProtection = input.EnableTerminationProtection),
      {}
    ),
    DeleteStackCommand: (input: any) => {
      const stack = this.find(input.StackName);
      if (stack) this.begin(stack, 'DELETE', () => this.remove(stack));
      return {};
    },
  };

  private find(name: string) {
    return [...this.stacks.values()].find(({ StackName, StackId }) => name === StackName || name === StackId);
  }

  private named({ StackName }: any) {
    const stack = this.find(StackName);
    if (!stack) throw invalid(`Stack with id ${StackName} does not exist`);
    return stack;
  }

  private changeSet(input: any) {
    const changeSet = this.named(input).changeSets.get(input.ChangeSetName);
    if (!changeSet) throw refusal('ChangeSetNotFoundException', `ChangeSet [${input.ChangeSetName}] does not exist`);
    return changeSet;
  }

  private described(input: any) {
    const stack = this.named(input);
    const { StackName, StackId, StackStatus, EnableTerminationProtection, template, parameters } = stack;
    const Parameters = Object.entries(parameters).map(([ParameterKey, value]) => ({
      ParameterKey,
      ParameterValue: template.Parameters[ParameterKey].NoEcho ? '****' : value,
    }));
    return { StackName, StackId, StackStatus, EnableTerminationProtection, Parameters, Outputs: this.outputsOf(stack) };
  }

  private outputsOf(stack: FakeStack) {
    return Object.entries<any>(stack.template.Outputs ?? {}).map(([OutputKey, { Value, Export }]) => ({
      OutputKey,
      OutputValue: Value.Ref ? (stack.ids[Value.Ref] ?? stack.parameters[Value.Ref]) : Value,
      ExportName: Export?.Name,
    }));
  }

  private templateAt(url: string) {
    const body = this.objects.get(url.split('/').slice(4).join('/'));
    if (!body) throw invalid(`There is no template at ${url}`);
    return JSON.parse(body);
  }

  /** A request's template and parameters, once both have been checked. */
  private contentOf({ TemplateBody, TemplateURL, Parameters = [] }: any, previous: Record<string, string> = {}) {
    if (TemplateBody?.length > 51_200) throw invalid('The template is too long for a request');
    if (TemplateBody) this.templates.push(TemplateBody);
    const template = TemplateBody ? JSON.parse(TemplateBody) : this.templateAt(TemplateURL);
    const given = Parameters.map((each: any) => [
      each.ParameterKey,
      each.ParameterValue ?? previous[each.ParameterKey],
    ]);
    const parameters = Object.fromEntries(given);
    checkTemplate(template, parameters);
    for (const { Type, Properties } of Object.values<any>(template.Resources))
      if (Type === NESTED_STACK) checkTemplate(this.templateAt(Properties.TemplateURL), Properties.Parameters ?? {});
    return { template, parameters };
  }

  private propose(input: any) {
    const { StackName, ChangeSetName, ChangeSetType, ResourcesToImport = [] } = input;
    const content = this.contentOf(input);
    const stack: FakeStack = this.find(StackName) ?? {
      StackName,
      StackId: `arn:aws:cloudformation:us-east-1:111111111111:stack/${StackName}/${++this.count}`,
      StackStatus: 'REVIEW_IN_PROGRESS',
      Tags: [],
      template: { Resources: {} },
      parameters: {},
      ids: {},
      events: [],
      changeSets: new Map(),
    };
    if (stack.StackStatus !== 'REVIEW_IN_PROGRESS') checkIdle(stack);
    if (stack.changeSets.has(ChangeSetName)) throw refusal('AlreadyExistsException', 'The change set exists');
    if (ChangeSetType === 'IMPORT') checkImport(stack, content.template, input);
    const reason =
      this.failing('change set', stack, content.template) ||
      ResourcesToImport.map((each: any) => this.whyNotImportable(each, content.template)).find(Boolean);
    const changeSet = {
      ...content,
      ChangeSetType,
      ResourcesToImport,
      Status: 'CREATE_PENDING',
      ExecutionStatus: 'UNAVAILABLE',
    };
    this.stacks.set(StackName, stack);
    stack.changeSets.set(ChangeSetName, changeSet);
    const ready = reason
      ? { Status: 'FAILED', StatusReason: reason }
      : { Status: 'CREATE_COMPLETE', ExecutionStatus: 'AVAILABLE' };
    void this.sim.clock.sleep(100).then(() => Object.assign(changeSet, ready));
    return { StackId: stack.StackId };
  }

  private whyNotImportable({ LogicalResourceId, ResourceType, ResourceIdentifier }: any, template: any) {
    const [id = ''] = Object.values<string>(ResourceIdentifier);
    if ([...this.stacks.values()].some(({ ids }) => Object.values(ids).includes(id)))
      return `${id} is in another stack`;
    if (ResourceType !== NESTED_STACK) return this.sim.cloud.things.has(id) ? undefined : `${id} was not found`;
    const nested = this.find(id);
    const { TemplateURL, Tags = [] } = template.Resources[LogicalResourceId].Properties;
    if (!/^(CREATE|UPDATE)_COMPLETE$/.test(nested?.StackStatus ?? '')) return `${id} is not in an importable status`;
    if (JSON.stringify(nested!.template).includes(NESTED_STACK)) return `${id} has nested stacks`;
    return same([nested!.template, nested!.Tags], [this.templateAt(TemplateURL), Tags])
      ? undefined
      : `${id} does not match`;
  }

  private execute(input: any) {
    const [stack, changeSet] = [this.named(input), this.changeSet(input)];
    if (changeSet.ExecutionStatus !== 'AVAILABLE') throw refusal('InvalidChangeSetStatus', 'It cannot be executed');
    const { template, parameters, ChangeSetType, ResourcesToImport } = changeSet;
    const isNew = stack.StackStatus === 'REVIEW_IN_PROGRESS';
    changeSet.ExecutionStatus = 'EXECUTE_IN_PROGRESS';
    stack.changeSets = new Map([[input.ChangeSetName, changeSet]]);
    this.begin(stack, ChangeSetType, () => {
      const reason = this.failing('import', stack, template);
      changeSet.ExecutionStatus = reason ? 'EXECUTE_FAILED' : 'EXECUTE_COMPLETE';
      if (reason) return this.fail(stack, isNew ? 'ROLLBACK_COMPLETE' : 'IMPORT_ROLLBACK_COMPLETE', reason);
      for (const each of ResourcesToImport)
        stack.ids[each.LogicalResourceId] = Object.values<string>(each.ResourceIdentifier)[0]!;
      this.change(stack, template, parameters);
      stack.StackStatus = `${ChangeSetType}_COMPLETE`;
    });
    return {};
  }

  private update(input: any) {
    const stack = this.named(input);
    checkIdle(stack);
    const { template, parameters } = this.contentOf(input, stack.parameters);
    if (same(template, stack.template)) throw invalid('No updates are to be performed.');
    this.begin(stack, 'UPDATE', () => {
      const reason = this.failing('update', stack, template);
      if (!reason) {
        this.change(stack, template, parameters);
        return void Object.assign(stack, { StackStatus: 'UPDATE_COMPLETE', Tags: input.Tags ?? stack.Tags });
      }
      // It fails last of all, and its rollback deletes what it has made.
      for (const [logicalId, declared] of Object.entries<any>(template.Resources))
        if (!(logicalId in stack.ids)) this.delete(stack, logicalId, declared, this.create(stack, logicalId, declared));
      this.fail(stack, 'UPDATE_ROLLBACK_COMPLETE', reason);
    });
    return {};
  }

  private begin(stack: FakeStack, operation: string, end: () => void) {
    stack.StackStatus = `${operation}_IN_PROGRESS`;
    stack.events.push({ PhysicalResourceId: stack.StackId, ResourceStatus: stack.StackStatus });
    void this.sim.clock.sleep(this.takesMs).then(end);
  }

  private fail(stack: FakeStack, status: string, ResourceStatusReason: string) {
    stack.StackStatus = status;
    stack.events.push({ LogicalResourceId: 'Some', ResourceStatus: 'UPDATE_FAILED', ResourceStatusReason });
  }

  private change(stack: FakeStack, template: any, parameters: Record<string, string>) {
    for (const [logicalId, id] of Object.entries(stack.ids)) {
      if (logicalId in template.Resources) continue;
      this.delete(stack, logicalId, stack.template.Resources[logicalId], id);
      delete stack.ids[logicalId];
    }
    for (const [logicalId, declared] of Object.entries<any>(template.Resources)) {
      stack.ids[logicalId] ??= this.create(stack, logicalId, declared);
      const nested = declared.Type === NESTED_STACK && this.find(stack.ids[logicalId]);
      if (nested) this.change(nested, this.templateAt(declared.Properties.TemplateURL), nested.parameters);
    }
    Object.assign(stack, { template, parameters });
  }

  private create({ StackName }: FakeStack, logicalId: string, { Type }: any) {
    if (Type !== HANDLE) this.acts.push(`create ${StackName}/${logicalId}`);
    return `${StackName}-${logicalId}-${++this.count}`;
  }

  private delete({ StackName }: FakeStack, logicalId: string, { Type, DeletionPolicy }: any, id: string) {
    if (DeletionPolicy === 'Retain' || Type === HANDLE) return;
    this.acts.push(`delete ${StackName}/${logicalId}`);
    const nested = this.find(id);
    if (nested) this.remove(nested);
    else this.sim.cloud.things.delete(id);
  }

  private remove(stack: FakeStack) {
    this.change(stack, { Resources: {} }, {});
    if (this.stacks.get(stack.StackName) === stack) this.stacks.delete(stack.StackName);
  }
}

function checkIdle({ StackName, StackStatus }: FakeStack) {
  if (!/^(CREATE|IMPORT|UPDATE)_(ROLLBACK_)?COMPLETE$/.test(StackStatus))
    throw invalid(`Stack ${StackName} is in ${StackStatus} state and can not be updated.`);
}

/** Every parameter has a value, and every name that is referred to is declared. */
function checkTemplate(template: any, parameters: object) {
  const declared = template.Parameters ?? {};
  const text = JSON.stringify(template);
  const referred = [...text.matchAll(/"(?:Ref":"|Fn::GetAtt":\["|DependsOn":\[?")(\w+)"|\$\{(\w+)[.}]/g)];
  const unknown = [...referred.map(([, a, b]) => a ?? b!), ...Object.keys(parameters)].filter(
    (name) => !(name in declared || name in template.Resources),
  );
  if (unknown.length > 0 && !template.Transform) throw invalid(`Unresolved dependencies [${unknown.join(', ')}]`);
  const missing = Object.keys(declared).filter((name) => !(name in parameters) && declared[name].Default === undefined);
  if (missing.length > 0) throw invalid(`Parameters [${missing.join(', ')}] must have values`);
  if (/\{\{resolve:(?!ssm|secretsmanager)/.test(text + JSON.stringify(parameters)))
    throw invalid('Unknown dynamic reference');
}

function checkImport(stack: FakeStack, template: any, { ResourcesToImport, Tags }: any) {
  if (template.Outputs || Tags) throw invalid('As part of the import operation, you cannot modify or add [Outputs]');
  if (ResourcesToImport.length > 200) throw invalid('An import takes at most 200 resources');
  const imported = ResourcesToImport.map(({ LogicalResourceId }: any) => LogicalResourceId);
  for (const logicalId of Object.keys({ ...stack.ids, ...template.Resources })) {
    const declared = template.Resources[logicalId];
    if (!imported.includes(logicalId)) {
      if (!same(declared, stack.template.Resources[logicalId]))
        throw invalid(`${logicalId} is changed and not imported`);
    } else if (!declared.DeletionPolicy) throw invalid(`${logicalId} must have a DeletionPolicy`);
    else if (!isImportable(declared.Type))
      throw invalid(`ResourceTypes [${declared.Type}] are not supported for Import`);
  }
}
