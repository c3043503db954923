import { approvalOptions } from '../../../cli/bootstrap/approval-options';

const slack = { slackSecret: 'slack', slackChannel: 'C0123456789', slackApprovers: 'U0123456789' };
const earlier = { protect: ['Prod*=destructive'], approvalTimeout: 3600, ...slack };

test.each([
  ['no flag keeps everything', {}, earlier],
  ['--protect replaces the rules', { protect: ['*=any-change'] }, { ...earlier, protect: ['*=any-change'] }],
  ['--no-protect removes them', { protect: false as const }, { ...earlier, protect: undefined }],
  ['--approval-timeout may be days long', { approvalTimeout: '72h' }, { ...earlier, approvalTimeout: 259_200 }],
  ['one Slack flag keeps the others', { slackApprovers: 'U0987654321' }, { ...earlier, slackApprovers: 'U0987654321' }],
  ['--no-slack removes Slack', { slack: false }, { protect: earlier.protect, approvalTimeout: 3600 }],
])('In an upgrade, %s', (_, given, expected) => {
  expect(approvalOptions(earlier, given)).toEqual(expected);
});

test('--no-slack cannot go with a Slack flag', () => {
  expect(() => approvalOptions(earlier, { slack: false, ...slack })).toThrow('--no-slack');
});
