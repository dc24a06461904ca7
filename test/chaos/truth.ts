// What really happened in one history, as plain data. Times are on the sandbox's clock.
import { mapValues } from 'es-toolkit';
import type { Content } from './contents.ts';
import type { Button, ImageKind, Plan, SideTopic } from './plan.ts';

/**
 * The values that a fact may be taken to have. There are several mostly where the product could not have known.
 * Each case weakens the suite, so all of the model's are listed here:
 *
 * - Content was read and then overwritten, but not recorded: the read died with its function, or came too soon.
 * - A write, and a publication or retagging, fell between two looks, so their order was not seen. A later
 *   retagging never excuses a boothook.
 * - An instance was restarted or edited before it was first seen running, so what ran first cannot be proved.
 * - A boothook was booted between two looks, or a new root volume and a change came between them.
 * - SSM never accepted a prepared command, or its result could not be read for ten minutes.
 * - Stored or desired changed after the accepted or snoozed message was drawn, perhaps unseen.
 * - A critical finding was accepted while CloudTrail may not yet have shown a write.
 * - The content does not decode, or repeats a boothook that was there, so `modified` may be critical or not.
 * - An edit was accepted, or drift lies behind an edit or an `unknown`. The status is that of either, and the drift
 *   may have an alert of its own.
 * - An `unknown` was accepted, and a fault can give it another reason, which alerts again.
 * - An accept, a snooze or a halt came within `RACE` before an effect, which may have passed the gate already.
 * - A read of a console met a fault, or the instance stopped before its verdict, so the boot may stay `unknown`.
 * - An instance whose boot failed is gone or has since run a good script, so its alert may have closed.
 * - A failure in another account is over a day old, so a rule may go on.
 * - AWS replaced a member before the product could next read the refresh's progress, and so cancel it.
 */
export type Possible<T> = T[];
export const EITHER = [true, false];
export const isCertain = (possible: Possible<boolean>) => !possible.includes(false);

/** What an alert's heading says. `critical` stands for a `modified` that is. */
export type Topic = 'critical' | 'modified' | 'failed' | 'outdated' | 'not-run' | SideTopic;

/** Nothing is ever published to `missing`, and to a member `unshared` must be no different. */
export type SourceName = 'main' | 'other' | 'missing' | 'unshared';

export interface Version {
  at: number;
  /** Absent while the source is deleted or denied. */
  content?: Content;
  release?: string;
  /** What a cap and a Cancel belong to: the source and the content's meaning, or a whole release. */
  changeId?: string;
  /** Only a launch template's version has one. */
  image?: string;
}

/** How a first boot goes, if nothing stops it. */
export interface Boot {
  outcome: 'succeeded' | 'failed' | 'ignored';
  durationMs: number;
}

export interface Write {
  at: number;
  content: Content;
  byProduct: boolean;
}

/** A script that the product got ready to send. */
export interface Attempt {
  at: number;
  approvalId: string;
  /** When SSM accepted a command for it. */
  sent: number[];
  /** Faults kept SSM's answer from the product for as long as it waits for one. */
  outcomeHidden: boolean;
}

/** The fields of the product's row that the checks read. */
export interface Row {
  version: number;
  instance: { instanceId: string; account?: string; state: string };
  assessment: { status: string; reason: string; critical: boolean; accepted: boolean };
  knowledge: {
    stored?: { hash: string };
    readProblem?: string;
    userData: { desired?: { source: string; hash: string } };
  };
  findings: { drift?: object };
  lease?: object;
  ended?: { as: string };
}

/** The fields of the boot and image checks' facts that are compared with the truth. */
export interface Facts {
  boot?: { verdict?: { outcome: string }; overdue?: boolean; contents: { userData: string | null } };
  image?: { id: string; desired?: { id?: string } };
}

/** A row as the product saved it. */
export interface Save {
  at: number;
  row: Row;
  facts: Facts;
  /** The decision that the same transaction wrote to the instance's history. */
  decision?: 'accept' | 'snooze';
}

export interface StateChange {
  at: number;
  state: string;
  byProduct: boolean;
}

export interface Machine {
  id: string;
  account: string;
  region: string;
  launchedAt: number;
  launchedWith: Content;
  image: string;
  /** For a group's member, the number of the template version that launched it. */
  templateVersion?: number;
  /** What its tag or its group has named. No source: it has only a baseline. */
  sources: { at: number; source?: SourceName }[];
  states: StateChange[];
  writes: Write[];
  rootReplacements: { at: number }[];
  /** When EC2 answered the product's reads of the user data. */
  reads: { at: number }[];
  attempts: Attempt[];
  saves: Save[];
  /** The names of the scripts that the guest has logged, one to a line. */
  guestLog?: string;
  /** A read of its console met a fault. */
  consoleFailed?: boolean;
  revokedAt?: number;
  leftRuleAt?: number;
  excludedAt?: number;
  readsDeniedAt?: number;
  lacksCapacity?: boolean;
}

