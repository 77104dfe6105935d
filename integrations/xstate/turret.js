// An XState machine shown in Statescope. The inspector is all that was added for that.
//
//     npm install
//     node turret.js [PORT]
import { setTimeout as sleep } from 'node:timers/promises';
import { createWebSocketInspector } from '@statelyai/inspect';
import { assign, createActor, setup } from 'xstate';

const inspector = createWebSocketInspector({ url: `ws://localhost:${process.argv[2] ?? 8080}` });

const turret = setup({
  guards: { hasAmmo: ({ context }) => context.ammo > 0 },
}).createMachine({
  id: 'turret',
  context: { ammo: 1 },
  initial: 'Off',
  states: {
    Off: { on: { Power: 'On' } },
    On: {
      type: 'parallel',
      on: { Shock: 'Broken' },
      states: {
        Head: {
          initial: 'Scan',
          states: { Scan: { on: { Spot: 'Track' } }, Track: { on: { Lose: 'Scan' } } },
        },
        Gun: {
          initial: 'Ready',
          states: {
            Ready: {
              on: {
                Fire: { guard: 'hasAmmo', target: 'Hot', actions: assign({ ammo: ({ context }) => context.ammo - 1 }) },
              },
            },
            Hot: { on: { Cool: 'Ready' } },
          },
        },
      },
    },
    Broken: {},
  },
});

const actor = createActor(turret, { inspect: inspector.inspect }).start();
for (const type of ['Power', 'Spot', 'Fire', 'Cool', 'Lose', 'Fire', 'Shock']) {
  await sleep(100);
  actor.send({ type });
}

// The inspector's socket would keep Node running. What it has not sent when it stops is lost.
for (let tries = 0; inspector.adapter.status !== 'open' && tries < 50; tries++) await sleep(100);
await sleep(100);
const sent = inspector.adapter.status === 'open';
inspector.stop();
if (!sent) {
  console.error('Nothing listens. Start `statescope listen` first.');
  process.exit(1);
}
