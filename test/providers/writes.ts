/** The calls that a mocked client got, apart from reads, as [operation, input]. */
export function writesOf(mock: { calls(): { args: any[] }[] }): [string, any][] {
  return mock
    .calls()
    .map(({ args: [command] }): [string, any] => [command.constructor.name.replace(/Command$/, ''), command.input])
    .filter(([name]) => !/^(Get|List|Describe|Head)/.test(name));
}
