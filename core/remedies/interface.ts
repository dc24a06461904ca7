import type { Config } from '../model/config.ts';
import type { Job } from '../model/job.ts';
import type { Target } from '../model/remedy.ts';
import type { Row } from '../model/row.ts';
import type { SharedReads } from '../model/shared-reads.ts';
import type { AllowLevel } from '../model/tags.ts';
import type { Service } from '../store/service.ts';
import type { ContentReader } from './content.ts';
import type { JobContext, Step } from './job.ts';

// What a remedy's folder holds. It is four files, so that each function loads only the part that it uses.

/** `remedy.ts` exports this as `remedy`: when the remedy fits, and its words. It does no I/O. */
export interface RemedyDefinition {
  /** On its button. */
  label: string;
  /** What approving it costs, in a sentence or two. */
  cost: string;
  /** The value of the allow tag that it needs. */
  allowLevel: AllowLevel;
  /** `group`: one target is a whole Auto Scaling group, all of whose members are replaced. */
  actsOn: 'instance' | 'group';
  /** It takes instances down, so it is never applied unasked, and its button is red. */
  disruptive: boolean;
  /** False if it changes nothing that a canary could show. */
  hasCanary: boolean;
  /** It only combines other remedies, and leaves it to them to say why they are not offered. */
  combinesOthers?: boolean;
  /** The topics of other checks that it fixes, besides an instance's status. Their alerts offer it too. */
  alsoFixes?: string[];
  /**
   * For a remedy on instances that neither runs nor writes user data, and fixes only `alsoFixes`. No desired version
   * then stands in its way, and its Cancel or failure says nothing against one. Rules remember by content, so none
   * applies it.
   */
  ignoresUserData?: boolean;
  /** Whether it has anything to do for this row. If not, it goes unmentioned. */
  helps(row: Row): boolean;
  /** Why it may not be applied, as far as the row alone can tell. The allow tag is checked for it. */
  obstacle(row: Row): string | undefined;
  /** Of the remedies on offer for these rows, the one with the highest number is recommended. */
  preference(rows: Row[]): number;
  /** What a person must put right if this job can never be finished. */
  leftUndone?(job: Job): string | undefined;
}

/** What a remedy would do to one instance. */
export interface Proposal {
  steps: string[];
  warnings: string[];
  /** It destroys something that the instance's owner may not expect, so no rule may approve it. */
  destructive?: boolean;
  /** For a group: every member that would be replaced, and the image that they would get. */
  replaces?: { instanceIds: string[]; image: string | undefined };
}

export interface Refusal {
  refusal: string;
}

/** What the proposals for one set of rows share. */
export interface OfferContext {
  service: Service;
  rows: Row[];
  /** Set if the offer is for one of `alsoFixes`, and not for the rows' status. */
  topic?: string | undefined;
  content: ContentReader;
  shared: SharedReads;
}

/** `proposal.ts` exports this as `propose`. It may read from AWS, and changes nothing. */
export type Propose = (context: OfferContext, row: Row, target: Target) => Promise<Proposal | Refusal>;

export interface Phase {
  step: Step;
  /** Ends the job after `step` has thrown for ten minutes. By default the job fails, with `why`. */
  giveUp?(context: JobContext, job: Job, why: string): Promise<Job>;
}

/** `steps.ts` exports this as `steps`. A step must ask the gate just before each effect. */
export interface RemedySteps {
  /** Moves the job to its first phase, or concludes it. The gate has just passed `row`. */
  begin(context: JobContext, job: Job, row: Row): Promise<Job>;
  /** By name. A step must be safe to repeat after a crash, or save its next phase before its effect. */
  phases: Record<string, Phase>;
  /** Runs before the job closes, however it ended. It must be safe to repeat. */
  finish?(context: JobContext, job: Job): Promise<void>;
  /** A job that is done leaves the desired version to be written at the instance's next stop. */
  leavesPendingStore?: boolean;
}

/** One IAM statement that allows something. */
export interface Grant {
  actions: string[];
  resources: string[];
  conditions?: Record<string, object>;
}

export interface RightsContext {
  config: Config;
  /** The ARN of a resource, such as `instance/*`, in each watched Region. */
  arns(service: string, resource: string, account?: string): string[];
  /** The same reach, by one ARN each and a condition. IAM limits a policy's size, which a long list in each Region would pass. */
  inWatchedRegions(
    service: string,
    resources: { resource: string; account?: string }[],
  ): Omit<Grant, 'actions'>;
  /** The condition that the resource has the allow tag at this level or above. `key` is the service's tag key. */
  tagged(key: string, level: AllowLevel): Record<string, object>;
}

/** `rights.ts` exports this as `rights`: what the remediator's role needs for the remedy. */
export type RemedyRights = (context: RightsContext) => Grant[];
