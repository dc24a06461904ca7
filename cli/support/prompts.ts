import { confirm, isCancel } from '@clack/prompts';
import { UserError } from '../../core/model/errors.ts';

export const isInteractive = (): boolean => process.stdin.isTTY === true && process.stdout.isTTY === true;

/** Waits for a prompt's answer. Ctrl-C and Escape end the command. */
export async function answer<Value>(prompt: Promise<Value>): Promise<Exclude<Value, symbol>> {
  const value = await prompt;
  if (isCancel(value)) throw new UserError('Cancelled.');
  return value as Exclude<Value, symbol>;
}

/** Asks a question whose default is no. */
export async function agrees(message: string): Promise<boolean> {
  if (!isInteractive())
    throw new UserError('There is no terminal to confirm this in. Pass --yes to go ahead.');
  return answer(confirm({ message, initialValue: false }));
}
