import { compact, memoize, omitBy, uniqBy } from 'es-toolkit';
import type { Rule } from '../../model/config/remedies.ts';
import type { Desired } from '../../model/knowledge.ts';
import type { Target } from '../../model/remedy.ts';
import type { Row } from '../../model/row.ts';
import { subjectTrack } from '../../remedies/needs.ts';
import type { HeldVersion } from '../../store/holds.ts';
import {
  type Ledger,
  type LedgerEntry,
  listLedgers,
  putLedger,
  readVersionLedger,
  type VersionLedger,
  versionKey,
} from '../../store/ledger.ts';
import type { Service } from '../../store/service.ts';
import type { TransactItem } from '../../store/table.ts';

/** What rules have done about one instance's desired version. */
export interface RuleHistory {
  /** This rule's ledger for the content and, if there is a release, for that. Its cap holds for each. */
  own: Ledger[];
  /** What any rule has approved of this content, on this instance. */
  earlier: LedgerEntry[];
  /** The latest approvals that format 1 recorded for the version or its release. */
  formatOneApprovalIds: string[];
}

/** One rule's ledgers, each read once and edited in memory. */
export interface RuleLedgers {
  historyOf(row: Row, target: Target, version: HeldVersion): Promise<RuleHistory>;
  /** Counts the instances against the rule's cap. False, with nothing counted, if they do not all fit. */
  reserve(history: RuleHistory, instanceIds: string[], version: HeldVersion): boolean;
  /** How many ledgers have been edited. */
  editedCount(): number;
  /** The conditional writes that save the edits, with whatever was reserved put down to this approval. */
  writes(approvalId?: string): TransactItem[];
}

/** Stands for the approval in an entry until that approval has an id. */
const RESERVED = '';

/** The version under each id that format 1 may have used: today's, and the one that its alert was opened for. */
function versionIdsOf(row: Row): Desired[] {
  const { desired } = subjectTrack(row);
  const { source, version, release } = row.findings.drift?.cause ?? {};
  if (!desired) return [];
  const first =
    source === desired.source && version ? { ...desired, version, release } : { ...desired, release };
  return uniqBy([desired, first], (each) => `${each.version} ${each.release}`);
}

/** Format 1's entries for a rule, as entries of today. Only those under one of `keys` are known to be of `version`. */
function convert(
  old: VersionLedger[],
  rule: string,
  keys: string[],
  version: HeldVersion,
): Ledger['entries'] {
  const entries = old.flatMap(({ approved, round, latest }) =>
    Object.entries(approved)
      .filter(([, entry]) => entry.rule === rule && entry.round === round)
      .map(([instanceId, entry]) => {
        const { source, meaning } = keys.includes(entry.versionKey) ? version : { source: '', meaning: '' };
        return [instanceId, { approvalId: latest[rule] ?? 'unknown', at: 0, source, meaning }] as const;
      }),
  );
  return Object.fromEntries(entries);
}

function without(entries: Ledger['entries'], drop: (entry: LedgerEntry) => boolean): Ledger['entries'] {
  return omitBy(entries, drop) as Ledger['entries'];
}

/** Whether the instances fit under the cap. One that has been counted already takes no more room. */
export function hasRoom({ own }: RuleHistory, { maxInstances }: Rule, instanceIds: string[]): boolean {
  return own.every(({ entries }) => new Set([...Object.keys(entries), ...instanceIds]).size <= maxInstances);
}

export function openLedgers({ table }: Service, rule: Rule): RuleLedgers {
  const edited = new Set<Ledger>();
  const ledgersAbout = memoize((about: string) => listLedgers(table, about));
  const formatOneLedger = memoize((desired: Desired) => readVersionLedger(table, desired), {
    getCacheKey: (desired) => desired.release ?? versionKey(desired),
  });

  /** The rule's own ledger. One that does not exist yet starts with `inherited`. */
  async function ownLedger(about: string, inherited: Ledger['entries']): Promise<Ledger> {
    const all = await ledgersAbout(about);
    const saved = all.find((ledger) => ledger.rule === rule.name);
    if (saved) return saved;
    const ledger = { about, rule: rule.name, version: 0, entries: inherited };
    all.push(ledger);
    // Format 1's ledger can be found only by a version's id, which the next upload changes.
    if (Object.keys(inherited).length > 0) edited.add(ledger);
    return ledger;
  }

  /** Each new image comes with the same user data, so each has a cap of its own. */
  async function historyOfImage({ instance }: Row, { meaning, image }: HeldVersion): Promise<RuleHistory> {
    const about = `image#${meaning}#${image}`;
    const own = [await ownLedger(about, {})];
    const earlier = compact((await ledgersAbout(about)).map(({ entries }) => entries[instance.instanceId]));
    return { own, earlier, formatOneApprovalIds: [] };
  }

  async function historyOf(row: Row, target: Target, version: HeldVersion): Promise<RuleHistory> {
    if (target.group?.imageOnly) return historyOfImage(row, version);
    const { instanceId } = row.instance;
    const ids = versionIdsOf(row);
    const keys = ids.map(versionKey);
    const old = compact(await Promise.all(ids.map((desired) => formatOneLedger(desired))));
    const inherited = convert(old, rule.name, keys, version);
    const about = `content#${version.meaning}`;
    const own = [
      await ownLedger(
        about,
        without(inherited, ({ meaning }) => meaning !== version.meaning),
      ),
    ];
    if (version.release) {
      const nameWasReused = inherited[instanceId]?.meaning === '';
      const ledger = await ownLedger(`release#${version.release}`, nameWasReused ? {} : inherited);
      // A source that has other content under the same release name starts afresh.
      ledger.entries = without(
        ledger.entries,
        ({ source, meaning }) => source === version.source && meaning !== version.meaning,
      );
      own.push(ledger);
    }
    const ofOtherRules = old.flatMap(({ approved }) => {
      const other = approved[instanceId]?.rule;
      const entry =
        other === undefined || other === rule.name
          ? undefined
          : convert(old, other, keys, version)[instanceId];
      return entry?.meaning ? [entry] : [];
    });
    return {
      own,
      earlier: [
        ...compact((await ledgersAbout(about)).map(({ entries }) => entries[instanceId])),
        ...ofOtherRules,
      ],
      formatOneApprovalIds: old.flatMap(({ latest }) => Object.values(latest)),
    };
  }

  function reserve(
    history: RuleHistory,
    instanceIds: string[],
    { source, meaning, image }: HeldVersion,
  ): boolean {
    if (!hasRoom(history, rule, instanceIds)) return false;
    for (const ledger of history.own) {
      for (const id of instanceIds)
        ledger.entries[id] = { approvalId: RESERVED, at: Date.now(), source, meaning, image };
      edited.add(ledger);
    }
    return true;
  }

  function writes(approvalId?: string): TransactItem[] {
    return [...edited].map((ledger) => {
      const reserved = Object.values(ledger.entries).filter((entry) => entry.approvalId === RESERVED);
      for (const entry of reserved) entry.approvalId = approvalId ?? RESERVED;
      return putLedger(table, reserved.length > 0 ? { ...ledger, latestApprovalId: approvalId } : ledger);
    });
  }

  return { historyOf, reserve, editedCount: () => edited.size, writes };
}
