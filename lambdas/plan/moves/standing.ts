import { nameOf } from '../../contract/moves';
import { commandToForget } from '../../contract/stack-words';
import { isUnder } from './constructs';
import { type Named, pathIn, placeIn, textOf } from './flags';
import type { Wanted } from './inventory';
import type { Pair } from './pairs';
import { wholePathsFor } from './whole-paths';

// A CI job may keep a `--move` after it has been applied, while the app gives the old name to another resource. Both
// ends are then deployed, just as when a deploy without the flag has made a second resource. To tell the two apart, a
// deploy that has the flag marks whatever it puts under the old name.

/** What the app has under a flag's old name. */
export function successorsOf({ inventory, flag, to }: Named): Wanted[] {
  const [text = flag.from] = wholePathsFor([inventory], 'wanted', flag.from);
  const place = placeIn(text);
  const named = place && inventory.wantedAt(place);
  const construct = named?.construct ?? pathIn(text);
  // When a construct is wrapped in a child of its own, the rest of it is not meant.
  if (isUnder(to, construct)) return named ? [named] : [];
  return [...inventory.wanted.values()].filter((each) => isUnder(each.construct, construct));
}

/** Whether the resource at the old address came there with this flag in force, and so is not the one that it means. */
export function isSuccessor({ to }: Named, [, old]: Pair): boolean {
  return old.record.cdkwave?.afterMoveTo === to;
}

export function howToFree({ stack, address, view }: Wanted): string {
  const command = commandToForget({ name: stack, region: view.region, account: view.account }, address);
  return `If a deploy without the flag made ${nameOf({ stack, address })}, forget that resource with "${command}", and delete it by hand.`;
}

/** What is said of a resource that a flag may mean and cannot move: always, and if the deploy would change it. */
export function doubtsAbout({ flag }: Named, [next, old]: Pair): { warning: string; refusal: string } {
  const remedy = `If the flag has been applied already, drop it. ${howToFree(next)}`;
  return {
    warning: `${textOf(flag)} does not move ${nameOf(old)}, since ${nameOf(next)} is deployed. ${remedy}`,
    refusal: `It would be changed where it is, and not moved as ${textOf(flag)} asks, since ${nameOf(next)} is deployed. ${remedy}`,
  };
}
