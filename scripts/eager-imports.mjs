import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const BY_FOLDER = /import\(`([./\w]+)\/\$\{name\}\/(\w+\.ts)`\)/;

/**
 * The code loads a part of each remedy by its folder's name. esbuild would bundle those lazily, and then keeps the
 * AWS SDK's unused commands too: a third more to load at every cold start. This turns them into plain imports.
 * @type {import('esbuild').Plugin}
 */
export const eagerImports = {
  name: 'eager-imports',
  setup(build) {
    build.onLoad({ filter: /[\\/]core[\\/](remedies|approvals|rollout)[\\/].*\.ts$/ }, ({ path }) => {
      const source = readFileSync(path, 'utf8');
      const [expression, parent = '', file = ''] = BY_FOLDER.exec(source) ?? [];
      if (!expression) return undefined;
      const root = join(dirname(path), parent);
      const folders = readdirSync(root).filter((folder) => existsSync(join(root, folder, file)));
      const imports = folders.map((folder, n) => `import * as part${n} from '${parent}/${folder}/${file}';`);
      const parts = folders.map((folder, n) => `'${folder}': part${n}`);
      const contents = imports.join('') + source.replace(expression, `Promise.resolve({ ${parts} }[name])`);
      return { contents, loader: 'ts' };
    });
  },
};
