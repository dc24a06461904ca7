// Judges saved failures with today's model, without running anything: node test/chaos/rejudge.ts FOLDER...
import { judge } from './judge.ts';
import { readEvidence } from './report.ts';

const folders = process.argv.slice(2);
if (folders.length === 0) {
  console.error('Name one or more folders from test/chaos/failures/.');
  process.exit(2);
}
for (const folder of folders) {
  const { failures } = judge(readEvidence(folder));
  console.log(failures.join('\n\n') || `${folder} keeps every promise.`);
  if (failures.length > 0) process.exitCode = 1;
}
