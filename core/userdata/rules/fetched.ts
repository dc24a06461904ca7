import type { ScriptCommand } from '../command.ts';
import { anyOf } from '../text.ts';
import { note, type Problem } from './problem.ts';

const MESSAGE = 'This runs fetched text as root. What runs can change while the user data stays the same.';
const FIX = 'Download to a file, check its SHA-256, then run it.';

const FETCHES = anyOf(
  [
    /(?:^|[(`])\s*(?:sudo )?(?:\/[\w/]{1,40}\/)?(?:curl|wget|aws\s.{0,200}\b(?:s3 cp|get-parameters?|get-secret-value))\b/,
    /DownloadString|\b(?:iwr|irm|Invoke-WebRequest|Invoke-RestMethod)\b/,
  ],
  'i',
);
/** Runs its argument: any that `eval` has, and a shell's if it is wholly a substitution or a variable. */
const RUNS_ARGUMENT = anyOf(
  [
    /^(?:eval|iex|Invoke-Expression)[\s(]/,
    /^(?:source|\.|(?:ba)?sh)\s+<\(/,
    /^(?:ba)?sh -c\s+["']?[$`]/,
    /-c(?:ommand)? ["']?iex\b/,
  ],
  'i',
);
const RUNS_INPUT = /^(?:(?:ba|da|z)?sh|python3?|iex|Invoke-Expression)(?:\s+-[esx]*(?:\s|$)|["')]*$)/i;
const ASSIGNMENT = /^(?:(?:export|local|readonly) |\$)?(\w+) ?=\s*(.*)/s;
const DOWNLOAD_TARGET = /(?:\s-\w{0,6}[oO]|>)\s*["']?([^\s"']+)/;

/** Code that is run straight from the network. */
export function fetchedCodeProblems(commands: ScriptCommand[]): Problem[] {
  /** The variables and files that hold fetched text. */
  const holders = new Set<string>();
  const isFetched = (text: string) =>
    FETCHES.test(text) ||
    [...text.matchAll(/\$\(cat ([^\s)]+)|\$\{?(\w+)/g)].some(([, file, name]) =>
      holders.has(file ?? name ?? ''),
    );
  const printFetchedText = new Set<ScriptCommand | undefined>();
  return commands.flatMap((command) => {
    const { text, line, pipedFrom } = command;
    const pipeIsFetched = printFetchedText.has(pipedFrom);
    const runs = RUNS_ARGUMENT.test(text) ? isFetched(text) : pipeIsFetched && RUNS_INPUT.test(text);
    if (pipeIsFetched || isFetched(text)) printFetchedText.add(command);

    const [, variable, value = ''] = ASSIGNMENT.exec(text) ?? [];
    const holder = variable ?? DOWNLOAD_TARGET.exec(text)?.[1];
    if (holder && FETCHES.test(variable ? value : text)) holders.add(holder);
    return runs ? note('eval-fetched', MESSAGE, FIX, line) : [];
  });
}
