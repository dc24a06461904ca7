// Was the user data changed after launch to something that its source did not ask for?
import type { Check } from '../check.ts';
import { onInstances } from '../words.ts';
import { storedEdit } from './edits.ts';
import { gatherEdits } from './gather.ts';
import { acceptEdit, judgeEdit } from './judge.ts';

export const edit: Check = {
  name: 'edit',
  subject: 'userData',
  topics: {
    modified: {
      icon: '🔴',
      headline: (count) => `User data was modified ${onInstances(count)}`,
      pastHeadline: (count) => `user data was modified ${onInstances(count)}`,
      consequence: 'Check that the change was meant.',
      gravity: 10,
      alerts: 'at-once',
      security: true,
      showsDesired: true,
      describeAccept(knowledge) {
        const movesBaseline = knowledge.some(
          (each) =>
            each.userData.desired?.kind === 'baseline' &&
            judgeEdit(each)?.change?.hash === storedEdit(each)?.to,
        );
        const baseline = movesBaseline ? 'What it holds now becomes its baseline. ' : '';
        return `${baseline}This edit and any before it are not reported again. A later edit is.`;
      },
      whenCritical: {
        headline: (count) => `Critical: user data was modified ${onInstances(count)}`,
        pastHeadline: (count) => `critical user data change ${onInstances(count)}`,
        consequence:
          'It can run as root at boot. If nobody expected it, treat it as a security incident. Reverting it does not close this alert. Accepting it does.',
      },
    },
  },
  gather: gatherEdits,
  judge: judgeEdit,
  accept: acceptEdit,
};
