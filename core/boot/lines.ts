/** One line of a console or a log, without its colours and prefixes. */
export interface OutputLine {
  /** What the program wrote. */
  text: string;
  /** The name in a `cloud-init[382]:` prefix. Scripts' output carries cloud-init's name too. */
  program?: string | undefined;
  /** It began with the kernel's `[ 12.345678]`, as only a console's lines do. */
  hasKernelTime: boolean;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: a serial console is full of them
const COLOURS_AND_PADDING = /\x1b\[[0-9;?=!]*[A-Za-z]|\0/g;
const KERNEL_TIME = /\[ *(\d+\.\d{6})\] /;
const PROCESS_ID = /\[\d+\]: /;
const PREFIXED_LINES = 5;
const LOG_LEVEL = /\[[A-Z]+\]: /;

function parseLine(line: string): OutputLine {
  const time = KERNEL_TIME.exec(line);
  const hasKernelTime = time?.index === 0;
  const rest = hasKernelTime ? line.slice(time[0].length) : line;
  const processId = PROCESS_ID.exec(rest);
  const prefix = rest.slice(0, processId?.index);
  if (!processId || LOG_LEVEL.test(prefix)) return { text: rest, hasKernelTime };
  return {
    text: rest.slice(processId.index + processId[0].length),
    program: prefix.slice(prefix.lastIndexOf(' ') + 1),
    hasKernelTime,
  };
}

/** Where a kernel message broke into another line. An older one is only quoted, as by `dmesg`. */
function breakIn(line: string): number | undefined {
  const inner = KERNEL_TIME.exec(line.slice(1));
  if (!inner) return undefined;
  const ownTime = Number(KERNEL_TIME.exec(line)?.[1]);
  return Number(inner[1]) < ownTime ? undefined : inner.index + 1;
}

/** True where a CI log, syslog or `cat -n` has put something before every line. The kernel has broken none of them. */
function hasViewersPrefix(lines: string[]): boolean {
  const offsets = lines.map((line) => line.search(KERNEL_TIME)).filter((offset) => offset >= 0);
  return offsets.length >= PREFIXED_LINES && !offsets.includes(0);
}

/** The kernel writes to the console at any moment, so the rest of a line can follow its messages. */
function rejoinBrokenLines(lines: string[]): string[] {
  const whole: string[] = [];
  const isPrefixed = hasViewersPrefix(lines);
  let unfinished: number | undefined;
  for (const line of lines) {
    const offset = breakIn(line);
    const own = line.slice(0, offset);
    const startsAnew = line.search(KERNEL_TIME) === 0;
    if (unfinished !== undefined && !startsAnew) {
      whole[unfinished] += own;
      if (offset === undefined) unfinished = undefined;
    } else {
      whole.push(own);
      if (offset !== undefined) unfinished = whole.length - 1;
    }
    if (offset === undefined) continue;
    whole.push(line.slice(offset));
    // A login prompt has no line end, and no rest.
    if (isPrefixed || own.endsWith('login: ')) unfinished = undefined;
  }
  return whole;
}

export function splitOutput(output: string): OutputLine[] {
  const lines = output.replace(COLOURS_AND_PADDING, '').split(/[\r\n]+/);
  return rejoinBrokenLines(lines.map((line) => line.trimStart()).filter(Boolean)).map(parseLine);
}
