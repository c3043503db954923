const Sequencer = require('@jest/test-sequencer').default;

const TIERS = ['slow', 'e2e', 'integration', 'unit'];

/** The model is to take under a minute. Beside end-to-end files, each of several processes, it gets too little of a core. */
const rank = ({ path, context }) =>
  path.endsWith('model.slow.test.ts') ? -1 : TIERS.indexOf(context.config.displayName?.name);

/** With no record of earlier runs, jest orders files by size, and a short but slow file would start last and run alone. */
module.exports = class QuickTierLast extends Sequencer {
  async sort(tests) {
    return (await super.sort(tests)).toSorted((a, b) => rank(a) - rank(b));
  }
};
