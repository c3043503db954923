import type { RunOptions } from '../contract/request';
import { specOf } from '../providers/catalog';
import type { Expectation } from './expectation';
import { wouldLoseData } from './refusals';
import { keeps, takesSnapshot } from './removals';

/** A resource that is made with one of these starts from a copy of something else. */
const RESTORES = /^(\w*Snapshot(Id|Identifier|Name|Arns)|Source(DB|Dbi)\w+|BackupId|ImportSourceSpecification)$/;

/**
 * What a replacement means for the data of a resource that holds some. With `Retain`, the CDK's default, no guard stops
 * it, and nothing else would tell the user that the app loses sight of that data.
 */
export function dataWarnings({ step, record, properties }: Expectation, options: RunOptions): string[] {
  if (!record || !step.replacement || !specOf(record.resourceType)?.stateful) return [];
  const { path, updateReplacePolicy: policy } = step.resource;
  if (step.replacement === 'possible' && wouldLoseData(step, record, options)) {
    return [
      `The plan may replace ${path}. That would delete its data, so without --force-stateful-recreation the deploy stops instead.`,
    ];
  }
  const opening = step.replacement === 'certain' ? `replaces ${path}, so` : `may replace ${path}. If it does,`;
  const successor = Object.keys(properties).some((name) => RESTORES.test(name))
    ? 'a new one that has only what it is restored from'
    : 'a new, empty one';
  const fate = keeps(policy)
    ? 'The old one is retained with its data, outside the stack.'
    : `The old one is deleted with its data${takesSnapshot(policy, options) ? ', after a snapshot' : ''}.`;
  return [`The plan ${opening} the app is pointed at ${successor}: no data is copied. ${fate}`];
}
