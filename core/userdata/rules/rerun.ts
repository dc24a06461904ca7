import { plainText, type ScriptCommand } from '../command.ts';
import { anyOf } from '../text.ts';
import type { RuleName } from './names.ts';
import { note, type Problem } from './problem.ts';

interface RerunRule {
  rule: RuleName;
  matches: RegExp;
  message: string;
  fix: string;
}

/** A second run would destroy data or take the instance down. A condition makes them safe. */
const UNLESS_GUARDED: RerunRule[] = [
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
        /^(?:reboot|poweroff|halt|shutdown(?:\.exe)?(?! [-/][ca]\b)|(?:tel)?init [06])(?:\s|$)/,
        /^systemctl (?:-[\w-]+ )*(?:reboot|poweroff|halt|kexec)(?:\s|$)/,
        /^(?:(?:Restart|Stop)-Computer|(?:Add|Rename)-Computer\s.*-Restart)(?:\s|$)/,
      ],
      'i',
    ),
    message: 'This restarts or stops the instance. A second run would do so while it is in service.',
    fix: 'Make it the last command, and run it only when a restart is needed.',
  },
  {
    rule: 'rerun-delete',
    matches:
      /^rm\s+-\w{0,4}[rR]\w{0,4}\s+(?:-\w+\s+)?\/(?:data|srv|mnt|home|var\/lib\/(?:mysql|postgresql|pgsql|mongo\w*|docker|etcd|redis))(?:\/(?:data\/?)?\*?)?(?:\s|$)/,
    message: 'This deletes a data folder. A second run would delete live data.',
    fix: 'Guard it with a marker file, so that it happens only at first boot.',
  },
];

const APPEND: Omit<RerunRule, 'matches'> = {
  rule: 'rerun-append',
  message: 'This appends to a file. A second run would add the same lines again.',
  fix: 'Write the whole file, or test first: grep -qxF LINE FILE || echo LINE >> FILE.',
};

const CLEAN: RerunRule = {
  rule: 'cloud-init-clean',
  matches: anyOf([
    /^cloud-init\s+(?:--\w+\s+)?clean\b/,
    /^rm\s+-\w+\s+\/var\/lib\/cloud(?:\/(?:instances?\/?)?\*?|\/\S*sem\b\S*)?(?:\s|$)/,
  ]),
  message:
    'This wipes the state of cloud-init. The next boot repeats all first-boot work, and replaces the SSH host keys.',
  fix: 'Remove it. To run a new version, use the run remedy or replace the instance.',
};

const LOG = /(?<![a-z])log(?:s|file|_\w+|dir)?(?![a-z])|log$|\.out$|^\/(?:dev|proc|sys)\/|^\$null$|^nul$/i;

/** The files that a command writes, by a redirection or as `tee` and its PowerShell kin do. */
function writesOf({ name, args, writes }: ScriptCommand): ScriptCommand['writes'] {
  const path =
    /^(?:tee|Add-Content|Set-Content|Out-File)$/i.test(name) && args.find((word) => !word.startsWith('-'));
  const appends = /^Add/i.test(name) || args.some((word) => /^(?:-a|--?append)$/i.test(word));
  return path ? [...writes, { path, appends }] : writes;
}

/** Whether the command appends to a file that is not a log. `emptied` collects the files written from the start. */
function appends(command: ScriptCommand, emptied: Set<string>): boolean {
  const { name, args, pipedFrom } = command;
  if (name === 'sed')
    return args.some((word) => word.startsWith('-i')) && args.some((word) => /^\$ ?a/.test(word));
  if (name === 'crontab') return args[0] === '-' && pipedFrom?.text.startsWith('crontab -l') === true;
  return writesOf(command).some((write) => {
    // A file that the script first empties ends up the same on every run.
    if (!write.appends) emptied.add(write.path);
    return !emptied.has(write.path) && !LOG.test(write.path);
  });
}

/** The index of an `exit` that is taken once the script has left its marker file. What follows runs once. */
function markerExit(commands: ScriptCommand[], testedFiles: ReadonlyMap<number, string>): number {
  const path = (word = '') => word.replace(/[{}]/g, '');
  const touched = new Set(
    commands
      .flatMap(({ name, args, writes }) => (name === 'touch' ? args : writes.map((write) => write.path)))
      .map(path),
  );
  return commands.findIndex(
    ({ text, guarded, line }) =>
      guarded &&
      /^exit(?: 0)?$/.test(text) &&
      [0, 1, 2].some((above) => touched.has(path(testedFiles.get(line - above) ?? '\n'))),
  );
}

/** Commands that are dangerous to run twice. `testedFiles` gives, by line, the file whose existence is tested there. */
export function rerunProblems(
  commands: ScriptCommand[],
  testedFiles: ReadonlyMap<number, string> = new Map(),
): Problem[] {
  const emptied = new Set<string>();
  const exit = markerExit(commands, testedFiles);
  const exitScope = commands[exit]?.subshell;
  return commands.flatMap((command, index) => {
    const skipped = exit >= 0 && index > exit && (exitScope === undefined || exitScope === command.subshell);
    const once = command.guarded || skipped;
    const text = plainText(command);
    const rules = (once ? [CLEAN] : [CLEAN, ...UNLESS_GUARDED]).filter(({ matches }) => matches.test(text));
    const found = appends(command, emptied) && !once ? [...rules, APPEND] : rules;
    return found.map(({ rule, message, fix }) => note(rule, message, fix, command.line));
  });
}
