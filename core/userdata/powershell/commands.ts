import { MAX_COMMAND_LENGTH, type ScriptCommand } from '../command.ts';
import { lineFinder } from '../text.ts';
import type { PowerShellToken } from './tokens.ts';

type Block = Pick<ScriptCommand, 'branches' | 'guarded' | 'inFunction' | 'isSwitchLabel'>;

const CONDITION = /^(?:if|else|elseif|catch|switch|trap)$/i;
const unquoted = (word: string) => word.replace(/^["']|["']$/g, '');

function toCommand(words: string[], text: string, line: number, block: Block): ScriptCommand {
  const [name = '', ...args] = words.map(unquoted);
  const writes = args.flatMap((word, index) => {
    const [, operator, path] = /^[\d*]?(>>?)([^>&].*)?$/.exec(word) ?? [];
    return operator ? { path: unquoted(path ?? args[index + 1] ?? ''), appends: operator === '>>' } : [];
  });
  return { name, args, text: text.slice(0, MAX_COMMAND_LENGTH).trim(), line, writes, ...block };
}

/** The statements and pipeline stages of a PowerShell script. What stands in `( )` is part of its statement. */
export function powerShellCommands(script: string, tokens: PowerShellToken[]): ScriptCommand[] {
  const lineOf = lineFinder(script);
  const commands: ScriptCommand[] = [];
  const outer: Block[] = [];
  let block: Block = { branches: [], guarded: false };
  let pending: PowerShellToken[] = [];
  let pipedFrom: ScriptCommand | undefined;
  let followsBlock = false;

  for (const token of [...tokens, { type: 'separator', text: ';', start: script.length } as const]) {
    if (token.type === 'word' || token.text === '(' || token.text === ')') {
      pending.push(token);
      continue;
    }
    const words = pending.filter(({ type }) => type === 'word').map(({ text }) => text);
    // A line that ends in a comma goes on.
    if (token.text === '\n' && words.at(-1)?.endsWith(',') && words.length < 200) continue;
    const start = pending[0]?.start;
    if (start !== undefined) {
      const command = {
        ...toCommand(words, script.slice(start, token.start), lineOf(start), block),
        pipedFrom,
        followsBlock,
      };
      commands.push(command);
      pipedFrom = token.text === '|' ? command : undefined;
    }
    pending = [];
    followsBlock = token.text === '}';
    if (token.text === '{') {
      const keyword = commands.at(-1)?.name ?? '';
      outer.push(block);
      block = {
        branches: /^(?:try|finally)$/i.test(keyword) ? block.branches : [...block.branches, token.start],
        guarded: block.guarded || CONDITION.test(keyword),
        isSwitchLabel: !block.isSwitchLabel && /\bswitch\b/i.test(commands.at(-1)?.text ?? ''),
        inFunction:
          block.inFunction || !/^(?:if|else|elseif|try|catch|finally|for|foreach|while|do)$/i.test(keyword),
      };
    } else if (token.text === '}') block = outer.pop() ?? block;
  }
  return commands;
}

/** The commands of a batch script, read line by line. */
export function batchCommands(script: string): ScriptCommand[] {
  return script.split('\n').flatMap((written, index) => {
    if (/^\s*(?:::|@?rem\s)/i.test(written)) return [];
    const guarded = /^[\s)]*(?:if|else)\b/i.test(written);
    return (written.match(/[^&|]+/g) ?? []).map((text) =>
      toCommand(text.match(/\S+/g) ?? [], text, index + 1, { branches: guarded ? [index] : [], guarded }),
    );
  });
}
