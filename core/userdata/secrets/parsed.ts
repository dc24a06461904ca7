import { isEncodedFile } from '../encoded-files.ts';
import type { Value } from '../types.ts';
import { asList, isMapping } from '../values.ts';
import { commandSecrets } from './commands.ts';
import { describesSecret, isSecretFile, secrecy } from './names.ts';

/** YAML may spread one command over several lines, as a list or as folded text. */
function secretsOfCommand(command: Value): string[] {
  if (isMapping(command)) return parsedSecrets(command);
  const text = [command]
    .flat()
    .filter((word) => typeof word === 'string')
    .join(' ');
  return commandSecrets(text).flatMap(({ start, end, kind }) => (kind ? text.slice(start, end) : []));
}

/** The secrets in a parsed document. They reveal what the text alone does not, such as the anchor behind an alias. */
export function parsedSecrets(value: Value | undefined, isSecret = false): string[] {
  if (typeof value === 'string') return isSecret ? value.split('\n').map((line) => line.trim()) : [];
  if (!isMapping(value)) return asList(value).flatMap((item) => parsedSecrets(item, isSecret));
  const hidesContent = isEncodedFile(value) || (typeof value.path === 'string' && isSecretFile(value.path));
  return Object.entries(value).flatMap(([key, child]) => {
    if (key === 'runcmd' || key === 'bootcmd') return asList(child).flatMap(secretsOfCommand);
    const isContent = hidesContent && (key === 'content' || key === 'contents');
    const isNamedValue =
      key === 'value' && typeof value.name === 'string' && secrecy(value.name) === 'secret';
    const inherits = isSecret && !describesSecret(key);
    const isUserSection = key === 'passwd' && isMapping(child) && ('users' in child || 'groups' in child);
    return parsedSecrets(
      child,
      inherits || isContent || isNamedValue || (secrecy(key) === 'secret' && !isUserSection),
    );
  });
}