export interface Target {
  instanceId: string;
  fingerprint: string;
  source?: string;
  desiredHash?: string;
  storedHash?: string;
  image?: string;
  group?: { version: string; imageOnly?: boolean };
}

/** What one button, or one decision of a rule, covers. */
export interface Manifest {
  action: Button;
  createdAt: number;
  targets: Target[];
}

/** A press of an approving button by someone entitled to. */
export interface Press {
  at: number;
  approvalId: string;
  user: string;
  /** What the message was about, and all that it said. */
  topic: Topic;
  text: string;
}

export interface Approval {
  id: string;
  manifest: Manifest;
  byRule: boolean;
  /** Empty for a rule's. */
  presses: Press[];
  /** When it had all the approvers that it needs. */
  at: number;
  /** When Slack first had a message that names it. */
  announcedAt: number;
  endedAt: number;
  /** It went through all its instances, if only to skip them. */
  ranItsCourse: boolean;
  /** When the product recorded a person's Cancel of it, or its own failure. */
  calledOff?: { at: number; as: 'cancelled' | 'halted' };
}

export interface Refresh {
  at: number;
  endedAt?: number;
  /** When the product read its progress and, for a while after, met no fault. */
  polls: number[];
}

export interface History {
  plan: Plan;
  /** By hash. */
  contents: Record<string, Content>;
  sources: Record<SourceName, Version[]>;
  /** By id. Any other image is good. */
  images: Record<string, ImageKind>;
  /** What the image tag's parameter has held. */
  goldenImages: { at: number; id: string }[];
  machines: Machine[];
  refreshes: Refresh[];
  presses: Press[];
  /** Presses of Cancel or Stop. One that met a fault may have been lost. */
  cancels: { at: number; approvalId: string; metFault: boolean }[];
  approvals: Approval[];
  /** The steps as they turned out. */
  log: { at: number; text: string }[];
}

/** A broken promise, by its number in docs/promises.md. */
export interface Breach {
  promise: number;
  what: string;
}

/** A hub shares the names that begin with `history-`. */
export const nameOf = ({ plan }: History, source: SourceName = 'main') =>
  source === 'unshared' ? `unshared-${plan.seed}` : `history-${plan.seed}-${source}`;

export const lastBefore = <T extends { at: number }>(items: T[], time: number) =>
  items.findLast(({ at }) => at < time);

export const stateAt = ({ states }: Machine, time = Infinity) => lastBefore(states, time)?.state;

export const isAlive = (machine: Machine, time = Infinity) =>
  machine.launchedAt < time && !['shutting-down', 'terminated'].includes(stateAt(machine, time) ?? '');

export const isWatched = (machine: Machine, time = Infinity) =>
  isAlive(machine, time) && !((machine.excludedAt ?? Infinity) < time);

export const storedAt = (machine: Machine, time = Infinity) =>
  lastBefore(machine.writes, time)?.content ?? machine.launchedWith;

export const sourceAt = ({ sources }: Machine, time = Infinity) => lastBefore(sources, time)?.source;

export const targetOf = ({ manifest }: Approval, { id }: Machine) =>
  manifest.targets.find(({ instanceId }) => instanceId === id);

/** The saves that follow a successful read. */
export const sightings = ({ saves }: Machine) =>
  saves.filter(({ row }) => row.knowledge.stored && !row.knowledge.readProblem);

export const firstSight = (machine: Machine) => sightings(machine)[0]?.at ?? Infinity;

/** The version that an attempt was approved to run. */
export function contentOf(history: History, machine: Machine, { approvalId }: Attempt) {
  const approval = history.approvals.find(({ id }) => id === approvalId);
  return history.contents[(approval && targetOf(approval, machine)?.desiredHash) ?? ''];
}

/** A history and one of its instances with only what had happened by `time`, so the model can judge any moment. */
export function asOf(history: History, machine: Machine, time: number): [History, Machine] {
  const before = <T extends { at: number }>(items: T[]) => items.filter(({ at }) => at < time);
  const { sources, states, writes, rootReplacements, reads, attempts, saves } = machine;
  const ifBefore = (at = Infinity) => (at < time ? at : undefined);
  return [
    { ...history, sources: mapValues(history.sources, before), goldenImages: before(history.goldenImages) },
    {
      ...machine,
      sources: before(sources),
      states: before(states),
      writes: before(writes),
      rootReplacements: before(rootReplacements),
      reads: before(reads),
      attempts: before(attempts),
      saves: before(saves),
      readsDeniedAt: ifBefore(machine.readsDeniedAt),
      excludedAt: ifBefore(machine.excludedAt),
    },
  ];
}
