import type { Fault, UserData } from './types.ts';

/** The ways in which content silently fails to run, by lint rule. */
const FAULTS = {
  'missing-header': {
    message: 'It has no header that a boot agent knows, so nothing runs.',
    fix: 'Start it with #!/bin/bash or #cloud-config, or wrap a Windows script in <powershell> tags.',
  },
  'bad-header': {
    message: 'The header is misspelt, so it is not recognised and nothing runs.',
    fix: 'Write it exactly: #!, #cloud-config, #cloud-boothook or ## template: jinja.',
  },
  'header-not-first': {
    message: 'Other text comes before the header, so nothing runs.',
    fix: 'Move the header to line 1.',
  },
  'leading-blank': {
    message: 'A blank line or space comes before the header, so it does not run.',
    fix: 'Make the header the very first characters. In Terraform, use <<-EOF or trimspace().',
  },
  bom: {
    message: 'A byte order mark (BOM) hides the header, so nothing runs.',
    fix: 'Save the file as UTF-8 without a BOM.',
  },
  'not-utf8': {
    message: 'The text is not UTF-8, so cloud-init does not run it.',
    fix: 'Save the file as UTF-8 without a BOM.',
  },
  'base64-layer': {
    message: 'It has an extra base64 layer, which only some images remove (cloud-init 23.3 and later).',
    fix: 'Encode it once. In Terraform, give base64 to user_data_base64 and plain text to user_data.',
  },
  'gzip-twice': {
    message: 'It is compressed twice. Only one gzip layer is removed, so nothing runs.',
    fix: 'Compress it once.',
  },
  'bad-gzip': {
    message: 'The gzip data is cut short, damaged or followed by other bytes.',
    fix: 'Compress it again, and pass it as bytes. In Terraform, use user_data_base64.',
  },
  'gzip-unsupported': {
    message: 'Its boot agent is not known to read this gzip data.',
    fix: 'Store it uncompressed.',
    uncertain: true,
  },
  'bad-mime': {
    message: 'The MIME structure is broken.',
    fix: 'Build it with `cloud-init devel make-mime` or the cloudinit_config data source of Terraform.',
  },
  'mime-non-ascii': {
    message:
      'It holds non-ASCII text that is not base64-encoded, which the mail parser of cloud-init damages.',
    fix: 'Use a text part with Content-Transfer-Encoding: base64, or keep to ASCII.',
  },
  'unknown-part': {
    message: 'cloud-init has no handler for its content type, and ignores it.',
    fix: 'Declare it as text/x-shellscript or text/cloud-config, unless another agent reads it.',
    uncertain: true,
  },
  'invalid-yaml': { message: 'The YAML is invalid, so all of it is ignored.', fix: 'Correct the YAML.' },
  'invalid-json': { message: 'The JSON is invalid, so all of it is ignored.', fix: 'Correct the JSON.' },
  'invalid-toml': { message: 'The TOML is invalid, so no setting is applied.', fix: 'Correct the TOML.' },
  'unclosed-tag': {
    message: 'A <powershell> or <script> tag is never closed, so the script does not run.',
    fix: 'Add the closing tag.',
  },
  undecodable: {
    message: 'It cannot be decoded with certainty.',
    fix: 'Use a plain script, cloud-config, or MIME built by `cloud-init devel make-mime`.',
    uncertain: true,
  },
  'over-limit': {
    message: 'It is past a decoding limit.',
    fix: 'Keep large content in S3, and fetch it from a short script.',
  },
} as const;

type FaultRule = keyof typeof FAULTS;

export function fault(rule: FaultRule, details: Partial<Omit<Fault, 'rule'>> = {}): Fault {
  return { rule, ...FAULTS[rule], ...details };
}

/** Ends decoding: the content is then compared as bytes. */
export class Undecodable extends Error {
  readonly fault: Fault;

  constructor(rule: FaultRule, message: string = FAULTS[rule].message) {
    super(message);
    this.fault = fault(rule, { message });
  }
}

/** The fault of the whole user data or, if it has none, of its first faulty part. */
export const firstFault = ({ fallback, parts }: UserData): Fault | undefined =>
  fallback ?? parts.find((part) => part.fault)?.fault;
