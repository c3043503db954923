import * as z from 'zod';
import { CdkwaveError } from '../../contract/errors';
import { type JsonObject, own } from '../../contract/json';
import { text } from '../shared/schema';
import { type Attributes, changedAttributes, type Resets } from '../shared/string-attributes';

// A topic's DeliveryStatusLogging is a list in the template, and three attributes for each protocol in SNS.

export const deliveryLogging = z.array(
  z.strictObject({
    Protocol: text,
    SuccessFeedbackRoleArn: text.optional(),
    SuccessFeedbackSampleRate: text.optional(),
    FailureFeedbackRoleArn: text.optional(),
  }),
);
type Logging = z.infer<typeof deliveryLogging>;

const PREFIXES: Record<string, string> = {
  'http/s': 'HTTP',
  sqs: 'SQS',
  lambda: 'Lambda',
  firehose: 'Firehose',
  application: 'Application',
};
const FIELDS = { SuccessFeedbackRoleArn: '', SuccessFeedbackSampleRate: '0', FailureFeedbackRoleArn: '' };
const RESETS: Resets = Object.fromEntries(
  Object.values(PREFIXES).flatMap((prefix) => Object.entries(FIELDS).map(([field, reset]) => [prefix + field, reset])),
);

export function loggingChanges(previous: Logging = [], desired: Logging = []): Attributes {
  // An unknown protocol in `previous` was never applied, and must not stop that update from being reverted.
  const unknown = desired.find(({ Protocol }) => own(PREFIXES, Protocol) === undefined);
  if (unknown) {
    throw new CdkwaveError(
      'RESOURCE_FAILED',
      `DeliveryStatusLogging has no protocol "${unknown.Protocol}". Use one of ${Object.keys(PREFIXES).join(', ')}.`,
    );
  }
  return changedAttributes(RESETS, flatten(previous), flatten(desired));
}

export function loggingFrom(attributes: Attributes): JsonObject[] {
  return Object.entries(PREFIXES).flatMap(([Protocol, prefix]) => {
    const set = Object.keys(FIELDS).flatMap((field) => {
      const value = attributes[prefix + field];
      return value ? [[field, value] as const] : [];
    });
    // A sample rate cannot be removed, so a zero on its own is no setting.
    return set.some(([, value]) => value !== '0') ? [{ Protocol, ...Object.fromEntries(set) }] : [];
  });
}

function flatten(logging: Logging): Attributes {
  return Object.fromEntries(
    logging.flatMap(({ Protocol, ...fields }) =>
      Object.entries(fields).map(([field, value]) => [`${own(PREFIXES, Protocol)}${field}`, value]),
    ),
  );
}
