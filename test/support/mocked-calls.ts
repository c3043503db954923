/** An error as the SDK throws it when AWS refuses a call. */
export function refusal(name: string, message = name) {
  return Object.assign(new Error(message), { name, $metadata: { httpStatusCode: 400, requestId: 'request-1' } });
}

/** The inputs of a mocked client's calls to one command. */
export function inputsOf(mock: { commandCalls(command: any): { args: any[] }[] }, command: unknown): any[] {
  return mock.commandCalls(command).map(({ args }) => args[0].input);
}

/** The names of all a mocked client's calls, in order. */
export function callsOf(mock: { calls(): { args: any[] }[] }): string[] {
  return mock.calls().map(({ args }) => args[0].constructor.name.replace(/Command$/, ''));
}
