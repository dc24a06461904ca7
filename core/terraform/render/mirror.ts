import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { uniq } from 'es-toolkit';
import { argumentOf, type Module, manifestPath } from './configuration.ts';
import type { Project } from './project.ts';

/**
 * A stand-in for the whole file system, in which files can be added beside the user's code. Only the folders that
 * hold code, and those above them, are real. All else in them is a link, so any `../` holds and size costs nothing.
 */
export interface Mirror {
  pathOf(original: string): string;
  /** Adds or replaces a file in a real folder. */
  write(original: string, text: string): void;
}

function withAncestors(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [...withAncestors(parent), folder];
}

/** A folder above the code may be closed to listing, and one for output may not exist yet. */
function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

const MAX_NESTING = 10;

/** An expression as the inside of a string, with locals and variables' defaults put in where they are strings too. */
function asTemplate(text: string, module: Module, depth = 0): string {
  const template = /^"(.*)"$/s.exec(text)?.[1] ?? `\${${text}}`;
  return template.replace(/\$\{(local|var)\.([\w-]+)\}/g, (reference, kind, name) => {
    const variable = module.declarations.get(`var.${name}`) ?? [];
    const value = kind === 'local' ? module.locals.get(name) : argumentOf(variable, 'default');
    return value && depth < MAX_NESTING ? asTemplate(value.text, module, depth + 1) : reference;
  });
}

/** The folders that `archive_file` data sources write in during a plan, as far as their paths are literal. */
function archiveFolders(module: Module, root: string): string[] {
  return [...module.declarations].flatMap(([name, declaration]) => {
    if (!name.startsWith('data.archive_file.')) return [];
    const path = asTemplate(argumentOf(declaration, 'output_path')?.text ?? '', module);
    const [, base, literal = ''] =
      /^(?:\$\{(?:abspath\()?path\.(module|root|cwd)\)?\}\/)?([^$"]*\/)?/.exec(path) ?? [];
    return resolve(base === 'module' ? module.folder : root, literal);
  });
}

export function createMirror(top: string, project: Project): Mirror {
  const { root, dataFolder, configuration, installed } = project;
  const pathOf = (original: string) => join(top, original);
  const modules = uniq([...configuration.values()]);
  const outputs = modules.flatMap((module) => archiveFolders(module, root));
  const manifest = manifestPath(dataFolder);
  const folders = new Set(
    [...modules.map(({ folder }) => folder), dirname(manifest), ...outputs].flatMap(withAncestors),
  );
  // What a plan may write is copied, since a write to a link would reach the original.
  const isWritten = (path: string) =>
    path === join(dataFolder, 'terraform.tfstate') ||
    (outputs.includes(dirname(path)) && /\.(zip|[jw]ar|tar\.gz|tgz)$/.test(path));

  // Every real folder comes before any link, so that none is made through one, even where letter case is ignored.
  for (const folder of folders) mkdirSync(pathOf(folder), { recursive: true });
  for (const path of [...folders].flatMap(entriesOf)) {
    if (lstatSync(pathOf(path), { throwIfNoEntry: false })) continue;
    if (isWritten(path)) copyFileSync(path, pathOf(path));
    else symlinkSync(path, pathOf(path));
  }

  function write(original: string, text: string): void {
    rmSync(pathOf(original), { force: true });
    writeFileSync(pathOf(original), text, { flag: 'wx' });
  }
  if (existsSync(manifest)) {
    const Modules = installed.map((each) =>
      isAbsolute(each.Dir) ? { ...each, Dir: pathOf(each.Dir) } : each,
    );
    write(manifest, JSON.stringify({ Modules }));
  }
  return { pathOf, write };
}
