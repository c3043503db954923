// Import this file lazily, and not the package: split off by the bundler, a CommonJS package loses its named exports.
export { ProxyAgent } from 'proxy-agent';
