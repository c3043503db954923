import { emulatorAt } from '../../../cli/pretended/emulator';
import { explained } from '../../../cli/pretended/wording';

const group = { stack: 'Shop', logicalId: 'Group', path: 'Shop/Group', resourceType: 'AWS::X::Y', physicalId: 'jobs' };
const failing = (message: string) => ({ code: 'RESOURCE_FAILED', path: 'Shop/Reader', message });

test.each([
  ['Group jobs does not exist. Correct it in the app.', [group], 'Shop/Group'],
  ['No such thing: arn:aws:x:::y/pretended-0123456789', [], 'a resource'],
])('"%s" is put down to the emulator', (message, pretended, source) => {
  const said = explained(failing(message), pretended, []).message;
  expect(said).toContain(`The cause is a value of ${source}`);
  expect(said).not.toContain('Correct it');
});

test('a failure that only may come from a pretended value says no more than that', () => {
  expect(explained(failing('Invalid group'), [group], [group]).message).toMatch(/^Invalid group\. .* may be the cause/);
});

test.each([
  ['names something else', [group]],
  [
    'names a real resource, of which only a change was pretended',
    [{ ...group, physicalId: 'jobs-2', properties: ['Tags'] }],
  ],
])('a failure that %s is left as it is', (_, pretended) => {
  const failure = failing('jobs-2 is too long. Correct it in the app.');
  expect(explained(failure, pretended, [])).toBe(failure);
});

test.each([undefined, 'https://vpce.example.com', 'http://127.0.0.1.example.com:4566'])(
  '%s is not asked what it pretends',
  (endpoint) => {
    expect(emulatorAt(endpoint)).toBeUndefined();
  },
);
