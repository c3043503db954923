import { AddUserToGroupCommand, IAMClient, paginateGetGroup, RemoveUserFromGroupCommand } from '@aws-sdk/client-iam';
import * as z from 'zod';
import { memberships } from '../shared/memberships';
import { listAll } from '../shared/pages';
import { text, textList } from '../shared/schema';
import { IAM_RETRY, unlessMissing } from './api';

const schema = z.strictObject({ GroupName: text, Users: textList });

export const userToGroupAddition = memberships<z.infer<typeof schema>>({
  type: 'AWS::IAM::UserToGroupAddition',
  schema,
  retry: IAM_RETRY,
  holderOf: ({ GroupName }) => GroupName,
  membersOf: ({ Users }) => Users,
  propertiesOf: (GroupName, Users) => ({ GroupName, Users }),
  // IAM ignores the case of names.
  slot: (group, user) => `group-member:${group}|${user}`.toLowerCase(),

  async among({ aws }, GroupName, users) {
    const pages = paginateGetGroup({ client: aws.client(IAMClient) }, { GroupName });
    const live = (await unlessMissing(listAll(pages, (page) => page.Users))) ?? [];
    return users.filter((user) => live.some(({ UserName }) => UserName?.toLowerCase() === user.toLowerCase()));
  },

  add: ({ aws }, GroupName, UserName) => aws.client(IAMClient).send(new AddUserToGroupCommand({ GroupName, UserName })),

  remove: ({ aws }, GroupName, UserName) =>
    unlessMissing(aws.client(IAMClient).send(new RemoveUserFromGroupCommand({ GroupName, UserName }))),
});
