import { environmentOf } from '../../lambdas/contract/environment';
import { filled, fillsBetween, fillsByPlace, readsAs } from '../../lambdas/secrets/splices';

const R = '{{resolve:secretsmanager:db:SecretString:field}}';
const env = environmentOf('111111111111', 'eu-west-1');

test.each([
  [`arn:aws:lambda:${R}:111111111111:function:f`, 'arn:aws:lambda:eu-west-1:111111111111:function:f'],
  [`arn:aws:iam::${R}:role/r`, 'arn:aws:iam::111111111111:role/r'],
  [`https://abc.execute-api.${R}.amazonaws.com/`, 'https://abc.execute-api.eu-west-1.amazonaws.com/'],
  [`https://sqs.eu-west-1.amazonaws.com/${R}/q`, 'https://sqs.eu-west-1.amazonaws.com/111111111111/q'],
  [`arn:aws:s3:::${R}`, `arn:aws:s3:::${R}`],
  [`postgres://user:${R}@host`, `postgres://user:${R}@host`],
  [`${R}.amazonaws.com`, `${R}.amazonaws.com`],
])('by its place alone, %s is %s', (text, expected) => {
  expect(filled(text, fillsByPlace(text, env))).toBe(expected);
});

test.each([
  [`a:${R}:b`, 'a:x:y:b', 'x:y'],
  [`${R}/${R}`, 'x/x', 'x'],
  [`${R}/${R}`, 'x/y', undefined],
  [`a:${R}:b`, 'c:x:b', undefined],
  [`a:${R}`, 'a:', undefined],
])('for %s to read %s, the reference is %s', (spliced, actual, expected) => {
  expect(fillsBetween(spliced, actual)?.get(R)).toBe(expected);
});

test("a text may hold one reference both as a splice and as the template's own", () => {
  const fills = new Map([[R, 'x']]);
  expect([`x ${R}`, `y ${R}`].map((actual) => readsAs(`${R} ${R}`, actual, fills))).toEqual([true, false]);
});
