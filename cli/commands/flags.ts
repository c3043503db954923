import type { Command } from 'commander';
import { collect } from '../options';

// Flags that several commands share.

export function withJson(command: Command): Command {
  return command.option('-j, --json', 'print one JSON value on stdout');
}

export function withStackRegion(command: Command): Command {
  return withJson(command).option('--stack-region <region>', 'only stacks in this region');
}

/** For a command that takes a stack's lock. */
export function withLock(command: Command): Command {
  return command
    .option('--detach', "print the run's id and return")
    .option('--lock-timeout <duration>', 'how long to wait for a stack that another run holds (default: 30m)');
}

/** For a command that changes resources. */
export function withOperations(command: Command): Command {
  return withLock(command)
    .option('--concurrency <number>', 'operations in flight in one stack (default: 100)')
    .option('--resource-timeout <[type=]duration>', 'how long one operation may take (repeatable)', collect);
}

export function withConfirmation(command: Command): Command {
  return command.option('-y, --yes', 'do not ask').option('-f, --force', 'the same as --yes');
}
