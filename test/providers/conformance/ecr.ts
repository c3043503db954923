import { type Row, TAGS } from '../../support/conformance';
import { allow } from '../life-cycle-tools';

const keeping = (countNumber: number) => {
  const selection = { tagStatus: 'any', countType: 'imageCountMoreThan', countNumber };
  return {
    LifecyclePolicyText: JSON.stringify({ rules: [{ rulePriority: 1, selection, action: { type: 'expire' } }] }),
  };
};

export const rows: Row[] = [
  {
    type: 'AWS::ECR::Repository',
    unread: { EmptyOnDelete: 'It is sent only with the delete.' },
    setUp: () => ({
      create: {
        EmptyOnDelete: true,
        ImageScanningConfiguration: { ScanOnPush: true },
        LifecyclePolicy: keeping(5),
        Tags: TAGS.create,
      },
      update: {
        ImageTagMutability: 'IMMUTABLE',
        LifecyclePolicy: keeping(9),
        RepositoryPolicyText: allow('ecr:BatchGetImage', { Principal: { Service: 'lambda.amazonaws.com' } }),
        Tags: TAGS.update,
      },
      remove: {
        ImageScanningConfiguration: { ScanOnPush: false },
        ImageTagMutability: 'MUTABLE',
        LifecyclePolicy: undefined,
        RepositoryPolicyText: undefined,
        Tags: undefined,
      },
    }),
  },
];
