import { own } from '../contract/json';

const SERIES: Record<string, string> = {
  'AWS::ApiGateway::Deployment': 'RestApiId',
  'AWS::ApiGatewayV2::Deployment': 'ApiId',
  'AWS::Lambda::LayerVersion': 'LayerName',
  'AWS::Lambda::Version': 'FunctionName',
};

/** For a type whose resources are snapshots, made anew at every change: the property that says what they are of. */
export function seriesPropertyOf(type: string): string | undefined {
  return own(SERIES, type);
}
