import { CloudWatchClient, PutMetricDataCommand } from '@aws-sdk/client-cloudwatch';
import { messageOf } from '../../lambdas/contract/errors';
import { DEFAULT_SWEEP_TIME, SWEEP_METRICS } from '../../lambdas/contract/scrub';
import type { Aws } from '../aws';
import type { Host } from '../host';
import type { AppOptions } from './assembly';

const HOUR_MS = 3_600_000;

/** The control plane's app checks their values. */
export interface SweepFlags {
  sweep?: string;
  sweepTime?: string;
}

/** The earlier options of the nightly scrub, overridden by the flags. */
export function sweepOptions(earlier: AppOptions | undefined, { sweep, sweepTime }: SweepFlags): AppOptions {
  return { sweep: sweep ?? earlier?.sweep, sweepTime: sweepTime ?? earlier?.sweepTime };
}

export function sweepLine({ sweep, sweepTime }: AppOptions): string {
  const when = `at ${typeof sweepTime === 'string' ? sweepTime : DEFAULT_SWEEP_TIME} UTC`;
  return `  Nightly sweep    ${sweep === 'off' ? 'off' : sweep === 'dry-run' ? `${when}, as a dry run` : when}`;
}

/**
 * Counts an install as a sweep. The alarm for a missed one would otherwise go off before the first is due. An alarm that
 * spans more than a day sees only the hours that have ended, so the hour before is counted too.
 */
export async function startSweepClock(aws: Aws, host: Host, now = Date.now()): Promise<void> {
  const MetricData = [now - HOUR_MS, now].map((at) => ({
    MetricName: SWEEP_METRICS.ran,
    Value: 1,
    Timestamp: new Date(at),
  }));
  const input = { Namespace: SWEEP_METRICS.namespace, MetricData };
  try {
    await new CloudWatchClient(aws.config(aws.controlPlaneRegion)).send(new PutMetricDataCommand(input));
  } catch (error) {
    host.warn(`The alarm for a missed sweep may go off until the next sweep (${messageOf(error)}).`);
  }
}
