/** The rules that mean "dangerous to run twice". They are notes, which the approval of a run shows. */
export const RERUN_RULE_NAMES = [
  'rerun-format',
  'rerun-reboot',
  'rerun-append',
  'rerun-delete',
  'cloud-init-clean',
] as const;

/** Every lint rule. docs/lint.md has an entry for each, whose examples a test runs. */
export const RULE_NAMES = [
  ...([
    'empty',
    'too-large',
    'over-limit',
    'missing-header',
    'bad-header',
    'header-not-first',
    'leading-blank',
    'bom',
  ] as const),
  ...(['not-utf8', 'base64-layer', 'gzip-twice', 'bad-gzip', 'gzip-unsupported', 'undecodable'] as const),
  ...([
    'bad-mime',
    'mime-non-ascii',
    'unknown-part',
    'overwritten',
    'mixed-line-endings',
    'boothook-no-shebang',
  ] as const),
  ...([
    'invalid-yaml',
    'unclear-yaml',
    'invalid-json',
    'invalid-toml',
    'unclosed-tag',
    'wrong-format',
  ] as const),
  ...(['unrendered-template', 'double-dollar', 'unset-variable', 'home-unset', 'embedded-secret'] as const),
  ...(['shell-syntax', 'unclosed-heredoc', 'bashism', 'powershell-syntax', 'linux-on-windows'] as const),
  ...([
    'imdsv1',
    'no-assume-yes',
    'bare-su',
    'boot-deadlock',
    'cfn-signal-skipped',
    'commands-after-reboot',
  ] as const),
  ...([
    'misspelt-key',
    'unknown-key',
    'wrong-type',
    'invalid-command',
    'runcmd-list-form',
    'decimal-mode',
  ] as const),
  ...(['owner-before-user', 'users-drops-default', 'scripts-user-always', 'runcmd-hides-failures'] as const),
  ...(['invalid-nodeconfig', 'node-group-format', 'eval-fetched'] as const),
  ...RERUN_RULE_NAMES,
] as const;

export type RuleName = (typeof RULE_NAMES)[number];

/** An error is a certain failure, a warning is a likely one, and a note is worth knowing. Worst first. */
export const SEVERITIES = ['error', 'warning', 'note'] as const;

export type Severity = (typeof SEVERITIES)[number];

/** What `lint --fail-on` takes: a severity, which includes the worse ones, or `none`. */
export const FAIL_ON_LEVELS = [...SEVERITIES, 'none'] as const;
