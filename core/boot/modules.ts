/** cloud-init's own modules from 0.7.6 on, and those that Amazon Linux adds. */
const MODULES = new Set(
  `amazonlinux-repo-https ansible apk-configure apt-configure apt-pipelining bootcmd byobu ca-certs chef debug
  disable-ec2-metadata disk-setup emit-upstart fan final-message growpart grub-dpkg install-hotplug keyboard
  keys-to-console landscape locale lxd mcollective migrator mounts ntp package-update-upgrade-install phone-home
  power-state-change puppet resizefs resolv-conf rh-subscription rightscale-userdata rsyslog runcmd salt-minion
  scripts-per-boot scripts-per-instance scripts-per-once scripts-user scripts-vendor seed-random selinux
  set-hostname set-passwords snap snap-config snappy spacewalk ssh ssh-authkey-fingerprints ssh-import-id timezone
  ubuntu-advantage ubuntu-autoinstall ubuntu-drivers ubuntu-pro update-etc-hosts update-hostname users-groups
  wireguard write-files write-files-deferred write-metadata yum-add-repo yum-configure yum-variables
  zypper-add-repo`.split(/\s+/),
);

/**
 * A module's name with hyphens, which cloud-init 23.3 changed to underscores. Undefined for any other word: a
 * verdict is stored and posted, so it may hold nothing that a script could have chosen.
 */
export function moduleName(name = ''): string | undefined {
  const hyphenated = name.replaceAll('_', '-');
  return MODULES.has(hyphenated) ? hyphenated : undefined;
}
