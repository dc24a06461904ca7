// Hand-written output in the shapes that cloud-init 0.7.6 to 25.1 prints. test/guest judges the real program's.
export const STARTED = Date.UTC(2026, 2, 1, 12);

export const lines = (...parts) => `${parts.flat(3).join('\r\n')}\r\n`;

export const KERNEL = '[    0.000000] Linux version 6.1.0 (builder@example) #1 SMP';
export const RESTART = '[   90.000000] reboot: Restarting system';
export const HOST_KEYS_SHOWN = '<14>Mar  1 12:00:30 cloud-init: -----BEGIN SSH HOST KEY FINGERPRINTS-----';
export const SCRIPT_FAILED = 'Failed to run module scripts-user (scripts in /var/lib/cloud/instance/scripts)';
export const NO_HEADER = "Unhandled non-multipart (text/x-not-multipart) userdata: 'b'echo hi'...'";

/** The lines of a boot whose kernel started `minute` minutes after the launch. */
export function bootAt(minute = 0, version = '22.2.2') {
  const date = (up) => new Date(STARTED + minute * 60_000 + up * 1000);
  const at = (up) => `at ${date(up).toUTCString().replace('GMT', '+0000')}.`;
  const running = (stage, up) => `Cloud-init v. ${version} running '${stage}' ${at(up)} Up ${up}.00 seconds.`;
  const ended = `Cloud-init v. ${version} finished ${at(30)} Datasource DataSourceEc2.  Up 30.00 seconds`;
  const print = (text) => `[   20.000000] cloud-init[412]: ${text}`;
  const record = (level, text) =>
    `${date(20).toISOString().slice(0, 19).replace('T', ' ')},000 - util.py[${level}]: ${text}`;
  const debug = (text) => record('DEBUG', text);
  const stages = {
    local: print(running('init-local', 4)),
    init: print(running('init', 8)),
    config: print(running('modules:config', 12)),
    final: print(running('modules:final', 16)),
    finished: print(ended),
  };
  return {
    ...stages,
    print,
    debug,
    record,
    warn: (text) => print(record('WARNING', text)),
    /** A console. Each option is the lines that come at that point. */
    console: ({
      inInit = [],
      keys = [print('Generating public/private ed25519 key pair.')],
      inFinal = [],
      end = [stages.finished],
    } = {}) =>
      [KERNEL, stages.local, stages.init, inInit, keys, stages.config, stages.final, inFinal, end].flat(2),
    /** A cloud-init.log. */
    log: ({ id = 'i-0aaa', isNew = true, inScripts = [], end = [debug(ended)] } = {}) =>
      [
        debug(running('init-local', 4)),
        debug(running('init', 8)),
        debug(`[net] init will now be targeting instance id: ${id}. new=${isNew ? 'True' : 'False'}`),
        debug(running('modules:final', 16)),
        debug(
          isNew ? 'Running config-scripts_user using lock (<FileLock>)' : 'config-scripts_user already ran',
        ),
        inScripts,
        end,
      ].flat(2),
  };
}
