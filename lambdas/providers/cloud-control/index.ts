import type { Settings } from '../../contract/control-plane';
import { CdkwaveError } from '../../contract/errors';
import { type JsonObject, jsonObject } from '../../contract/json';
import type { Context, Provider } from '../provider';
import type { Family } from '../registry';
import { specOf } from '../spec';
import { create, withName } from './create';
import { remove } from './delete';
import { databaseRemovalOf } from './delete-database';
import { pretending } from './emulator';
import { attributesOfId, birthmarkIn, fromModel, identifierIn, readModel } from './model';
import { without } from './patch';
import { noSuchType, ResourceType } from './resource-type';
import { unknownProperties } from './shape';
import { snapshotOf } from './snapshot';
import { namingOf, timeoutOf, volatileOf } from './traits';
import { registrySchemas, type SchemaSource } from './type-schema';
import { update } from './update';

/** They have a meaning only inside a CloudFormation stack. */
const STACK_MACHINERY = /^AWS::CloudFormation::(WaitCondition|WaitConditionHandle|Macro)$/;
const ELSEWHERE = 'Remove it, or move it to a stack that CloudFormation deploys.';

/** Manages any type that has handlers in CloudFormation's registry. */
export function cloudControl({ emulatorUrl }: Settings): Family {
  const onEmulator = emulatorUrl !== undefined;
  const schemas = registrySchemas(onEmulator);
  const providers = new Map<string, Provider>();
  return {
    providerFor(name) {
      const known = providers.get(name);
      if (known) return known;
      const type = new ResourceType(name, schemas);
      const provider = onEmulator ? pretending(type, providerOf(type)) : providerOf(type);
      providers.set(name, provider);
      return provider;
    },
    refusals: (context, type, properties) =>
      refusals(schemas, context, type, properties).catch((error: unknown) => {
        if (error instanceof CdkwaveError) return [error.message];
        throw error;
      }),
  };
}

async function refusals(
  schemas: SchemaSource,
  context: Context,
  type: string,
  properties: JsonObject,
): Promise<string[]> {
  if (STACK_MACHINERY.test(type)) return [`It works only inside CloudFormation. ${ELSEWHERE}`];
  const schema = await schemas(context, type);
  if (!schema) return [noSuchType(context, type)];
  if (!['create', 'delete'].every((handler) => schema.handlers.includes(handler)))
    return [`Cloud Control cannot create and delete this type. ${ELSEWHERE}`];
  const unknown = unknownProperties(schema, properties);
  if (unknown.length === 0) return [];
  return [`The type has no property ${unknown.join(', ')} in ${context.env.region}. Correct or remove it in the app.`];
}

function providerOf(type: ResourceType): Provider<JsonObject> {
  const { name } = type;
  const tagProperty = specOf(name)?.tags?.property;
  return {
    type: name,
    schema: jsonObject,
    recovery: 'repeat',
    naming: namingOf(name),
    tagProperty,
    volatile: volatileOf(name),
    timeoutMs: timeoutOf(name),
    attributesOf: (physicalId) => attributesOfId(name, physicalId),
    create: (context, request) => create(type, context, request),
    update: (context, request) => update(type, context, request),
    delete: databaseRemovalOf(name) ?? remove,
    snapshot: snapshotOf(name),

    /** Where the name is not the identifier, it is the handler that refuses one that is taken. */
    async find(context, request) {
      const physicalId = identifierIn(name, withName(request));
      const model = physicalId === undefined ? undefined : await readModel(context, name, physicalId);
      if (physicalId === undefined || !model) return undefined;
      return { ...fromModel(name, physicalId, model), ...(await type.identityOf(context, model)) };
    },

    async identify(context, { physicalId }) {
      const model = await readModel(context, name, physicalId);
      return model && type.identityOf(context, model);
    },

    async read(context, { physicalId }) {
      const [model, schema] = await Promise.all([readModel(context, name, physicalId), type.schema(context)]);
      if (!model) return undefined;
      const { attributes, secretAttributes = [] } = fromModel(name, physicalId, model, schema);
      const hidden = [...schema.readOnly, ...schema.writeOnly, ...secretAttributes.map((each) => each.split('.'))];
      return { properties: without(model, hidden), attributes, secretAttributes, birthmark: birthmarkIn(name, model) };
    },
  };
}
