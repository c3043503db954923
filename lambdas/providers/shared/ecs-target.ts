import * as z from 'zod';
import { flag, number, partial, text } from './schema';

/** The fields of `EcsParameters` that an event rule's target and a schedule's spell alike. */
export const ecsTaskFields = {
  CapacityProviderStrategy: z.array(partial({ Base: number, CapacityProvider: text, Weight: number })),
  EnableECSManagedTags: flag,
  EnableExecuteCommand: flag,
  Group: text,
  LaunchType: text,
  PlacementConstraints: z.array(partial({ Expression: text, Type: text })),
  PlatformVersion: text,
  PropagateTags: text,
  ReferenceId: text,
  TaskCount: number,
  TaskDefinitionArn: text,
};
