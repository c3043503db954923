import { ApiGatewayV2Client } from '@aws-sdk/client-apigatewayv2';
import type * as z from 'zod';
import type { Made, Provider } from '../provider';
import { findInPages, gatewayCall, gatewaySubsteps, refuseKeySwap, unlessMissing } from '../shared/api-gateway';
import { asDeclared, type Defaults } from '../shared/as-declared';
import { idLike, PLAIN, withIdAttribute } from '../shared/ids';
import { withCleanup } from '../shared/steps';

/** A part of an API that has a generated id, and a key that is unique within the API. */
export interface Keyed<P, Id extends string, Part> {
  type: string;
  schema: z.ZodType<P> & { shape: object };
  slotKind: string;
  /** The field, and the attribute, that holds its id. */
  id: Id;
  defaults: Defaults;
  keyOf(part: P | Part): string | undefined;
  list(gateway: ApiGatewayV2Client, ApiId: string, NextToken?: string): Promise<{ Items?: Part[]; NextToken?: string }>;
  get(gateway: ApiGatewayV2Client, ApiId: string, id: string): Promise<Part>;
  create(gateway: ApiGatewayV2Client, properties: P): Promise<Part>;
  /** Throws for a change that cannot be made. */
  check?(previous: P, properties: P): void;
  /** Writes every setting that differs from `live`, whoever set it. */
  update(gateway: ApiGatewayV2Client, live: Part, properties: P): Promise<void>;
  delete(gateway: ApiGatewayV2Client, ApiId: string, id: string): Promise<unknown>;
}

export function keyed<P extends { ApiId: string }, Id extends string, Part extends Partial<Record<Id, string>>>(
  kind: Keyed<P, Id, Part>,
): Provider<P> {
  const slotOf = (properties: P): string => `${kind.slotKind}:${properties.ApiId}/${kind.keyOf(properties)}`;
  const madeOf = (live: Part): Made => withIdAttribute(kind.id, live[kind.id]);
  const findByKey = (gateway: ApiGatewayV2Client, properties: P): Promise<Part | undefined> =>
    findInPages(
      (NextToken) => kind.list(gateway, properties.ApiId, NextToken),
      (live) => kind.keyOf(live) === kind.keyOf(properties),
    );

  return {
    type: kind.type,
    schema: kind.schema,
    recovery: 'repeat',
    isId: idLike(PLAIN, kind.id),
    attributesOf: (id) => ({ [kind.id]: id }),
    slots: (properties) => [slotOf(properties)],
    occupied: async ({ aws }, properties) =>
      (await findByKey(aws.client(ApiGatewayV2Client), properties)) ? [slotOf(properties)] : [],

    create: ({ aws, now }, { properties, checkpoint }) =>
      withCleanup((exists) =>
        gatewayCall(now, checkpoint, async () => {
          const gateway = aws.client(ApiGatewayV2Client);
          // The engine has checked that no other owner has this key, so an existing part is this stack's to reuse.
          const earlier = await findByKey(gateway, properties);
          if (!earlier) return madeOf(await kind.create(gateway, properties));
          exists(madeOf(earlier));
          await kind.update(gateway, earlier, properties);
          return madeOf(earlier);
        }),
      ),

    update: ({ aws, now }, { physicalId, previous, properties, keep, checkpoint }) =>
      gatewaySubsteps(now, checkpoint, async () => {
        const gateway = aws.client(ApiGatewayV2Client);
        kind.check?.(previous, properties);
        if (slotOf(previous) !== slotOf(properties)) refuseKeySwap(`"${kind.keyOf(previous)}"`, slotOf(previous), keep);
        await kind.update(gateway, await kind.get(gateway, properties.ApiId, physicalId), properties);
      }),

    delete: ({ aws, now }, { physicalId, properties, keep, checkpoint }) =>
      gatewaySubsteps(
        now,
        checkpoint,
        !keep.has(slotOf(properties)) &&
          (() => unlessMissing(kind.delete(aws.client(ApiGatewayV2Client), properties.ApiId, physicalId))),
      ),

    async read({ aws }, { physicalId, properties }) {
      const live = await unlessMissing(kind.get(aws.client(ApiGatewayV2Client), properties.ApiId, physicalId));
      if (!live) return undefined;
      const found = Object.fromEntries(Object.entries(live).filter(([name]) => Object.hasOwn(kind.schema.shape, name)));
      return {
        properties: asDeclared({ ...found, ApiId: properties.ApiId }, properties, kind.defaults),
        attributes: { [kind.id]: physicalId },
      };
    },
  };
}
