import { redact } from '../../lambdas/apply/redaction';
import { environmentOf } from '../../lambdas/contract/environment';

test.each([
  ['a', 'The handler cannot use a, or queue-a', 'The handler cannot use ***, or queue-***'],
  ['abc', 'Not "abc", nor YWJj', 'Not "***", nor ***'],
])('the very short secret %s is masked as a word, and never inside one', (secret, text, masked) => {
  expect(redact(text, [secret], environmentOf('111111111111', 'us-east-1'))).toBe(masked);
});
