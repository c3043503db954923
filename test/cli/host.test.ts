import fc from 'fast-check';
import { red } from '../../cli/text';
import { testHost } from './fixtures';

test.each([
  ['a colour', '\x1b[31mred\x1b[0m', 'red'],
  ['a screen clear', 'a\x1b[2Jb', 'ab'],
  ['a link', '\x1b]8;;https://example.com\x07here\x1b]8;;\x07', 'here'],
  ['a carriage return and a backspace', 'bad\rgood\b', 'badgood'],
  ['a reordering mark', 'a\u202Eb', 'ab'],
  ['nothing but text', 'grüß\t注文', 'grüß\t注文'],
])('Text that holds %s is printed as text', (_, text, expected) => {
  const { host, written } = testHost({ terminal: true });
  host.out(text);
  host.say(text);
  expect(written).toEqual({ stdout: `${expected}\n`, stderr: `${expected}\n` });
});

test('No string puts a control character on either stream, and JSON keeps its value', () => {
  const unit = fc.constantFrom('\x1b', '[', ']', 'm', '2', '\x07', '\x9b', '\x7f', '\r', '\u202E', 'a', '\\');
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      const { host, written } = testHost();
      host.say(text);
      host.json({ text });
      expect((written.stdout + written.stderr).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202E]/u);
      expect(JSON.parse(written.stdout)).toEqual({ text });
    }),
    { seed: 1 },
  );
});

test.each([
  ['on a terminal', true, {}, '\x1b[31mno\x1b[39m\n'],
  ['plain in a pipe', false, {}, 'no\n'],
  ['plain under NO_COLOR', true, { NO_COLOR: '1' }, 'no\n'],
  ['plain on a dumb terminal', true, { TERM: 'dumb' }, 'no\n'],
])('Styled text is coloured only where it may be: %s', (_, terminal, env, expected) => {
  const { host, written } = testHost({ terminal, env });
  host.out(red('no'));
  expect(written.stdout).toBe(expected);
});

test('With --json, nothing but the value reaches stdout', () => {
  const { host, written } = testHost();
  host.jsonMode = true;
  host.out('a summary');
  host.json([1]);
  expect(JSON.parse(written.stdout)).toEqual([1]);
  expect(written.stderr).toBe('a summary\n');
});

test('The live lines fit the window, stay below other output, and are erased', () => {
  const { host, written } = testHost({ terminal: true, columns: 7, rows: 4 });
  host.live(['0123\n456789', '注文注文', 'one too many']);
  host.say('done');
  host.live([]);
  const board = '0123 4\n注文注\n';
  const erase = '\x1b[2F\x1b[J';
  expect(written.stderr).toBe(`${board}${erase}done\n${board}${erase}`);
});

test('Without a terminal there are no live lines', () => {
  const { host, written } = testHost();
  host.live(['busy']);
  expect(written.stderr).toBe('');
});

test.each([
  ['y\n', true],
  ['YES\r\n', true],
  ['n\n', false],
  ['\n', false],
  ['yesterday\n', false],
  ['', false],
])('The answer %j means %s', async (input, expected) => {
  expect(await testHost({ terminal: true, input }).host.confirm('Sure?')).toBe(expected);
});
