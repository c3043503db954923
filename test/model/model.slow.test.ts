import { draw, TITLES } from './draw';
import { play } from './play';
import { RARE } from './rare';
import { explain } from './shrink';

/** `npm run soak` goes on from here, with longer sequences. */
const ROUNDS = 4;

test.each(TITLES.map((title, place) => [title, place] as const))('the promises hold when %s', async (_, place) => {
  for (let round = 0; round < ROUNDS; round++) {
    const seed = round * TITLES.length + place;
    const steps = draw(seed);
    const { breach } = await play(steps);
    expect(breach ? await explain(seed, steps, breach) : '').toBe('');
  }
});

test.each(Object.entries(RARE))('the promises hold when %s', async (_, steps) => {
  const { log, breach } = await play(steps);
  expect(breach && [...log, breach.message].join('\n')).toBeUndefined();
});
