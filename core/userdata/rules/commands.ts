import { type ShellCommand, shellCommands, windowsCommands } from '../shell/commands.ts';
import { anyOf } from '../text.ts';
import { appends } from './appends.ts';
import { fetchedCodeProblems } from './fetched.ts';
import { type Problem, warning } from './problem.ts';

interface CommandRule {
  rule: string;
  matches: RegExp;
  message: string;
  fix: string;
}

const WRAPPER = anyOf(
  [
    /(?:sudo|nohup|exec|env|time|command|xargs|timeout|retry)\s+(?:-u \S+\s+|-\w+\s+|\d+[sm]?\s+){0,4}/,
    /\w+=(?:"[^"(`]*"|'[^']*'|[^\s"'(`]*)\s+/,
    /(?:\/\w+\/)?(?:ba)?sh -c ["'](?![$`])/,
  ],
  'y',
);
/** What stands before a command's name: wrappers, variable settings, `sh -c`, and its folder. */
const PREFIX = new RegExp(String.raw`^(?:${WRAPPER.source}){0,12}(?:/[\w/]{0,40}/)?`);

/** A second run would destroy data, take the instance down or repeat an edit. A condition makes them safe. */
const RERUN: CommandRule[] = [
  {
    rule: 'rerun-format',
    matches: anyOf(
      [
        /^(?:mkfs(?:\.\w+)?|mke2fs|mkswap(?= +\/dev)|wipefs|pvcreate|s[fg]disk(?! +-[lpd]\b)|Format-Volume|Clear-Disk|Initialize-Disk|diskpart)(?:\s|$)/,
        /^(?:dd\s.*\bof=\/dev\/(?!null|std)|parted\s.*\bmk(?:label|part)|fdisk\s+(?!-l)|mdadm\s.*(?:--create|-C)\b)/,
        /^(?:cryptsetup\s.*luksFormat|format(?:\.com)? [A-Za-z]:)/,
      ],
      'i',
    ),
    message: 'This formats or partitions a disk. A second run would erase its data.',
    fix: 'Run it only on an empty disk: blkid DEVICE || mkfs -t xfs DEVICE.',
  },
  {
    rule: 'rerun-reboot',
    matches: anyOf(
      [
        /^(?:reboot|poweroff|halt|shutdown(?:\.exe)?(?! [-/][ca]\b)|(?:tel)?init [06])(?:[\s"')]|$)/,
        /^systemctl (?:-[\w-]+ )*(?:reboot|poweroff|halt|kexec)(?:[\s"')]|$)/,
        /^(?:(?:Restart|Stop)-Computer|(?:Add|Rename)-Computer\s.*-Restart)(?:[\s"')]|$)/,
      ],
      'i',
    ),
    message: 'This restarts or stops the instance. A second run would do so while it is in service.',
    fix: 'Guard it with a marker file: [ -e /var/lib/restarted ] || { touch /var/lib/restarted; reboot; }.',
  },
  {
    rule: 'rerun-delete',
    matches:
      /^rm\s+-\w{0,4}[rR]\w{0,4}\s+(?:-\w+\s+)?["']?\/(?:data|srv|mnt|home|var\/lib\/(?:mysql|postgresql|pgsql|mongo\w*|docker|etcd|redis))(?:\/(?:data\/?)?\*?)?["']?(?:\s|$)/,
    message: 'This deletes a data folder. A second run would delete live data.',
    fix: 'Guard it with a marker file, so that it happens only at first boot.',
  },
];

const APPEND: Omit<CommandRule, 'matches'> = {
  rule: 'rerun-append',
  message: 'This appends to a file. A second run would add the same lines again.',
  fix: 'Write the whole file, or test first: grep -qxF LINE FILE || echo LINE >> FILE.',
};

const ALWAYS: CommandRule[] = [
  {
    rule: 'cloud-init-clean',
    matches: anyOf([
      /^cloud-init\s+(?:--\w+\s+)?clean\b/,
      /^rm\s+-\w+\s+\/var\/lib\/cloud(?:\/(?:instances?\/?)?\*?|\/\S*sem\b\S*)?(?:\s|$)/,
    ]),
    message:
      'This wipes the state of cloud-init. The next boot repeats all first-boot work, and replaces the SSH host keys.',
    fix: 'Remove it. To run a new version, use the run remedy or replace the instance.',
  },
];

/** The rules that mean "dangerous to run twice". */
export const RERUN_RULES: ReadonlySet<string> = new Set(
  [...RERUN, ...ALWAYS, APPEND].map(({ rule }) => rule),
);

/** The index of an `exit` that is taken once the script has left its marker file. What follows runs once. */
function markerExit(commands: ShellCommand[]): number {
  const path = (word = '') => word.replace(/["'{}]/g, '');
  const touched = new Set(commands.map(({ text }) => path(/(?:^touch |> ?)(\S+)/.exec(text)?.[1])));
  return commands.findIndex(({ text, guarded }, index) => {
    if (!guarded || !/^exit(?: 0)?$/.test(text)) return false;
    return commands.slice(Math.max(0, index - 2), index).some((test) => {
      const marker = /^(?:\[\[?|test) -[ef] (\S+)/.exec(test.text)?.[1];
      return marker !== undefined && touched.has(path(marker));
    });
  });
}

function check(written: ShellCommand[]): Problem[] {
  const commands = written.map((one) => ({ ...one, text: one.text.slice(0, 2000).replace(PREFIX, '') }));
  const emptied = new Set<string>();
  const exit = markerExit(commands);
  const exitScope = commands[exit]?.subshell;
  const risks = commands.flatMap(({ text, line, guarded, subshell }, index) => {
    const skipped = exit >= 0 && index > exit && (exitScope === undefined || exitScope === subshell);
    const once = guarded || skipped;
    const rules = (once ? ALWAYS : [...ALWAYS, ...RERUN]).filter(({ matches }) => matches.test(text));
    const addsJob = text === 'crontab -' && commands[index - 2]?.text.startsWith('crontab -l');
    const found = (appends(text, emptied) || addsJob) && !once ? [...rules, APPEND] : rules;
    return found.map(({ rule, message, fix }) => warning(rule, message, fix, line));
  });
  return [...risks, ...fetchedCodeProblems(commands)];
}

/** Risky commands in a shell script. */
export const shellProblems = (script: string): Problem[] => check(shellCommands(script));

/** Risky commands in PowerShell or batch. */
export const windowsProblems = (script: string): Problem[] => check(windowsCommands(script));
