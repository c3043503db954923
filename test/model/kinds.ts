import { BARE, BLIND, MARKED, NAMED, POLICY, STRICT, TAGGED, TOKENED } from '../support/simulation/cloud';
import { APPLICATION, LOG_GROUP, WORK_GROUP } from '../support/simulation/cloud-control';
import { CUSTOM } from '../support/simulation/handler';
import type { Attribute, Kind } from './steps';

interface Traits {
  type: string;
  family: 'direct' | 'cloud control' | 'custom' | 'policy';
  /** Users can choose its name. */
  named?: true;
  /** What tells it from a later thing of the same name. An imported thing has no tag of ours. */
  proof?: 'tag' | 'birthmark';
  attributes: Attribute[];
}

const direct = (type: string, more?: Partial<Traits>): Traits => ({
  type,
  family: 'direct',
  attributes: ['Ref', 'Arn', 'Value', 'Notes'],
  ...more,
});

export const KINDS: Record<Kind, Traits> = {
  thing: direct(NAMED, { named: true, proof: 'tag' }),
  strict: direct(STRICT, { named: true, proof: 'birthmark' }),
  marked: direct(MARKED, { named: true, proof: 'birthmark' }),
  bare: direct(BARE, { named: true }),
  tagged: direct(TAGGED),
  tokened: direct(TOKENED),
  blind: direct(BLIND),
  logGroup: { type: LOG_GROUP, family: 'cloud control', named: true, proof: 'tag', attributes: ['Ref', 'Arn'] },
  workGroup: { type: WORK_GROUP, family: 'cloud control', named: true, proof: 'tag', attributes: ['Ref'] },
  application: { type: APPLICATION, family: 'cloud control', attributes: ['Ref'] },
  custom: { type: CUSTOM, family: 'custom', attributes: ['Ref', 'Arn', 'Value'] },
  /** Its handler generates a password, and answers with `NoEcho`. */
  secretCustom: { type: 'Custom::Secret', family: 'custom', attributes: ['Ref', 'Arn', 'Value', 'Password'] },
  policy: { type: POLICY, family: 'policy', attributes: [] },
};

export const ALL_KINDS = Object.keys(KINDS) as Kind[];
export const NAMED_KINDS = ALL_KINDS.filter((kind) => KINDS[kind].named);

export const kindOf = (type: string) => ALL_KINDS.find((kind) => KINDS[kind].type === type)!;

/** The cloud has one name space, so each kind has names of its own. */
export const chosenName = (kind: Kind, name: string) => `${kind}-${name}`;
