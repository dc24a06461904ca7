import { plainText, type ScriptCommand } from '../command.ts';
import { anyOf } from '../text.ts';
import { type Problem, type ScriptContext, warning } from './problem.ts';

const REBOOTS_AT_ONCE = anyOf(
  [
    /^(?:reboot|(?:tel)?init 6|systemctl (?:-[\w-]+ )*reboot)(?:\s|$)/,
    /^shutdown (?=.*(?:-r|--reboot)\b).*(?:\bnow| \+?0)(?:\s|$)/,
    /^shutdown(?:\.exe)? (?=.*[/-]r\b).*[/-]t 0{1,2}(?:\s|$)/,
    /^Restart-Computer(?!.*-ComputerName)(?:\s|$)/,
    /^(?:Add|Rename)-Computer\s.*-Restart(?:\s|$)/,
  ],
  'i',
);

/** Commands whose loss does no harm. */
const INCIDENTAL =
  /^(?:exit|return|echo|printf|sleep|true|:|date|sync|log\w*|Write-\w+|Start-Sleep|Stop-Transcript|else|elseif|catch|finally|)$/i;

/** Work that stands after a reboot, in a script that runs only once. */
export function rebootProblems(
  commands: ScriptCommand[],
  { everyBoot, isFollowed }: ScriptContext,
): Problem[] {
  if (everyBoot) return [];
  /** The innermost branch of each later command that does work. 0 is the script itself. */
  const laterWork = new Set<number>(isFollowed ? [0] : []);
  return commands.toReversed().flatMap((command) => {
    const { name, branches, inBackground, inFunction, line, writes } = command;
    if (inFunction || inBackground) return [];
    if (!REBOOTS_AT_ONCE.test(plainText(command))) {
      const writesFile = writes.some(({ path }) => !/log|^\/dev\//i.test(path));
      if (writesFile || !INCIDENTAL.test(name)) laterWork.add(branches.at(-1) ?? 0);
      return [];
    }
    if (![0, ...branches].some((branch) => laterWork.has(branch))) return [];
    const message = 'The commands after this reboot are cut off, and never resume: user data runs only once.';
    const fix = 'Reboot last, or move the rest into a service that starts at the next boot.';
    return warning('commands-after-reboot', message, fix, line);
  });
}
