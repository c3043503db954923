import type { Failure } from '../../lambdas/contract/errors';
import { bold, dim, red, type Text } from '../text';

/** A failure's code, place and message, then each of its problems. */
export function failureLines(failure: Failure, stack?: string): Text[] {
  const { code, message, problems = [], path, logicalId, resourceType, awsErrorCode, requestId } = failure;
  // The message of a failure on this machine may end with the last lines of a log.
  const [first = '', ...log] = code === 'LOCAL_FAILED' ? message.split('\n') : [message];
  const place = path ?? [stack, logicalId].filter(Boolean).join('/');
  const aws = [awsErrorCode, requestId && `request id ${requestId}`].filter(Boolean).join(', ');
  return [
    [
      red(bold(`Error [${code}]`)),
      place ? [' ', bold(place), resourceType ? ` (${resourceType})` : ''] : '',
      ': ',
      first,
    ],
    ...log,
    ...(aws ? [dim(`  AWS: ${aws}`)] : []),
    ...problems.map(({ where, message }): Text => ['  - ', where ? [bold(where), ': '] : '', message]),
  ];
}
