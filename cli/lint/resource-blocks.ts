import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, memoize } from 'es-toolkit';
import type { Plan } from '../../core/terraform/plan.ts';
import { blockOf, valueAt } from '../../core/terraform/resource.ts';
import { lineFinder } from '../../core/userdata/text.ts';

interface BlockPosition {
  file: string;
  line: number;
}

const BLOCK_HEAD = /^\ufeff?[ \t]*(?:resource[ \t]+"?([\w-]+)"?|module)[ \t]+"?([\w-]+)"?[ \t]*\{/gm;

/** The `resource` and `module` blocks of a folder, by local address. */
function blocksIn(folder: string): Map<string, BlockPosition> {
  const [, names] = attempt(() => readdirSync(folder));
  // An override file repeats a block, which belongs where it is first declared.
  const files = (names ?? []).filter(
    (name) => /\.(?:tf|tofu)$/.test(name) && !/(?:^|_)override\./.test(name),
  );
  return new Map(
    files.flatMap((name) => {
      const file = join(folder, name);
      const text = attempt(() => readFileSync(file, 'utf8'))[1] ?? '';
      const lineOf = lineFinder(text);
      return [...text.matchAll(BLOCK_HEAD)].map(
        ({ 1: type = 'module', 2: label, index }) =>
          [`${type}.${label}`, { file, line: lineOf(index) }] as const,
      );
    }),
  );
}

/**
 * A plan holds no positions, so this returns a function that looks an address up in the code under `root`.
 * A resource of a downloaded module gets the position of the `module` block that calls it.
 */
export function blockFinder(
  { configuration }: Plan,
  root: string,
): (address: string) => BlockPosition | undefined {
  const blocks = memoize(blocksIn);
  function find([type, name, ...rest]: string[], folder: string, module: unknown): BlockPosition | undefined {
    const own = blocks(folder).get(`${type}.${name}`);
    const source = type === 'module' && valueAt(module, `module_calls.${name}.source`);
    if (typeof source !== 'string' || !/^\.\.?(?:\/|$)/.test(source)) return own;
    return find(rest, join(folder, source), valueAt(module, `module_calls.${name}.module`)) ?? own;
  }
  return (address) => find(blockOf({ address }).split('.'), root, configuration?.root_module);
}
