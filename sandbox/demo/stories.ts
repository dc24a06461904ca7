import { type Message, MINUTE, textOf, USER_AGENTS } from '../index.ts';
import { releaseScript, type Stage, type Story, tagsFor, versionOn } from './stage.ts';

/** Launches an instance on version 1 of `name`, and lets the service see it. */
async function launch({ sandbox, tell, checkStatus }: Stage, name: string) {
  await sandbox.guests.allow(releaseScript(2));
  await sandbox.publish(name, releaseScript(1));
  const id = await sandbox.ec2.launch({ userData: releaseScript(1), tags: tagsFor(name) });
  await sandbox.advance(10 * MINUTE);
  tell(`Instance ${id} booted from version 1 of "${name}".`);
  await checkStatus(name, { 'in-sync': 1 });
  return id;
}

async function approveRun({ sandbox, tell, showOutcome, check }: Stage, alert: Message, id: string) {
  tell('Alice approves running it.');
  await sandbox.slack.click(alert, 'approve:run');
  await sandbox.advance(2 * MINUTE);
  showOutcome(alert);
  check('the script ran on the guest and wrote version 2', versionOn(sandbox, id), '2');
}

const outdated: Story = {
  title: 'A new version that never reaches the instance',
  async play(stage) {
    const { sandbox, tell, show, checkStatus } = stage;
    const id = await launch(stage, 'web');

    tell('Version 2 is published. Under ignore_changes, Terraform says "No changes" and EC2 says nothing.');
    await stage.run(['publish', 'web', '-', '--release', 'web-v2'], releaseScript(2));
    await sandbox.advance(3 * MINUTE);
    const alert = stage.nextAlert();
    show(alert);
    await checkStatus('web', { outdated: 1 });

    await approveRun(stage, alert, id);
    await checkStatus('web', { patched: 1 });
  },
};

const notRun: Story = {
  title: 'An in-place update that stores the script but does not run it',
  async play(stage) {
    const { sandbox, tell, show, checkStatus } = stage;
    const id = await launch(stage, 'api');

    tell('Terraform publishes version 2, then stops the instance, changes its user data and starts it.');
    const as = { role: 'deploy', user: 'pipeline', userAgent: USER_AGENTS.terraform };
    await sandbox.publish('api', releaseScript(2), { as });
    await sandbox.ec2.edit(id, releaseScript(2), { as });
    await sandbox.advance(3 * MINUTE);
    const alert = stage.nextAlert();
    show(alert);
    await checkStatus('api', { 'not-run': 1 });

    await approveRun(stage, alert, id);
    await checkStatus('api', { 'in-sync': 1 });
  },
};

const modified: Story = {
  title: 'An edit by hand',
  async play(stage) {
    const { sandbox, tell, show, showOutcome, check, checkStatus } = stage;
    const id = await launch(stage, 'worker');

    tell('Mallory stops the instance in the console and edits its user data.');
    const as = { sso: 'PowerUser', user: 'mallory@example.com', userAgent: USER_AGENTS.console };
    await sandbox.ec2.stop(id, { as });
    await sandbox.ec2.modify(id, `${releaseScript(1)}useradd support --password hunter2hunter2\n`, { as });
    await sandbox.settle();
    const alert = stage.nextAlert();
    show(alert);
    check('the alert names who did it', textOf(alert).includes('mallory'), true);
    check(
      'the password stays out of Slack',
      JSON.stringify(sandbox.slack.requests).includes('hunter2'),
      false,
    );
    await checkStatus('worker', { modified: 1 });

    tell(
      'Alice approves storing version 1 again. It is written once the instance has been stopped for ten minutes.',
    );
    await sandbox.slack.click(alert, 'approve:store');
    await sandbox.advance(15 * MINUTE);
    showOutcome(alert);
    check('the instance holds version 1 again', String(await sandbox.ec2.userData(id)), releaseScript(1));
    await checkStatus('worker', { 'in-sync': 1 });
  },
};

/** One story for each way in which user data drifts. */
export const DRIFT_STORIES = [outdated, notRun, modified];
