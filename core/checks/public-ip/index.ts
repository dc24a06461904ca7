// Has a stop released the public IP of an instance that Terraform manages?
import * as z from 'zod';
import { counted } from '../../model/plural.ts';
import { type Check, factsOf } from '../check.ts';

const facts = factsOf('public-ip', z.object({ releasedAt: z.number() }));

const RISK =
  'Stopping released an auto-assigned public IP. If its Terraform code sets associate_public_ip_address, the next plan may replace the instance. Start it before you apply, or add that argument to ignore_changes.';

export const publicIp: Check = {
  name: 'public-ip',
  topics: {
    // Only the Terraform code says whether there is a risk, and we cannot read that, so this is a note.
    'public-ip-lost': {
      icon: '🔵',
      headline: (count) => `Terraform may replace ${counted(count, 'stopped instance')}`,
      pastHeadline: (count) => `the risk of Terraform replacing ${counted(count, 'stopped instance')}`,
      consequence: RISK,
      gravity: 60,
      alerts: 'never',
    },
  },

  async gather(knowledge, { instance, previous, now }) {
    if (instance.state !== 'stopping' && instance.state !== 'stopped')
      return facts.write(knowledge, undefined);
    const address = knowledge.userData.desired?.address ?? knowledge.script?.desired?.address;
    const justReleased = previous.instance?.hasAutoPublicIp && !instance.hasAutoPublicIp;
    return address && justReleased ? facts.write(knowledge, { releasedAt: now }) : knowledge;
  },

  judge: (knowledge) => facts.read(knowledge) && { status: 'public-ip-lost', reason: RISK },
};
