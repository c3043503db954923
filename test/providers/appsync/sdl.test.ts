import { sameSchema } from '../../../lambdas/providers/appsync/sdl';

const DECLARED = `
# The shop's API.
"""A book, with "quotes" and a { in its description."""
type Book implements Node & Priced @aws_api_key {
  id: ID!
  "The title"
  title(language: String = "en", upper: Boolean): String
  type: Kind
  on: AWSDate
  tags: [String!]!
}
enum Kind { NOVEL, ATLAS }
union Found = Book | Query
type Query { book(id: ID!): Book }
type Subscription { added: Book @aws_subscribe(mutations: ["add"]) }`;

// In the layout and order that AppSync prints.
const PRINTED = `schema {
  query: Query
  subscription: Subscription
}

directive @aws_subscribe(mutations: [String]) on FIELD_DEFINITION

union Found = Book | Query

type Book implements Node & Priced @aws_api_key {
  id: ID!
  on: AWSDate
  tags: [String!]!
  #  The title
  title(upper: Boolean, language: String = "en"): String
  type: Kind
}

type Query {
  book(id: ID!): Book
}

type Subscription {
  added: Book @aws_subscribe(mutations : ["add"])
}

enum Kind {
  ATLAS
  NOVEL
}

scalar AWSDate
`;

test('a schema is the same in another order and layout, and without its comments', () => {
  expect(sameSchema(DECLARED, PRINTED)).toBe(true);
});

test.each([
  ['a field that is gone', '  type: Kind\n', ''],
  ['a field that may now be null', 'id: ID!\n', 'id: ID\n'],
  ["a list's item", '[String!]!', '[String]!'],
  ['a default', '"en"', '"de"'],
  ["a type's directive", '@aws_api_key', '@aws_iam'],
  ["a directive's argument", '["add"]', '["remove"]'],
  ['an enum value', 'ATLAS', 'POEM'],
  ['a member of a union', 'Book | Query', 'Book'],
  ['another root', 'query: Query', 'query: Book'],
  ['a field that has moved to another type', /( {2}on: AWSDate\n)([^]*type Query \{\n)/, '$2$1'],
])('%s makes it another', (_, from, to) => {
  expect(sameSchema(DECLARED, PRINTED.replace(from, to))).toBe(false);
});
