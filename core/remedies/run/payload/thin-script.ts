import type { Platform } from './protocol.ts';
import { CannotRun, type PayloadStep } from './step.ts';

function linuxScript(text: string): PayloadStep {
  if (text.startsWith('\xef\xbb\xbf')) {
    throw new CannotRun(
      'The script starts with a byte order mark, so it cannot be executed. Save it without one.',
    );
  }
  if (!text.startsWith('#!')) {
    throw new CannotRun('The script does not start with #!, so the loader could not execute it either.');
  }
  const saved = /^[^\n]*\r\n/.test(text) ? text.replaceAll('\r\n', '\n') : text;
  return {
    description: 'Run the script as root.',
    file: 'scripts/script',
    content: Buffer.from(saved, 'latin1'),
  };
}

/** A loader executes the file that it fetched, so the bytes count and not what cloud-init would make of them. */
export function thinScriptStep(content: Uint8Array, platform: Platform): PayloadStep {
  const text = Buffer.from(content).toString('latin1');
  if (text.trim() === '') throw new CannotRun('The script is empty.');
  if (platform === 'linux') return linuxScript(text);
  if (/^\s*(#!|#cloud-|@echo\b|<powershell>|<script>)/i.test(text)) {
    throw new CannotRun(
      'On Windows, a thin bootstrap script must be plain PowerShell, with no tags around it.',
    );
  }
  return { description: 'Run the script with PowerShell as SYSTEM.', file: 'step-1.ps1', content };
}
