import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { excerptOf } from '../../../core/boot/excerpt.ts';
import { judgeBoot, readBoot } from '../../../core/boot/judge.ts';
import { BootVerdict, isOver } from '../../../core/boot/verdict.ts';
import { adviseOnBoot, describeBoot } from '../../../core/boot/wording.ts';
import {
  bootAt,
  HOST_KEYS_SHOWN,
  KERNEL,
  lines,
  NO_HEADER,
  RESTART,
  SCRIPT_FAILED,
  STARTED,
} from './samples.ts';

const [first, second] = [bootAt(0), bootAt(2)];
const { print, warn, debug, record } = first;
const FAILURE = warn(SCRIPT_FAILED);
const SIGTERM = 'Cloud-init 22.2.2 received SIGTERM, exiting...';
const KILL_ALL = '[   80.000000] systemd-shutdown[1]: Sending SIGTERM to remaining processes...';
const YAML_ERROR = warn('Failed loading yaml blob. Invalid format at line 2 column 1');
const clean = first.console();
const failed = first.console({ inFinal: [FAILURE] });
const unfinished = first.console({ end: [] });
const later = second.console({ keys: [] });
const inInit = (...added) => first.console({ inInit: added });
const inFinal = (...added) => first.console({ inFinal: added });

/** The verdict's words, such as "failed module-failed scripts-user 1". */
function summary(output, known = {}) {
  const { outcome, evidence, module, exitCode } = judgeBoot(lines(output), known);
  return [outcome, evidence, module, exitCode].filter((word) => word !== undefined).join(' ');
}

const SUCCEEDED = 'succeeded finished';
const FAILED = 'failed module-failed scripts-user';
const INTERRUPTED = 'interrupted shut-down';

