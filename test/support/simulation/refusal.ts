/** An error as the SDK throws it when AWS refuses a call. */
export function refusal(name: string, message: string, httpStatusCode = 400) {
  return Object.assign(new Error(message), { name, $metadata: { httpStatusCode, requestId: 'request-1' } });
}
