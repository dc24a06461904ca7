import {
  type AndOr,
  type Command,
  forEachChild,
  type If,
  parse,
  type Redirection,
  type SyntaxNode,
} from 'unbash';
import { MAX_COMMAND_LENGTH, type ScriptCommand } from '../command.ts';
import { lineFinder } from '../text.ts';
import { programIndex, programName } from './wrappers.ts';

/** `sh` is dash on Debian and Ubuntu, and bash on Amazon Linux. */
export type Shell = 'bash' | 'sh';

export interface ShellCommand extends ScriptCommand {
  /** The words before the program, such as `sudo -u app`. */
  wrappers: string[];
  place: Place;
}

/** Where a node of the syntax tree stands. */
export interface Place
  extends Pick<ScriptCommand, 'branches' | 'guarded' | 'inBackground' | 'inFunction' | 'subshell'> {
  shell: Shell;
  /** The text that the node's offsets index. It differs from the script inside `sh -c '…'`. */
  source: string;
  lineOf: (offset: number) => number;
  depth: number;
  /** The simple command that the node is part of. */
  command?: ShellCommand;
  pipedFrom?: ShellCommand;
  /** Whether a pipe or a redirection feeds it. Otherwise the input of user data is empty. */
  hasInput?: boolean;
  /** Whether `if`, `while`, `!`, `&&` or `||` looks at its exit code, so that `set -e` does not. */
  isTested?: boolean;
  inLoopCondition?: boolean;
  inHereDocument?: boolean;
  /** Whether the shell parses it only on reaching it, as in backticks. A mistake there does not end the script. */
  parsedLate?: boolean;
  /** Whether it is in the script of a `su -c` or `sudo sh -c`, which gets an environment of its own. */
  asOtherUser?: boolean;
  /** Whether the outer shell changes this text first, so that only its commands can be told. */
  isApproximate?: boolean;
}

export interface PlacedNode<Node = SyntaxNode> {
  node: Node;
  line: number;
  place: Place;
}

export interface ShellScript {
  text: string;
  /** In the order written, those in substitutions and in `sh -c` included. */
  commands: ShellCommand[];
  nodes: PlacedNode[];
}

/** Deeper nodes are not read, which bounds the stack, and the parser's work on nested substitutions. */
const MAX_DEPTH = 80;
/** What one `sh -c` counts as, since its text is parsed again. */
const DEPTH_OF_INNER_SCRIPT = 20;

