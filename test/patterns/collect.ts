import { globSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseAst } from 'vitest/node';

/** The functions that make a pattern from others. Their result is checked, and not the pieces written inside the call. */
const BUILDERS = ['RegExp', 'anyOf', 'inSequence', 'compileLeadIn'];
/** These turn a string argument into a pattern. */
const COMPILING_METHODS = ['match', 'matchAll', 'search'];

/** The regex literals of a file, and its calls that build a pattern. */
export function readSource(file, text = readFileSync(file, 'utf8')) {
  const found = { literals: [], buildsOnImport: false, buildsLater: [] };
  function visit(node, { inFunction, inBuilder }) {
    if (typeof node !== 'object' || node === null) return;
    if (node.regex) {
      if (!inBuilder) found.literals.push({ file, source: node.regex.pattern, flags: node.regex.flags });
      return;
    }
    const builds =
      BUILDERS.includes(node.callee?.name) ||
      (COMPILING_METHODS.includes(node.callee?.property?.name) &&
        (node.arguments[0]?.type === 'TemplateLiteral' || typeof node.arguments[0]?.value === 'string'));
    if (builds && inFunction) found.buildsLater.push(file);
    found.buildsOnImport ||= builds && !inFunction;
    const context = {
      inFunction: inFunction || /Function/.test(node.type),
      inBuilder: inBuilder || (builds && !inFunction),
    };
    for (const child of Object.values(node)) visit(child, context);
  }
  visit(parseAst(text, { lang: 'ts' }), {});
  return found;
}

/** The patterns that these modules construct while they are imported. */
async function builtPatterns(files) {
  const built = [];
  const Original = RegExp;
  const record = (_, args) => {
    const pattern = new Original(...args);
    const callers = new Error().stack.split('\n').slice(2);
    const file = files.find((name) => callers.slice(0, 2).some((caller) => caller.includes(resolve(name))));
    if (file && !callers[0].includes('node_modules'))
      built.push({ file, source: pattern.source, flags: pattern.flags });
    return pattern;
  };
  globalThis.RegExp = new Proxy(Original, {
    construct: record,
    apply: (target, _, args) => record(target, args),
  });
  try {
    for (const file of files) await import(resolve(file));
  } finally {
    globalThis.RegExp = Original;
  }
  return built;
}

/** Every pattern of the product, and the files that build one too late for it to be seen here. */
export async function collectPatterns() {
  const files = globSync('{core,cli,lambdas}/**/*.ts').sort();
  const sources = files.map((file) => readSource(file));
  const built = await builtPatterns(files.filter((_, index) => sources[index].buildsOnImport));
  return {
    patterns: [...sources.flatMap(({ literals }) => literals), ...built],
    built,
    buildsLater: sources.flatMap(({ buildsLater }) => buildsLater),
  };
}
