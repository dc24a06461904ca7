import type { Value } from '../types.ts';

const NULL = /^(?:~|null|Null|NULL|)$/;
const TRUE = /^(?:yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(?:no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^[-+]?(?:0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(?::[0-5]?\d)*)$/;
const FLOAT = /^(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?$/;
const DATE = /^\d{4}-\d\d-\d\d$/;

/** Times, base-60 floats, infinities, and numbers with no digits. They are rare, and not worth a proof. */
const EXOTIC =
  /^(?:\d{4}-\d\d?-\d\d?[Tt \t]+\d\d?:\d\d:\d\d|[-+]?(?:\d[\d_]*(?::\d\d?)+\.[\d_]*|\.(?:inf|nan)|0[bx]_+)$)/i;

/** What PyYAML makes of an unquoted scalar. `undefined` when that is not certain. */
export function resolvePlain(source: string): Value | undefined {
  if (NULL.test(source)) return null;
  if (TRUE.test(source)) return true;
  if (FALSE.test(source)) return false;
  if (source === '=' || source === '<<') return undefined;
  if (!/^[-+.\d]/.test(source)) return source;
  if (source.length > 1000 || EXOTIC.test(source)) return undefined;
  if (INTEGER.test(source)) return toInteger(source.replaceAll('_', ''));
  if (FLOAT.test(source)) return Number(source.replaceAll('_', ''));
  return DATE.test(source) ? toDate(source) : source;
}

function toInteger(source: string): bigint {
  const digits = source.replace(/^[-+]/, '');
  const size = /^0\d/.test(digits)
    ? BigInt(`0o${digits}`)
    : digits.split(':').reduce((sum, place) => sum * 60n + BigInt(place), 0n);
  return source.startsWith('-') ? -size : size;
}

function toDate(source: string): Date | undefined {
  const date = new Date(source);
  return date.toJSON()?.startsWith(source) && !source.startsWith('0000') ? date : undefined;
}

/** Whether Go's YAML parser, which nodeadm uses, reads this unquoted scalar as PyYAML does. */
export function sameInGo(source: string): boolean {
  if (/^(?:0|-?[1-9]\d{0,14}|true|false|null|)$/.test(source)) return true;
  const looksNumeric = /^[-+.\d][-+\w]*(?:\.[-+\w]*)?$/.test(source) && !/[g-np-wyz]/i.test(source);
  return typeof resolvePlain(source) === 'string' && !/^[yn]$/i.test(source) && !looksNumeric;
}
