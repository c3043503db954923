import type { Provider } from '../provider';
import { apiKey } from './api-key';
import { graphqlSchema } from './graphql-schema';

export const providers: Provider[] = [graphqlSchema, apiKey];
