import { checkLimit } from '../limits.ts';
import { anyOf } from '../text.ts';

/** Stands for the value of a template's expression. YAML reads it as text, and a shell as a variable. */
export const STAND_IN = '$TEMPLATE_VALUE';

/** A tag that is never closed runs to the end, which keeps the time linear. */
const TAG = anyOf(
  [
    /\{%[-+]? *raw *-?%\}(?<raw>.*?)(?:\{%[-+]? *endraw *-?%\}|$)/,
    /\{%[-+]?\s*(?<keyword>\w*).*?(?:%\}|$)/,
    /\{#.*?(?:#\}|$)/,
    /(?<expression>\{\{).*?(?:\}\}|$)/,
  ],
  'gs',
);

/** An expression with a line to itself may render any number of lines, or none. */
const EXPRESSION_LINE = /^[ \t]*\{\{[^{}\n]*\}\}[ \t]*$/gm;

/** These define something for later, and print nothing where they stand. */
const DEFINITION = /^\{%[-+]?\s*(?:macro\b|set [^=]*$)/;

const BRANCHES = [0, 1, 2];

/** Text, or a block that prints one of its branches. */
type TemplateNode = string | { branches: TemplateNode[][]; silent: boolean };

const lineBreaks = (text: string) => text.replace(/[^\n]+/g, '');

/**
 * Guesses at what a template renders, line for line, so that it can be checked: once with the first branch
 * of each `if`, once with the second, and once with the third. Nothing is evaluated.
 */
export function renderSamples(template: string): string[] {
  const nodes = parse(template.replace(EXPRESSION_LINE, ''));
  return [...new Set(BRANCHES.map((branch) => print(nodes, branch)))];
}

/** Whether the template only fills in values, so that a sample rendering has the same structure as the result. */
export const hasFixedLayout = (template: string): boolean => !/\{%|^[ \t]*\{\{/m.test(template);

function parse(template: string): TemplateNode[] {
  const root: TemplateNode[] = [];
  /** The branches so far of each open block. */
  const open: TemplateNode[][][] = [];
  const add = (node: TemplateNode) => (open.at(-1)?.at(-1) ?? root).push(node);
  let at = 0;
  for (const { 0: tag, index, groups: { raw = '', keyword = '', expression } = {} } of template.matchAll(
    TAG,
  )) {
    add(template.slice(at, index));
    add(raw || (expression ? STAND_IN : '') + lineBreaks(tag));
    at = index + tag.length;
    const silent = DEFINITION.test(tag);
    if (keyword === 'if' || keyword === 'for' || silent) {
      const branches: TemplateNode[][] = [[]];
      add({ branches, silent });
      checkLimit('depth', open.push(branches));
    } else if (keyword === 'elif' || keyword === 'else') open.at(-1)?.push([]);
    else if (/^end(?:if|for|macro|set)$/.test(keyword)) open.pop();
  }
  add(template.slice(at));
  return root;
}

/** Renders branch number `wanted` of each block, or else its last. Other branches leave only their line breaks. */
function print(nodes: TemplateNode[], wanted: number): string {
  const texts = nodes.flatMap((node) => {
    if (typeof node === 'string') return node;
    const taken = node.silent ? undefined : (node.branches[wanted] ?? node.branches.at(-1));
    return node.branches.map((branch) =>
      branch === taken ? print(branch, wanted) : lineBreaks(print(branch, wanted)),
    );
  });
  return texts.join('');
}
