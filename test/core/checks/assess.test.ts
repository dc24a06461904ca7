import { describe, expect, it } from 'vitest';
import { assess } from '../../../core/checks/assess.ts';

const [A, B, C] = ['a', 'b', 'c'].map((digit) => digit.repeat(64));
const NOW = 1_000_000;

const track = ({ desired, ran, ...more }) => ({
  watches: [],
  matches: {},
  desired: desired && { source: 'web', kind: 'published', version: '1', hash: desired },
  ran: typeof ran === 'string' ? { evidence: 'receipt', hash: ran } : ran,
  ...more,
});

const knowing = ({ stored, changes = [], writes = [], readProblem, script, ...userData }) => ({
  stored: { hash: stored, timing: 'once' },
  firstSeenAt: 0,
  readProblem,
  changes,
  writes,
  userData: track(userData),
  script: script && track(script),
});

const edit = (to, more) => ({ from: A, to, seenAt: 5000, critical: false, wanted: false, ...more });
const tried = (hash, outcome, deadline = 0) => ({ approvalId: 'x', hash, outcome, at: 1, deadline });
const write = (at, lookedAt) => ({ id: `w${at}`, at, lookedAt, actor: { name: 'mallory' } });

it.each([
  ['unknown', 'a read failed', { desired: A, stored: A, readProblem: 'Denied.' }],
  [
    'unknown',
    'desired is missing, even after an edit',
    { desired: A, stored: C, changes: [edit(C)], problem: { source: 'web', why: 'Gone.' } },
  ],
  ['unknown', 'the source is lost', { desired: A, stored: A, sourceLost: true }],
  ['unmanaged', 'nothing is desired', { stored: A }],
  ['modified', 'it was edited', { desired: A, stored: C, ran: A, changes: [edit(C)] }],
  [
    'modified',
    'it was edited and our run failed',
    { desired: B, stored: C, changes: [edit(C)], attempt: tried(B, 'failed') },
  ],
  [
    'modified',
    'a critical edit was reverted',
    { desired: A, stored: A, changes: [edit(C, { critical: true }), edit(A, { from: C, wanted: true })] },
  ],
  [
    'modified',
    'two writes came with no look between',
    { desired: A, stored: A, writes: [write(10_000), write(20_000)] },
  ],
  [
    'in-sync',
    'we looked between two writes',
    { desired: A, stored: A, writes: [write(10_000, 70_000), write(90_000)] },
  ],
  [
    'in-sync',
    'a reverted critical edit was accepted',
    { desired: A, stored: A, changes: [edit(C, { critical: true, accepted: true })] },
  ],
  ['failed', 'our run failed', { desired: B, stored: A, ran: B, attempt: tried(B, 'failed') }],
  ['failed', 'our run never started', { desired: B, stored: A, ran: A, attempt: tried(B, 'not-started') }],
  ['failed', 'our run never reported', { desired: B, stored: A, ran: A, attempt: tried(B, 'started') }],
  [
    'outdated',
    'our run is under way',
    { desired: B, stored: A, ran: A, attempt: tried(B, 'started', NOW + 1) },
  ],
  ['outdated', 'an earlier version failed', { desired: C, stored: A, ran: B, attempt: tried(B, 'failed') }],
  ['patched', 'desired ran but is not stored', { desired: B, stored: A, ran: B }],
  ['outdated', 'it was patched, then desired moved on', { desired: C, stored: A, ran: B }],
  [
    'outdated',
    'it was changed to a version that was desired then',
    { desired: C, stored: B, changes: [edit(B, { wanted: true })] },
  ],
  ['not-run', 'desired is stored and something else ran', { desired: B, stored: B, ran: A }],
  ['not-run', 'desired went A, B, A and B ran between', { desired: A, stored: A, ran: B }],
  [
    'not-run',
    'CloudTrail shows a change after first boot',
    { desired: B, stored: B, ran: { evidence: 'cloudtrail' } },
  ],
  ['in-sync', 'what ran is not known', { desired: A, stored: A }],
  [
    'in-sync',
    'the root volume was replaced',
    { desired: A, stored: A, ran: { evidence: 'new-root-volume' } },
  ],
  [
    'in-sync',
    'stored and ran are equivalent to desired',
    { desired: B, stored: A, ran: A, matches: { [A]: true } },
  ],
  ['outdated', "a bootstrap's script moved on", { desired: A, stored: A, script: { desired: C, ran: B } }],
  [
    'modified',
    'a bootstrap was edited and its script moved on',
    { desired: A, stored: C, changes: [edit(C)], script: { desired: C, ran: B } },
  ],
])('is %s when %s', (status, _, facts) => {
  expect(assess(knowing(facts), NOW).status).toBe(status);
});

describe('an acceptance', () => {
  const accepted = { by: 'alice', at: 0, stored: A, desired: B };

  it('does not cover a later failure', () => {
    expect(assess(knowing({ desired: B, stored: A, accepted }), NOW).accepted).toBe(true);
    expect(
      assess(knowing({ desired: B, stored: A, accepted, attempt: tried(B, 'failed') }), NOW).accepted,
    ).toBe(false);
  });

  it("of the user data does not hide its script's drift", () => {
    const facts = { desired: B, stored: A, accepted, script: { desired: C, ran: B } };
    expect(assess(knowing(facts), NOW)).toMatchObject({
      subject: 'script',
      status: 'outdated',
      accepted: false,
    });
  });
});
