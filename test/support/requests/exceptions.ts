import type { Finding } from './judge';

interface Exception {
  /** Matches `service Operation Path.To[].Field`. */
  at: RegExp;
  rules: Finding['rule'][];
  /** Matches the value, as JSON. */
  value: RegExp;
  why: string;
}

/** Where AWS accepts what botocore's model does not. */
export const EXCEPTIONS: Exception[] = [
  {
    at: /^route53 List\w+ MaxItems$/,
    rules: ['type'],
    value: /^\d+$/,
    why: 'The JavaScript SDK types it as a number and botocore as text. Both send its digits in the query string.',
  },
];
