import { parsePort, parseVia } from '../../../cli/local/options';

test.each(['0', '65536', '-1', '80.5', '1e3', 'http', ''])('--port refuses "%s"', (text) => {
  expect(() => parsePort(text)).toThrow('--port takes a number from 1 to 65535');
});

test.each(['127.0.0.1:80', 'ftp://127.0.0.1', 'http://127.0.0.1/path', 'http://me:pw@127.0.0.1', ''])(
  '--via refuses "%s"',
  (text) => {
    expect(() => parseVia(text)).toThrow("--via takes a proxy's address");
  },
);

test('--via turns localhost into an address, so that S3 puts no bucket name in front of it', () => {
  expect(parseVia('http://localhost:8080/')).toBe('http://127.0.0.1:8080');
});
