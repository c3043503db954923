// What a sequence is made of. Any list of steps can be played: one that finds nothing to act on does nothing.

/** `P` is protected, so every change to it needs an approver. */
export const STACKS = ['A', 'B', 'P'] as const;
export type Stack = (typeof STACKS)[number];

/** Where a resource can stand, in the order in which one may read another. `C0` and `C1` are in the nested stack. */
export const PLACES = ['R0', 'R1', 'C0', 'C1', 'R2'] as const;
export type Place = (typeof PLACES)[number];

export const addressOf = (place: Place) => (place.startsWith('C') ? `Child~${place}` : place);

export type Kind =
  | 'thing'
  | 'strict'
  | 'marked'
  | 'bare'
  | 'tagged'
  | 'tokened'
  | 'blind'
  | 'logGroup'
  | 'workGroup'
  | 'application'
  | 'custom'
  | 'secretCustom'
  | 'policy';

export type Attribute = 'Ref' | 'Arn' | 'Value' | 'Notes' | 'Password';

export type Value =
  | 'a'
  | 'b'
  /** The region's name, which is also a field of the secret. */
  | 'region'
  /** AWS takes it only while `R0` has the value `grant`, which the template then gives it. */
  | 'granted'
  | 'grant'
  /** The password of a second secret, spelled out and as a reference. */
  | 'exposed'
  | 'exposed secret'
  | `secret ${'password' | 'region' | 'whole' | 'previous' | 'version 1' | 'version 2' | 'base64' | 'in a text'}`
  | 'no echo'
  | `${Place}.${Attribute}`
  | 'nested output'
  | `import ${Stack}`;

export interface Resource {
  kind?: Kind;
  /** Stacks compete for these. Without one, the name is generated. */
  name?: 'x' | 'y';
  value?: Value;
  extra?: Value;
  /** A change of it replaces the resource. */
  shape?: 'square' | 'flat';
  needs?: Place;
  /** A policy's holder. Without one, it goes on a thing that all stacks share. */
  on?: Place;
  retain?: true;
  /** What goes wrong with it, in whatever way its kind has. */
  trouble?: 'refused' | 'half made' | 'no answer' | 'quotes' | 'no data' | 'undeletable';
}

export interface Mishap {
  what: 'dies before' | 'dies after' | 'stopped before' | 'stopped after' | 'answer lost' | 'runs twice' | 'cancelled';
  /** Which calls are counted: all, those that change AWS, writes of state, those after the commit, or a handler's mail. */
  at: 'call' | 'change' | 'write' | 'commit' | 'mail';
  nth: number;
}

export type Edit =
  /** Adds the resource, or changes the fields that are given. */
  | ({ do: 'edit'; stack: Stack; at: Place; unset?: keyof Resource } & Resource)
  | { do: 'remove'; stack: Stack; at: Place }
  /** The author moves a resource to a free place, in this stack or another. */
  | { do: 'move'; stack: Stack; at: Place; to: Stack; as: Place }
  /** The stack exports its `R0`, or no longer does. */
  | { do: 'export' | 'unexport'; stack: Stack };

/** What someone else does in AWS. */
export type Act =
  | { do: 'delete' | 're-create' | 'change value' | 'clear policy'; stack: Stack; at: Place }
  | { do: 'take name'; kind: Kind; name: 'x' | 'y' }
  | { do: 'take shared policy' }
  | { do: 'deploy with CloudFormation'; stack: Stack }
  | { do: 'rotate' };

/** What someone else does in the state bucket. */
export type Tampering =
  | { do: 'garble id' | 'plant password'; stack: Stack; at: Place }
  | { do: 'copy record'; stack: Stack; to: Stack }
  | { do: 'delete nested record' | 'restore record'; stack: Stack }
  | { do: 'restore index' | 'damage index' };

export interface Command {
  do: 'deploy' | 'diff' | 'destroy' | 'rollback' | 'import' | 'orphan' | 'drift' | 'accept' | 'revert' | 'refresh';
  stack: Stack;
  /** A second stack in the same run. For `import`, that stands for two runs which race. */
  and?: Stack;
  /** Every stack is in the run. */
  all?: true;
  askOnce?: true;
  /** `stack` is the first stage, and the others are the second. */
  staged?: true;
  /** `--stack-concurrency 1`. */
  singly?: true;
  /** The deploy bakes, and the alarm that it watches fires or stays quiet. */
  bake?: 'quiet' | 'alarm';
  /** The author's moves are left to `--refactor`, or named with `--move`. */
  refactor?: 'found' | 'named';
  /** The deploy is `cdkwave revert`, to the version before the last change or with `--to`. */
  back?: 'last' | 'named';
  /** For `import` and `orphan`. */
  at?: Place;
  /** `import` takes what this stack has at that place, and otherwise what has the resource's name. */
  from?: Stack;
  /** The deploy has one more resource, which comes last and fails. */
  failing?: true;
  noRollback?: true;
  /** `--recreate-via-sdk-provider`. */
  recreate?: Place;
  /** A dry run comes first. */
  rehearsed?: true;
  rejected?: true;
  /** Happens while the first question is open. A command here is for another stack. */
  meanwhile?: Act | Command | Scrub;
  mishap?: Mishap;
  /** Varies how long each call takes, and whether every stack gets an execution of its own. */
  jitter?: number;
}

export interface Scrub {
  do: 'scrub';
  purge?: true;
}

export type Step = Edit | Act | Tampering | Command | Scrub;

export function describe({ do: verb, ...rest }: Step): string {
  const shown = (value: any) =>
    typeof value === 'object' ? `(${value.do ? describe(value) : Object.values(value).join(' ')})` : value;
  const fields = Object.entries(rest).map(([name, value]) =>
    value === true ? name : name === 'stack' ? value : `${name}=${String(shown(value))}`,
  );
  return [verb, ...fields].join(' ');
}
