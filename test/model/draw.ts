import fc from 'fast-check';
import { anyMishap, anyStack, anySteps, oneIn, pick, weighted } from './any-step';
import type { Step } from './steps';
import { cast, STORIES } from './stories';

export const TITLES = Object.keys(STORIES);

/**
 * Consecutive seeds take the outlines in turn, and each round of them takes the next of these: how often other steps are
 * drawn before, inside and after the outline, whether its own runs meet mishaps, and whether a second outline follows.
 */
const ROUNDS = [
  { before: 0, inside: 0, after: 0 },
  { before: 0, inside: 0, after: 0 },
  { before: 0, inside: 0, after: 1 },
  { before: 0, inside: 0, after: 0, sequel: true },
  { before: 0, inside: 1, after: 1, mishaps: true },
  { before: 1, inside: 2, after: 3, mishaps: true },
  { before: 3, inside: 2, after: 8 },
];

const RUNS = ['deploy', 'destroy', 'rollback', 'import', 'orphan', 'accept', 'revert'];

const some = <T>(each: fc.Arbitrary<T>, count: number) => fc.array(each, { minLength: count, maxLength: count });

/** The sequence of a seed. */
export function draw(seed: number): Step[] {
  const nth = Math.floor(seed / TITLES.length);
  const round = ROUNDS[nth % ROUNDS.length]!;
  const sequence = fc.tuple(cast, pick(...TITLES)).chain(([drawn, sequel]) => {
    const [one, other] = drawn.stacks;
    const titles = [TITLES[seed % TITLES.length]!, ...(round.sequel ? [sequel] : [])];
    const outline = titles.flatMap((title) => STORIES[title]!(one, other, { ...drawn, variant: nth % 4 }));
    const stack = weighted([4, pick(one)], [2, pick(other)], [1, anyStack]);
    const steps = stack.chain((name) => anySteps(name, drawn.named, drawn.at));
    return fc
      .record({
        before: some(steps, round.before),
        inside: some(fc.tuple(fc.nat(outline.length), steps), round.inside),
        after: some(steps, round.after),
        mishaps: some(oneIn(3, anyMishap), round.mishaps ? outline.length : 0),
      })
      .map(({ before, inside, after, mishaps }) => {
        const unlucky = outline.map((step, place) =>
          RUNS.includes(step.do) && !('mishap' in step) ? { ...step, mishap: mishaps[place] } : step,
        );
        const middle = inside.reduce((all, [place, more]) => all.toSpliced(place, 0, ...more), unlucky);
        return [...before.flat(), ...middle, ...after.flat()];
      });
  });
  // Through JSON, which drops the fields that are undefined.
  return JSON.parse(JSON.stringify(fc.sample(sequence, { seed, numRuns: 1, unbiased: true })[0]));
}
