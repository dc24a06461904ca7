import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Message } from '../../../../core/channels/slack/blocks.ts';
import { renderAlert, renderNewcomers } from '../../../../core/channels/slack/messages/alert.ts';
import {
  renderApproval,
  renderFailure,
  renderPrompt,
} from '../../../../core/channels/slack/messages/approval.ts';
import { renderOverview } from '../../../../core/channels/slack/messages/overview.ts';
import { MAX_BLOCKS_LENGTH } from '../../../../core/channels/slack/messages/size.ts';
import { TOPIC_NAMES } from '../../../../core/checks/index.ts';
import { leavingReasonSchema } from '../../../../core/model/alert.ts';
import { actionSchema, approvalStateSchema, REMEDIES } from '../../../../core/model/remedy.ts';
import { textsIn } from '../../../../sandbox/slack/blocks.ts';
import { refusal } from '../../../../sandbox/slack/limits.ts';
import { alertOf, approvalOf, member, NOON } from './alerts.ts';

const RUNS = { seed: 5, numRuns: 100 };

const MARKUP = [
  '<!channel>',
  '<@U0BOSS>',
  '<https://example.com|x>',
  '```',
  '`',
  '&',
  '"\\',
  '\n',
  ' ',
  '😀',
  '\ud83d',
  '\u202e',
  '*',
];
const piece = fc.oneof(fc.constantFrom(...MARKUP), fc.string({ unit: 'binary', maxLength: 5 }));
const text = fc
  .tuple(fc.array(piece, { maxLength: 4 }), fc.constantFrom(1, 1, 40, 700))
  .map(([pieces, times]) => pieces.join('').repeat(times));
const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined });
const many = <T>(value: fc.Arbitrary<T>, maxLength = 8) => fc.array(value, { maxLength, size: 'max' });
const count = fc.nat(10_000);

const cause = fc.record({
  topic: fc.constantFrom(...TOPIC_NAMES),
  critical: fc.boolean(),
  team: maybe(text),
  release: maybe(text),
  source: maybe(text),
  version: maybe(text),
  reason: maybe(text),
});

const left = maybe(
  fc.record({ at: fc.constant(NOON), outcome: fc.constantFrom(...leavingReasonSchema.options) }),
);
const members = fc
  .array(fc.record({ name: maybe(text), left }), { minLength: 1, maxLength: 12, size: 'max' })
  .map((all) => all.map((more, index) => member(index, { ...more, region: `ap-southeast-${index}` })));

const evidence = fc.record({
  instance: text.map((name) => member(0, { name })),
  subject: fc.constantFrom('userData', 'script'),
  reason: text,
  reasonVaries: fc.boolean(),
  desired: fc.record({
    kind: fc.constant('s3'),
    hash: fc.constant(''),
    source: text,
    version: text,
    release: maybe(text),
    publishedBy: text,
  }),
  change: fc.record({ at: fc.constant(NOON), actor: maybe(fc.record({ name: text, tool: text })) }),
  otherActors: count,
  varies: fc.boolean(),
});

const alert = fc
  .record({ cause, members, evidence: maybe(evidence), decisions: many(fc.record({ by: text })) })
  .map((parts) => alertOf(parts.members, parts));

const approval = fc
  .record({
    id: fc.stringMatching(/^[0-9a-f]{24}$/),
    action: fc.constantFrom(...actionSchema.options),
    state: fc.constantFrom(...approvalStateSchema.options),
    approvers: many(fc.record({ kind: fc.constantFrom('iam', 'rule'), id: text, name: maybe(text) })),
    stop: maybe(fc.record({ as: fc.constant('halted'), why: text })),
    remarks: many(fc.record({ about: text, why: text, failed: fc.boolean() }), 20),
    detail: maybe(text),
  })
  .map(approvalOf);

const choice = fc.record({
  label: text.map((label) => `Run ${label}`),
  cost: text.map((cost) => `Costs ${cost}`),
  warnings: many(text),
  recommended: fc.boolean(),
  count,
  instanceIds: fc.constant(Array.from({ length: 10 }, (_, index) => member(index).instanceId)),
  manifestId: maybe(fc.constant('b'.repeat(24))),
});

const mentions = fc
  .constantFrom(0, 200)
  .map((length) => Array.from({ length }, (_, index) => `U0ONCALL${index}`));

const details = fc.record({
  mentions,
  difference: fc.record({
    added: count,
    removed: count,
    secretsOnly: fc.boolean(),
    timing: text,
    content: maybe(
      fc.record({
        reasons: many(text),
        changedKeys: many(text),
        diff: many(text, 50).map((lines) => lines.join('\n')),
      }),
    ),
  }),
  choices: fc.record({
    offered: fc.tuple(...actionSchema.options.map((action) => choice.map((each) => ({ ...each, action })))),
    missing: many(fc.record({ remedy: fc.constantFrom(...REMEDIES), why: text }), 20),
    advice: many(text),
    unreadable: maybe(fc.record({ count, why: text })),
    underWay: many(approval, 4),
    secondApprover: fc.boolean(),
    hasButtons: fc.boolean(),
  }),
});

const OUR_MARKUP = /<(@U0ONCALL\d+|!date\^[^<>]+|https:\/\/[\w-]+\.console\.aws\.amazon\.com\/[^<>]+)>/g;

function expectSound(message: Message) {
  expect(refusal(message, { isUpdate: true })).toBeUndefined();
  expect(JSON.stringify(message.blocks).length).toBeLessThanOrEqual(MAX_BLOCKS_LENGTH);
  for (const shown of [message.text, ...textsIn(message.blocks)]) {
    expect(shown.replace(OUR_MARKUP, '')).not.toMatch(/[<>\u202e]/);
    expect(shown.isWellFormed()).toBe(true);
  }
  for (const block of message.blocks) {
    const shown = block.type === 'section' ? textsIn(block).join('\n') : '';
    const fences = shown.split('\n').filter((line) => line.includes('```'));
    expect([[], ['```', '```']]).toContainEqual(fences);
  }
}

test('an alert stays within the limits, and its users’ text stays text', () => {
  fc.assert(
    fc.property(alert, details, (alert, details) => {
      expectSound(renderAlert(alert, details));
      expectSound(renderNewcomers(alert, alert.members, details.mentions));
    }),
    RUNS,
  );
});

test('an approval stays within the limits, and its users’ text stays text', () => {
  fc.assert(
    fc.property(approval, mentions, fc.boolean(), (approval, mentions, hasButtons) => {
      const where = { accountId: '123456789012', homeRegion: 'eu-west-1', hasButtons };
      expectSound(renderApproval(approval, where, mentions));
      expectSound(renderPrompt(approval, mentions));
      expectSound(renderFailure(approval, mentions));
    }),
    RUNS,
  );
});

test('a summary or digest stays within the limits, and its users’ text stays text', () => {
  const entry = fc.record({
    cause,
    open: count,
    since: fc.constant(NOON),
    example: text,
    isScript: fc.boolean(),
  });
  fc.assert(
    fc.property(text, many(entry, 40), (lead, entries) => {
      expectSound(
        renderOverview({
          kind: 'digest',
          at: NOON,
          title: 'Open',
          lead,
          entries,
          accountId: '123456789012',
          homeRegion: 'eu-west-1',
        }),
      );
    }),
    RUNS,
  );
});
