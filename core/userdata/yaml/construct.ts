import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { fromBase64 } from '../formats/layers.ts';
import { checkLimit, type Spend } from '../limits.ts';
import type { Mapping, Position, Value } from '../types.ts';
import { isMapping } from '../values.ts';
import { resolvePlain, sameInGo } from './scalars.ts';
import type { YamlRefusal } from './tokens.ts';

export type Dialect = 'python' | 'go';

interface YamlSource {
  text: string;
  dialect: Dialect;
  spend: Spend;
  lineOf: (offset: number) => number;
}

interface Constructed {
  value: Value;
  positions: Map<string, Position>;
  refusal?: YamlRefusal;
  /** The offset of the first value that PyYAML may read another way. */
  doubt?: number;
}

/** Deep enough for `tasks.0.inputs.0.content`. */
const POSITION_DEPTH = 5;
const STANDARD_TAG = 'tag:yaml.org,2002:';

/** Builds the value that PyYAML's safe loader builds. Aliases are expanded, so each use counts against the limits. */
export function construct(
  root: ParsedNode | null,
  { text, dialect, spend, lineOf }: YamlSource,
): Constructed {
  const result: Constructed = { value: null, positions: new Map() };
  const anchors = new Map<string, ParsedNode>();
  const hasSpaceOnlyLine = /\n +(?:\n|$)/.test(text);
  const markUncertain = (node: ParsedNode) => {
    result.doubt ??= node.range[0];
  };
  const refuse = (node: ParsedNode, cause: string, fix: string) => {
    result.refusal ??= { offset: node.range[0], cause, fix };
    return null;
  };

  function build(node: ParsedNode | null, path: string[]): Value {
    if (!node) return null;
    spend('values');
    checkLimit('depth', path.length);
    if (path.length <= POSITION_DEPTH) {
      const literal = isScalar(node) && node.type === 'BLOCK_LITERAL';
      result.positions.set(path.join('.'), { line: lineOf(node.range[0]) + Number(literal), literal });
    }
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      return target
        ? build(target, path)
        : refuse(node, 'an alias has no anchor', 'Quote a value that starts with *.');
    }
    if (node.anchor) {
      if ((anchors.get(node.anchor) ?? node) !== node)
        refuse(node, 'an anchor is defined twice', 'Rename one.');
      anchors.set(node.anchor, node);
    }
    if (node.tag && node.tag !== '!' && !node.tag.startsWith(STANDARD_TAG)) {
      refuse(node, 'a value starts with an unknown ! tag', 'Quote the value, or render the template first.');
    }
    if (isScalar(node)) return scalar(node);
    if (node.tag) markUncertain(node);
    if (isSeq(node))
      return node.items.map((item, index) => build(item as ParsedNode, [...path, String(index)]));
    return isMap(node) ? mapping(node, path) : null;
  }

  function scalar(node: Scalar.Parsed): Value {
    const source = node.type?.startsWith('BLOCK') ? blockText(node) : node.source;
    spend('characters', source.length);
    let value: Value | undefined = source;
    if (node.tag === `${STANDARD_TAG}binary`) value = fromBase64(source);
    else if (node.tag) value = node.tag === `${STANDARD_TAG}str` ? source : undefined;
    else if (node.type === 'PLAIN') value = resolvePlain(source);
    const differsInGo = dialect === 'go' && node.type === 'PLAIN' && !sameInGo(source);
    if (value === undefined || differsInGo || /\p{Surrogate}/u.test(source)) markUncertain(node);
    return value === undefined ? source : value;
  }

  /** In PyYAML, a block that ends the file has a final line break only if the file has one. */
  function blockText(node: Scalar.Parsed): string {
    const written = text.slice(node.range[0], node.range[1]);
    // The parsers also disagree on lines of only spaces: at the end of the file, and under an explicit indent.
    const hasExplicitIndent = /^.[-+]?\d/.test(written);
    if (/\n[ \t]+$/.test(written) || (hasExplicitIndent && hasSpaceOnlyLine)) markUncertain(node);
    if (node.range[1] < text.length || text.endsWith('\n')) return node.source;
    return node.source.replace(/\n$/, '');
  }

  /** PyYAML needs a key to be short, and on the line of its colon. */
  function isSimpleKey({ range: [start, end] }: ParsedNode): boolean {
    return (
      end - start < 500 &&
      !text.slice(start, end).includes('\n') &&
      /^ *[:,}]/.test(text.slice(end, end + 80))
    );
  }

  function mapping(node: YAMLMap.Parsed, path: string[]): Mapping {
    const inherited: [string, Value][][] = [];
    const own = new Map<string, Value>();
    for (const { key, value } of node.items) {
      if (isScalar(key) && key.type === 'PLAIN' && key.source === '<<' && !key.tag && !key.anchor) {
        // Among merged mappings the first wins, and the mapping's own keys beat them all.
        const sources = [build(value, [...path, '<<'])].flat().reverse();
        if (dialect === 'go' || inherited.length > 0 || !sources.every(isMapping)) markUncertain(node);
        inherited.push(sources.filter(isMapping).flatMap((source) => Object.entries(source)));
        continue;
      }
      const name = build(key, [...path, '?']);
      if (Array.isArray(name) || isMapping(name)) {
        refuse(key, 'a list or mapping is used as a key', 'Quote a value that starts with {{.');
        continue;
      }
      // The integer 1 and the text '1' are different keys.
      const label = typeof name === 'bigint' ? `<${name}>` : String(name);
      const unclear = typeof name === 'string' ? /^<-?\d+>$/.test(name) : typeof name !== 'bigint';
      if (key && (unclear || !isSimpleKey(key) || (dialect === 'go' && own.has(label)))) markUncertain(key);
      if (!key) markUncertain(node);
      own.set(label, build(value, [...path, label]));
      const position = path.length < POSITION_DEPTH && result.positions.get([...path, label].join('.'));
      if (position && key) position.keyLine = lineOf(key.range[0]);
    }
    return Object.fromEntries([...inherited.flat(), ...own]);
  }

  result.value = build(root, []);
  return result;
}
