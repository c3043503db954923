import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App } from 'aws-cdk-lib';
import type { ControlPlaneProps } from '../../infra/options';
import { controlPlaneStack } from '../../infra/stack';

export const ACCOUNT = '111122223333';
export const REGION = 'eu-west-2';

/** The control plane's resources, with each intrinsic replaced by what AWS would make of it. */
export class Synthesized {
  readonly resources: Record<string, any>;
  readonly outputs: Record<string, any>;
  /** As CloudFormation is given it. */
  readonly template: object;
  private readonly raw: Record<string, any>;

  constructor(context: ControlPlaneProps = {}) {
    const outdir = mkdtempSync(join(tmpdir(), 'cdkwave-test-'));
    Object.assign(process.env, { CDK_DEFAULT_ACCOUNT: ACCOUNT, CDK_DEFAULT_REGION: REGION, CDK_VALIDATION: 'false' });
    try {
      const app = new App({ outdir, context });
      const { artifactId } = controlPlaneStack(app);
      const { template } = app.synth().getStackArtifact(artifactId);
      this.template = template;
      this.raw = template.Resources;
      this.resources = this.resolve(template.Resources);
      this.outputs = this.resolve(template.Outputs);
    } finally {
      rmSync(outdir, { recursive: true });
    }
  }

  /** The logical id of a construct, by its path under `ControlPlane` with no slashes: `StorageRuns`. */
  id(path: string): string {
    const id = Object.keys(this.raw).find((id) => new RegExp(`^ControlPlane${path}[0-9A-F]{8}$`).test(id));
    if (!id) throw new Error(`No resource at ${path}.`);
    return id;
  }

  at(path: string) {
    return this.resources[this.id(path)];
  }

  ofType(type: string) {
    return Object.values(this.resources).filter(({ Type }) => Type === type);
  }

  nameOf(id: string): string {
    const { FunctionName, StateMachineName, ManagedPolicyName } = this.raw[id].Properties;
    return (
      FunctionName ?? StateMachineName ?? (ManagedPolicyName && this.resolve(ManagedPolicyName)) ?? id.toLowerCase()
    );
  }

  arnOf(id: string): string {
    const { Type, Properties = {} } = this.raw[id];
    const name = this.nameOf(id);
    const arns: Record<string, string> = {
      'AWS::S3::Bucket': `s3:::${name}`,
      'AWS::SNS::Topic': `sns:${REGION}:${ACCOUNT}:${name}`,
      'AWS::KMS::Key': `kms:${REGION}:${ACCOUNT}:key/${name}`,
      'AWS::IAM::Role': `iam::${ACCOUNT}:role${Properties.Path ?? '/'}${name}`,
      'AWS::IAM::ManagedPolicy': `iam::${ACCOUNT}:policy${Properties.Path ?? '/'}${name}`,
      'AWS::Lambda::Function': `lambda:${REGION}:${ACCOUNT}:function:${name}`,
      'AWS::Logs::LogGroup': `logs:${REGION}:${ACCOUNT}:log-group:${name}:*`,
      'AWS::StepFunctions::StateMachine': `states:${REGION}:${ACCOUNT}:stateMachine:${name}`,
    };
    return `arn:aws:${arns[Type]}`;
  }

  private ref(id: string): string {
    const pseudo: Record<string, string> = {
      'AWS::Partition': 'aws',
      'AWS::URLSuffix': 'amazonaws.com',
      'AWS::StackId': `arn:aws:cloudformation:${REGION}:${ACCOUNT}:stack/cdkwave/1234`,
    };
    return (
      pseudo[id] ?? (/StateMachine|ManagedPolicy|Topic/.test(this.raw[id].Type) ? this.arnOf(id) : this.nameOf(id))
    );
  }

  private resolve(node: any): any {
    if (typeof node !== 'object' || node === null) return node;
    if (Array.isArray(node)) return node.map((item) => this.resolve(item));
    const inner: any = Object.fromEntries(Object.entries(node).map(([key, value]) => [key, this.resolve(value)]));
    if (inner.Ref) return this.ref(inner.Ref);
    if (inner['Fn::GetAtt']) return this.arnOf(inner['Fn::GetAtt'][0]);
    if (inner['Fn::Join']) return inner['Fn::Join'][1].join(inner['Fn::Join'][0]);
    if (inner['Fn::Split']) return inner['Fn::Split'][1].split(inner['Fn::Split'][0]);
    if (inner['Fn::Select']) return inner['Fn::Select'][1][inner['Fn::Select'][0]];
    return inner;
  }
}
