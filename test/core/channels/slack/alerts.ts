import type { Alert } from '../../../../core/channels/alert-view.ts';
import type { Member } from '../../../../core/model/alert.ts';
import type { Approval } from '../../../../core/model/remedy.ts';

export const NOON = Date.UTC(2026, 5, 1, 12);

export const member = (index: number, more: Partial<Member> = {}): Member => ({
  region: 'eu-west-1',
  instanceId: `i-${index.toString(16).padStart(17, '0')}`,
  name: `web-${index}`,
  joinedAt: NOON,
  ...more,
});

export const alertOf = (members: Member[], more: Partial<Alert> = {}): Alert => ({
  id: 'group',
  accountId: '123456789012',
  homeRegion: 'eu-west-1',
  cause: { topic: 'outdated' },
  members,
  decisions: [],
  ...more,
});

export const approvalOf = (more: Partial<Approval> = {}): Approval => ({
  id: 'a'.repeat(24),
  version: 1,
  action: 'run',
  teams: [null],
  approvers: [{ kind: 'slack', id: 'U0ALICE' }],
  state: 'running',
  createdAt: NOON,
  updatedAt: NOON,
  validUntil: NOON,
  total: 30,
  wave: { number: 1, from: 0, to: 1 },
  counts: { done: 0, skipped: 0, failed: 0 },
  stores: { waiting: 0, written: 0, dropped: 0 },
  remarks: [],
  ...more,
});
