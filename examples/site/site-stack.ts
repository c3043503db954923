import { join } from 'node:path';
import { CfnOutput, RemovalPolicy, Stack, type StackProps } from 'aws-cdk-lib';
import { Certificate, CertificateValidation } from 'aws-cdk-lib/aws-certificatemanager';
import { Distribution, PriceClass, ViewerProtocolPolicy } from 'aws-cdk-lib/aws-cloudfront';
import { S3BucketOrigin } from 'aws-cdk-lib/aws-cloudfront-origins';
import { AaaaRecord, ARecord, PublicHostedZone, RecordTarget } from 'aws-cdk-lib/aws-route53';
import { CloudFrontTarget } from 'aws-cdk-lib/aws-route53-targets';
import { BlockPublicAccess, Bucket } from 'aws-cdk-lib/aws-s3';
import { BucketDeployment, Source } from 'aws-cdk-lib/aws-s3-deployment';
import type { Construct } from 'constructs';

export interface SiteStackProps extends StackProps {
  /** On AWS, the certificate is issued only once this domain has been delegated to the new zone. */
  zoneName: string;
  /** Changes the pages, adds an error page and an IPv6 record, narrows the price class, and describes the zone. */
  updated: boolean;
}

/** A private bucket, served by CloudFront at www in a zone of its own. */
export class SiteStack extends Stack {
  constructor(scope: Construct, id: string, props: SiteStackProps) {
    super(scope, id, props);
    const { zoneName, updated } = props;
    const domainName = `www.${zoneName}`;

    const zone = new PublicHostedZone(this, 'Zone', { zoneName, comment: updated ? 'The public site' : undefined });
    const certificate = new Certificate(this, 'Certificate', {
      domainName,
      validation: CertificateValidation.fromDns(zone),
    });

    const pages = new Bucket(this, 'Pages', {
      blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
      enforceSSL: true,
      removalPolicy: RemovalPolicy.DESTROY,
      autoDeleteObjects: true,
    });

    const distribution = new Distribution(this, 'Distribution', {
      certificate,
      domainNames: [domainName],
      defaultRootObject: 'index.html',
      defaultBehavior: {
        origin: S3BucketOrigin.withOriginAccessControl(pages),
        viewerProtocolPolicy: ViewerProtocolPolicy.REDIRECT_TO_HTTPS,
      },
      ...(updated && {
        priceClass: PriceClass.PRICE_CLASS_100,
        errorResponses: [{ httpStatus: 403, responseHttpStatus: 404, responsePagePath: '/404.html' }],
      }),
    });

    new BucketDeployment(this, 'Upload', {
      sources: [Source.asset(join(__dirname, updated ? 'pages-updated' : 'pages'))],
      destinationBucket: pages,
      // Each upload invalidates its cache.
      distribution,
    });

    const record = { zone, recordName: domainName, target: RecordTarget.fromAlias(new CloudFrontTarget(distribution)) };
    new ARecord(this, 'Ipv4', record);
    if (updated) new AaaaRecord(this, 'Ipv6', record);

    new CfnOutput(this, 'BucketName', { value: pages.bucketName });
    new CfnOutput(this, 'CertificateArn', { value: certificate.certificateArn });
    new CfnOutput(this, 'DistributionId', { value: distribution.distributionId });
    new CfnOutput(this, 'DistributionDomain', { value: distribution.distributionDomainName });
    new CfnOutput(this, 'ZoneId', { value: zone.hostedZoneId });
  }
}
