import type { Pass } from '../contract/jobs';
import { own } from '../contract/json';
import type { Command } from '../contract/request';
import * as cleanUp from './clean-up';
import type { CommandPhases, CommandRules } from './command';
import * as deploy from './deploy';
import * as destroy from './destroy';
import * as diff from './diff';
import * as drift from './drift';
import * as exporting from './export';
import { unlessHandedOver } from './handover-mark';
import * as importing from './import';
import * as orphan from './orphan';
import * as revert from './revert';
import * as rollback from './rollback';

const RULES: Record<Command, CommandRules> = {
  deploy: deploy.rules,
  destroy: destroy.rules,
  diff: diff.rules,
  drift: drift.rules,
  export: exporting.rules,
  import: importing.rules,
  orphan: orphan.rules,
  revert: revert.rules,
  rollback: rollback.rules,
};

const PHASES: Record<Command, CommandPhases> = {
  deploy: deploy.phases,
  destroy: destroy.phases,
  diff: diff.phases,
  drift: drift.phases,
  export: exporting.phases,
  import: importing.phases,
  orphan: orphan.phases,
  revert: revert.phases,
  rollback: rollback.phases,
};

/** A journal or a history may name a command of another release, or of cdkd. That has the default rules. */
export function rulesOf(command: string | undefined): CommandRules {
  return own<CommandRules>(RULES, command ?? '') ?? {};
}

/** The commands that lead out of an export that has not finished. */
const ENDS_HANDOVER: Command[] = ['export', 'import', 'orphan'];

export function phasesOf(command: Command, pass: Pass = 'apply'): CommandPhases {
  const phases = pass === 'clean-up' ? cleanUp.phases : PHASES[command];
  return ENDS_HANDOVER.includes(command) ? phases : unlessHandedOver(phases);
}
