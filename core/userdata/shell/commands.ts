import { anyOf, lineFinder } from '../text.ts';
import { splitShell } from './split.ts';

/** A simple command. */
export interface ShellCommand {
  /** With its quotes and redirections, and without a leading keyword such as `then`. */
  text: string;
  line: number;
  /** Whether it runs only on a condition: inside `if` or `case`, after `||`, or after a test and `&&`. */
  guarded: boolean;
  /** What joins it to the command before it, such as `|` or `&&`. */
  after: string;
  /** The same number for all commands of one `( )`. A `set` or an `exit` there ends with it. */
  subshell?: number;
}

const KEYWORD = anyOf(
  [
    /(?:if|then|else|elif|do|while|until|[{(!])\s+/,
    // The head of a function.
    /(?:function [\w-]+(?: ?\(\))?|[\w-]+ ?\(\))\s+/,
    /\(/,
  ],
  'y',
);
const KEYWORDS = new RegExp(`^(?:${KEYWORD.source}){1,20}`);
const TEST = /^(?:\[|test\b|grep\b)/;
/** That a disk is attached is as true on a second run as on the first. */
const DISK_EXISTS = /^(?:\[\[?|test) +-(?:b +\S+|e +"?\/dev\/\S+)(?: +\]\]?)?$/;

/** The commands of a shell script, and which of them run only on a condition. */
export function shellCommands(script: string): ShellCommand[] {
  const lineOf = lineFinder(script);
  /** For each open `if`, `case` or group, whether its body is guarded. */
  const blocks: boolean[] = [];
  let chainGuarded = false;
  let previous = { isTest: false, isIf: false };
  return splitShell(script).pieces.map(({ start, end, after, subshell }) => {
    const written = script.slice(start, end).trimStart();
    const keywords = KEYWORDS.exec(written)?.[0] ?? '';
    const text = written.slice(keywords.length).replaceAll('\\\n', ' ').trim();

    if (after === '||' || (after === '&&' && previous.isTest)) chainGuarded = true;
    else if (after !== '&&' && after !== '|') chainGuarded = false;
    if (/^(?:fi\b|esac\b|\})/.test(written)) blocks.pop();
    const guarded = chainGuarded || blocks.at(-1) === true;

    const isIf = /\bif\s/.test(keywords);
    if (keywords.includes('{') || text === '{') blocks.push(guarded);
    if (isIf || /^case\s/.test(text)) {
      blocks.push(guarded || !DISK_EXISTS.test(text));
    } else if (after === '&&' && previous.isIf) {
      // A further condition, as in `if [ -b DISK ] && ! blkid DISK`.
      blocks.splice(-1, 1, true);
    }
    const isTest = keywords.includes('!') || (TEST.test(text) && !DISK_EXISTS.test(text));
    previous = { isTest, isIf };
    return { text, line: lineOf(end - written.length), guarded, after, subshell };
  });
}

/** The same for PowerShell or batch, read line by line. */
export function windowsCommands(script: string): ShellCommand[] {
  const blocks: boolean[] = [];
  return script.split('\n').flatMap((written, index) => {
    if (/^\s*(?:#|::|rem\s)/i.test(written)) return [];
    const conditional = /^[\s}]*(?:if|else|elseif|catch)\b/i.test(written);
    const guarded = conditional || blocks.at(-1) === true;
    for (const brace of written.match(/[{}]/g) ?? []) {
      if (brace === '{') blocks.push(conditional || blocks.at(-1) === true);
      else blocks.pop();
    }
    const pieces = [...written.matchAll(/([;|]?)([^;|]+)/g)];
    return pieces.map(([, after = '', text = '']) => ({
      text: text.trim(),
      line: index + 1,
      guarded,
      after,
    }));
  });
}
