import { CloudFormationClient, GetTemplateCommand, type Stack } from '@aws-sdk/client-cloudformation';
import { digestOf } from '../../apply/identity';
import type { Aws } from '../../aws/aws';
import { describeStack, listResources } from '../../aws/cloudformation';
import { explaining } from '../../aws/values';
import { addressIn, CDK_METADATA, NESTED_STACK } from '../../contract/address';
import { CdkwaveError, type Problem } from '../../contract/errors';
import {
  isObject,
  type Json,
  type JsonObject,
  MAX_INPUT_DEPTH,
  own,
  parseJson,
  sameValue,
  valueAt,
} from '../../contract/json';
import { isNoEcho } from '../../contract/sealing';

/** A CloudFormation stack and those nested in it. */
export interface Source {
  stack: Stack;
  /** Physical ids by address. A nested stack's is its ARN. */
  ids: Map<string, string>;
  /** By scope. */
  templates: Map<string, JsonObject>;
}

const SETTLED = /^(CREATE|UPDATE|UPDATE_ROLLBACK|IMPORT|IMPORT_ROLLBACK)_COMPLETE$/;

export async function templateOf(client: CloudFormationClient, StackName: string): Promise<JsonObject> {
  const { TemplateBody = '' } = await client.send(new GetTemplateCommand({ StackName, TemplateStage: 'Processed' }));
  try {
    const template = parseJson(TemplateBody, MAX_INPUT_DEPTH);
    if (isObject(template)) return template;
  } catch {
    // It is YAML, which the CDK never deploys.
  }
  throw new CdkwaveError(
    'IMPORT_REFUSED',
    `The template of ${StackName} is not JSON. Deploy this app with "cdk deploy" first.`,
  );
}

export function readSource(aws: Aws, name: string): Promise<Source | undefined> {
  const client = aws.client(CloudFormationClient);
  const read = async (): Promise<Source | undefined> => {
    const stack = await describeStack(client, name);
    if (!stack) return undefined;
    if (!SETTLED.test(stack.StackStatus ?? '')) {
      throw new CdkwaveError(
        'IMPORT_REFUSED',
        `The CloudFormation stack ${name} is ${stack.StackStatus}. Import it once it is complete.`,
      );
    }
    const source: Source = { stack, ids: new Map(), templates: new Map() };
    const stacks = new Map([['', name]]);
    for (const [scope, StackName] of stacks) {
      source.templates.set(scope, await templateOf(client, StackName));
      for (const [logicalId, { type, physicalId }] of await listResources(client, StackName)) {
        if (type !== CDK_METADATA) source.ids.set(addressIn(scope, logicalId), physicalId);
        if (type === NESTED_STACK) stacks.set(addressIn(scope, logicalId), physicalId);
      }
    }
    return source;
  };
  return explaining(`The CloudFormation stack ${name}`, read());
}

/** It differs once the stack has been made again, or has other resources, parameters or templates. */
export function fingerprintOf({ stack, ids, templates }: Source): string {
  const parameters = (stack.Parameters ?? []).map((each) => [
    each.ParameterKey,
    each.ParameterValue,
    each.ResolvedValue,
  ]);
  const parts = [stack.StackId ?? '', ...parameters, ...ids, ...templates].map((part) => JSON.stringify(part));
  return digestOf(...parts.sort());
}

export function resourcesOf(template: JsonObject | undefined): Record<string, JsonObject> {
  const resources = isObject(template?.Resources) ? template.Resources : {};
  return Object.fromEntries(
    Object.entries(resources).flatMap(([logicalId, each]) => (isObject(each) ? [[logicalId, each]] : [])),
  );
}

/**
 * State will say that each resource is as the app has it, so that has to be true. A template that is transformed has no
 * like to compare with, and is left to the read that follows.
 */
export function disagreements(source: Source, templates: Record<string, JsonObject>, wanted: string[]): Problem[] {
  const remedy = 'Import the version of the app that is deployed, or deploy this one with "cdk deploy" first.';
  const changed = Object.entries(templates).flatMap(([scope, template]) => {
    const theirs = resourcesOf(source.templates.get(scope));
    return Object.entries(template.Transform ? {} : resourcesOf(template))
      .filter(([logicalId, { Type, Properties }]) => {
        const deployed = own(theirs, logicalId);
        const compared = (properties: Json = {}): Json =>
          Type === NESTED_STACK ? comparableRow(properties, own(templates, addressIn(scope, logicalId))) : properties;
        return (
          deployed &&
          source.ids.has(addressIn(scope, logicalId)) &&
          !(deployed.Type === Type && sameValue(compared(deployed.Properties), compared(Properties)))
        );
      })
      .map(([logicalId]) => addressIn(scope, logicalId));
  });
  return [
    ...changed.map((where) => ({
      where,
      message: `The app has other properties for it than CloudFormation has deployed. ${remedy}`,
    })),
    ...[...source.ids.keys()]
      .filter((address) => !wanted.includes(address))
      .map((where) => ({ where, message: `CloudFormation has it, and the app does not. ${remedy}` })),
  ];
}

/**
 * A nested template's URL changes with its metadata, and what is in it is compared anyway. What is passed to its `NoEcho`
 * parameters is sealed in the app's template, so it cannot be compared.
 */
function comparableRow(properties: Json, nested: JsonObject | undefined): Json {
  if (!isObject(properties)) return properties;
  const passed = Object.entries(isObject(properties.Parameters) ? properties.Parameters : {});
  const shown = passed.filter(([name]) => !isNoEcho(valueAt(nested, ['Parameters', name])));
  return { ...properties, TemplateURL: null, Parameters: Object.fromEntries(shown) };
}