describe('a console', () => {
  it.each([
    ['is empty', [], 'unknown no-output'],
    ['has only the kernel', [KERNEL], 'unknown no-agent'],
    ['is clean', clean, SUCCEEDED],
    ['has a failed script', failed, FAILED],
    ['spells the module as 23.3 does', inFinal(warn(SCRIPT_FAILED.replace('-', '_'))), FAILED],
    [
      "has Amazon Linux 2's prefix and exit code",
      inFinal(
        print(
          'Mar 01 12:00:20 cloud-init[412]: util.py[WARNING]: Failed running /var/lib/cloud/instance/scripts/part-001 [127]',
        ),
        FAILURE,
      ),
      `${FAILED} 127`,
    ],
    ['has no prefixes, as in 0.7.6', failed.slice(1).map((line) => line.split('[412]: ')[1]), FAILED],
    [
      'has a failed module of the image, then a failed script',
      first.console({ inInit: [warn('Running module locale (<module>) failed')], inFinal: [FAILURE] }),
      FAILED,
    ],
    [
      'names a module that cloud-init does not have',
      inFinal(warn('Running module hunter2 (<module>) failed')),
      'failed module-failed',
    ],
    [
      "has its last line glued to a script's",
      [unfinished, first.finished.replace('Cloud-init v', '{"ok":true}$&')],
      SUCCEEDED,
    ],
    [
      "has a warning glued to a script's line",
      inInit(print(`{"ok":false}${record('WARNING', 'Boothooks script /x execution error')}`)),
      'failed module-failed boothook',
    ],
    ['has a stage that was stopped, and then the last one', inInit(SIGTERM), 'failed agent-failed'],
    [
      'has a stage that was killed, and then the last one',
      inInit('[FAILED] Failed to start cloud-conf…ttings specified in cloud-config.'),
      'failed agent-failed',
    ],
    [
      'has a prefix before every line',
      [unfinished, KILL_ALL, SIGTERM].flat().map((line) => `web: ${line}`),
      'running powered-off',
    ],
    ['has a failed module, as in 0.7.5', inFinal(warn('Running scripts-user (<module>) failed')), FAILED],
    ['has no datasource', inFinal(warn('Used fallback datasource')), 'failed no-datasource'],
    ['has no header', inInit(warn(NO_HEADER)), 'ignored unknown-format'],
    ['has invalid YAML', inInit(YAML_ERROR), 'ignored invalid-yaml'],
    [
      'has invalid YAML in the image',
      clean.toSpliced(1, 0, YAML_ERROR).toSpliced(4, 0, YAML_ERROR),
      SUCCEEDED,
    ],
    ['has a schema warning', inInit(warn('Invalid cloud-config provided: run schema')), SUCCEEDED],
    [
      'has a script on a noexec volume',
      inFinal(warn('skipping /var/lib/cloud/instance/scripts/part-001 as its not executable or')),
      'ignored not-executable',
    ],
    ['has no end', unfinished, 'running not-finished'],
    ['has a signal', [unfinished, SIGTERM], INTERRUPTED],
    ["has 25.1's signal", [unfinished, '  Filename: /usr/lib/python3.13/subprocess.py'], INTERRUPTED],
    [
      "has 25.1's name for a logger",
      inInit(warn(NO_HEADER).replace('util.py', 'handlers')),
      'ignored unknown-format',
    ],
    ["has 25.2's signal", [unfinished, 'Received signal 15 resulting in exit. Cause:'], INTERRUPTED],
    [
      "has 24.3's failed stage after a signal",
      [unfinished, SIGTERM, warn('failed stage modules-final')],
      INTERRUPTED,
    ],
    ['has a signal after its end', [clean, SIGTERM], SUCCEEDED],
    ['ends at a forced power-off', [unfinished, KILL_ALL, SIGTERM], 'running powered-off'],
    ['is reset with no signal', [unfinished, later], INTERRUPTED],
    ['is reset, and the kernel is quiet', [unfinished, later.slice(1)], INTERRUPTED],
    ['has a clean boot after a failed one', [failed, RESTART, later], FAILED],
    ['has a failed boot after a clean one', [clean, RESTART, later, second.warn(NO_HEADER)], SUCCEEDED],
    ['has only a later boot', later, 'unknown maybe-later-boot'],
    ['has a restart before cloud-init', [KERNEL, RESTART, second.console()], SUCCEEDED],
    [
      'has a later boot whose script makes a key',
      second.console({ keys: [], inFinal: [print('Generating public/private rsa key pair.')] }),
      'unknown maybe-later-boot',
    ],
    [
      'has a reboot for an upgrade, then the scripts',
      [unfinished, warn('Rebooting after upgrade or install per /var/run/reboot-required'), SIGTERM, later],
      SUCCEEDED,
    ],
    [
      'has a reboot for an upgrade, then a failure',
      [
        unfinished,
        warn('Rebooting after upgrade or install per x'),
        SIGTERM,
        later,
        second.warn(SCRIPT_FAILED),
      ],
      FAILED,
    ],
    ['has lost its start', clean.slice(3), 'unknown start-missing'],
    ['has lost its start, and failed', failed.slice(-2), FAILED],
    ["has only a script's output", [print('Unpacking nginx')], 'unknown fragment'],
    ['has its failure after its last line', [clean, FAILURE], FAILED],
    [
      'has its stages out of order',
      [KERNEL, first.init, first.local, clean[3], first.finished, first.final],
      SUCCEEDED,
    ],
    ['has every line twice', clean.flatMap((line) => [line, line]), SUCCEEDED],
    [
      'has colours and a prompt',
      [unfinished, `web login: \x1b[0;31m${FAILURE}\x1b[0m`, first.finished],
      FAILED,
    ],
    [
      "has the kernel's messages inside a line",
      inFinal(`${FAILURE.slice(0, 80)}[   20.100000] audit: a`, '[   20.200000] audit: b', FAILURE.slice(80)),
      FAILED,
    ],
    ['has its own final_message', [unfinished, HOST_KEYS_SHOWN, print('Ready')], 'unknown end-missing'],
    [
      'has its own final_message, and systemd',
      [unfinished, '[\x1b[0;32m  OK  \x1b[0m] Finished cloud-fina… Execute cloud user/final scripts.'],
      SUCCEEDED,
    ],
  ])('that %s', (_, output, expected) => {
    expect(summary(output)).toBe(expected);
  });

  it.each([
    ['the bare words', [print(SCRIPT_FAILED), print(NO_HEADER)]],
    ['a traced command', [print(`+ grep 'util.py[WARNING]: ${SCRIPT_FAILED}' log`)]],
    [
      "the kernel's log",
      [print(KERNEL), print(`kernel: ${KERNEL}`), `<13>Mar  1 user-data: ${KERNEL}`, KERNEL],
    ],
    [
      "the image's old log",
      bootAt(-10_000)
        .log({ inScripts: [bootAt(-10_000).record('WARNING', SCRIPT_FAILED)] })
        .map(print),
    ],
    [
      "the image's old output",
      bootAt(-10_000)
        .console({ inFinal: [bootAt(-10_000).warn(SCRIPT_FAILED)] })
        .slice(1),
    ],
    [
      "another agent's failure",
      [print('Failed to start nodeadm-config.service'), print('Error parsing TOML user data')],
    ],
  ])('is not misled by a script that prints %s', (_, printed) => {
    expect(summary(inFinal(printed))).toBe(SUCCEEDED);
    expect(summary([unfinished, printed])).toBe('running not-finished');
  });

  it('takes a launch as proof of a first boot only where a reboot would have shown', () => {
    const quiet = first.console({ keys: [], inFinal: [HOST_KEYS_SHOWN] });
    const launched = { firstBoot: true, launchedAt: STARTED - 20_000 };
    expect(summary(quiet)).toBe('unknown maybe-later-boot');
    expect(summary(quiet, launched)).toBe(SUCCEEDED);
    expect(summary(later, launched)).toBe('unknown maybe-later-boot');
    expect(summary([RESTART, quiet], launched)).toBe('unknown maybe-later-boot');
    expect(summary(['x'.repeat(64_000), quiet], launched)).toBe('unknown maybe-later-boot');
  });

  it('takes a boot long after the launch for a reboot, unless its image never shows keys being made', () => {
    const launched = { firstBoot: true, launchedAt: STARTED };
    const quiet = (version) => bootAt(10, version).console({ keys: [], inFinal: [HOST_KEYS_SHOWN] });
    expect(summary(quiet('22.4.2'), launched)).toBe('unknown maybe-later-boot');
    expect(summary(quiet('19.3-46.amzn2'), launched)).toBe(SUCCEEDED);
  });

  it('says nothing of a first boot from the console of an instance that was started again', () => {
    expect(summary([later, second.warn(NO_HEADER)], { firstBoot: false })).toBe('unknown later-boot');
    expect(summary(failed, { firstBoot: false })).toBe(FAILED);
  });

  it('takes a forced power-off of a stopped instance as an interruption', () => {
    expect(summary([unfinished, KILL_ALL, SIGTERM], { stopped: true })).toBe(INTERRUPTED);
  });

  it('is worth reading again only while it may tell more', () => {
    const over = (output) => isOver(judgeBoot(lines(output)));
    expect([clean, failed, later, clean.slice(3)].map(over)).not.toContain(false);
    expect([[], [KERNEL], unfinished, [print('Unpacking')]].map(over)).not.toContain(true);
  });

  it('never finds success in any stretch of a failed boot and its reboot', () => {
    for (const boot of [failed, inInit(warn(NO_HEADER)), [unfinished, SIGTERM]]) {
      const all = [boot, RESTART, later].flat(2);
      for (let from = 0; from < all.length; from++)
        for (let to = from; to <= all.length; to++)
          expect(summary(all.slice(from, to), { firstBoot: true })).not.toBe(SUCCEEDED);
    }
  });
});

