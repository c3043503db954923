import { CdkwaveError } from '../../contract/errors';
import { type JsonObject, sameValue } from '../../contract/json';
import { type Context, done, type Made, type Provider } from '../provider';
import { arnOf } from '../shared/ids';
import { specOf } from '../spec';
import { withName } from './create';
import { remove } from './delete';
import { fromModel, identifierIn, readModel } from './model';
import type { ResourceType } from './resource-type';

/** Made-up ARN and URL attributes, without which no resource that refers to them could be deployed. */
function standIns({ env }: Context, type: string, id: string): JsonObject {
  const [, service = '', kind = ''] = type.toLowerCase().split('::');
  return Object.fromEntries(
    (specOf(type)?.attributes ?? []).flatMap((name) => {
      if (name.endsWith('Arn')) return [[name, arnOf(env, service, `${kind}/${id}`)]];
      return name.endsWith('Url') ? [[name, `https://pretended.invalid/${encodeURIComponent(id)}`]] : [];
    }),
  );
}

/**
 * The emulator's Cloud Control keeps a document and makes nothing. It ignores client tokens, knows nothing of what the
 * other services hold, and files a document under its `Id`, or else under any property that looks like a name.
 */
export function pretending(type: ResourceType, real: Provider<JsonObject>): Provider<JsonObject> {
  const pretended = (context: Context, made: Made): Made => ({
    ...made,
    attributes: { ...standIns(context, type.name, made.physicalId), ...made.attributes },
    pretended: true,
  });
  return {
    ...real,

    async create(context, request) {
      const given = request.properties.Id;
      const Id =
        typeof given === 'string'
          ? given
          : (identifierIn(type.name, withName(request)) ?? `pretended-${request.token}`);
      const filed = { ...request, properties: { ...request.properties, Id } };
      const step = await real.create(context, filed).catch(async (error: unknown) => {
        if (!(error instanceof CdkwaveError) || error.code !== 'NAME_TAKEN') throw error;
        const model = await readModel(context, type.name, Id);
        if (!model || !sameValue(model, await type.desiredState(context, withName(filed), filed.tags))) throw error;
        return done(fromModel(type.name, Id, model));
      });
      return step.status === 'done' ? done(pretended(context, step.value)) : step;
    },

    async update(context, request) {
      const { physicalId } = request;
      if (!(await readModel(context, type.name, physicalId))) return done({ pretended: true });
      const step = await real.update(context, request);
      return step.status === 'done' ? done(pretended(context, { physicalId, attributes: {}, ...step.value })) : step;
    },

    delete: remove,
    snapshot: real.snapshot && (() => Promise.resolve(done('(only pretended by the local emulator)'))),
  };
}
