import {
  type ApiGatewayV2Client,
  GetTagsCommand,
  TagResourceCommand,
  UntagResourceCommand,
} from '@aws-sdk/client-apigatewayv2';
import { type Json, mapValues, sameValue } from '../../contract/json';
import type { Tags } from '../provider';
import type { Substep } from '../shared/steps';
import { tagSubsteps, type TagChange } from '../shared/tags';

/**
 * What an update must send, since it leaves alone what it is not sent: the fields in `resets` that differ, with a
 * removed one as its default. A default of `undefined` is for a field that is required, or that has its own delete.
 */
export function differences<P, K extends keyof P>(
  from: { [Name in NoInfer<K>]?: unknown },
  to: P,
  resets: { [Name in K]: P[Name] | undefined },
): Partial<Pick<P, K>> {
  const wanted = (Object.keys(resets) as K[]).map((name) => [name, to[name] ?? resets[name]] as const);
  const differing = wanted.filter(
    ([name, value]) => value !== undefined && !sameValue((from[name] ?? resets[name]) as Json, value as Json),
  );
  return Object.fromEntries(differing) as Partial<Pick<P, K>>;
}

/** For a map that AWS merges into the one it has: an entry goes by being sent blank. */
export function withRemovedBlank<T>(
  from: Record<string, T> = {},
  to: Record<string, T> = {},
  blank: T,
): Record<string, T> {
  return { ...mapValues(from, () => blank), ...to };
}

export async function tagsOf(gateway: ApiGatewayV2Client, ResourceArn: string): Promise<Tags> {
  return (await gateway.send(new GetTagsCommand({ ResourceArn }))).Tags ?? {};
}

export function retag(gateway: ApiGatewayV2Client, ResourceArn: string, request: TagChange): Substep[] {
  return tagSubsteps(request, {
    add: (Tags) => gateway.send(new TagResourceCommand({ ResourceArn, Tags })),
    remove: (TagKeys) => gateway.send(new UntagResourceCommand({ ResourceArn, TagKeys })),
  });
}
