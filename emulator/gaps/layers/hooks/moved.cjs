const { readdirSync } = require('node:fs');

const OPT = process.env.CDKWAVE_OPT;
// Only what the layers have is redirected, since the machine may keep its own Node.js or Python under /opt.
const NAMES = new Set(OPT ? readdirSync(OPT) : []);

/** A path, a command line or a list of arguments, with its paths into /opt changed. Anything else stays. */
exports.moved = function moved(value) {
  if (Array.isArray(value)) return value.map(moved);
  if (value instanceof URL) return new URL(moved(value.href));
  if (!OPT || typeof value !== 'string') return value;
  if (value === '/opt' || value === '/opt/') return OPT;
  return value.replace(/(?<=^|^file:\/\/|[^\w./-])\/opt\/([\w.@+-]+)/g, (path, name) =>
    NAMES.has(name) ? `${OPT}/${name}` : path,
  );
};
