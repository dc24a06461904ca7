import { readFileSync } from 'node:fs';
import { mapValues } from 'es-toolkit';
import { PARAMETERS, STEP_NAMES } from '../../core/remedies/run/payload/protocol.ts';

/** The build copies the scripts beside each bundle that holds this module. */
const scriptLines = (file: string): string[] =>
  readFileSync(new URL(file, import.meta.url), 'utf8')
    .trimEnd()
    .split('\n');

/** The SSM Command document through which the `run` remedy reaches a guest. */
export function documentContent() {
  return {
    schemaVersion: '2.2',
    description: 'Runs an approved version of user data, at most once for each approval.',
    parameters: mapValues(PARAMETERS, (parameter) => ({ type: 'String', ...parameter })),
    mainSteps: [
      {
        name: STEP_NAMES.linux,
        action: 'aws:runShellScript',
        precondition: { StringEquals: ['platformType', 'Linux'] },
        inputs: {
          timeoutSeconds: '{{ timeoutSeconds }}',
          workingDirectory: '/var/lib',
          runCommand: scriptLines('./linux.sh'),
        },
      },
      {
        name: STEP_NAMES.windows,
        action: 'aws:runPowerShellScript',
        precondition: { StringEquals: ['platformType', 'Windows'] },
        inputs: { timeoutSeconds: '{{ timeoutSeconds }}', runCommand: scriptLines('./windows.ps1') },
      },
    ],
  };
}
