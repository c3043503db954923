import { loadAwsServiceSpecSync } from '@aws-cdk/aws-service-spec';

export const spec: any = loadAwsServiceSpecSync();

export const resourceOf = (type: string) => spec.lookup('resource', 'cloudFormationType', 'equals', type)[0];
