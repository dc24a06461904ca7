/** One simple command of a shell, PowerShell or batch script, as the lint rules see it. */
export interface ScriptCommand {
  /** The program, without its folder and without wrappers such as `sudo`. Empty for an assignment. */
  name: string;
  /** Without their quotes. Variables and substitutions stay as written. */
  args: string[];
  /** As written from the program's name on, and cut at `MAX_COMMAND_LENGTH`. */
  text: string;
  line: number;
  /** The files that its redirections write. */
  writes: { path: string; appends: boolean }[];
  /** The command before it in a pipeline. */
  pipedFrom?: ScriptCommand;
  /** The blocks around it that may be skipped, outermost first. Each has a number of its own. */
  branches: number[];
  /** Whether it runs only on a condition that may be false on a second run. */
  guarded: boolean;
  /** Whether the script goes on without waiting for it. */
  inBackground?: boolean;
  inFunction?: boolean;
  /** Whether it stands directly in the braces of PowerShell's `switch`, and so is a label and no command. */
  isSwitchLabel?: boolean;
  /** Whether it follows a `}` on its line, and so may be more arguments of the command that the block belongs to. */
  followsBlock?: boolean;
  /** The same number for all commands of one `( )`, `$( )` or `sh -c`. A `set` or an `exit` there ends with it. */
  subshell?: number;
}

export const MAX_COMMAND_LENGTH = 2000;

/** The name and the arguments, for a pattern that does not care how they were quoted. */
export const plainText = ({ name, args }: ScriptCommand): string =>
  [name, ...args].join(' ').slice(0, MAX_COMMAND_LENGTH);
