import { type Breach, kindOf, play } from './play';
import type { Step } from './steps';

/** A step makes no sense without these. */
const REQUIRED: Record<string, string[]> = { 'take name': ['kind', 'name'], 'copy record': ['to'], move: ['to', 'as'] };

function* simplerThan(steps: Step[]): Generator<Step[]> {
  for (let place = steps.length - 1; place >= 0; place--) yield steps.toSpliced(place, 1);
  for (const [place, step] of steps.entries()) {
    const required = ['do', 'stack', 'at', ...(REQUIRED[step.do] ?? [])];
    for (const field of Object.keys(step).filter((name) => !required.includes(name)))
      yield steps.with(place, Object.fromEntries(Object.entries(step).filter(([name]) => name !== field)) as Step);
  }
}

/** Takes away steps, and fields of steps, for as long as the same kind of breach remains. */
export async function shrink(steps: Step[], breach: Breach): Promise<Step[]> {
  let shortest = steps;
  for (let shrunk = true; shrunk;) {
    shrunk = false;
    for (let nth = 0, candidates = [...simplerThan(shortest)]; nth < candidates.length;) {
      const played = await play(candidates[nth]!);
      if (!played.breach || kindOf(played.breach) !== kindOf(breach)) nth++;
      else {
        shortest = candidates[nth]!.slice(0, played.log.length);
        candidates = [...simplerThan(shortest)];
        shrunk = true;
      }
    }
  }
  return shortest;
}

/** A breach with the shortest sequence that shows it, and how to see it again. */
export async function explain(seed: number, steps: Step[], found: Breach) {
  const shortest = await shrink(steps, found);
  const { log, breach = found } = await play(shortest);
  return [
    `Promise ${breach.promise} is broken. ${breach.message}`,
    ...log.map((line, place) => `  ${place + 1}. ${line}`),
    `All ${steps.length} steps: npm run soak -- --seed ${seed} --sequences 1`,
    `These alone: npm run soak -- --replay '${JSON.stringify(shortest)}'`,
  ].join('\n');
}