describe('a cloud-init.log', () => {
  const failure = [
    debug('Unexpected error while running command.'),
    'Exit code: 3',
    record('WARNING', SCRIPT_FAILED),
  ];
  const failedLog = first.log({ inScripts: failure });
  const reboot = second.log({ isNew: false });
  const stopped = [debug(SIGTERM), debug('finish: modules-final: FAIL: running')];

  it.each([
    ['is clean', first.log(), SUCCEEDED],
    ['has a failure, then a reboot', [failedLog, reboot], `${FAILED} 3`],
    ['has a shutdown, then a reboot', [first.log({ end: stopped }), reboot], INTERRUPTED],
    [
      "has only the module's own report of its failure",
      first.log({ inScripts: [debug('finish: modules-final/config-scripts_user: FAIL: running')] }),
      FAILED,
    ],
    [
      'has that report after a shutdown',
      first.log({ end: [debug(SIGTERM), debug('finish: modules-final/config-scripts-user: FAIL: running')] }),
      INTERRUPTED,
    ],
    ['has no end', first.log({ end: [] }), 'running not-finished'],
    ['was rotated during a shutdown', stopped.slice(1), 'unknown fragment'],
    ['was rotated', reboot, 'unknown later-boot'],
    ['was rotated during the boot', first.log().slice(3), 'unknown start-missing'],
    ['came with an image whose boot failed', [failedLog, reboot, bootAt(9).log({ id: 'i-0bbb' })], SUCCEEDED],
    [
      'came with an image whose boot worked',
      [first.log(), second.log({ id: 'i-0bbb', inScripts: failure })],
      `${FAILED} 3`,
    ],
    ['came with an image, and has no id yet', [first.log(), second.log().slice(0, 2)], 'unknown fragment'],
    [
      'has a module that a person ran later',
      [first.log(), debug('finish: modules-final: SUCCESS: running'), failure],
      SUCCEEDED,
    ],
    [
      'is from 0.7.6',
      first.log({ end: [debug('Running config-final-message using lock')] }).map((line) =>
        line
          .replace(/^.* - /, 'Mar  1 12:00:00 web [CLOUDINIT] ')
          .replace('[net] ', '')
          .replace('. new=True', ''),
      ),
      SUCCEEDED,
    ],
  ])('that %s', (_, output, expected) => {
    expect(summary(output)).toBe(expected);
  });
});

