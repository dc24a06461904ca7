/** Programs that run the command in their arguments, each with its flags that take a value. */
const WRAPPERS = new Map([
  ['sudo', /^-[a-zA-Z]{0,4}[ugCDhpRT]$|^--(?:user|group)$/],
  ['env', /^-[uC]$/],
  ['timeout', /^-[ks]$/],
  ['nice', /^-n$/],
  ['xargs', /^-[InPLd]$/],
  ...['nohup', 'setsid', 'exec', 'command', 'time', 'retry'].map((name) => [name, /^$/] as const),
]);

/** A flag, a variable's setting, or a number of seconds or tries. */
const WRAPPER_ARGUMENT = /^-|^\w+=|^\d+[smh]?$/;

export const programName = (word: string): string => word.slice(word.lastIndexOf('/') + 1);

/** The index of the word that names the program. A wrapper with no command after it is itself the program. */
export function programIndex(words: string[]): number {
  let index = 0;
  for (;;) {
    const name = programName(words[index] ?? '');
    const takesValue = WRAPPERS.get(name);
    // `command -v x` only looks x up.
    if (!takesValue || (name === 'command' && /^-[vV]$/.test(words[index + 1] ?? ''))) return index;
    let next = index + 1;
    while (WRAPPER_ARGUMENT.test(words[next] ?? '')) next += takesValue.test(words[next] ?? '') ? 2 : 1;
    if (next >= words.length) return index;
    index = next;
  }
}
