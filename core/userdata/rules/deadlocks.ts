import type { ShellScript } from '../shell/parse.ts';
import { type Problem, type ScriptContext, warning } from './problem.ts';

/** Units that start only after cloud-final.service, which is what runs the script. */
const AFTER_CLOUD_INIT = /^(?:(?:ecs|cloud-final)(?:\.service)?|cloud-init\.target)$/;

/** Files that cloud-init writes after the last script. */
const END_OF_BOOT = /\/boot-finished$|\/cloud-init\/result\.json$/;

const ECS_AGENT_API = /:51678\//;

/** The services that the user data itself writes with `After=cloud-final.service`, without their suffix. */
export function lateUnits(text: string): Set<string> {
  const units = new Set<string>();
  let written: string | undefined;
  for (const line of text.split('\n')) {
    if (/^[ \t]{0,40}After=.*\bcloud-(?:final\.service|init\.target)/.test(line) && written)
      units.add(written);
    // Any other file that is written ends the unit.
    else if (/<<|\bpath:/.test(line))
      written = /\/systemd\/system\/([\w@-]{1,80})\.service\b/.exec(line)?.[1];
  }
  return units;
}

/** Commands that wait for something that waits for the script. */
export function deadlocks(script: ShellScript, context: ScriptContext): Problem[] {
  const { commands, text } = script;
  // The script may have taken cloud-final.service out of the unit's `After=`.
  const reorders = /After=/.test(text) && /ecs\.service/.test(text);
  // Under Upstart, or in a container that the script starts, the agent does not wait for cloud-init.
  const startsAgentEarly =
    reorders || commands.some(({ text }) => /^start ecs|^docker run .{0,2000}ecs-agent/.test(text));
  const loops = script.nodes.filter(
    ({ node, place }) =>
      node.type === 'Word' && place.inLoopCondition && !place.inBackground && END_OF_BOOT.test(node.value),
  );
  const waitsForItself = (line: number) =>
    warning(
      'boot-deadlock',
      'This waits for cloud-init to finish, which waits for this script. The boot never ends.',
      'Remove it: the earlier stages have finished when a script runs.',
      line,
    );
  const blocked = commands.flatMap((command) => {
    const { name, args, inBackground, wrappers, line, place } = command;
    if (inBackground || wrappers.includes('timeout')) return [];
    const starts =
      args.some((word) => /^(?:start|restart|reload-or-restart)$/.test(word)) ||
      (args.includes('enable') && args.includes('--now'));
    const namesLateUnit =
      /^(?:systemctl|service)$/.test(name) &&
      args.some(
        (word) =>
          (!reorders && AFTER_CLOUD_INIT.test(word)) ||
          context.lateUnits?.has(word.replace(/\.service$/, '')),
      );
    if (namesLateUnit && place.inLoopCondition && args.includes('is-active')) return waitsForItself(line);
    if (namesLateUnit && starts && !args.includes('--no-block')) {
      const message =
        'This waits for a service that starts only after cloud-init, which waits for this script. The boot never ends.';
      return warning('boot-deadlock', message, 'Add --no-block to systemctl.', line);
    }
    const pollsEcsAgent =
      name === 'curl' && place.inLoopCondition && args.some((word) => ECS_AGENT_API.test(word));
    if (pollsEcsAgent && !startsAgentEarly) {
      const message =
        'This waits for the ECS agent, which starts only after cloud-init, which waits for this script.';
      return warning('boot-deadlock', message, 'Wait in a service of its own, or in the background.', line);
    }
    const asksIfBooted =
      (name === 'grep' &&
        place.inLoopCondition &&
        args.some((word) => /^Cloud-init.{0,40}finished/i.test(word))) ||
      (name === 'cloud-init' && args[0] === 'status') ||
      (name === 'systemctl' && args.includes('is-system-running'));
    const waits = asksIfBooted && (place.inLoopCondition || args.includes('--wait') || args.includes('-w'));
    return waits ? waitsForItself(line) : [];
  });
  return [...blocked, ...loops.map(({ line }) => waitsForItself(line))];
}