it.each([
  [
    'ec2launch',
    'ignored',
    ['2026/03/01 12:00:00Z: User data format: unrecognized', 'Message: Windows is Ready to use'],
  ],
  ['ec2launch', 'failed', ['2026/03/01 12:00:00Z: Message: Error EC2Launch service is stopping. Error']],
  [
    'ec2launch',
    'unknown',
    ['User data format: xml', '2026/03/01 12:00:00Z: Message: Windows is Ready to use'],
  ],
  ['ec2launch', 'running', ['2026/03/01 12:00:00Z: Windows sysprep configuration complete.']],
  [
    'bottlerocket',
    'ignored',
    [KERNEL, '[    2.000000] early-boot-config[9]: Error parsing TOML user data: x'],
  ],
  [
    'bottlerocket',
    'failed',
    [KERNEL, '[FAILED] Failed to start Bottlerocket userdata configuration system.'],
  ],
  [
    'bottlerocket',
    'failed',
    [KERNEL, '[FAILED] Failed to start early-boot…et userdata configuration system.'],
  ],
  ['nodeadm', 'failed', ['fatal cli/main.go:35 Command failed {"error": "no config"}']],
  ['bottlerocket', 'unknown', [KERNEL, '[  OK  ] Finished Bottlerocket userdata configuration system.']],
  [
    'nodeadm',
    'failed',
    clean.toSpliced(1, 0, '[FAILED] Failed to start nodeadm-co…ice - EKS Nodeadm Config.'),
  ],
  ['nodeadm', 'failed', [clean, '[   40.000000] nodeadm[7]: {"level":"fatal","msg":"Command failed"}']],
  [
    'cloud-init',
    'succeeded',
    inInit(warn("Unhandled unknown content-type (application/node.eks.aws) userdata: '---'")),
  ],
  [
    'cloud-init',
    'succeeded',
    inInit('Starting nodeadm-config.service - EKS Nodeadm Config...', warn(NO_HEADER)),
  ],
  [
    'cloud-init',
    'ignored',
    inInit(
      'Starting nodeadm-config.service',
      warn("Unhandled unknown content-type (text/plain) userdata: 'echo'"),
    ),
  ],
])('judges %s as %s (%#)', (agent, outcome, output) => {
  expect(judgeBoot(lines(output))).toMatchObject({ agent, outcome });
});

it('puts none of the output in a verdict or its words, whatever the order of the lines', () => {
  const secret = 'Hunter2/Secret';
  const pool = [
    ...failed,
    ...later,
    ...first.log(),
    SIGTERM,
    RESTART,
    warn(`Running module ${secret} (<module>) failed`),
    warn(`${NO_HEADER} ${secret}`),
    debug(`Running config-${secret} using lock`),
  ];
  fc.assert(
    fc.property(fc.array(fc.oneof(fc.constantFrom(...pool), fc.string()), { maxLength: 30 }), (output) => {
      const verdict = BootVerdict.strict().parse(judgeBoot(lines(output)));
      expect(JSON.stringify([verdict, describeBoot(verdict), adviseOnBoot(verdict)])).not.toContain(secret);
    }),
    { seed: 1, numRuns: 300 },
  );
});

describe('the lines around a failure', () => {
  const excerpt = (output, userData) => excerptOf(readBoot(lines(output)), userData);

  it("are the script's, masked, without the kernel's", () => {
    const shown = excerpt(
      inFinal(print('+ DB_PASSWORD=hunter2-abc'), '[   20.100000] audit: x', print('no such host'), FAILURE),
    );
    expect(shown.slice(-4, -2)).toEqual(['+ DB_PASSWORD=[masked]', 'no such host']);
  });

  it('hide a private key that began before them, and a secret that only the user data names', () => {
    const key = [
      '-----BEGIN RSA PRIVATE KEY-----',
      ...Array(25).fill('aaaabbbb'),
      '-----END RSA PRIVATE KEY-----',
    ];
    const output = inFinal([...key, 'hunter2-abc was refused'].map(print), FAILURE);
    const shown = excerpt(output, ['#!/bin/sh\nDB_PASSWORD=hunter2-abc\n']).join('\n');
    expect(shown).toContain('[masked] was refused');
    expect(shown).not.toContain('aaaabbbb');
    expect(excerpt(output)).toContain('hunter2-abc was refused');
  });

  it('are none for a boot that has not failed', () => {
    expect([clean, unfinished, [unfinished, KILL_ALL]].flatMap((output) => excerpt(output))).toEqual([]);
  });
});
