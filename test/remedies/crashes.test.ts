import { describe, expect, it } from 'vitest';
import { REMEDIES } from '../../core/model/remedy.ts';
import { CRASH_CONFIG, crashTester } from '../support/crashes.ts';
import { useSandbox } from '../support/sandbox.ts';

// Every crash leaves instances, approvals and calls behind that slow the next, so each remedy starts afresh.
describe.each(REMEDIES)('%s', (remedy) => {
  const crash = crashTester(useSandbox({ config: CRASH_CONFIG }));

  // Just after one write is just before the next, so every gap between two writes is covered.
  it('survives a crash after each write that it makes', async () => {
    const states = [];
    for (let write = 0; ; write++) {
      const { crashed, state } = await crash(remedy, 'crash-after', write).catch((cause) => {
        throw new Error(`Crashed after write ${write}`, { cause });
      });
      if (!crashed) break;
      states.push(state);
    }
    console.log(
      `${remedy}: ${states.length} crashes, ${states.filter((state) => state === 'halted').length} halted`,
    );
    expect(states.length).toBeGreaterThan(10);
    // The one gap that cannot be bridged: a request that must not be repeated was due, and never made.
    expect(states.filter((state) => state !== 'done').length).toBeLessThanOrEqual(1);
  });
});