const TEST = /^(?:!|\[|test\b|grep\b)/;
/** That a disk is attached is as true on a second run as on the first. */
const DISK_EXISTS = /^(?:\[\[?|test) +-(?:b +[^\s;]+|e +"?\/dev\/[^\s;]+)(?: +\]\]?)?;?$/;

const sourceOf = ({ pos, end }: SyntaxNode, { source }: Place) => source.slice(pos, Math.min(end, pos + 300));
const isInput = (redirect: Redirection) => redirect.operator.startsWith('<');

/** Parses a script, and notes for each node under which conditions it runs. */
export function parseShell(text: string, shell: Shell): ShellScript {
  const script: ShellScript = { text, commands: [], nodes: [] };
  let blocks = 0;
  const inBranch = (place: Place, guards: boolean): Place => ({
    ...place,
    branches: [...place.branches, ++blocks],
    guarded: place.guarded || guards,
  });
  const inSubshell = (place: Place): Place => ({ ...place, subshell: place.subshell ?? ++blocks });

  /** Returns the node's command, if it is a simple one. */
  function visit(node: SyntaxNode, outer: Place): ShellCommand | undefined {
    if (outer.depth > MAX_DEPTH || node.type === 'Literal') return undefined;
    if (!outer.isApproximate) script.nodes.push({ node, line: outer.lineOf(node.pos), place: outer });
    const place = { ...outer, depth: outer.depth + 1 };
    if (node.type === 'Command') return visitCommand(node, place);
    if (node.type === 'If') visitIf(node, place);
    else if (node.type === 'AndOr') visitAndOr(node, place);
    else if (node.type === 'Pipeline') {
      let stage: Place = node.prefixes.some(({ type }) => type === 'Negation')
        ? { ...place, isTested: true }
        : place;
      for (const command of node.commands) {
        const first = script.commands.length;
        stage = { ...stage, pipedFrom: visit(command, stage) ?? script.commands[first], hasInput: true };
      }
    } else if (node.type === 'While') {
      visit(node.clause, { ...place, isTested: true, inLoopCondition: true });
      visit(node.body, place);
    } else {
      const inside = placeInside(node, place);
      forEachChild(node, (child) => visit(child, inside));
    }
    return undefined;
  }

  function placeInside(node: SyntaxNode, place: Place): Place {
    switch (node.type) {
      case 'Statement':
        return node.background ? { ...place, inBackground: true } : place;
      case 'Function':
        return { ...inBranch(place, false), inFunction: true };
      case 'CaseItem':
        return inBranch(place, true);
      case 'Subshell':
      case 'ProcessSubstitution':
        return inSubshell(place);
      case 'CommandExpansion':
        return {
          ...inSubshell(place),
          pipedFrom: undefined,
          parsedLate: place.parsedLate || node.text.startsWith('`'),
        };
      case 'HereDocBody':
        return { ...place, inHereDocument: true, parsedLate: true };
      case 'Redirected':
        return { ...place, hasInput: place.hasInput || node.redirects.some(isInput) };
      case 'Script':
        // Backticks with escapes in them are parsed from a copy.
        return node.source === undefined
          ? place
          : { ...place, source: node.source, lineOf: () => place.command?.line ?? 1 };
      default:
        return place;
    }
  }

  function visitIf(node: If, place: Place): void {
    for (const { clause, then } of [node, ...node.elif]) {
      visit(clause, { ...place, isTested: true });
      visit(then, inBranch(place, !DISK_EXISTS.test(sourceOf(clause, place).trim())));
    }
    if (node.else) visit(node.else, inBranch(place, true));
  }

  function visitAndOr({ commands, operators }: AndOr, place: Place): void {
    let guards = false;
    for (const [index, command] of commands.entries()) {
      const isTested = place.isTested || index < operators.length;
      visit(command, { ...(guards ? inBranch(place, true) : place), isTested });
      const written = sourceOf(
        command.type === 'Pipeline' && command.prefixes.length === 0
          ? (command.commands.at(-1) ?? command)
          : command,
        place,
      );
      guards ||= operators[index] === '||' || (TEST.test(written) && !DISK_EXISTS.test(written));
    }
  }

  function visitCommand(node: Command, outer: Place): ShellCommand {
    const place = { ...outer, hasInput: outer.hasInput || node.redirects.some(isInput) };
    const command = toCommand(node, place);
    script.commands.push(command);
    const inside = { ...place, command };
    forEachChild(node, (child) => visit(child, inside));
    visitInnerScript(node, command);
    return command;
  }

  /** The script in `sh -c '…'` or `su -c '…'`. */
  function visitInnerScript(node: Command, { name, wrappers, place }: ShellCommand): void {
    if (!/^(?:(?:ba|da)?sh|su|runuser)$/.test(name)) return;
    const word = node.args[node.args.findIndex(({ text: flag }) => /^-[a-z]{0,6}c$/.test(flag)) + 1 || -1];
    if (word?.type !== 'Word') return;
    const [first, lineInWord] = [place.lineOf(word.pos), lineFinder(word.value)];
    const parts = (word.parts ?? []).flatMap((part) => (part.type === 'DoubleQuoted' ? part.parts : part));
    visit(parse(word.value), {
      ...inSubshell(place),
      shell: /^(?:da)?sh$/.test(name) ? 'sh' : 'bash',
      source: word.value,
      lineOf: (offset) => first + lineInWord(offset) - 1,
      depth: place.depth + DEPTH_OF_INNER_SCRIPT,
      parsedLate: true,
      asOtherUser: place.asOtherUser || !name.endsWith('sh') || wrappers.includes('sudo'),
      isApproximate:
        place.isApproximate || parts.some(({ type }) => type !== 'Literal' && type !== 'SingleQuoted'),
    });
  }

  visit(parse(text), {
    shell,
    source: text,
    lineOf: lineFinder(text),
    depth: 0,
    branches: [],
    guarded: false,
  });
  return script;
}

function toCommand(node: Command, place: Place): ShellCommand {
  const written = node.name ? [node.name, ...node.args] : [];
  const words = written.map((word) => (word.type === 'Word' ? word.value : word.text));
  const index = programIndex(words);
  const name = programName(words[index] ?? '');
  const start = written[index]?.pos ?? node.pos;
  const rest = place.source.slice(
    written[index]?.end ?? start,
    Math.min(node.end, start + MAX_COMMAND_LENGTH),
  );
  const { branches, guarded, inBackground, inFunction, subshell, pipedFrom } = place;
  return {
    name,
    args: words.slice(index + 1),
    wrappers: words.slice(0, index),
    text: (name + rest).replaceAll('\\\n', ' '),
    line: place.lineOf(node.pos),
    writes: node.redirects.flatMap((redirect) =>
      redirect.type === 'Redirect' && redirect.target && /^&?>[>|]?$/.test(redirect.operator)
        ? { path: redirect.target.value, appends: redirect.operator.endsWith('>>') }
        : [],
    ),
    ...{ branches, guarded, inBackground, inFunction, subshell, pipedFrom, place },
  };
}

/** The nodes of one type, such as every here-document. */
export function nodesOf<Type extends SyntaxNode['type']>({ nodes }: ShellScript, type: Type) {
  return nodes.filter(
    (placed): placed is PlacedNode<Extract<SyntaxNode, { type: Type }>> => placed.node.type === type,
  );
}
