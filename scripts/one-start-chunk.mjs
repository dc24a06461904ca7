import { relative, resolve } from 'node:path';

const NAMESPACE = 'after-start';

/**
 * esbuild makes a chunk for each set of lazy imports that share code, so each lazy import of ours would give a cold
 * start more files to open. This has them all depend on the entry point, which keeps what a start loads together.
 * @param {string} entryPoint
 * @returns {import('esbuild').Plugin}
 */
export const oneStartChunk = (entryPoint) => ({
  name: 'one-start-chunk',
  setup(build) {
    build.onResolve({ filter: /\.ts$/ }, ({ kind, path, resolveDir }) =>
      kind === 'dynamic-import'
        ? { path: relative('.', resolve(resolveDir, path)), namespace: NAMESPACE }
        : undefined,
    );
    build.onLoad({ filter: /./, namespace: NAMESPACE }, ({ path }) => ({
      contents: `import ${JSON.stringify(resolve(entryPoint))}; export * from ${JSON.stringify(resolve(path))};`,
      resolveDir: resolve('.'),
    }));
  },
});
