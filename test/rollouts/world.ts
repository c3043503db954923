import { applyPatch } from 'fast-json-patch';
import { specOf } from '../../lambdas/providers/spec';
import { resource } from '../support/apps';
import { type Ending, type Fault, Simulation } from '../support/simulation';
import { refusal } from '../support/simulation/refusal';
import { FakeAutoScaling } from './fake-auto-scaling';
import { FakeCodeDeploy } from './fake-code-deploy';

// Aliases have their real provider here, and every other type goes through Cloud Control's.
jest.mock('../support/simulation/providers', () => ({
  simulatedProviders() {
    const cloudControl = require('../../lambdas/providers/cloud-control').cloudControl();
    const { Providers } = require('../../lambdas/providers/registry');
    const { alias } = require('../../lambdas/providers/lambda/alias');
    return new Providers([alias], { cloudControl, customResources: cloudControl });
  },
}));

export const GROUP = 'AWS::AutoScaling::AutoScalingGroup';
/** Its create is refused. */
export const broken = (DependsOn: string) =>
  resource('AWS::Lambda::Alias')({ FunctionName: 'missing', Name: 'broken', FunctionVersion: '1' }, { DependsOn });

/** A simulation with CodeDeploy, Auto Scaling, and a Cloud Control that keeps whatever it is given. */
export class World extends Simulation {
  /** What Cloud Control has, by identifier. */
  readonly models = new Map<string, any>();
  readonly codeDeploy = new FakeCodeDeploy(() => this.clock.now());
  readonly autoScaling = new FakeAutoScaling(
    () => this.clock.now(),
    () => this.only(),
  );
  /** Whether Cloud Control refuses to delete this. */
  isProtected: (model: any) => boolean = () => false;

  constructor() {
    super();
    const fakes = { ...this.codeDeploy.commands, ...this.autoScaling.commands, ...this.cloudControl() };
    for (const [name, answer] of Object.entries(fakes))
      this.cloud.sdk[name] = (input) => (this.advance(), answer(input));
  }

  advance() {
    this.codeDeploy.advance();
    this.autoScaling.advance();
  }

  async pass(ms: number) {
    for (const part of [ms / 2, ms / 2]) {
      await this.clock.until(this.clock.sleep(part));
      this.advance();
    }
  }

  /** The first resource that Cloud Control has. */
  only() {
    return [...this.models.values()][0];
  }

  /** Gives one fault to the next call of this name. */
  failOnce(call: string, fault: Fault) {
    this.faultAt = ({ name }) => name === `aws ${call}` && ((this.faultAt = () => undefined), fault);
  }

  cancelWhen(isDue: () => boolean) {
    this.faultAt = ({ runId }) => {
      if (!isDue()) return;
      this.cancel(runId);
      this.faultAt = () => undefined;
    };
  }

  private cloudControl() {
    const model = (id: string) => {
      if (!this.models.has(id)) throw refusal('ResourceNotFoundException', `${id} was not found.`);
      return this.models.get(id);
    };
    const succeeded = (Identifier: string) => ({ ProgressEvent: { OperationStatus: 'SUCCESS', Identifier } });
    return {
      DescribeTypeCommand: ({ TypeName }: any) => {
        const { properties, identifier, attributes } = specOf(TypeName)!;
        const schema = {
          properties: Object.fromEntries([...properties, ...attributes].map((name) => [name, {}])),
          additionalProperties: false,
          primaryIdentifier: identifier.map((name) => `/properties/${name}`),
          handlers: { create: {}, read: {}, update: {}, delete: {} },
        };
        return { Schema: JSON.stringify(schema), ProvisioningType: 'FULLY_MUTABLE' };
      },
      GetResourceCommand: ({ Identifier }: any) => ({
        ResourceDescription: { Identifier, Properties: JSON.stringify(model(Identifier)) },
      }),
      CreateResourceCommand: ({ TypeName, DesiredState }: any) => {
        const made = JSON.parse(DesiredState);
        const id = (made[specOf(TypeName)!.identifier[0]!] ??= `id-${this.models.size}`);
        this.models.set(id, made);
        if (TypeName === GROUP)
          this.autoScaling.instances = Array(Number(made.DesiredCapacity ?? 0)).fill(made.LaunchTemplate?.Version);
        return succeeded(id);
      },
      UpdateResourceCommand: ({ Identifier, PatchDocument }: any) => {
        applyPatch(model(Identifier), JSON.parse(PatchDocument), true);
        return succeeded(Identifier);
      },
      DeleteResourceCommand: ({ Identifier }: any) => {
        const refused = { OperationStatus: 'FAILED', ErrorCode: 'InvalidRequest', StatusMessage: 'It is protected.' };
        if (this.isProtected(model(Identifier))) return { ProgressEvent: refused };
        this.models.delete(Identifier);
        return succeeded(Identifier);
      },
    };
  }
}

export const notesOf = ({ events }: Ending) => [
  ...new Set(events.filter(({ eventType }) => eventType === 'NOTE').map(({ message }) => message)),
];

export const FAULTS: Fault[] = [{ die: 'before' }, { die: 'after' }, { answer: 'lost' }, { answer: 'throttled' }];
