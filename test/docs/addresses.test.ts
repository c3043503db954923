import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { programFor } from '../../cli/program';
import { testHost } from '../cli/fixtures';

// Whatever a message or a page sends its reader to must exist: a web address, a file, a heading, a command or a flag.

const ROOT = join(__dirname, '..', '..');
const read = (file: string) => readFileSync(join(ROOT, file), 'utf8');
const under = (folder: string, ending: RegExp) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => ending.test(file) && !/node_modules|cdk\.out/.test(file))
    .map((file) => join(folder, file));

const PAGES = ['README.md', 'CONTRIBUTING.md', ...under('docs', /\.md$/), ...under('examples', /\.md$/)];
const SOURCES = ['cli', 'infra', 'lambdas', 'statemachines', 'emulator'].flatMap((folder) =>
  under(folder, /\.(ts|py)$/),
);

const found = (files: string[], pattern: RegExp) =>
  files.flatMap((file) => [...read(file).matchAll(pattern)].map(([whole, part = whole]) => ({ file, text: part })));

/** Tests have no network, so an address is listed here by someone who has seen it work. */
const KNOWN = [
  'https://api.slack.com/apps',
  'https://bitbucket.org/',
  'https://docs.astral.sh/uv/',
  'https://github.com',
  'https://github.com/go-to-k/cdkd',
  'https://pypi.org/project/ministack/',
  'https://slack.com/api',
  'https://token.actions.githubusercontent.com',
];

/** A pattern to fill in, a name that is reserved for examples, or this machine. */
const NOT_AN_ADDRESS = /^https?:\/\/([^/]*([A-Z{}$[…]|example\.com|\.invalid)|127\.0\.0\.1|localhost|$)/;

test('every web address is one that is known to exist', () => {
  const addresses = found([...PAGES, ...SOURCES, 'package.json'], /https?:\/\/[^\s"'`)>,]*/g);
  expect(addresses.length).toBeGreaterThan(KNOWN.length);
  expect(
    addresses.filter(({ text }) => !NOT_AN_ADDRESS.test(text) && !KNOWN.includes(text.replace(/\.$/, ''))),
  ).toEqual([]);
});

test('every link and every mention of a page leads to a file, and to a heading that it has', () => {
  const links = found(PAGES, /\]\(((?!https?:)[^)\s]+)\)/g).map(({ file, text }) => ({
    file,
    text: text.startsWith('#') ? file + text : join(dirname(file), text),
  }));
  const anchorsOf = (page: string) =>
    found([page], /^#+ (.*)/gm).map(({ text }) =>
      text
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...links, ...found(SOURCES, /\bdocs\/[\w-]+\.md(?:#[\w-]+)?/g)].filter(({ text }) => {
    const [target = '', anchor] = text.split('#');
    return !existsSync(join(ROOT, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  expect([links.length > 50, broken]).toEqual([true, []]);
});

test('every command that a message or a page quotes exists, with the flags that it is given', () => {
  const program = programFor(testHost().host);
  const quoted = [
    ...found(SOURCES, /(?<!['`])"cdkwave ([a-z][^"`\n]*)"/g),
    ...found(PAGES, /`cdkwave ([a-z][^`\n]*)`/g),
  ];
  const wrong = quoted.filter(({ text }) => {
    const spelled = text.replace(/\$\{(accountFlag|placeFlags)\(.*?\)\}/g, ' --stack-account');
    const words = spelled.replace(/\$\{[^}]*\}/g, ' VALUE').split(/[\s=[\]]+/);
    const named = (parent: Command, word?: string) =>
      parent.commands.find((each) => [each.name(), ...each.aliases()].includes(word!));
    const first = named(program, words[0]);
    const command = first?.commands.length && /^[a-z]/.test(words[1] ?? '') ? named(first, words[1]) : first;
    const flags = [program, command].flatMap((each) => each?.options.map(({ long }) => long) ?? []);
    return !command || words.some((word) => /^--[a-z]/.test(word) && word !== '--help' && !flags.includes(word));
  });
  expect([quoted.length > 50, wrong]).toEqual([true, []]);
});
