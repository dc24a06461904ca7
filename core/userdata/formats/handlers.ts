import { fault, Undecodable } from '../faults.ts';
import type { Spend } from '../limits.ts';
import { pythonTrimStart } from '../text.ts';
import type { CloudConfig, Part } from '../types.ts';
import { isMapping } from '../values.ts';
import { headerFault } from './headers.ts';
import { renderSamples } from './jinja.ts';
import { readJson } from './json.ts';
import { isExecutable, typeFromContent } from './part-types.ts';

/** Sample renderings of jinja templates count against limits of their own, so that they cannot use up those of real parts. */
export interface Budgets {
  spend: Spend;
  spendOnSamples: Spend;
}

type Handled = Partial<Part>;

/** What the agent makes of a part. Handlers get the untrimmed text, so a recognised part can still fail. */
export async function handle({ kind, content }: Part, { spend, spendOnSamples }: Budgets): Promise<Handled> {
  const text = Buffer.from(content).toString();
  if (kind === 'boothook') return boothook(text);
  if (isExecutable(kind)) return script(text);
  if (kind === 'jinja') return jinja(text, spendOnSamples);
  if (kind === 'jsonp') return jsonPatch(text);
  if (kind === 'include') return include(text);
  return kind === 'cloud-config' || kind === 'nodeadm' ? yaml(text, kind, spend) : {};
}

async function yaml(text: string, kind: 'cloud-config' | 'nodeadm', spend: Spend): Promise<Handled> {
  const { readYaml } = await import('../yaml/read.ts');
  const read = readYaml(text, spend, kind === 'nodeadm' ? 'go' : 'python');
  if (kind === 'nodeadm' || read.value === undefined || isMapping(read.value)) return read;
  if (read.canonical === undefined) return {};
  if (read.value === null) return { ...read, value: {} };
  const message = 'The cloud-config is not a mapping of keys to values, so all of it is ignored.';
  return {
    fault: fault('invalid-yaml', { message, fix: 'Put commands under a key, such as runcmd:.', line: 1 }),
  };
}

/** cloud-init converts line endings only if line 1 ends in CRLF. */
function toUnix(text: string): string {
  return text[text.indexOf('\n') - 1] === '\r' ? text.replaceAll('\r\n', '\n') : text;
}

function script(text: string): Handled {
  const content = Buffer.from(toUnix(text));
  if (text.startsWith('#!')) return { content };
  const found = headerFault(text);
  if (found.rule === 'leading-blank' || found.rule === 'bom') return { content, fault: found };
  // Only its MIME type made it a script. The cloud-init of Amazon Linux 2 hands such a file to the shell.
  const message =
    'This part does not start with a #! line. It runs on Amazon Linux 2, but fails on AL2023 and other current images.';
  return { content, fault: { ...found, message, fix: 'Make #!/bin/bash its first line.', uncertain: true } };
}

function boothook(text: string): Handled {
  const saved = pythonTrimStart(toUnix(text).replace(/^#cloud-boothook/, ''));
  const content = Buffer.from(saved);
  if (!/^#cloud-boothook/i.test(saved)) return { content };
  const message = 'Only a lower-case header at the very start is removed, so this boothook fails to execute.';
  return { content, fault: { ...headerFault(text), message } };
}

async function jinja(text: string, spend: Spend): Promise<Handled> {
  const header = /^## template: jinja[ \t]*\r?\n/i.exec(text);
  if (!header) return { fault: headerFault(text) };
  // Jinja writes every line break as LF.
  const template = text.slice(header[0].length).replaceAll('\r\n', '\n');
  if (/\r/.test(template)) return {};
  if (typeFromContent(template) === 'text/cloud-config') {
    return { canonical: template, sampleRenderings: await readSamples(template, spend) };
  }
  if (typeFromContent(template) || pythonTrimStart(template).startsWith('{')) return { canonical: template };
  const message = 'The line after the jinja header is not #! or #cloud-config, so nothing runs.';
  return { fault: fault('missing-header', { message, fix: 'Put that header on line 2.', line: 2 }) };
}

/** A sample rendering is only a guess, so one that passes a limit is left out, and changes no verdict. */
async function readSamples(template: string, spend: Spend): Promise<CloudConfig[]> {
  const configs: CloudConfig[] = [];
  try {
    // The blank line stands for the jinja header.
    for (const text of renderSamples(`\n${template}`)) {
      configs.push({ text, ...(await yaml(text, 'cloud-config', spend)) });
    }
  } catch (error) {
    if (!(error instanceof Undecodable)) throw error;
  }
  return configs;
}

function jsonPatch(text: string): Handled {
  const body = pythonTrimStart(text).replace(/^#cloud-config-jsonp/, '');
  return /^#cloud-config-jsonp/i.test(body) ? { fault: headerFault(text) } : readJson(body);
}

/** The URLs, each with whether it is fetched only once. They are never fetched here. */
function include(text: string): Handled {
  if (/[^ -~\t\r\n]/.test(text)) return {};
  const urls: string[] = [];
  let once = false;
  for (const line of text.split(/[\r\n]/)) {
    const directive = /^#include(-once)?[ \t]*/i.exec(line);
    if (directive) once = Boolean(directive[1]);
    const rest = line.slice(directive?.[0].length);
    if (rest.trim() && !rest.startsWith('#')) urls.push(`${once ? 'once' : 'always'} ${rest.trim()}`);
  }
  return { canonical: JSON.stringify(urls) };
}
