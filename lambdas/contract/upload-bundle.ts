// The uploads of a run's stacks in one object, so that many stacks cost one write and one read. Line N is the upload of
// the stack in place N. Where that line is empty, or there is no bundle, the upload is at `runKeys.upload`.

/** Whoever needs one stack's upload reads the whole bundle, so it is kept small. */
const MOST_CHARACTERS = 2 * 1024 * 1024;

export function bundleKey(runId: string): string {
  return `uploads/${runId}/stacks/all.jsonl`;
}

/** Takes the uploads as JSON, by place. `rest` has those that did not fit, by place too. */
export function bundled(uploads: (string | undefined)[]): { bundle: string; rest: (string | undefined)[] } {
  let room = MOST_CHARACTERS;
  const lines = uploads.map((text = '') => {
    if (text.length > room) return '';
    room -= text.length;
    return text;
  });
  return { bundle: lines.join('\n'), rest: uploads.map((text, place) => (lines[place] ? undefined : text)) };
}
