import { make, type Row, TAGS } from '../../support/conformance';
import { allow } from '../life-cycle-tools';

const VIA_CLOUD_CONTROL = 'A bucket with that property goes to Cloud Control.';

export const rows: Row[] = [
  {
    type: 'AWS::S3::Bucket',
    lacks: { MetadataConfiguration: VIA_CLOUD_CONTROL, MetadataTableConfiguration: VIA_CLOUD_CONTROL },
    setUp: () => ({
      create: { VersioningConfiguration: { Status: 'Enabled' }, Tags: TAGS.create },
      update: { WebsiteConfiguration: { IndexDocument: 'index.html' }, Tags: TAGS.update },
      remove: { VersioningConfiguration: { Status: 'Suspended' }, WebsiteConfiguration: undefined, Tags: undefined },
    }),
  },
  {
    type: 'AWS::S3::BucketPolicy',
    skip: { remove: 'Every property is required.' },
    async setUp() {
      const { Ref, Arn } = await make('AWS::S3::Bucket');
      const grant = (action: string) => allow(action, { Principal: { AWS: '000000000000' }, Resource: `${Arn}/*` });
      return {
        create: { Bucket: Ref, PolicyDocument: grant('s3:GetObject') },
        update: { PolicyDocument: grant('s3:PutObject') },
      };
    },
  },
];
