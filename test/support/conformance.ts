import { setTimeout } from 'node:timers/promises';
import { directProviders } from '../../lambdas/providers';
import type { Provider } from '../../lambdas/providers/provider';
import { Driven } from './provider';

type Properties = Record<string, any>;

/** What a row's resource is taken through, with properties as a template has them. */
export interface Case {
  create: Properties;
  /** Laid over `create` by an update in place. */
  update?: Properties;
  /** What a second update leaves out, each with what `read` must show then: AWS's default, or `undefined`. */
  remove?: Properties;
  /** The defaults that `read` spells out once `update` has been reverted, and did not before. */
  reverted?: Properties;
  /** Looks at the resource with an independent client, once it is made. */
  check?(thing: Driven): Promise<void>;
}

/** One resource of the conformance test. Each file in test/providers/conformance/ exports a list of them as `rows`. */
export interface Row {
  type: string;
  /** Tells rows of one type apart. */
  variant?: string;
  /** Makes whatever the resource needs, with `make` or an SDK client. All rows share one emulator. */
  setUp(): Case | Promise<Case>;
  /** Steps that the type does not have, or that the emulator cannot do and a mocked test covers, with the reason. */
  skip?: Partial<Record<'repeat' | 'revert' | 'update' | 'remove' | 'delete', string>>;
  /** Properties that `read` does not give back, with the reason. */
  unread?: Record<string, string>;
  /** Attributes in the service spec that this resource does not get, with the reason. `A` covers `A.B`. */
  lacks?: Record<string, string>;
}

/** A type's provider, with a short pause after each `pending`, since the emulator takes real time over some things. */
export function providerOf(type: string): Provider<any> {
  const provider: any = directProviders.find((each) => each.type === type);
  if (!provider) throw new Error(`${type} is not in directProviders.`);
  const paused = (name: string) => async (context: unknown, request: unknown) => {
    const step = await provider[name](context, request);
    return step.status === 'pending' ? setTimeout(50, step) : step;
  };
  const steps = ['create', 'complete', 'update', 'delete'].filter((name) => provider[name]);
  return { ...provider, ...Object.fromEntries(steps.map((name) => [name, paused(name)])) };
}

/** Makes a resource, and gives its attributes along with its `Ref`. */
export async function make(type: string, properties: Properties = {}): Promise<Properties> {
  const { made } = await new Driven(providerOf(type), properties).create();
  return { ...made.attributes, Ref: made.ref ?? made.physicalId };
}

/** For a `Case`: tags that are made, then changed, added and removed. */
export const TAGS = {
  create: [
    { Key: 'changes', Value: '1' },
    { Key: 'goes', Value: '1' },
  ],
  update: [
    { Key: 'changes', Value: '2' },
    { Key: 'comes', Value: '1' },
  ],
};
