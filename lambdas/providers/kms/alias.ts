import {
  type AliasListEntry,
  CreateAliasCommand,
  DeleteAliasCommand,
  KMSClient,
  paginateListAliases,
  UpdateAliasCommand,
} from '@aws-sdk/client-kms';
import * as z from 'zod';
import { done, type Provider } from '../provider';
import { ignoring } from '../shared/errors';
import { idFrom, isoTime } from '../shared/ids';
import { findFirst } from '../shared/pages';
import { toJson } from '../shared/properties';
import { text } from '../shared/schema';
import { runSubstep, runSubsteps } from '../shared/steps';
import { NOT_FOUND } from './api';

const schema = z.strictObject({ AliasName: text, TargetKeyId: text });

/** A new key may not be known everywhere yet. */
const RETRY = { transient: [NOT_FOUND] };

export const alias: Provider<z.infer<typeof schema>> = {
  type: 'AWS::KMS::Alias',
  schema,
  recovery: 'name',
  naming: { property: 'AliasName', maxLength: 256 },
  isId: idFrom('AliasName', /^alias\//),

  async find({ aws }, { name }) {
    const live = await liveAlias(aws.client(KMSClient), name);
    return live && { physicalId: name, attributes: {}, birthmark: isoTime(live.CreationDate) };
  },

  create: ({ aws, now }, { properties, checkpoint }) =>
    runSubstep(now, RETRY, checkpoint, async () => {
      await aws.client(KMSClient).send(new CreateAliasCommand(properties));
      return { physicalId: properties.AliasName, attributes: {} };
    }),

  update: ({ aws, now }, { properties, checkpoint }) =>
    runSubsteps(now, RETRY, checkpoint, [() => aws.client(KMSClient).send(new UpdateAliasCommand(properties))]),

  async delete({ aws }, { physicalId: AliasName }) {
    await ignoring([NOT_FOUND], aws.client(KMSClient).send(new DeleteAliasCommand({ AliasName })));
    return done();
  },

  async read({ aws }, { physicalId: AliasName, properties: { TargetKeyId: declared } }) {
    const live = await liveAlias(aws.client(KMSClient), AliasName);
    if (!live) return undefined;
    const TargetKeyId = declared.endsWith(`:key/${live.TargetKeyId}`) ? declared : live.TargetKeyId;
    return { properties: toJson({ AliasName, TargetKeyId }), attributes: {}, birthmark: isoTime(live.CreationDate) };
  },
};

/** Describing the key behind an alias would need that key's permission. */
function liveAlias(client: KMSClient, name: string): Promise<AliasListEntry | undefined> {
  const pages = paginateListAliases({ client, pageSize: 100 }, {});
  return findFirst(pages, (page) => page.Aliases?.find(({ AliasName }) => AliasName === name));
}
