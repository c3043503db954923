// Jest's Node environment, without two costs of giving each test file a new V8 context.
const vm = require('node:vm');
const { TestEnvironment } = require('jest-environment-node');

const { compileFunction } = vm;
const libraries = new Map();

// Jest compiles every module again for every test file, and the AWS SDK is large. A script is compiled once per worker.
// It still runs anew in each file's context, so files share no state.
vm.compileFunction = (source, parameters, options) => {
  const { filename, parsingContext } = options ?? {};
  if (!parsingContext || !filename?.includes('node_modules') || source.startsWith('#!')) {
    return compileFunction(source, parameters, options);
  }
  const key = `${filename}(${parameters.join()})`;
  if (!libraries.has(key)) {
    libraries.set(
      key,
      new vm.Script(`(function (${parameters.join()}) {\n${source}\n})`, { filename, lineOffset: -1 }),
    );
  }
  return libraries.get(key).runInContext(parsingContext);
};

/** Only what no test replaces: a fake `Date` or `fetch` on `globalThis` would be hidden by the constant. */
const BUILT_INS =
  'Array, Boolean, Error, JSON, Map, Math, Number, Object, Promise, Reflect, RegExp, Set, String, Symbol';

module.exports = class Sandbox extends TestEnvironment {
  async setup() {
    await super.setup();
    // Reading a property of a context's global object calls into Node's C++. Reading a constant does not.
    vm.runInContext(`const { ${BUILT_INS} } = globalThis;`, this.getVmContext());
  }
};
