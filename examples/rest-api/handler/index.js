/** The authorizer has checked the token, so its claims can be trusted. */
exports.handler = async ({ resource, requestContext }) => {
  const user = requestContext.authorizer.claims['cognito:username'];
  return {
    statusCode: 200,
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(resource === '/greeting' ? { message: `Hello, ${user}` } : { user }),
  };
};
