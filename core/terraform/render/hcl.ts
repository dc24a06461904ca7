import { fileURLToPath } from 'node:url';
import { isPlainObject, once } from 'es-toolkit';
import { Language, type Node, Parser } from 'web-tree-sitter';
import { stringsIn } from '../secrets.ts';

/** The value of an argument, as it is written. Only Terraform evaluates it. */
export interface Expression {
  /** In native syntax. From a JSON file, exact only for strings whose literal text needs no escapes. */
  text: string;
  /** In the syntax of `.tf.json`, always exact. */
  json: unknown;
  /** Its syntax trees: one, or for JSON one for each string. */
  trees(): Node[];
}

/** A file, or the inside of a block, in either of Terraform's two syntaxes. */
export interface Body {
  labels: string[];
  /** True if the parser could not follow all of it, so that an argument may be missing. */
  damaged: boolean;
  /** In JSON, where the two look alike, this includes nested blocks. */
  arguments(): Map<string, Expression>;
  blocks(type: string, labelCount?: number): Body[];
  /** The value of every argument, however deeply nested. */
  expressions(): Expression[];
}

/** Reads a file's text as JSON or as native syntax, by its name. */
export type ParseHcl = (name: string, text: string) => Body;

/** The build puts the grammar beside the bundle. */
const GRAMMAR = import.meta.url.endsWith('.ts')
  ? import.meta.resolve('@tree-sitter-grammars/tree-sitter-hcl/tree-sitter-hcl.wasm')
  : new URL('tree-sitter-hcl.wasm', import.meta.url);

const childrenOf = (node: Node | undefined, ...types: string[]): Node[] =>
  node?.namedChildren.filter(({ type }) => types.includes(type)) ?? [];

function nativeExpression(attribute: Node): Expression {
  const trees = childrenOf(attribute, 'expression');
  const text = trees[0]?.text ?? 'null';
  // The line break ends a heredoc.
  return { text, json: `\${${text}\n}`, trees: () => trees };
}

function nativeBody(node: Node, labels: string[] = []): Body {
  const [body] = childrenOf(node, 'body');
  const nameOf = (child: Node) => child.firstNamedChild?.text ?? '';
  const labelsOf = (block: Node) =>
    childrenOf(block, 'identifier', 'string_lit')
      .slice(1)
      .map(({ text }) => text.replaceAll('"', ''));
  const blocks = once(() => childrenOf(body, 'block'));
  return {
    labels,
    damaged: node.hasError,
    arguments: once(
      () => new Map(childrenOf(body, 'attribute').map((child) => [nameOf(child), nativeExpression(child)])),
    ),
    blocks: (type) =>
      blocks()
        .filter((block) => nameOf(block) === type)
        .map((block) => nativeBody(block, labelsOf(block))),
    expressions: () => node.descendantsOfType('attribute').map(nativeExpression),
  };
}

function toNative(json: unknown): string {
  if (typeof json === 'string') return `"${json}"`;
  if (Array.isArray(json)) return `[${json.map(toNative).join(', ')}]`;
  if (!isPlainObject(json)) return String(json);
  const entries = Object.entries(json).map(([key, value]) => `${toNative(key)} = ${toNative(value)}`);
  return `{${entries.join(', ')}}`;
}

type ParseTemplate = (template: string) => Node;

/** Terraform lets an array of objects stand wherever it takes an object of blocks or labels. */
const objectsIn = (json: unknown) => [json].flat().filter(isPlainObject);

function jsonBody(json: unknown, parseTemplate: ParseTemplate, labels: string[] = []): Body {
  const entries = objectsIn(json).flatMap((object) => Object.entries(object));
  const expressionOf = (value: unknown): Expression => ({
    text: toNative(value),
    json: value,
    trees: once(() => stringsIn(value).map(parseTemplate)),
  });
  const labelled = (value: unknown, labelCount: number, outer: string[]): Body[] =>
    objectsIn(value).flatMap((object) =>
      labelCount === 0
        ? jsonBody(object, parseTemplate, outer)
        : Object.entries(object).flatMap(([label, inner]) =>
            labelled(inner, labelCount - 1, [...outer, label]),
          ),
    );
  return {
    labels,
    damaged: json === undefined,
    arguments: once(() => new Map(entries.map(([name, value]) => [name, expressionOf(value)]))),
    blocks: (type, labelCount = 0) =>
      entries.flatMap(([name, value]) => (name === type ? labelled(value, labelCount, []) : [])),
    expressions: () => [expressionOf(json)],
  };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // Terraform reports the mistake, with its line.
    return undefined;
  }
}

export const loadParser = once(async (): Promise<ParseHcl> => {
  await Parser.init();
  const parser = new Parser().setLanguage(await Language.load(fileURLToPath(GRAMMAR)));
  function parse(text: string): Node {
    const tree = parser.parse(text);
    if (!tree) throw new Error('The HCL parser has no grammar');
    return tree.rootNode;
  }
  // A string in JSON is a template without escapes, as a heredoc is.
  const parseTemplate = (template: string) => parse(`value = <<END_OF_STRING\n${template}\nEND_OF_STRING\n`);
  return (name, text) =>
    name.endsWith('.json') ? jsonBody(parseJson(text), parseTemplate) : nativeBody(parse(text));
});
