import { CdkwaveError } from '../../lambdas/contract/errors';
import { listed } from '../names';
import { usage } from '../options';
import { dependencyPlaces, matching, type Selectable } from './select';

/**
 * The stage of each chosen stack, from 0. A stack belongs to the first pattern that matches it. One that none matches
 * goes with the earliest stack that depends on it, or else into a stage of its own after all the others.
 */
export function stagesOf(stacks: Selectable[], chosen: Selectable[], patterns: string[]): number[] {
  const named = new Map<number, number>();
  for (const [stage, pattern] of patterns.entries()) {
    const matched = matching(stacks, pattern);
    const places = matched.map((stack) => chosen.indexOf(stack)).filter((place) => place >= 0);
    if (places.length === 0) {
      const ids = listed(matched.map(({ id }) => id));
      const message = `--stage "${pattern}" matches only stacks that are not being deployed: ${ids}. Name them too, or pass --all.`;
      throw new CdkwaveError('NOT_FOUND', message);
    }
    const fresh = places.filter((place) => !named.has(place));
    if (fresh.length === 0) {
      throw usage(
        `--stage "${pattern}" would be empty, because an earlier --stage takes every stack that it matches. Put the narrower pattern first.`,
      );
    }
    for (const place of fresh) named.set(place, stage);
  }

  const needs = dependencyPlaces(stacks, chosen);
  const stages = new Map(named);
  // In the order of the stages, so that the earliest stack to need another is the one that places it.
  for (const [first, stage] of named) {
    const reached = new Set([first]);
    for (const place of reached) {
      for (const needed of needs[place] ?? []) {
        const its = stages.get(needed) ?? stage;
        if (its > stage) {
          throw usage(
            `${chosen[first]?.id} (--stage "${patterns[stage]}") depends on ${chosen[needed]?.id}, which comes later (--stage "${patterns[its]}"). Reorder the stages, or put both in one.`,
          );
        }
        if (!stages.has(needed)) reached.add(needed);
        stages.set(needed, its);
      }
    }
  }
  return chosen.map((_, place) => stages.get(place) ?? patterns.length);
}
