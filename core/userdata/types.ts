import type { RuleName } from './rules/names.ts';

/** The outermost format, under any gzip. `unknown` is content that no boot agent acts on. */
export type Format =
  'empty' | 'mime' | 'archive' | 'windows' | 'unknown' | Exclude<PartKind, 'powershell' | 'batch' | 'inert'>;

/** What the boot agent takes a part to be. It ignores an `inert` one. */
export type PartKind =
  | 'script'
  | 'per-boot-script'
  | 'per-instance-script'
  | 'per-once-script'
  | 'boothook'
  | 'cloud-config'
  | 'jsonp'
  | 'include'
  | 'jinja'
  | 'part-handler'
  | 'powershell'
  | 'batch'
  | 'ec2launch'
  | 'bottlerocket'
  | 'ignition'
  | 'nodeadm'
  | 'inert';

/** A parsed value. An integer is a `bigint` and a float a `number`, because `3` is not `3.0`. */
export type Value = null | boolean | bigint | number | string | Uint8Array | Date | Value[] | Mapping;

export interface Mapping {
  [key: string]: Value;
}

/** Why content does not do what its author meant. The message never quotes the content. */
export interface Fault {
  /** The lint rule that reports it. */
  rule: RuleName;
  message: string;
  fix: string;
  /** Counted from the start of the part, or of the user data for a fault of the whole. */
  line?: number;
  /** Set when some images or agents may run the content all the same. */
  uncertain?: boolean;
}

export interface Position {
  line: number;
  /** Whether each line of the value is one line of the text, as in a `|` block. */
  literal: boolean;
  /** The line of its key, if it is the value of one. */
  keyLine?: number;
}

export interface Part {
  kind: PartKind;
  /** The name that cloud-init saves it under, such as `part-001`. Scripts run in this order. */
  filename: string;
  /** The MIME type, after cloud-init has looked at the first characters. */
  contentType: string;
  /** The bytes as the agent would save them: CRLF converted, a boothook's header removed. */
  content: Uint8Array;
  /** The part as its author wrote it, for reading. Not masked. */
  text: string;
  /** The line of the user data where `text` starts. Missing if the part is encoded. */
  firstLine?: number;
  /** The parsed YAML, TOML or JSON. A mapping for cloud-config, and for a Windows script's other tags. */
  value?: Value;
  /** Equal for provably equal values. Missing when the agent's parser may read the text another way. */
  canonical?: string;
  /** Where YAML values start in `text`, by path, such as `runcmd.0`. */
  positions?: ReadonlyMap<string, Position>;
  /** For a jinja cloud-config: guesses at what it renders, line for line. Never used to compare. */
  sampleRenderings?: CloudConfig[];
  /** The MIME headers that are not packaging. Only a custom part handler reads them all. */
  headers?: string[];
  /** Declared as a shell script but typed from its content, which cloud-init does only from 20.3. */
  retyped?: boolean;
  /** The `Merge-Type` or `X-Merge-Type` header. */
  mergeType?: string;
  /** The `Launch-Index` header, which limits the part to one instance of a launch. */
  launchIndex?: string;
  /** Set when the agent drops or damages the part, or fails to execute it. */
  fault?: Fault;
}

/** A cloud-config as it was read. */
export type CloudConfig = Pick<Part, 'text' | 'value' | 'positions' | 'fault'>;

export interface UserData {
  /** Exactly what EC2 stores. Empty when there is no user data. */
  bytes: Uint8Array;
  /** Whether there is no user data at all, as opposed to zero bytes of it. */
  absent?: boolean;
  format: Format;
  /** Whether one gzip layer was removed. */
  gzip: boolean;
  /** The whole content under any gzip, for reading. Not masked. Empty for binary content. */
  text: string;
  /** In the order written, with archives and nested MIME flattened. Windows: in the order run. */
  parts: Part[];
  /** Set when the content could not be decoded with certainty and is compared as bytes: says why. */
  fallback?: Fault;
  /** What an extra base64 or gzip layer holds. Not every image removes it, so `fallback` is set too. */
  inner?: UserData;
}

export type Likeness = 'identical' | 'equivalent' | 'different';
