// Is the desired user data stored on the instance, and has it run?
import type { Check } from '../check.ts';
import { describeStoredAccept, onInstances, trackTopics } from '../words.ts';
import { acceptUserData } from './accept.ts';
import { gatherUserData } from './gather.ts';
import { judgeUserData } from './judge.ts';

export const userData: Check = {
  name: 'user-data',
  subject: 'userData',
  topics: {
    ...trackTopics('user data', 'user data', describeStoredAccept),
    'not-run': {
      icon: '🟠',
      headline: (count) => `New user data has not run ${onInstances(count)}`,
      pastHeadline: (count) => `new user data had not run ${onInstances(count)}`,
      consequence:
        'The desired version is stored, but user data runs only at first boot, so a restart will not apply it.',
      gravity: 30,
      alerts: 'after-grace',
      selfEvident: true,
      showsDesired: true,
      describeAccept: describeStoredAccept,
    },
  },
  gather: gatherUserData,
  judge: judgeUserData,
  accept: acceptUserData,
};
