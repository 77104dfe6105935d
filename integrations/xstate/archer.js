// An XState machine with a wrong guard, shown in Statescope. `scope` is all that was added for that.
//
//     npm install
//     node archer.js [PORT]
import { WebSocket } from 'ws';
import { assign, createActor, setup } from 'xstate';
import { statescope } from './statescope.js';

const scope = statescope({ url: `ws://127.0.0.1:${process.argv[2] ?? 8080}`, WebSocket });

const archer = setup({
  // The bug: this should be > 0.
  guards: { hasArrows: ({ context }) => context.arrows > 1 },
}).createMachine({
  id: 'archer',
  context: { arrows: 2 },
  initial: 'Patrol',
  states: {
    Patrol: { on: { Spot: 'Combat' } },
    Combat: {
      initial: 'Aim',
      states: {
        Aim: { on: { Release: { guard: 'hasArrows', target: 'Shoot' } } },
        Shoot: { entry: assign({ arrows: ({ context }) => context.arrows - 1 }), on: { Nock: 'Aim' } },
      },
    },
  },
});

const actor = createActor(archer, { inspect: scope.inspect }).start();
for (const type of ['Spot', 'Release', 'Nock', 'Release']) actor.send({ type });

if (!(await scope.close())) {
  console.error('Nothing listens. Start `statescope listen` first.');
  process.exitCode = 1;
}
