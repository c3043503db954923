import { environmentFor } from '../../../cli/local/environment';
import { InstanceFiles } from '../../../cli/local/instance';

const proxy = 'http://127.0.0.1:3128';

test.each([
  [{}, undefined],
  [{ HTTP_PROXY: proxy }, '127.0.0.1'],
  [{ https_proxy: proxy, NO_PROXY: '.corp,127.0.0.1' }, '.corp,127.0.0.1'],
  [{ ALL_PROXY: proxy, no_proxy: '.corp' }, '.corp,127.0.0.1'],
  [{ HTTP_PROXY: proxy, NO_PROXY: '*' }, undefined],
])('with %j, the hosts that bypass a proxy are set to %s', (env, exempt) => {
  const { NO_PROXY, no_proxy } = environmentFor(new InstanceFiles('home'), 4566, env);
  expect([NO_PROXY, no_proxy]).toEqual([exempt, exempt]);
});
