// npm run soak -- [--minutes N | --sequences N] [--seed N] [--replay STEPS]
import '../support/environment';
import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import * as z from 'zod';
import { draw } from './draw';
import { kindOf, play } from './play';
import { explain } from './shrink';
import type { Step } from './steps';

const USAGE = 'Usage: npm run soak -- [--minutes N] [--sequences N] [--seed N] [--replay STEPS]';

const flags = z.object({
  minutes: z.coerce.number().positive().optional(),
  sequences: z.coerce.number().int().positive().optional(),
  seed: z.coerce
    .number()
    .int()
    .min(0)
    .max(2 ** 31)
    .default(randomInt(2 ** 30)),
  replay: z.preprocess((text) => JSON.parse(text as string), z.array(z.looseObject({ do: z.string() }))).optional(),
});
type Flags = z.infer<typeof flags>;

function readFlags(): Flags | undefined {
  try {
    const options = Object.fromEntries(Object.keys(flags.shape).map((name) => [name, { type: 'string' as const }]));
    return flags.parse(parseArgs({ options }).values);
  } catch (error) {
    console.error(`${error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message}\n${USAGE}`);
    return undefined;
  }
}

async function replay(steps: Step[]) {
  const { log, breach } = await play(steps);
  console.log(
    [...log, breach ? `Promise ${breach.promise} is broken. ${breach.message}` : 'The promises hold.'].join('\n'),
  );
  return !breach;
}

function heapMb() {
  globalThis.gc?.();
  return Math.round(process.memoryUsage().heapUsed / 2 ** 20);
}

/** Plays consecutive seeds. It explains the first breach of each kind, and counts the rest. */
async function soak({ seed: first, sequences = Infinity, minutes = sequences === Infinity ? 1 : Infinity }: Flags) {
  const began = Date.now();
  const seedsByKind = new Map<string, { count: number; seeds: number[] }>();
  let [played, steps, minutesTold] = [0, 0, 0];
  const elapsed = () => (Date.now() - began) / 60_000;
  const progress = () =>
    `${played} sequences and ${steps} steps in ${elapsed().toFixed(1)} minutes, ` +
    `with ${heapMb()} MB of heap in use.`;
  console.log(`Playing seeds from ${first}.`);
  for (; played < sequences && elapsed() < minutes; played++) {
    const seed = first + played;
    const sequence = draw(seed);
    const { log, breach } = await play(sequence);
    steps += log.length;
    if (breach) {
      const { count = 0, seeds = [] } = seedsByKind.get(kindOf(breach)) ?? {};
      seedsByKind.set(kindOf(breach), { count: count + 1, seeds: [...seeds, seed].slice(0, 8) });
      if (count === 0) console.log(`\n${await explain(seed, sequence, breach)}\n`);
    }
    if (elapsed() >= minutesTold + 1 && ++minutesTold < minutes) console.log(progress());
  }
  console.log(progress());
  for (const [kind, { count, seeds }] of seedsByKind)
    console.log(`${count} × ${kind}, as with seeds ${seeds.join(' ')}`);
  if (seedsByKind.size === 0) console.log('The promises held.');
  return seedsByKind.size === 0;
}

async function main() {
  const given = readFlags();
  if (!given) return 2;
  return (await (given.replay ? replay(given.replay as Step[]) : soak(given))) ? 0 : 1;
}

void main().then((code) => (process.exitCode = code));
