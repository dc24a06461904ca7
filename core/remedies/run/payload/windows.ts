import type { Part, UserData } from '../../../userdata/types.ts';
import { CannotRun, type Draft, type PayloadStep } from './step.ts';

/** Without a byte order mark, Windows PowerShell reads a file in the machine's legacy code page. */
const UTF8_MARK = Buffer.from('\ufeff');

function toStep({ kind, content }: Part, index: number): PayloadStep {
  if (kind === 'batch') {
    return { description: 'Run the batch script as SYSTEM.', file: `step-${index + 1}.cmd`, content };
  }
  return {
    description: 'Run the PowerShell script as SYSTEM.',
    file: `step-${index + 1}.ps1`,
    content: Buffer.concat([UTF8_MARK, content]),
  };
}

export function draftWindows({ format, parts, text }: UserData): Draft {
  if (format !== 'windows') {
    throw new CannotRun(
      'The instance runs Windows, but the desired version has no <powershell> or <script> block.',
    );
  }
  if (/<powershellArguments>/i.test(text)) {
    throw new CannotRun(
      'The desired version sets <powershellArguments>, which only the launch agent applies.',
    );
  }
  if (parts.some(({ canonical }) => canonical === undefined)) {
    throw new CannotRun(
      'The launch agent may read these tags differently than we do. Use each tag once, in lower case, with no text between them, and save as UTF-8 without a byte order mark.',
    );
  }
  const warnings = ['It runs as SYSTEM. At boot it may have run as Administrator, who has another profile.'];
  if (/<persist>\s*true/i.test(text)) {
    warnings.push('It runs once now. Later boots run the stored user data, until this version is stored.');
  }
  const scripts = parts.filter(({ kind }) => kind === 'batch' || kind === 'powershell');
  return { steps: scripts.map(toStep), warnings };
}
