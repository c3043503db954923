import { IAMClient } from '@aws-sdk/client-iam';
import * as z from 'zod';
import { CdkwaveError } from '../../contract/errors';
import { type Json, type JsonObject, sameValue } from '../../contract/json';
import { type Context, done, type Provider } from '../provider';
import { toJson, unlessEmpty } from '../shared/properties';
import { document, text, textList } from '../shared/schema';
import { retrying, runSubsteps, type Substep } from '../shared/steps';
import { decodeDocument, IAM_RETRY, unlessMissing } from './api';
import { KINDS, type PrincipalKind } from './principals';

const schema = z.strictObject({
  PolicyName: text,
  PolicyDocument: document,
  Roles: textList.optional(),
  Users: textList.optional(),
  Groups: textList.optional(),
});
type Properties = z.infer<typeof schema>;

/** The policy as one role, user or group holds it. */
interface Copy {
  kind: PrincipalKind;
  principal: string;
  name: string;
  slot: string;
}

function copiesOf(properties: Properties): Copy[] {
  const name = properties.PolicyName;
  return KINDS.flatMap((kind) =>
    [...new Set(properties[kind.property])].map((principal) => ({
      kind,
      principal,
      name,
      slot: `${kind.slot}:${principal}/${name}`,
    })),
  );
}

function writes({ aws }: Context, properties: Properties): (() => Promise<unknown>)[] {
  const input = { PolicyName: properties.PolicyName, PolicyDocument: JSON.stringify(properties.PolicyDocument) };
  const copies = copiesOf(properties);
  if (copies.length === 0) {
    throw new CdkwaveError('RESOURCE_FAILED', 'The policy is attached to nothing. Give it Roles, Users or Groups.');
  }
  return copies.map((copy) => () => copy.kind.put(aws.client(IAMClient), copy.principal, input));
}

function removals({ aws }: Context, copies: Copy[]): Substep[] {
  return copies.map((copy) => () => unlessMissing(copy.kind.remove(aws.client(IAMClient), copy.principal, copy.name)));
}

async function liveCopies({ aws }: Context, properties: Properties): Promise<(Copy & { document?: Json })[]> {
  const copies = copiesOf(properties).map(async (copy) => {
    const answer = await unlessMissing(copy.kind.get(aws.client(IAMClient), copy.principal, copy.name));
    return answer ? [{ ...copy, document: decodeDocument(answer.PolicyDocument) }] : [];
  });
  return (await Promise.all(copies)).flat();
}

function attributesOf(physicalId: string, { PolicyName }: Properties): JsonObject {
  return { Id: physicalId, PolicyName };
}

export const policy: Provider<Properties> = {
  type: 'AWS::IAM::Policy',
  schema,
  recovery: 'repeat',
  sharedIds: true,
  echoes: { PolicyName: 'PolicyName' },
  attributesOf: (Id) => ({ Id }),
  slots: (properties) => copiesOf(properties).map(({ slot }) => slot),
  occupied: async (context, properties) => (await liveCopies(context, properties)).map(({ slot }) => slot),

  // Only the first copy is written here, so that the policy is on record by the time a later one can fail.
  create: (context, { properties, checkpoint }) =>
    retrying(context.now, IAM_RETRY.transient, checkpoint, async () => {
      await writes(context, properties)[0]?.();
      return { physicalId: properties.PolicyName, attributes: attributesOf(properties.PolicyName, properties) };
    }),

  complete: (context, { properties, checkpoint }) =>
    runSubsteps(context.now, IAM_RETRY, checkpoint, writes(context, properties).slice(1)),

  async update(context, { physicalId, previous, properties, keep, checkpoint }) {
    const wanted = copiesOf(properties).map(({ slot }) => slot);
    const stale = copiesOf(previous).filter(({ slot }) => !wanted.includes(slot) && !keep.has(slot));
    // IAM ignores case in names, so removing such a copy last would remove its successor.
    const recased = stale.filter((copy) => wanted.some((slot) => slot.toLowerCase() === copy.slot.toLowerCase()));
    const retired = stale.filter((copy) => !recased.includes(copy));
    const step = await runSubsteps(context.now, IAM_RETRY, checkpoint, [
      ...removals(context, recased),
      ...writes(context, properties),
      ...removals(context, retired),
    ]);
    return step.status === 'done' ? done({ attributes: attributesOf(physicalId, properties) }) : step;
  },

  delete(context, { properties, keep, checkpoint }) {
    const copies = copiesOf(properties).filter(({ slot }) => !keep.has(slot));
    return runSubsteps(context.now, IAM_RETRY, checkpoint, removals(context, copies));
  },

  async read(context, { physicalId, properties }) {
    const copies = await liveCopies(context, properties);
    const shown = copies.find((copy) => !sameValue(copy.document, properties.PolicyDocument)) ?? copies[0];
    if (!shown) return undefined;
    const principals = KINDS.map((kind) => [
      kind.property,
      unlessEmpty(copies.filter((copy) => copy.kind === kind).map(({ principal }) => principal)),
    ]);
    return {
      properties: toJson({ PolicyName: shown.name, PolicyDocument: shown.document, ...Object.fromEntries(principals) }),
      attributes: attributesOf(physicalId, properties),
    };
  },
};
