const Sequencer = require('@jest/test-sequencer').default;

/** With no record of earlier runs, jest orders files by size, and a short but slow file would start last and run alone. */
module.exports = class QuickTierLast extends Sequencer {
  async sort(tests) {
    const rank = (test) => ['slow', 'e2e', 'integration', 'unit'].indexOf(test.context.config.displayName?.name);
    return (await super.sort(tests)).toSorted((a, b) => rank(a) - rank(b));
  }
};
