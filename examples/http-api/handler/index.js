exports.handler = async ({ pathParameters }) => ({
  statusCode: 200,
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify({ message: `${process.env.GREETING}, ${pathParameters?.name ?? 'world'}` }),
});
