import { EC2Client } from '@aws-sdk/client-ec2';
import type { JsonObject } from '../../contract/json';
import { done, type Live, type Made, type Provider, type Step } from '../provider';
import type { ErrorMatch } from '../shared/errors';
import { Patience } from '../shared/patience';
import { retrying, runSubsteps, type Substep } from '../shared/steps';
import { NOT_VISIBLE_YET } from './api';

/** Something that exists only as a setting on other resources: a route, an association, an attachment or a rule. */
export interface Link<P> extends Pick<Provider<P>, 'type' | 'schema' | 'attributesOf'> {
  /** Errors to retry, besides `NOT_VISIBLE_YET`. */
  transient?: ErrorMatch[];
  slot(properties: P): string;
  /** Whether anything is in its slot. By default, whether it can be read. */
  isTaken?(ec2: EC2Client, properties: P): Promise<boolean>;
  /** Creates or overwrites it. The engine has checked that the slot is free, or the stack's own. */
  put(ec2: EC2Client, properties: P): Promise<Made>;
  /** What must follow a `put`. */
  configure?(ec2: EC2Client, properties: P): Promise<unknown>;
  /** `attributes` are those that were recorded. */
  remove(ec2: EC2Client, properties: P, patience: Patience, attributes: JsonObject): Promise<Step<undefined>>;
  read(ec2: EC2Client, properties: P): Promise<Live | undefined>;
}

/** Builds the provider. It looks a link up by its properties, since restoring an overwritten one may change its id. */
export function link<P>(kind: Link<P>): Provider<P> {
  const { type, schema, attributesOf } = kind;
  const transient = [...NOT_VISIBLE_YET, ...(kind.transient ?? [])];
  const configuring =
    (ec2: EC2Client, properties: P): Substep =>
    async () =>
      kind.configure?.(ec2, properties);

  return {
    type,
    schema,
    recovery: 'repeat',
    sharedIds: true,
    attributesOf,
    slots: (properties) => [kind.slot(properties)],

    async occupied({ aws }, properties) {
      const ec2 = aws.client(EC2Client);
      const taken = await (kind.isTaken?.(ec2, properties) ?? kind.read(ec2, properties));
      return taken ? [kind.slot(properties)] : [];
    },

    create: ({ aws, now }, { properties, checkpoint }) =>
      retrying(now, transient, checkpoint, () => kind.put(aws.client(EC2Client), properties)),

    complete: ({ aws, now }, { properties, checkpoint }) =>
      runSubsteps(now, { transient }, checkpoint, [configuring(aws.client(EC2Client), properties)]),

    async update({ aws, now }, { previous, properties, attributes, keep, checkpoint }) {
      const ec2 = aws.client(EC2Client);
      const vacated = kind.slot(previous) !== kind.slot(properties) && !keep.has(kind.slot(previous));
      let made: Made | undefined;
      const step = await runSubsteps(now, { transient }, checkpoint, [
        vacated && ((patience) => kind.remove(ec2, previous, patience, attributes)),
        async () => {
          made = await kind.put(ec2, properties);
          return kind.configure?.(ec2, properties);
        },
      ]);
      return step.status === 'done' ? done(made) : step;
    },

    delete: async ({ aws, now }, { properties, attributes, keep, checkpoint }) =>
      keep.has(kind.slot(properties))
        ? done()
        : kind.remove(aws.client(EC2Client), properties, new Patience(now, checkpoint), attributes),

    read: ({ aws }, { properties }) => kind.read(aws.client(EC2Client), properties),
  };
}
