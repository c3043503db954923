import { type Row, TAGS } from '../../support/conformance';
import { plain, rich } from '../cloudfront/configs';

const control = {
  Name: 'pages',
  OriginAccessControlOriginType: 's3',
  SigningBehavior: 'always',
  SigningProtocol: 'sigv4',
};

export const rows: Row[] = [
  {
    type: 'AWS::CloudFront::Distribution',
    setUp: () => ({
      create: { DistributionConfig: rich, Tags: TAGS.create },
      check: async (thing) => expect((await thing.read())!.properties.DistributionConfig).toEqual(rich),
      update: { DistributionConfig: plain, Tags: TAGS.update },
      remove: { Tags: undefined },
    }),
  },
  {
    type: 'AWS::CloudFront::OriginAccessControl',
    skip: { repeat: 'Its name is nested, so `check` looks for it.', remove: 'Its one property is required.' },
    setUp: () => ({
      create: { OriginAccessControlConfig: { ...control, Description: 'Old' } },
      check: async (thing) => expect(await thing.find()).toEqual(thing.made),
      update: { OriginAccessControlConfig: { ...control, Name: 'renamed', SigningBehavior: 'never' } },
    }),
  },
];
