import { ANY, each, MAPPING, type Shape, TEXT, TEXTS } from './shape.ts';

/*
 * The keys of cloud-config and their types. No package on npm ships cloud-init's schema, so test/guest checks this
 * table against `cloud-init schema`. It also takes what that schema refuses but the modules accept, such as `"true"`
 * for `true`, and the keys of older releases and of distributions.
 */

const SWITCH: Shape = { boolean: true, number: true, text: /^(?:true|false|yes|no|on|off|[01])$/i };
const SCALAR: Shape = { text: true, number: true };
const LIST: Shape = { list: ANY };
const TEXT_OR_TEXTS: Shape = { text: true, list: TEXT };
const section = (names: string, typed: Record<string, Shape> = {}): Shape => ({
  keys: { ...each(names), ...typed },
});

/** In these sections cloud-init reads `-` as `_`. */
const withDashes = ({ keys = {} }: Shape): Shape => ({
  keys: {
    ...keys,
    ...Object.fromEntries(Object.entries(keys).map(([name, shape]) => [name.replaceAll('_', '-'), shape])),
  },
});

const USER: Shape = {
  text: true,
  ...withDashes(
    section('doas expiredate gecos groups inactive primary_group snapuser sudo uid default', {
      name: SCALAR,
      ...each('homedir selinux_user shell', TEXT),
      ...each('passwd hashed_passwd plain_text_passwd', SCALAR),
      ...each('lock_passwd no_create_home no_log_init no_user_group create_groups ssh_redirect_user system', {
        ...SWITCH,
        text: true,
      }),
      ...each('ssh_authorized_keys ssh_import_id', TEXT_OR_TEXTS),
    }),
  ),
};

const FILE = section('source', {
  ...each('path content', TEXT),
  owner: SCALAR,
  permissions: { number: true, text: /^(?:0o)?\d{1,6}$/ },
  ...each('append defer', SWITCH),
  encoding: { text: /^(?:gz(?:ip)?(?:\+b(?:ase)?64)?|b(?:ase)?64|text\/plain|)$/i },
});

const UBUNTU_PRO = section('enable enable_beta token features config');

const OF_CLOUD_INIT: Record<string, Shape> = {
  // The command rules check these two.
  ...each('runcmd bootcmd'),
  write_files: { list: { ...FILE, needs: ['path'] } },
  users: {
    text: true,
    list: { ...USER, list: TEXT, needs: ['name', 'snapuser', 'default'] },
    values: { ...USER, ...SWITCH },
  },
  user: USER,
  groups: { text: true, list: ANY, values: ANY },
  packages: { list: { text: true, list: SCALAR, keys: each('apt snap', LIST) } },
  chpasswd: section('expire', { users: { list: section('name password type') }, list: TEXT_OR_TEXTS }),
  power_state: section('delay message timeout condition', { mode: { text: /^(?:poweroff|reboot|halt)$/ } }),
  mounts: { list: LIST },
  fs_setup: { list: section('label filesystem device partition overwrite replace_fs extra_opts cmd') },
  swap: section('filename size maxsize'),
  growpart: section('mode ignore_growroot_disabled', { devices: TEXTS }),
  disk_setup: { values: section('table_type layout overwrite') },
  ntp: section('ntp_client enabled config', each('pools servers peers allow', TEXTS)),
  apt: section(
    'preserve_sources_list generate_mirrorlists disable_suites primary security add_apt_repo_match debconf_selections sources_list conf https_proxy http_proxy proxy ftp_proxy',
    { sources: { ...LIST, values: section('source keyid key keyserver filename append') } },
  ),
  ...each('ca_certs ca-certs', withDashes(section('remove_defaults trusted'))),
  ...each('ubuntu_pro ubuntu_advantage ubuntu-advantage', UBUNTU_PRO),
  snap: section('assertions commands squashfuse_in_container'),
  ssh: section('emit_keys_to_console'),
  keyboard: section('layout model variant options'),
  phone_home: section('url post tries'),
  resolv_conf: section('nameservers searchdomains domain sortlist options'),
  yum_repos: { values: MAPPING },
  ...each(
    'hostname fqdn timezone final_message locale_configfile byobu_by_default authkey_hash disable_root_opts yum_repo_dir',
    TEXT,
  ),
  password: SCALAR,
  ...each(
    'package_update package_upgrade package_reboot_if_required apt_update apt_upgrade apt_reboot_if_required',
    SWITCH,
  ),
  ...each(
    'disable_ec2_metadata manage_resolv_conf preserve_hostname prefer_fqdn_over_hostname create_hostname_file migrate',
    SWITCH,
  ),
  ...each('no_ssh_fingerprints ssh_deletekeys disable_root allow_public_ssh_keys ssh_quiet_keygen', SWITCH),
  ...each('ssh_pwauth locale manage_etc_hosts resize_rootfs apt_pipelining', { ...SCALAR, boolean: true }),
  ...each('ssh_authorized_keys ssh_genkeytypes ssh_key_console_blacklist ssh_fp_console_blacklist', TEXTS),
  ssh_import_id: TEXT_OR_TEXTS,
  ...each('cloud_init_modules cloud_config_modules cloud_final_modules mount_default_fields', LIST),
  ...each(
    'ansible apk_repos autoinstall chef device_aliases drivers fan grub_dpkg grub-dpkg landscape lxd mcollective',
    MAPPING,
  ),
  ...each(
    'puppet random_seed reporting rh_subscription rpi salt_minion spacewalk ssh_keys ssh_publish_hostkeys system_info',
    MAPPING,
  ),
  ...each('updates vendor_data wireguard zypper', MAPPING),
  ...each('rsyslog output merge_how merge_type launch-index version'),
};

/** Read by older releases, or meant for /etc/cloud/cloud.cfg and honoured in user data too. */
const LEGACY = each(
  'apt_sources apt_mirror apt_mirror_search apt_mirror_search_dns apt_preserve_sources_list apt_proxy apt_http_proxy apt_https_proxy apt_ftp_proxy ' +
    'apt_custom_sources_list apt_get_command apt_get_upgrade_subcommand apt_get_wrapper add_apt_repo_match debconf_selections rsyslog_dir rsyslog_filename ' +
    'snappy snap_config datasource datasource_list def_log_file log_cfgs syslog_fix_perms manual_cache_clean unverified_modules resize_rootfs_tmp ssh_svcname',
);

/** Amazon Linux, then the agents of CoreOS and RancherOS, which read the same header. */
const OF_DISTRIBUTIONS = each(
  'repo_update repo_upgrade repo_upgrade_exclude repo_releasever amazonlinux_repo_https selinux coreos rancher',
);

export const CLOUD_CONFIG: Shape = { keys: { ...OF_CLOUD_INIT, ...LEGACY, ...OF_DISTRIBUTIONS } };
