/** One thing that the guest executes. */
export interface PayloadStep {
  /** A sentence for the approver. It never quotes the content. */
  description: string;
  /** Where the content is saved, relative to the run's private folder. */
  file: string;
  content: Uint8Array;
  /** The cloud-init module that the content configures. Without one, the content is a program. */
  module?: string;
}

export interface Draft {
  steps: PayloadStep[];
  warnings: string[];
}

/** Ends planning: the content cannot be applied faithfully. The message never quotes the content. */
export class CannotRun extends Error {
  override name = 'CannotRun';
}
