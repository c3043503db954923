import { type JsonObject, jsonObject } from '../../contract/json';
import type { Family, FamilyProvider } from '../registry';
import { specOf } from '../spec';
import { create, withName } from './create';
import { remove } from './delete';
import { databaseRemovalOf } from './delete-database';
import { attributesOfId, birthmarkIn, fromModel, identifierIn, readModel } from './model';
import { without } from './patch';
import { refusals } from './refusals';
import { ResourceType } from './resource-type';
import { snapshotOf } from './snapshot';
import { namingOf, timeoutOf, volatileOf } from './traits';
import { type RecentSchemas, registrySchemas } from './type-schema';
import { update } from './update';

/** Manages any type that has handlers in CloudFormation's registry. */
export function cloudControl(recent?: RecentSchemas): Family {
  const schemas = registrySchemas(recent);
  const providers = new Map<string, FamilyProvider>();
  return {
    providerFor(name) {
      const provider = providers.get(name) ?? providerOf(new ResourceType(name, schemas));
      providers.set(name, provider);
      return provider;
    },
    refusals: (context, type, properties) => refusals(schemas, context, type, properties),
  };
}

function providerOf(type: ResourceType): FamilyProvider<JsonObject> {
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
    registered: (context) => type.registered(context),
    create: (context, request) => create(type, context, request),
    update: (context, request) => update(type, context, request),
    delete: databaseRemovalOf(name) ?? remove,
    snapshot: snapshotOf(name),

    /** Where the name is not the identifier, it is the handler that refuses one that is taken. */
    async find(context, request) {
      const physicalId = identifierIn(name, withName(request), await type.schema(context));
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
